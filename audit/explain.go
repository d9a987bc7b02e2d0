package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/auditstore"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/tier"
)

// ErrNotFound means that the workspace's trail has no such proposal.
var ErrNotFound = errors.New("audit: no record of the proposal")

// An Explanation is the story of one proposal, from the trail alone.
type Explanation struct {
	Proposal string        `json:"proposal"`
	Verb     string        `json:"verb"`
	State    nilwire.State `json:"state"`

	// Actor is who proposed it.
	Actor Actor `json:"actor"`

	// Grants and Policy are whole, and as they stood at the last judgment: for
	// an effect, the one just before it. The speaker's own grant is first.
	Grants        []grant.Grant `json:"grants"`
	Policy        tier.Policy   `json:"policy"`
	PolicyVersion string        `json:"policy_version"`
	Judgment      Judgment      `json:"judgment"`

	// Preview and Facts are those of the last revision.
	Preview nilwire.Preview `json:"preview,omitempty"`
	Facts   json.RawMessage `json:"facts,omitempty"`

	Decisions []Decision      `json:"decisions,omitempty"`
	Result    *nilwire.Result `json:"result,omitempty"`

	// Reverses and ReversedBy link an effect with the proposal that undid it.
	Reverses   string `json:"reverses,omitempty"`
	ReversedBy string `json:"reversed_by,omitempty"`

	// Erased is true if personal values are missing because they were removed.
	Erased bool `json:"erased,omitempty"`

	// Entries are the records themselves, in order.
	Entries []Entry `json:"entries"`
}

// Explain gathers all that a workspace's trail says of a proposal. Its cost
// does not depend on the length of the trail.
func Explain(ctx context.Context, r store.Reader, proposal string) (*Explanation, error) {
	_, entries, err := readFile(ctx, r, proposal)
	if err != nil {
		return nil, err
	}
	return explain(proposal, entries, storedTexts(ctx, r))
}

func explain(proposal string, entries []Entry, texts library) (*Explanation, error) {
	if len(entries) == 0 {
		return nil, noRecord(proposal)
	}
	if err := unbroken(proposal, entries); err != nil {
		return nil, err
	}
	judged := entries[0].Record
	e := &Explanation{Proposal: proposal, Verb: judged.Verb, Actor: judged.Actor, Reverses: judged.Reverses, Entries: entries}
	for _, entry := range entries {
		switch r := entry.Record; {
		case r.Proposal != proposal:
			e.ReversedBy = r.Proposal
		case r.Code != "" && r.Outcome == nil: // a refusal: its terms were never the proposal's
		case r.Judgment != nil:
			judged, e.Judgment = r, *r.Judgment
			fallthrough
		default:
			e.absorb(entry)
		}
	}
	if err := e.resolve(texts, judged); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Explanation) absorb(entry Entry) {
	e.State = entry.Record.State
	e.Decisions = append(e.Decisions, entry.Record.Decisions...)
	e.Erased = e.Erased || entry.Erased()
	if entry.Record.From != entry.Record.State {
		e.Result = nil // a retry leaves an earlier failure behind
	}
	if d := entry.Detail; d != nil && d.Preview != nil {
		e.Preview, e.Facts = d.Preview, d.Facts
	}
	if d := entry.Detail; d != nil && d.Result != nil {
		e.Result = d.Result
	}
}

// resolve turns the versions in a record back into their whole texts.
func (e *Explanation) resolve(texts library, judged Record) error {
	load := func(version string, into json.Unmarshaler) error {
		data, err := texts.text(judged.Index, version)
		if err != nil {
			return err
		}
		return into.UnmarshalJSON(data)
	}
	e.Grants = make([]grant.Grant, len(judged.Grants))
	for i, g := range judged.Grants {
		if err := load(g.Version, &e.Grants[i]); err != nil {
			return err
		}
	}
	e.PolicyVersion = judged.Policy
	return load(judged.Policy, &e.Policy)
}

// unbroken checks that each record takes the proposal up where the last left it,
// so that none which changed its state has been left out.
func unbroken(proposal string, entries []Entry) error {
	var state nilwire.State
	for i, e := range entries {
		if e.Record.Proposal != proposal && i > 0 {
			continue
		}
		if e.Record.Proposal != proposal || e.Record.From != state {
			return &TamperError{e.Record.Index, "does not follow from the proposal's record before it"}
		}
		state = e.Record.State
	}
	return nil
}

func noRecord(proposal string) error { return fmt.Errorf("%w %s", ErrNotFound, jsonx.Quote(proposal)) }

// readFile returns the records that are filed under a proposal, checked.
func readFile(ctx context.Context, r store.Reader, proposal string) (lines []line, entries []Entry, err error) {
	if proposal == "" || strings.ContainsAny(proposal, "#/") {
		return nil, nil, noRecord(proposal)
	}
	err = auditstore.VisitDetailKeys(ctx, r, proposal, func(key store.Key) error {
		index, err := auditstore.ParseDetailIndex(key)
		if err != nil {
			return fmt.Errorf("audit: the index of proposal %s is damaged: %w", jsonx.Quote(proposal), err)
		}
		found, err := readPage(ctx, r, index, 1)
		switch {
		case err != nil:
			return err
		case len(found) == 0:
			return &TamperError{index, "is missing"}
		case found[0].fault != nil:
			return found[0].fault
		case !found[0].entry.Record.filedUnder(proposal):
			return &TamperError{index, "is filed under a proposal that it is not about"}
		}
		lines, entries = append(lines, found[0].line), append(entries, found[0].entry)
		return nil
	})
	if err == nil && len(entries) == 0 {
		err = noRecord(proposal)
	}
	return lines, entries, err
}
