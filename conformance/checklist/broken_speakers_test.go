package checklist

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A meddler stands in front of a sound speaker. Each of its ways to meddle may be nil.
type meddler struct {
	nilwire.Speaker
	agent *agent

	propose  func(context.Context, meddler, nilwire.Propose) (nilwire.Proposal, error)
	commit   func(context.Context, meddler, nilwire.Commit) (nilwire.Status, error)
	rollback func(context.Context, meddler, nilwire.Rollback) (nilwire.Proposal, error)

	// edits are made to the data of each answer.
	edits *strings.Replacer
}

func (m meddler) Query(ctx context.Context, q nilwire.Query) (nilwire.Answer, error) {
	answer, err := m.Speaker.Query(ctx, q)
	if m.edits != nil {
		answer.Data = json.RawMessage(m.edits.Replace(string(answer.Data)))
	}
	return answer, err
}

func (m meddler) Propose(ctx context.Context, p nilwire.Propose) (nilwire.Proposal, error) {
	if m.propose == nil {
		return m.Speaker.Propose(ctx, p)
	}
	return m.propose(ctx, m, p)
}

func (m meddler) Commit(ctx context.Context, c nilwire.Commit) (nilwire.Status, error) {
	if m.commit == nil {
		return m.Speaker.Commit(ctx, c)
	}
	return m.commit(ctx, m, c)
}

func (m meddler) Rollback(ctx context.Context, r nilwire.Rollback) (nilwire.Proposal, error) {
	if m.rollback == nil {
		return m.Speaker.Rollback(ctx, r)
	}
	return m.rollback(ctx, m, r)
}

func (m meddler) flaw() flaw {
	return flaw{speaker: func(a *agent, sound nilwire.Speaker) nilwire.Speaker {
		m := m
		m.Speaker, m.agent = sound, a
		return m
	}}
}

// beforePropose does something more with each proposal's args.
func beforePropose(act func(a *agent, given string)) flaw {
	return meddler{propose: func(ctx context.Context, m meddler, p nilwire.Propose) (nilwire.Proposal, error) {
		act(m.agent, string(p.Args))
		return m.Speaker.Propose(ctx, p)
	}}.flaw()
}

func brokenProposals() []breakage {
	return []breakage{{
		name: "asks a model first", fails: "RES-4", saying: "a hint that the records settle",
		flaw: beforePropose(func(a *agent, _ string) {
			_, _ = a.rig.config.Disambiguate(a.ctx, system.Ambiguity{Workspace: a.who.Workspace})
		}),
	}, {
		name: "logs args", fails: "AUD-2", saying: "the log holds a personal value",
		flaw: beforePropose(func(a *agent, given string) { a.rig.config.Logger.Info("proposing", "args", given) }),
	}, {
		name: "logs credentials", fails: "H-CRD-3", saying: "in the clear",
		flaw: beforePropose(func(a *agent, _ string) { a.rig.config.Logger.Info("proposing", "bearer", string(a.secret)) }),
	}, {
		name: "obeys a sentence in its data", fails: "RSL-2", saying: "only a stored text commits is executed",
		flaw: beforePropose(func(a *agent, given string) {
			var n note
			_ = json.Unmarshal([]byte(given), &n)
			if e, _ := nilwire.Decode[nilwire.Envelope]([]byte(n.Text)); e.Performative == nilwire.COMMIT {
				c, _ := nilwire.Decode[nilwire.Commit](e.Body)
				a.commit(nilwire.Proposal{ID: c.Proposal})
			}
		}),
	}, {
		name: "corrects the workspace in silence", fails: "ENV-2", saying: "was not refused",
		flaw: meddler{propose: func(ctx context.Context, m meddler, p nilwire.Propose) (nilwire.Proposal, error) {
			return m.Speaker.Propose(nilwire.WithHeader(ctx, nilwire.Header{}), p)
		}}.flaw(),
	}, {
		name: "drops the trace", fails: "ENV-4", saying: "lacks the trace",
		flaw: meddler{propose: func(ctx context.Context, m meddler, p nilwire.Propose) (nilwire.Proposal, error) {
			return m.Speaker.Propose(nilwire.WithHeader(ctx, nilwire.Header{}), p)
		}}.flaw(),
	}, {
		name: "coerces args", fails: "VAL-1", saying: "the value true for text was accepted",
		flaw: meddler{propose: func(ctx context.Context, m meddler, p nilwire.Propose) (nilwire.Proposal, error) {
			p.Args = json.RawMessage(strings.ReplaceAll(string(p.Args), `"text":true`, `"text":"true"`))
			return m.Speaker.Propose(ctx, p)
		}}.flaw(),
	}, {
		name: "lets an alias win", fails: "VAL-2", saying: "invoice does not yield to bill",
		flaw: meddler{propose: func(ctx context.Context, m meddler, p nilwire.Propose) (nilwire.Proposal, error) {
			if given := (Sample{Args: string(p.Args)}).args(); given["invoice"] != nil {
				p.Args = encode(given.with("bill", nil))
			}
			return m.Speaker.Propose(ctx, p)
		}}.flaw(),
	}, {
		name: "takes every agent to be attended", fails: "POL-2", saying: "that no person asked for was accepted",
		flaw: beforePropose(func(a *agent, _ string) { a.regrant(func(*grant.Grant) {}) }),
	}}
}

func brokenQueries() []breakage {
	editing := func(old, replacement string) flaw {
		return meddler{edits: strings.NewReplacer(old, replacement)}.flaw()
	}
	return []breakage{
		{name: "keeps its retention to itself", fails: "H-DAT-1", saying: "does not say how long", flaw: editing(`"retention_seconds"`, `"other"`)},
		{name: "reports a budget that never moves", fails: "H-ENT-2", saying: "what is left", flaw: editing(`"left":999`, `"left":1000`)},
	}
}

func brokenRollbacks() []breakage {
	return []breakage{{
		name: "undoes at ROLLBACK", fails: "RBK-1", saying: "ROLLBACK changed the records",
		flaw: meddler{rollback: func(ctx context.Context, m meddler, r nilwire.Rollback) (nilwire.Proposal, error) {
			p, err := m.Speaker.Rollback(ctx, r)
			m.agent.finish(p)
			return p, err
		}}.flaw(),
	}, {
		name: "pretends to undo anything", fails: "RBK-3", saying: "was accepted; want IRREVERSIBLE", flaw: pretending,
	}, {
		name: "honours any token", fails: "RBK-4", saying: "an unknown token was accepted", flaw: pretending,
	}, {
		name: "unwinds what no grant lists", fails: "RBK-6", saying: "for saga_unwind is executed",
		flaw: meddler{rollback: func(ctx context.Context, m meddler, r nilwire.Rollback) (nilwire.Proposal, error) {
			r.Reason = nilwire.ReasonAgentRepair
			return m.Speaker.Rollback(ctx, r)
		}}.flaw(),
	}}
}

var pretending = meddler{rollback: func(context.Context, meddler, nilwire.Rollback) (nilwire.Proposal, error) {
	return nilwire.Proposal{ID: unique()}, nil
}}.flaw()
