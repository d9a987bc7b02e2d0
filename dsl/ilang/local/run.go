package local

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// runEffect binds RUN. The command comes only from cmd, never from the step
// before, which is its standard input.
func (h *Host) runEffect() ilang.Effect {
	return ilang.Effect{
		Verb: "RUN", Entity: entity, Modifiers: []string{"cmd"}, Takes: ilang.OptionalContent,
		Timeout: fileTimeout + h.sandbox.Timeout,
		Targets: func(r ilang.Request) ([]string, error) {
			if strings.TrimSpace(r.Modifiers["cmd"]) == "" || r.Path != "" {
				return nil, ilang.Errorf(ilang.InvalidModifier, `RUN takes its command in cmd, and no path or dst; write [RUN|cmd="make test"]`)
			}
			return []string{resource("."), "sandbox"}, h.probe()
		},
		Plan: func(ctx context.Context, r ilang.Request) (ilang.Plan, error) {
			state, err := h.survey(ctx)
			return ilang.Plan{Command: r.Modifiers["cmd"], Sandbox: h.sandbox.describe(), State: state}, err
		},
		Apply: h.run,
	}
}

// survey stands for every file under the root, since a command may run any of
// them. It refuses what would lead out of the sandbox: a socket, a pipe, a device,
// or a file that has another name outside.
func (h *Host) survey(ctx context.Context) (string, error) {
	hash := sha256.New()
	unseen, nameOf := map[string]int{}, map[string]string{}
	err := h.walk(ctx, ".", anyDepth, func(name string, entry fs.DirEntry) error {
		info, err := h.root.Lstat(name)
		switch {
		case err != nil:
			return unreadable(err)
		case entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
			return ilang.Errorf(ilang.Unavailable, "%q is a socket, a pipe or a device, which would lead out of the sandbox; move it out of the root", name)
		}
		id := identity(info)
		if links := hardLinks(info); !info.IsDir() && links > 1 {
			unseen[id], nameOf[id] = cmp.Or(unseen[id], links)-1, name
		}
		fmt.Fprintf(hash, "%q %s %d\n", name, id, info.Size())
		return nil
	})
	for id, left := range unseen {
		if err == nil && left > 0 {
			err = ilang.Errorf(ilang.Unavailable, "%q is a hard link to a file outside the root, which a command could change; replace it with a copy", nameOf[id])
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), cmp.Or(err, h.sameRoot())
}

func (h *Host) run(ctx context.Context, r ilang.Request, plan ilang.Plan) (ilang.Receipt, error) {
	h.changing.Lock()
	defer h.changing.Unlock()
	if state, err := h.survey(ctx); err != nil || state != plan.State {
		return ilang.Receipt{}, changed(".")
	}
	input, err := r.Content.Reader()
	if err != nil {
		return ilang.Receipt{}, err
	}
	defer input.Close()

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, h.sandbox.Timeout, ilang.Errorf(ilang.Timeout, "the command was stopped after %v", h.sandbox.Timeout))
	defer cancel()
	stdout, stderr := &capture{limit: h.sandbox.MaxOutput, stop: stop}, &capture{limit: h.sandbox.MaxOutput, stop: stop}
	cmd := h.command(ctx, plan.Command)
	cmd.Stdin = struct{ io.Reader }{input} // a pipe: given the spool's own file, the command could reopen it to write
	cmd.Stdout, cmd.Stderr = stdout, stderr
	began, err := supervise(cmd)
	const shown = 2000
	said := bytes.TrimSpace(stderr.data)
	said = said[max(len(said)-shown, 0):]
	switch limit, stopped := errors.AsType[*ilang.Error](context.Cause(ctx)); {
	case stopped:
		return ilang.Receipt{Failure: limit}, nil
	case !began:
		return ilang.Receipt{}, ilang.Errorf(ilang.Unavailable, "the sandbox did not start, so the command did not run: %v %q", err, said)
	case err != nil:
		return ilang.Receipt{Failure: ilang.Errorf(ilang.Failed, "the command ended with %v; its standard error ends %q", err, said)}, nil
	}
	return ilang.Receipt{Output: ilang.Stream(ilang.Text, stdout.open)}, nil
}

// A capture holds a command's output, and stops the command at a limit.
type capture struct {
	data  []byte
	limit int
	stop  context.CancelCauseFunc
}

func (c *capture) Write(p []byte) (int, error) {
	if len(c.data)+len(p) > c.limit {
		err := ilang.Errorf(ilang.CapacityExceeded, "the command was stopped after %d bytes of output; send it to a file", c.limit)
		c.stop(err)
		return 0, err
	}
	c.data = append(c.data, p...)
	return len(p), nil
}

func (c *capture) open() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(c.data)), nil }
