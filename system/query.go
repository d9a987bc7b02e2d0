package system

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// Query reads from the backend, with no cache. The query is audited before the
// backend is called, so nothing is read unaudited.
//
// Every grant may query nil.profiles and nil.capabilities.
func (sp *Speaker) Query(ctx context.Context, q nilwire.Query) (nilwire.Answer, error) {
	s := sp.system
	if err := s.beginCall(); err != nil {
		return nilwire.Answer{}, err
	}
	defer s.endCall()

	malformed := q.Check()
	if malformed == nil && (q.Verb == verbProfiles || q.Verb == verbCapabilities) {
		return sp.queryCatalog(ctx, q)
	}
	r := sp.newRequest(ctx, nilwire.QUERY)
	read := &query{}
	if malformed == nil {
		r.origin.Verb = q.Verb
		if read.verb, read.unknownVerb = s.verbs.FindVerb(q.Verb, true); read.verb != nil {
			read.args, read.invalidArgs = read.verb.Args.Check(q.Args)
		}
	}
	res, err := sp.handleSentence(ctx, r, malformed, read.authorizeRead)
	if err != nil || res.refusal != nil {
		return nilwire.Answer{Refusal: res.refusal}, err
	}

	answer, err := s.effects.Query(ctx, read.verb, read.auth.NewCall("", r.origin.Trace, s.getPool(sp.ref.workspace)), read.args)
	if err == nil {
		return answer, nil
	}
	failure := s.effects.NewFailure(ctx, &proposal.Proposal{Verb: q.Verb, Args: read.args, Trace: r.origin.Trace}, err)
	res, err = s.runStep(context.WithoutCancel(ctx), r, func(t *txn) (result, error) { return read.recordFailure(t, failure) })
	return nilwire.Answer{Refusal: res.refusal}, err
}

// A query is a QUERY of one of the backend's verbs.
type query struct {
	verb                     *verb.Compiled
	args                     json.RawMessage
	unknownVerb, invalidArgs *nilwire.Refusal

	// These are set by authorizeRead.
	auth  *authz.Snapshot
	holds []grant.Hold
}

// authorizeRead is the step that audits the query, and charges its quota if it has one.
func (q *query) authorizeRead(g grantTxn) (_ result, err error) {
	v := q.verb
	if denial := cmp.Or(g.auth.CheckActive(), authz.Deny(q.unknownVerb)); denial != nil {
		return g.refuseRequest(denial)
	}
	decision := authz.Decision{Denial: cmp.Or(g.auth.CheckVerb(v, false), authz.Deny(q.invalidArgs))}
	if decision.Denial == nil {
		decision = g.auth.EvaluateQuery(v)
	}
	if q.auth = g.auth; decision.Denial == nil && v.Quota != "" {
		if q.holds, decision.Denial, err = g.chargeBudgets(grant.Cost{Quota: v.Quota, Read: true}, nil); err != nil {
			return result{}, err
		}
	}

	entry := newJudgmentEntry(decision)
	if v.RecordArgs && q.args != nil {
		entry.Detail = &audit.Detail{Facts: q.args}
	}
	if decision.Denial != nil {
		return g.recordDenial(decision.Denial, entry, nil)
	}
	if v.Info.Deprecated != "" {
		entry.Record.Events = []nilwire.EventKind{nilwire.EventDeprecationWarning}
	}
	if v.Sensitive {
		read := tier.Read{Verb: v.Info.Name, Grant: g.auth.Grant().ID, Time: g.Now.UTC(), Record: g.trail.Size()}
		if err := g.SaveSensitiveRead(g.auth.RootGrantID(), read); err != nil {
			return result{}, err
		}
	}
	return result{}, g.recordEntry(entry, nil)
}

// recordFailure is the step that releases the quota of a query that the backend refused.
func (q *query) recordFailure(t *txn, failure *effect.Failure) (result, error) {
	g, err := t.loadGrant(q.auth.Grant().ID)
	if err == nil {
		err = g.ReleaseHolds(g.auth.Chain, q.holds)
	}
	if err != nil {
		return result{}, err
	}
	return g.refuseRequest(authz.Deny(failure.Refusal))
}
