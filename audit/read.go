package audit

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/nilscript-go/nilscript/internal/auditstore"
	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/store"
)

// pageSize is how many records are read at once.
const pageSize = 256

// A TamperError means that a trail is not as it was written. Trust nothing from
// Index on, and compare with a backup.
type TamperError struct {
	Index   int64 // of the first bad record
	Problem string
}

func (e *TamperError) Error() string { return fmt.Sprintf("audit: record %d %s", e.Index, e.Problem) }

// Read returns up to limit entries, in order, from index from. It checks each
// against its own hash and seal; [Verify] checks how they hang together.
func Read(ctx context.Context, r store.Reader, from int64, limit int) ([]Entry, error) {
	page, err := readPage(ctx, r, from, limit)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(page))
	for i, o := range page {
		if entries[i] = o.entry; o.fault != nil {
			return nil, o.fault
		}
	}
	return entries, nil
}

// An opened line has been checked, and decoded unless it has a fault.
type opened struct {
	line
	entry Entry
	fault error
}

// readPage returns stored lines with their details.
func readPage(ctx context.Context, r store.Reader, from int64, limit int) ([]opened, error) {
	stored, err := r.Log(ctx, from, limit)
	if err != nil {
		return nil, err
	}
	page, keys := make([]opened, len(stored)), make([]store.Key, len(stored))
	for i, s := range stored {
		o := &page[i]
		if json.Unmarshal(s.Data, &o.line) != nil {
			o.line = line{} // which is its fault
		}
		o.fault = o.openRecord(from+int64(i), &o.entry.Record)
		keys[i] = auditstore.DetailKey(fileOf(o.entry.Record.Proposal, s.Index), s.Index)
	}
	rows, err := r.Get(ctx, keys...)
	for i, row := range rows {
		if o := &page[i]; o.fault == nil {
			o.Detail = row.Value
			o.fault = o.openDetail(&o.entry)
		}
	}
	return page, err
}

// eachEntry calls visit on the first size entries of a trail, as far as the first fault.
func eachEntry(ctx context.Context, r store.Reader, size int64, visit func(line, Entry) error) error {
	for from := int64(0); from < size; {
		page, err := readPage(ctx, r, from, int(min(pageSize, size-from)))
		if err != nil {
			return err
		}
		if len(page) == 0 {
			return &TamperError{from, "is missing"}
		}
		for _, o := range page {
			if o.fault != nil {
				return o.fault
			}
			if err := visit(o.line, o.entry); err != nil {
				return err
			}
		}
		from += int64(len(page))
	}
	return nil
}

// open checks a line that should be the one at index, and decodes it.
func (l *line) open(index int64) (e Entry, err error) {
	if err = l.openRecord(index, &e.Record); err == nil {
		err = l.openDetail(&e)
	}
	return e, err
}

func (l *line) openRecord(index int64, r *Record) error {
	switch {
	case len(l.Hashes) == 0 || json.Unmarshal(l.Record, r) != nil:
		return &TamperError{index, "cannot be read"}
	case tlog.RecordHash(l.Record) != l.Hashes[0]:
		return &TamperError{index, "does not match its hash"}
	case r.Index != index:
		return &TamperError{index, fmt.Sprintf("is missing, and record %d stands in its place", r.Index)}
	}
	return nil
}

func (l *line) openDetail(e *Entry) error {
	var s sealed
	switch r := &e.Record; {
	case string(l.Detail) == auditstore.EmptyValue || l.Detail == nil && !r.filed():
		return nil
	case l.Detail == nil:
		return &TamperError{r.Index, "has lost its detail"}
	case digest.Of(l.Detail) != r.Seal || json.Unmarshal(l.Detail, &s) != nil:
		return &TamperError{r.Index, "has a detail that does not match its seal"}
	}
	e.Detail = &s.Detail
	return nil
}

// A library returns the grant or policy that is kept under a version, or nil.
type library func(version string) ([]byte, error)

func storedTexts(ctx context.Context, r store.Reader) library {
	return func(version string) ([]byte, error) {
		rows, err := r.Get(ctx, auditstore.DocumentKey(version))
		if err != nil {
			return nil, err
		}
		return rows[0].Value, nil
	}
}

// text returns a grant or a policy that the record at index names.
func (find library) text(index int64, version string) ([]byte, error) {
	text, err := find(version)
	if err == nil && digest.Of(text) != version {
		return nil, &TamperError{index, "names a grant or a policy whose text is missing or changed"}
	}
	return text, err
}

// versions returns the texts that a record names.
func (r *Record) versions() (versions []string) {
	for _, g := range r.Grants {
		versions = append(versions, g.Version)
	}
	if r.Policy != "" {
		versions = append(versions, r.Policy)
	}
	return versions
}

// A shelf holds the latest texts, up to a fixed size. The writer of an export and
// its reader fill theirs alike, so each text is on the shelf when it is named.
type shelf struct {
	texts map[string][]byte
	size  int
}

const shelfBytes = 8 << 20

// makeRoom is called between records.
func (s *shelf) makeRoom() {
	if s.texts == nil || s.size > shelfBytes {
		*s = shelf{texts: map[string][]byte{}}
	}
}

func (s *shelf) add(version string, text []byte) {
	s.texts[version], s.size = text, s.size+len(version)+len(text)
}

func (s *shelf) find(version string) ([]byte, error) { return s.texts[version], nil }

// stock puts on the shelf the texts that a record names, and returns those that are new.
func (s *shelf) stock(r *Record, from library) (added [][]byte, err error) {
	for _, version := range r.versions() {
		if s.texts[version] != nil {
			continue
		}
		text, err := from.text(r.Index, version)
		if err != nil {
			return nil, err
		}
		s.add(version, text)
		added = append(added, text)
	}
	return added, nil
}
