package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A terminal is the process's controlling terminal. Standard input is data, and
// whoever pipes it in is not the owner.
type terminal struct {
	in, out *os.File
	answers *bufio.Reader
	absent  bool
}

func (t *terminal) dial() bool {
	if t.answers == nil && !t.absent {
		in, out := "/dev/tty", "/dev/tty"
		if runtime.GOOS == "windows" {
			in, out = "CONIN$", "CONOUT$"
		}
		var inErr, outErr error
		t.in, inErr = os.Open(in)
		t.out, outErr = os.OpenFile(out, os.O_WRONLY, 0)
		t.answers, t.absent = bufio.NewReader(t.in), inErr != nil || outErr != nil
	}
	return !t.absent
}

func (t *terminal) hangUp() { _, _ = t.in.Close(), t.out.Close() }

// ask is false unless a person answers yes. A preview has no control characters but its own line breaks.
func (t *terminal) ask(ctx context.Context, p nilwire.Proposal) bool {
	if !t.dial() {
		return false
	}
	fmt.Fprintf(t.out, "\n%s\n", p.Preview["en"])
	for {
		fmt.Fprint(t.out, "Go ahead? [y/N] ")
		answer := make(chan string, 1)
		go func() {
			line, err := t.answers.ReadString('\n')
			if err != nil {
				line = "n"
			}
			answer <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case <-ctx.Done():
			fmt.Fprintln(t.out)
			return false
		case word := <-answer:
			switch word {
			case "y", "yes":
				return true
			case "n", "no", "":
				return false
			}
		}
	}
}

// confirm makes the owner's decision from the terminal. A proposal is never left parked.
func (d *desk) confirm(ctx context.Context, p nilwire.Proposal) error {
	release := holdProgress(d.cmd)
	decision := nilwire.Decide{Proposal: p.ID, Approved: d.ask(ctx, p)}
	if release(); d.absent {
		decision.Reason = "there was no terminal to ask on"
	}
	status, err := d.owner.Decide(context.WithoutCancel(ctx), decision)
	if status.State == nilwire.StateExecuting {
		return ilang.Errorf(ilang.Failed, "it is not known whether %s took effect; look at the files", p.ID)
	}
	if status.Refusal != nil && status.Refusal.Code != nilwire.CodePreconditionFailed {
		return ilang.Errorf(ilang.Code(status.Refusal.Code), "%s", status.Refusal.Message)
	}
	return cmp.Or(err, ctx.Err())
}

// explain tells a step that nobody could be asked about from one that was refused.
func (t *terminal) explain(err error) error {
	if e, ok := errors.AsType[*ilang.Error](err); ok && e.Code == ilang.Rejected && t.absent {
		e.Message = "this step needs your confirmation and there is no terminal, so it did not run; run the command in one, or see the preview with --dry-run"
	}
	return err
}

// forTerminal keeps a file's name or content from steering a terminal, by showing
// each control character as its picture. A pipe or a file gets the bytes as they are.
func forTerminal(w io.Writer) io.WriteCloser {
	var pictures transform.Transformer = transform.Nop
	if isTerminal(w) {
		pictures = runes.Map(picture)
	}
	return transform.NewWriter(w, pictures)
}

func picture(r rune) rune {
	const pictures = '\u2400'
	switch {
	case r == '\n' || r == '\t':
		return r
	case r < ' ':
		return pictures + r
	case unicode.IsControl(r), '\u202a' <= r && r <= '\u202e':
		return unicode.ReplacementChar
	}
	return r
}
