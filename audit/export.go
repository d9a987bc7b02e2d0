package audit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/store"
)

// maxLineBytes bounds one line of an export that is being read.
const maxLineBytes = 64 << 20

// An exportLine is a record with the texts that it is the first to name, or, at
// the end, the checkpoint.
type exportLine struct {
	line
	Texts      []jsontext.Value `json:"texts,omitempty"`
	Checkpoint *Checkpoint      `json:"checkpoint,omitzero"`
}

// Export streams a trail as JSON Lines, in constant memory: a line for each
// record, with its detail, its hashes and any grant or policy that is new; then
// one for the checkpoint. It stops at a record that fails its own hash.
func Export(ctx context.Context, r store.Reader, w io.Writer) (Checkpoint, error) {
	c, err := Latest(ctx, r)
	if err != nil {
		return c, err
	}
	var (
		out   = bufio.NewWriterSize(w, 1<<16)
		enc   = jsontext.NewEncoder(out)
		texts shelf
	)
	err = eachEntry(ctx, r, c.Size, func(l line, e Entry) error {
		texts.makeRoom()
		added, err := texts.stock(&e.Record, storedTexts(ctx, r))
		if err != nil {
			return err
		}
		next := exportLine{line: l}
		for _, text := range added {
			next.Texts = append(next.Texts, text)
		}
		return json.MarshalEncode(enc, next)
	})
	if err == nil {
		err = json.MarshalEncode(enc, exportLine{Checkpoint: &c})
	}
	return c, errors.Join(err, out.Flush())
}

// VerifyExport is [Verify] for what [Export] wrote. It needs no database.
func VerifyExport(export io.Reader, earlier ...Checkpoint) (Checkpoint, error) {
	return readExport(export, earlier, func(Entry, library) error { return nil })
}

// ExplainExport is [Explain] for what [Export] wrote. It verifies all of it.
func ExplainExport(export io.Reader, proposal string, earlier ...Checkpoint) (*Explanation, error) {
	var (
		entries []Entry
		texts   shelf
	)
	texts.makeRoom()
	_, err := readExport(export, earlier, func(e Entry, from library) (err error) {
		if e.Record.filedUnder(proposal) {
			entries = append(entries, e)
			_, err = texts.stock(&e.Record, from)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return explain(proposal, entries, texts.find)
}

func readExport(export io.Reader, earlier []Checkpoint, visit func(Entry, library) error) (Checkpoint, error) {
	var (
		next exportLine
		end  *Checkpoint
	)
	v := verifier{checkpoints: earlier, library: next.find}
	lines := bufio.NewScanner(transform.NewReader(export, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 1<<16), maxLineBytes)
	// After a failed read, Scan still yields what it had of a line.
	for number := 1; lines.Scan() && lines.Err() == nil; number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		next = exportLine{}
		switch err := json.Unmarshal(lines.Bytes(), &next); {
		case err != nil || end != nil:
			return Checkpoint{}, fmt.Errorf("%w (line %d)", &TamperError{v.head.size, "cannot be read: an export has one JSON object on each line, and ends with its checkpoint"}, number)
		case next.Checkpoint != nil && next.Record == nil:
			end = next.Checkpoint
			continue
		}
		compact(&next.Record, &next.Detail)
		e, err := next.open(v.head.size)
		if err == nil {
			err = v.add(next.line, e)
		}
		if err == nil {
			err = visit(e, v.shelf.find)
		}
		if err != nil {
			return Checkpoint{}, fmt.Errorf("%w (line %d)", err, number)
		}
	}
	if err := lines.Err(); err != nil {
		return Checkpoint{}, fmt.Errorf("audit: reading the export after record %d: %w", v.head.size, err)
	}
	return v.finishAt(end)
}

// finishAt holds the tree against an export's own last line.
func (v *verifier) finishAt(end *Checkpoint) (Checkpoint, error) {
	c, err := v.finish()
	switch {
	case err != nil:
		return Checkpoint{}, err
	case end == nil || end.Size > c.Size:
		return Checkpoint{}, &TamperError{c.Size, "is missing: the export is cut short"}
	case *end != c:
		return Checkpoint{}, &TamperError{v.vouchedFor(Checkpoint{Size: c.Size + 1}), "starts a run of records that does not match the export's own checkpoint"}
	}
	return c, nil
}

func (l *exportLine) find(version string) ([]byte, error) {
	for _, text := range l.Texts {
		if compact(&text); digest.Of(text) == version {
			return text, nil
		}
	}
	return nil, nil
}

// compact restores JSON to the bytes that were hashed, whatever spacing and
// escapes a tool has given it since. What is not JSON stays as it is.
func compact(values ...*jsontext.Value) {
	for _, v := range values {
		if *v != nil {
			*v = bytes.Clone(*v)
			_ = v.Format()
		}
	}
}
