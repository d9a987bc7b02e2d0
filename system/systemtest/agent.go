package systemtest

import (
	"encoding/json"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Propose previews a write. Args are a struct, a map, a string of JSON, or nil for none.
func (e *Engine) Propose(agent nilwire.Speaker, verb string, args any) nilwire.Proposal {
	e.t.Helper()
	p, err := agent.Propose(e.t.Context(), nilwire.Propose{Verb: verb, Args: encodeArgs(args)})
	e.requireNoError(err)
	return p
}

// Commit commits a proposal, with its id as the key, so a second call is a replay.
// If the proposal was refused, the status has that refusal.
func (e *Engine) Commit(agent nilwire.Speaker, p nilwire.Proposal) nilwire.Status {
	e.t.Helper()
	if p.Refusal != nil {
		return nilwire.Status{Refusal: p.Refusal}
	}
	status, err := agent.Commit(e.t.Context(), nilwire.Commit{Proposal: p.ID, Key: p.ID})
	e.requireNoError(err)
	return status
}

// Do is [Engine.Propose] and then [Engine.Commit].
func (e *Engine) Do(agent nilwire.Speaker, verb string, args any) nilwire.Status {
	e.t.Helper()
	return e.Commit(agent, e.Propose(agent, verb, args))
}

// Query calls a read verb. Args are as for [Engine.Propose].
func (e *Engine) Query(agent nilwire.Speaker, verb string, args any) nilwire.Answer {
	e.t.Helper()
	answer, err := agent.Query(e.t.Context(), nilwire.Query{Verb: verb, Args: encodeArgs(args)})
	e.requireNoError(err)
	return answer
}

// Rollback proposes the reversal of an executed proposal. [Engine.Commit] executes it.
func (e *Engine) Rollback(agent nilwire.Speaker, proposal string) nilwire.Proposal {
	e.t.Helper()
	p, err := agent.Rollback(e.t.Context(), nilwire.Rollback{Token: proposal, Reason: nilwire.ReasonAgentRepair})
	e.requireNoError(err)
	return p
}

func encodeArgs(value any) json.RawMessage {
	switch value := value.(type) {
	case nil:
		return nil
	case string:
		return json.RawMessage(value)
	case []byte:
		return value
	}
	return nilwire.Args(value)
}
