package systemtest

import (
	"cmp"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// Grant loads g and returns its speaker. An empty ID, Workspace or Audience gets
// a fixed default, so a second agent needs an explicit ID.
func (e *Engine) Grant(g grant.Grant) *system.Speaker {
	e.t.Helper()
	g.ID, g.Workspace, g.Audience = cmp.Or(g.ID, "test_agent"), cmp.Or(g.Workspace, e.workspace), cmp.Or(g.Audience, grant.Automation)
	e.requireNoError(e.In(g.Workspace).Owner.LoadGrant(e.t.Context(), g))
	return e.Speaker(g.Workspace, g.ID)
}

// Approve approves the current revision of a proposal.
func (e *Engine) Approve(proposal string) nilwire.Status {
	e.t.Helper()
	return e.sendDecision(nilwire.Decide{Proposal: proposal, Approved: true, Revision: e.getProposal(proposal).Revision})
}

// Modify approves a proposal with new values for its modifiable facts. facts
// takes the same forms as args in [Engine.Propose].
func (e *Engine) Modify(proposal string, facts any) nilwire.Status {
	e.t.Helper()
	return e.sendDecision(nilwire.Decide{Proposal: proposal, Approved: true, Revision: e.getProposal(proposal).Revision, Modification: encodeArgs(facts)})
}

// Reject rejects a proposal.
func (e *Engine) Reject(proposal string) nilwire.Status {
	e.t.Helper()
	return e.sendDecision(nilwire.Decide{Proposal: proposal})
}

// State returns the state of a proposal.
func (e *Engine) State(proposal string) nilwire.State {
	e.t.Helper()
	return e.getProposal(proposal).State
}

func (e *Engine) getProposal(id string) system.Proposal {
	e.t.Helper()
	if id == "" {
		e.t.Fatal("the proposal id is empty, as it is in a refused response; check that response's Refusal")
	}
	p, err := e.Owner.Proposal(e.t.Context(), id)
	e.requireNoError(err)
	return p
}

func (e *Engine) sendDecision(d nilwire.Decide) nilwire.Status {
	e.t.Helper()
	status, err := e.Owner.Decide(e.t.Context(), d)
	e.requireNoError(err)
	return status
}
