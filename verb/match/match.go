package match

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Record is something that a hint may mean. One that is known by several
// names is given once for each, with the same ID.
type Record struct {
	ID, Name string

	// Subject is the customer to whom the record belongs, or empty.
	Subject string
}

// A Reach says whose records a caller may see. A verb's Call is one.
type Reach interface {
	Reaches(subject string) bool
}

// The Source of a candidate says how it matched.
const (
	sourceName    = "name"
	sourcePartial = "partial"
)

// One returns the record that hint means: the one with that exact id, or else
// the only one whose whole name folds to the same.
//
// Otherwise its error is a [*nilwire.Refusal] at field. Several whole names, or
// failing that several names with all the hint's words, are AMBIGUOUS. A single
// such near miss is UNRESOLVED: it is offered as a candidate, and never picked.
// Records out of reach leave no trace in either.
func One(reach Reach, field, hint string, records []Record) (Record, error) {
	for _, r := range records {
		if hint != "" && r.ID == hint && reach.Reaches(r.Subject) {
			return r, nil
		}
	}
	whole, partial := newQuery(hint).search(reach, records)
	switch {
	case len(whole) == 1:
		return whole[0], nil
	case len(whole) > 1:
		return Record{}, ambiguous(field, hint, whole, sourceName)
	case len(partial) > 1:
		return Record{}, ambiguous(field, hint, partial, sourcePartial)
	case len(partial) == 1:
		refusal := nilwire.Refuse(nilwire.CodeUnresolved,
			"%s %.64q matches no whole name or id; if the candidate is the one meant, send its id", field, hint)
		refusal.Field, refusal.Candidates = field, candidates(partial, sourcePartial)
		return Record{}, refusal
	}
	return Record{}, nilwire.Refuse(nilwire.CodeUnresolved, "%s %.64q matches no record; send a full name or an id", field, hint).At(field)
}

// Filter returns, in their order, the reachable records whose names have all the
// hint's words, or whose id it is. An empty hint keeps all that are reachable.
func Filter(reach Reach, hint string, records []Record) []Record {
	var kept []Record
	q := newQuery(hint)
	for _, r := range records {
		if reach.Reaches(r.Subject) && (hint == "" || r.ID == hint || q.compare(r) != noMatch) {
			kept = append(kept, r)
		}
	}
	return kept
}

func ambiguous(field, hint string, matches []Record, source string) *nilwire.Refusal {
	remedy := "send the id of the one meant"
	if len(matches) > nilwire.MaxCandidates {
		remedy = "only some are listed, so send the id of the one meant, or a fuller name"
	}
	refusal := nilwire.Refuse(nilwire.CodeAmbiguous, "%s %.64q matches %d records; %s", field, hint, len(matches), remedy)
	refusal.Field, refusal.Candidates = field, candidates(matches, source)
	return refusal
}

// candidates returns the first few by name, whatever order the backend gave.
func candidates(matches []Record, source string) []nilwire.Candidate {
	var first []nilwire.Candidate
	for _, r := range matches {
		next := nilwire.Candidate{ID: r.ID, Name: r.Name, Source: source}
		i, _ := slices.BinarySearchFunc(first, next, func(a, b nilwire.Candidate) int {
			return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
		})
		first = slices.Insert(first, i, next)
		first = first[:min(len(first), nilwire.MaxCandidates)]
	}
	return first
}

// A query is a hint, folded once to be compared with many records.
type query struct {
	id     string
	folded []byte   // with a space at each end, so that every word has one on each side
	words  [][]byte // distinct, each with its two spaces
	folder folder
}

type closeness int

const (
	noMatch closeness = iota
	partialMatch
	wholeMatch
)

func newQuery(hint string) *query {
	q := &query{id: strings.TrimSpace(hint)}
	q.folded = bytes.Clone(q.folder.fold(hint))
	for _, word := range slices.Compact(slices.Sorted(strings.FieldsSeq(string(q.folded)))) {
		q.words = append(q.words, []byte(" "+word+" "))
	}
	return q
}

func (q *query) compare(r Record) closeness {
	if len(q.words) == 0 {
		return noMatch
	}
	name := q.folder.fold(r.Name)
	switch lacks := func(word []byte) bool { return !bytes.Contains(name, word) }; {
	case bytes.Equal(name, q.folded):
		return wholeMatch
	case !slices.ContainsFunc(q.words, lacks) || strings.EqualFold(r.ID, q.id):
		return partialMatch
	}
	return noMatch
}

func (q *query) search(reach Reach, records []Record) (whole, partial []Record) {
	for _, r := range records {
		if !reach.Reaches(r.Subject) {
			continue
		}
		switch q.compare(r) {
		case wholeMatch:
			whole = append(whole, r)
		case partialMatch:
			partial = append(partial, r)
		}
	}
	if len(whole) > 0 {
		return distinct(whole), nil
	}
	return nil, distinct(partial)
}

// distinct keeps one name for each record.
func distinct(records []Record) []Record {
	seen := make(map[Record]bool, len(records))
	return slices.DeleteFunc(records, func(r Record) bool {
		r.Name = ""
		repeated := seen[r] && r.ID != ""
		seen[r] = true
		return repeated
	})
}
