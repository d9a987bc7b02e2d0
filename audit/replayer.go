package audit

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

// A replayer follows a trail, record by record, under another policy.
type replayer struct {
	Impact
	policy tier.Policy
	book   memoryBook
	open   map[string]*retrial
}

// A retrial is one action, with the strictest verdicts that it has had so far.
type retrial struct {
	Change
	facts              json.RawMessage
	concerns           []string
	shares             []tier.Share
	committed, unknown bool
}

func (r *replayer) visit(e Entry) (err error) {
	record := &e.Record
	t := r.open[record.Proposal]
	if t == nil {
		if record.Judgment == nil || record.Act == "dry_run" {
			return nil
		}
		t = &retrial{Change: Change{Record: record.Index, Time: record.Time, Proposal: record.Proposal, Grant: record.Grants[0].ID, Verb: record.Verb}}
		t.committed = record.Performative == nilwire.QUERY
	}
	// A decision that was refused was about terms that the proposal never had.
	if record.Judgment != nil && (record.Performative != nilwire.DECIDE || record.Code == "" || record.Outcome != nil) {
		err = r.judge(t, e)
	}
	if err == nil && record.State != nilwire.StateExecuted && (record.State.Final() || record.State == nilwire.StateFailedRetryable) {
		t.shares, err = tier.Post(&r.book, t.shares, nil, record.Time)
	}
	if record.Proposal == "" || record.State.Final() {
		delete(r.open, record.Proposal)
		r.close(t)
	} else {
		r.open[record.Proposal] = t
	}
	return err
}

func (r *replayer) judge(t *retrial, e Entry) error {
	record, recorded := &e.Record, e.Record.Judgment
	if e.Detail != nil && e.Detail.Preview != nil {
		t.facts, t.concerns = e.Detail.Facts, e.Detail.Concerns
	}
	a := recorded.Action
	a.Facts, a.Sums = t.facts, nil
	parties := tier.Parties{Grant: record.Grants[len(record.Grants)-1].ID, Counterparties: t.concerns}
	shares, err := r.policy.Weigh(&a, parties, t.shares, record.Time, &r.book)
	if err != nil {
		return err
	}
	for id := range a.Sums {
		a.Sums[id] = cmp.Or(recorded.Action.Sums[id], a.Sums[id]) // a total that was kept at the time is the fact
	}
	would := r.policy.Evaluate(a)

	t.unknown = t.unknown || t.facts == nil && !a.Bare && r.needsValues(a.Verb)
	t.committed = t.committed || record.Performative == nilwire.COMMIT && (record.Code == "" || record.Outcome != nil)
	t.Exposure, t.Was, t.Would = a.Exposure, stricter(t.Was, recorded.Verdict), stricter(t.Would, would)
	if t.Would.Denied || !t.committed {
		shares = nil
	}
	r.book.forget(record.Time)
	t.shares, err = tier.Post(&r.book, t.shares, shares, record.Time)
	return err
}

func (r *replayer) needsValues(verb string) bool {
	return slices.ContainsFunc(r.policy.Rules, func(rule tier.Rule) bool {
		return rule.Names(verb) && (rule.When != "" || rule.Sum.Per == tier.PerCounterparty)
	})
}

func stricter(a, b tier.Verdict) tier.Verdict {
	if !a.Denied && (b.Denied || b.Tier > a.Tier) {
		a, b = b, a
	}
	a.Require(b.Quorums...)
	return a
}

func (r *replayer) close(t *retrial) {
	if !t.committed && !t.Was.Denied && !t.Would.Denied {
		return
	}
	r.Actions++
	was, would := t.Was, t.Would
	switch {
	case t.unknown:
		r.Unknown++
		return
	case was.Denied && would.Denied, was.Denied == would.Denied && was.Tier == would.Tier && sameQuorums(was, would):
		return
	case would.Denied:
		r.Refused++
	case would.Approvals() > 0 && was.Approvals() == 0:
		r.Parked++
	case would.Approvals() == 0 && (was.Denied || was.Approvals() > 0):
		r.Freed++
	}
	r.Changed++
	r.MoreApprovals += would.Approvals() - was.Approvals()
	if r.Changes = append(r.Changes, t.Change); len(r.Changes) > 2*MaxChanges {
		r.trim()
	}
}

func sameQuorums(a, b tier.Verdict) bool {
	return len(a.Quorums) == len(b.Quorums) && !a.Require(b.Quorums...)
}

func (r *replayer) trim() {
	slices.SortFunc(r.Changes, func(a, b Change) int { return cmp.Compare(a.Record, b.Record) })
	r.Changes = r.Changes[:min(len(r.Changes), MaxChanges)]
}

// A memoryBook holds running totals for as long as they count.
type memoryBook struct {
	tallies map[string]tier.Tally
	sweepAt int
}

func (b *memoryBook) Tally(account string) (tier.Tally, error) { return b.tallies[account], nil }

func (b *memoryBook) SetTally(account string, t tier.Tally) error {
	if b.tallies == nil {
		b.tallies = map[string]tier.Tally{}
	}
	b.tallies[account] = t
	return nil
}

// forget drops the totals that have run out, each time that there are twice as many.
func (b *memoryBook) forget(now time.Time) {
	if len(b.tallies) > b.sweepAt {
		maps.DeleteFunc(b.tallies, func(_ string, t tier.Tally) bool { return !now.Before(t.End()) })
		b.sweepAt = 2 * len(b.tallies)
	}
}
