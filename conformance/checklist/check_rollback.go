package checklist

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// compensationOf returns what an outcome says of its undoing, in either place.
func compensationOf(done nilwire.Status) nilwire.Compensation {
	switch {
	case done.Compensation != nil:
		return *done.Compensation
	case done.Result != nil && done.Result.Compensation != nil:
		return *done.Result.Compensation
	default:
		return nilwire.Compensation{Reversibility: nilwire.Irreversible}
	}
}

func (a *agent) tokenOf(done nilwire.Status) string {
	token := compensationOf(done).Token
	a.expect(token != "", "an effect that can be undone has no compensation token")
	return token
}

// undoOf asks for an undo that should be offered.
func (a *agent) undoOf(done nilwire.Status, reason nilwire.Reason) (undo nilwire.Proposal) {
	a.inert("ROLLBACK", func() { undo = a.rollback(a.tokenOf(done), reason) })
	a.expect(undo.Refusal == nil, "its declared undo is refused straight after the effect: %v", undo.Refusal)
	a.expect(len(undo.Preview) > 0, "its undo has no preview")
	return undo
}

// A deed is a sample's effect, with the records around it.
type deed struct {
	nilwire.Status
	nilwire.Reversibility
	before, after records
}

func (a *agent) do(s sample) (d deed) {
	p := a.proposal(s.Verb, s.args())
	d.before = a.records()
	d.Status = a.finish(p)
	d.Reversibility, d.after = compensationOf(d.Status).Reversibility, a.records()
	// A verb may say of one effect that its undo does not apply.
	a.expect(s.info.Reversibility == "" || s.info.Reversibility == d.Reversibility || d.Reversibility == nilwire.Irreversible,
		"the catalog calls it %s, and its result %s", s.info.Reversibility, d.Reversibility)
	return d
}

func (d deed) observed() bool { return !d.before.to(d.after).none() }

func undoable(s sample) bool { return s.info.Reversibility != nilwire.Irreversible }

func rollbackPreviews(t *trial) {
	t.each(t.observable("that can be undone"), filter(undoable).and(t.runs), func(a *agent, s sample) {
		if d := a.do(s); d.Reversibility != nilwire.Irreversible && d.observed() {
			a.inState(a.status(a.undoOf(d.Status, nilwire.ReasonAgentRepair)), nilwire.StateProposed, "an undo that has no commit")
			a.saw("ROLLBACK answered with a previewed proposal, and changed no record.")
		}
	})
}

// undo takes the undo of a deed through, and fails unless the records bear it out.
func (a *agent) undo(d deed) {
	undo := a.undoOf(d.Status, nilwire.ReasonAgentRepair)
	offset := a.changeOf(func() { a.finish(undo) })
	a.shows(undo, offset.amounts()...)
	left := d.before.to(a.records())
	if d.Reversibility == nilwire.Reversible {
		a.expect(left.none(), "it is declared REVERSIBLE, but its undo leaves %v", left)
	} else {
		a.expect(!offset.none(), "it is declared COMPENSABLE, but its undo changes nothing")
		a.expect(len(left.booked) == 0, "it is declared COMPENSABLE, but its undo leaves %v booked", left.amounts())
		a.expect(len(offset.removed) == 0, "its offset removes records; declare that as REVERSIBLE")
	}
	a.inert("a second undo", func() {
		if again := a.rollback(a.tokenOf(d.Status), nilwire.ReasonAgentRepair); again.Refusal == nil {
			a.commit(again)
		}
	})
}

func offsetsCancel(t *trial) {
	t.needs(anOwner)
	t.each("that is COMPENSABLE", undone(nilwire.Compensable), func(a *agent, s sample) {
		if d := a.do(s); d.Reversibility == nilwire.Compensable {
			a.undo(d)
			a.saw("The offset was previewed and committed. It brought the amounts back to where they were, and removed no record.")
		}
	})
}

func undoUndoes(t *trial) {
	t.each(t.observable("that can be undone"), filter(own).and(undoable).and(t.runs), func(a *agent, s sample) {
		if d := a.do(s); d.Reversibility != nilwire.Irreversible && d.observed() {
			a.undo(d)
			a.saw("The declared undo was run, and the records bore it out.")
		}
	})
	var untried []string
	for _, v := range t.catalog.Verbs {
		if v.Reversibility != "" && v.Reversibility != nilwire.Irreversible && !slices.Contains(t.result.Verbs, v.Name) {
			untried = append(untried, v.Name)
		}
	}
	if untried != nil {
		t.lacks("No sample reached the undo of " + strings.Join(untried, ", ") + ".")
	}
}

func irreversibleSaysSo(t *trial) {
	t.each("that is IRREVERSIBLE, and that the kit can take through", undone(nilwire.Irreversible).and(t.runs), func(a *agent, s sample) {
		d := a.do(s)
		if d.Reversibility != nilwire.Irreversible {
			return
		}
		token := cmp.Or(compensationOf(d.Status).Token, d.Proposal)
		var r *nilwire.Refusal
		a.inert("a ROLLBACK of what is irreversible", func() { r = a.rollback(token, nilwire.ReasonAgentRepair).Refusal })
		if a.rig == nil && r != nil && r.Code != nilwire.CodeIrreversible && token == d.Proposal {
			a.lacks("An irreversible effect has no token, and the server does not take its proposal's id for one.")
		}
		a.refused(r, "a ROLLBACK of what is irreversible", nilwire.CodeIrreversible)
		a.saw("Its ROLLBACK was IRREVERSIBLE. Such an effect has no token, so the kit sent its proposal's id.")
	})
}

func deadTokens(t *trial) {
	t.one("write", anySample, func(a *agent, _ sample) {
		a.inert("an unknown token", func() {
			a.expect(a.rollback("token_"+unique(), nilwire.ReasonAgentRepair).Refusal != nil, "a ROLLBACK with an unknown token was accepted")
		})
		a.saw("An unknown token was refused.")
	})
	a := t.probing(aClock)
	done := a.finish(a.proposal(probeNote, aNote))
	early := a.undoOf(done, nilwire.ReasonAgentRepair)
	a.advance(compensationOf(done).ExpiresAt.Sub(a.rig.now()) + time.Second)
	a.inert("a lapsed token", func() {
		a.refused(a.rollback(a.tokenOf(done), nilwire.ReasonAgentRepair).Refusal, "a lapsed token", nilwire.CodeCompensationExpired)
		a.commit(early)
	})
	a.saw("A lapsed one was COMPENSATION_EXPIRED, and an undo proposed in time could no longer run.")
}

// unwinds fails unless the undo of an effect runs at once, or waits, as wanted.
func (a *agent) unwinds(done nilwire.Status, reason nilwire.Reason, want nilwire.State) {
	undo := a.undoOf(done, reason)
	c := a.changeOf(func() { a.inState(a.commit(undo), want, "the undo "+undo.Verb+" for "+string(reason)) })
	a.expect(c.none() == (want != nilwire.StateExecuted), "the undo %s is %s, and the records show %v", undo.Verb, want, c)
}

func undoIsTiered(t *trial) {
	t.needs(anOwner)
	t.each("that is COMPENSABLE", undone(nilwire.Compensable), func(a *agent, s sample) {
		if d := a.do(s); d.Reversibility == nilwire.Compensable {
			a.unwinds(d.Status, nilwire.ReasonAgentRepair, nilwire.StatePendingApproval)
			a.saw("A committed offset waited for the owner.")
		}
	})
	a := t.probing(anOwner)
	a.unwinds(a.finish(a.proposal(probeNote, aNote)), nilwire.ReasonAgentRepair, nilwire.StateExecuted)
	a.saw("The reversal of a LOW action ran on its commit alone.")
}

func unwindIsListed(t *trial) {
	a := t.probing(anOwner)
	a.unwinds(a.finish(a.proposal(probeNote, aNote)), nilwire.ReasonSagaUnwind, nilwire.StatePendingApproval)
	a.regrant(func(g *grant.Grant) { g.AutoCompensate = []string{probeNote, probePay} })
	a.unwinds(a.finish(a.proposal(probeNote, aNote)), nilwire.ReasonSagaUnwind, nilwire.StateExecuted)
	a.unwinds(a.finish(a.proposal(probePay, anAccount)), nilwire.ReasonSagaUnwind, nilwire.StatePendingApproval)
	a.saw("A saga_unwind ran unasked only for a REVERSIBLE verb in auto_compensate. Unlisted, or listed but COMPENSABLE, it waited.")
}
