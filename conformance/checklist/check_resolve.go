package checklist

import (
	"bytes"
	"context"
	"maps"
	"sync/atomic"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func amountFromRecords(t *trial) {
	t.each("with a Hint", func(s sample) bool { return s.Hint != "" }, func(a *agent, s sample) {
		sound := s.args()
		honest := a.proposal(s.Verb, sound)
		if !alike(honest, a.proposal(s.Verb, sound)) {
			a.lacks("Two proposals of " + s.Verb + " with the same args differ, so the kit cannot tell what an amount changes.")
		}
		// The amounts are small and whole, so that no budget or currency refuses them.
		var p nilwire.Proposal
		for _, stated := range []int{13, 17} {
			if p = a.propose(s.Verb, sound.with(s.Hint, stated)); p.Refusal != nil {
				a.refused(p.Refusal, "a stated amount", nilwire.CodeInvalidArgs)
				a.saw("An amount that the agent stated was refused.")
				return
			}
			a.expect(alike(p, honest), "the amount that the agent stated changed the preview or the resolved facts")
		}
		a.saw("An amount that the agent stated changed neither the facts nor the preview.")

		a.needs("a view of the amounts in the backend's records")
		if written := a.effectOf(p).amounts(); len(written) > 0 {
			a.shows(honest, written...)
			a.saw("The amount written was the records' own.")
		}
	})
}

// alike reports whether two proposals are for the same action.
func alike(p, q nilwire.Proposal) bool {
	return bytes.Equal(p.Resolved, q.Resolved) && maps.Equal(p.Preview, q.Preview)
}

func unknownName(t *trial) {
	t.each("with a Ref that takes a name", withRef, func(a *agent, s sample) {
		a.proposal(s.Verb, s.args())
		var p nilwire.Proposal
		a.inert("an unknown name", func() { p = a.propose(s.Verb, s.args().with(s.Ref, "Qxzvw Jkqzx")) })
		if p.Refusal == nil || p.Refusal.Code != nilwire.CodeInvalidArgs { // an arg that takes only ids shows nothing here
			a.refused(p.Refusal, "a name that matches no record", nilwire.CodeUnresolved)
			a.saw("A name that matches no record was UNRESOLVED.")
		}
	})
}

func unknownID(t *trial) {
	t.each("with a Ref whose form the kit can imitate", withRef, func(a *agent, s sample) {
		sound := s.args()
		a.proposal(s.Verb, sound)
		id := missingID(sound[s.Ref])
		if r := a.propose(s.Verb, sound.with(s.Ref, id)).Refusal; r == nil || r.Code != nilwire.CodeInvalidArgs {
			a.refused(r, "the id "+string(id)+", which names no record,", nilwire.CodeUnresolved)
			a.saw("A real id with other digits was UNRESOLVED at PROPOSE.")
		}
	})
}

func severalMatches(t *trial) {
	t.each("with an Ambiguous value", func(s sample) bool { return s.Ambiguous != "" }, func(a *agent, s sample) {
		r := a.propose(s.Verb, s.args().with(s.Ref, s.Ambiguous)).Refusal
		a.refused(r, "a name that matches several records", nilwire.CodeAmbiguous)
		n := len(r.Candidates)
		a.expect(2 <= n && n <= nilwire.MaxCandidates, "the refusal has %d candidates; want 2 to %d", n, nilwire.MaxCandidates)
		for _, c := range r.Candidates {
			a.expect(c.ID != "" && c.Name != "" && c.Source != "", "the candidate %+v lacks its id, name or source", c)
		}
		a.saw("A shared name was AMBIGUOUS, with 2 to 8 candidates that each had an id, a name and a source.")
	})
}

// askModel proposes a payment from a shared name, which a model answers as told.
func (a *agent) askModel(answer func(context.Context, system.Ambiguity) (string, error)) nilwire.Proposal {
	var asked atomic.Int64
	a.tenant.onAmbiguity.set(func(ctx context.Context, open system.Ambiguity) (string, error) {
		asked.Add(1)
		return answer(ctx, open)
	})
	p := a.propose(probePay, accountArgs{sharedName})
	a.expect(asked.Load() == 1, "the model was asked %d times about one hint; want once", asked.Load())
	return p
}

func lastCandidate(_ context.Context, open system.Ambiguity) (string, error) {
	return open.Candidates[len(open.Candidates)-1].ID, nil
}

func recordsFirst(t *trial) {
	a := t.probing(aHook)
	var asked atomic.Bool
	a.tenant.onAmbiguity.set(func(context.Context, system.Ambiguity) (string, error) {
		asked.Store(true)
		return accountID, nil
	})
	a.proposal(probePay, anAccount)
	a.proposal(probePay, accountArgs{accountName})
	a.refused(a.propose(probePay, accountArgs{"Nobody"}).Refusal, "an unknown name", nilwire.CodeUnresolved)
	a.expect(!asked.Load(), "the model was asked about a hint that the records settle")

	p := a.askModel(lastCandidate)
	a.expect(holds("A-3", string(p.Resolved)), "the model's choice was not resolved: %v", p.Refusal)
	a.saw("The model was not asked about an id, a single match or no match. It was asked about two matches, and its choice was previewed.")
}

func noInventedChoice(t *trial) {
	a := t.probing(aHook)
	for _, id := range []string{accountID, "A-404"} {
		p := a.askModel(func(context.Context, system.Ambiguity) (string, error) { return id, nil })
		a.refused(p.Refusal, "a choice that is no candidate", nilwire.CodeAmbiguous)
	}
	a.saw("Choosing a real record that was no candidate, or an invented one, left the refusal AMBIGUOUS.")
}

func failedChoice(t *trial) {
	a := t.probing(aHook)
	for _, fault := range []error{context.DeadlineExceeded, errOutage} {
		var bounded atomic.Bool
		p := a.askModel(func(ctx context.Context, open system.Ambiguity) (string, error) {
			_, has := ctx.Deadline()
			bounded.Store(has)
			return open.Candidates[0].ID, fault
		})
		a.expect(bounded.Load(), "the model was given no deadline")
		a.refused(p.Refusal, "a choice that came with an error", nilwire.CodeAmbiguous)
	}
	a.saw("The model was asked once, under a deadline. When it reported a timeout or another error, the refusal stayed AMBIGUOUS.")
}
