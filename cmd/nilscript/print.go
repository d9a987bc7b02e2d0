package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/text/width"

	"github.com/nilscript-go/nilscript/validate"
)

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print one JSON object, for a program")
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// visible keeps text from a plan or a server on its line, and from steering the terminal.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r) && unicode.IsSpace(r), r == '\u2028', r == '\u2029':
			return ' '
		case unicode.IsControl(r), '\u202a' <= r && r <= '\u202e':
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// explain prints the verdict in an error that is a plan's rejection, which is then errNo.
func (p planFile) explain(cmd *cobra.Command, err error, asJSON bool) error {
	rejected, ok := errors.AsType[*validate.RejectedError](err)
	if !ok {
		return err
	}
	if err := p.printVerdict(cmd.OutOrStdout(), rejected.Verdict, asJSON); err != nil {
		return err
	}
	return errNo
}

func (p planFile) printVerdict(w io.Writer, v validate.Verdict, asJSON bool) error {
	if asJSON {
		return printJSON(w, v)
	}
	lines := strings.Split(v.File, "\n")
	for _, d := range v.Diagnostics {
		before, after := around(lines[d.Line-1], d.Column)
		fmt.Fprintf(w, "%s:%s\n", visible(p.name), visible(d.String()))
		fmt.Fprintf(w, "%5d | %s%s\n      | %*s^\n", d.Line, before, after, cells(before), "")
	}
	_, err := fmt.Fprintf(w, "%s: %s\n", visible(p.name), v.Result)
	return err
}

// around returns the parts of a line before a column and from it, cut to fit a screen.
func around(line string, column int) (before, after string) {
	const most = 60
	head, tail := cutAt(strings.TrimSuffix(line, "\r"), column-1)
	if before = head; column-1 > most {
		_, before = cutAt(head, column-1-most)
		before = "…" + before
	}
	if after, tail = cutAt(tail, most); tail != "" {
		after += "…"
	}
	return visible(before), visible(after)
}

func cutAt(text string, characters int) (head, tail string) {
	for i := range text {
		if characters--; characters < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// cells returns how wide a terminal draws a text.
func cells(text string) (count int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			count += 2
		default:
			count++
		}
	}
	return count
}
