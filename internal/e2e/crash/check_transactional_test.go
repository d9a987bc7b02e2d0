//go:build unix

package crash

import (
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

const (
	outcomesKnown   promise = "the owner gets no unknown outcome of an InTx effect, or of one that may be repeated"
	killsRecovered  promise = "each kill point has its documented result"
	suspensionsHold promise = "no InTx effect commits during a suspension, and each suspended one executes afterwards"
)

const actAbortAttempt = "abort_attempt"

// isTransactional reports whether r is about an InTx action or its undo.
func isTransactional(r audit.Record) bool { return strings.HasPrefix(r.Verb, booked) }

func isReservation(r audit.Record) bool {
	return isTransactional(r) && r.State == nilwire.StateExecuting && r.From != r.State
}

func (e *evidence) checkOutcomesKnown(b breaches) {
	isSuspended := map[string]bool{}
	for r := range e.records {
		switch isEscalation := slices.Contains(r.Events, nilwire.EventHandoffHuman); {
		case strings.HasPrefix(r.Act, "suspend") || strings.HasPrefix(r.Act, "resume"):
			isSuspended[r.Workspace] = strings.HasPrefix(r.Act, "suspend")
		case isEscalation && (isTransactional(r) || strings.HasPrefix(r.Verb, repeated) && !isSuspended[r.Workspace]):
			b.add(outcomesKnown, "record %d escalates %s of %s to the owner", r.Index, r.Proposal, r.Verb)
		}
	}
	for id, p := range e.proposals {
		if p.State == nilwire.StateExecuting {
			b.add(outcomesKnown, "%s is still executing", id)
		}
	}
	for _, id := range e.attemptIDs {
		b.add(outcomesKnown, "attempt record %s was never deleted", id)
	}
}

// checkKillPoints compares the trail of each attempt that was killed at a kill point
// with the result that the point must have.
func (e *evidence) checkKillPoints(b breaches) {
	lastLease, isReserved, hasAbort := map[string]string{}, map[string]bool{}, map[string]bool{}
	execution := map[string]audit.Record{}
	for r := range e.records {
		switch {
		case isReservation(r):
			lastLease[r.Proposal], isReserved[r.Target] = r.Target, true
		case r.Act == actAbortAttempt:
			hasAbort[r.Proposal] = true
		case r.From == nilwire.StateExecuting && r.State == nilwire.StateExecuted:
			execution[r.Proposal] = r
		}
	}
	for _, p := range e.killedProbes {
		isCommitted := p.Point == duringCommit || p.Point == beforeRecord
		switch {
		case p.Point == beforeReserve && isReserved[p.Lease]:
			b.add(killsRecovered, "%+v: the trail has the uncommitted reservation", p)
		case p.Point == insideVerb && slices.ContainsFunc(e.effects, func(row effect) bool { return row.ID == p.EffectID }):
			b.add(killsRecovered, "%+v: the backend has the uncommitted row", p)
		case p.Point == insideVerb && lastLease[p.Proposal] != "" && !hasAbort[p.Proposal]:
			b.add(killsRecovered, "%+v: the trail has no %s", p, actAbortAttempt)
		case isCommitted && lastLease[p.Proposal] != p.Lease:
			b.add(killsRecovered, "%+v: the last attempt has lease %q", p, lastLease[p.Proposal])
		case isCommitted && !execution[p.Proposal].Time.After(p.Time):
			b.add(killsRecovered, "%+v: no later node recorded the stored completion", p)
		}
	}
}

// checkSuspensions relies on checkEffects and checkTrail to show that an executed
// proposal has exactly one row.
func (e *evidence) checkSuspensions(b breaches) {
	for _, s := range e.suspensions {
		if s.RowsBeforeResume != s.RowsAfterSuspend {
			b.add(suspensionsHold, "the row count changed during %+v", s)
		}
	}
	for r := range e.records {
		if state := e.proposals[r.Proposal].State; isTransactional(r) && r.State == nilwire.StateSuspended && state != nilwire.StateExecuted {
			b.add(suspensionsHold, "%s was suspended at record %d, and its last state is %q", r.Proposal, r.Index, state)
		}
	}
}

// countTransactionalCases adds the kill points, aborted attempts and suspensions to counts.
func (e *evidence) countTransactionalCases(counts map[string]int) {
	for _, p := range e.killedProbes {
		counts["killed: "+string(p.Point)]++
	}
	for _, s := range e.suspensions {
		counts["suspensions of a "+string(s.Scope)]++
		if s.KillCount > 0 {
			counts["suspensions across a kill"]++
		}
	}
	previousAct := map[string]string{}
	for r := range e.records {
		if !isTransactional(r) || r.From == r.State || r.From == "" {
			continue
		}
		switch {
		case r.Act == actAbortAttempt:
			counts[actAbortAttempt]++
		case r.State == nilwire.StateSuspended && previousAct[r.Proposal] == actAbortAttempt:
			counts["suspended after a fence"]++
		case r.State == nilwire.StateSuspended:
			counts["suspended before an attempt"]++
		}
		previousAct[r.Proposal] = r.Act
	}
}
