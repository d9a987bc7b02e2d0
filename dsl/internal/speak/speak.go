// Package speak is the I/O that both runners share: it admits a request, and
// carries out a machine's commands with a speaker.
package speak

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/joint"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

// Timeout bounds each command. A commit that takes longer is asked for again, by its key.
const Timeout = 2 * time.Minute

// A Mouth speaks for any run. It is safe for concurrent use.
type Mouth struct {
	Speakers run.Speakers
	Notifier run.Notifier // or nil
	Now      func() time.Time

	plans    validate.Plans
	catalogs catalogs
}

// Do carries out any command but a Recall. With a step, the reply to a Propose may
// be only a promise: see [Keep].
func (m *Mouth) Do(ctx context.Context, workspace, grant string, c machine.Command, step *joint.Step) machine.Reply {
	return replyTo(ctx, c, func(ctx context.Context) (machine.Reply, error) { return m.do(ctx, holder{workspace, grant}, c, step) })
}

// replyTo bounds a command. An error, or a panic in a speaker or a notifier, is a lost reply.
func replyTo(ctx context.Context, c machine.Command, do func(context.Context) (machine.Reply, error)) (reply machine.Reply) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			reply = machine.Reply{Task: c.Task, Lost: fmt.Sprint("panic: ", cause)}
		}
	}()
	reply, err := do(ctx)
	if err != nil {
		reply = machine.Reply{Lost: cmp.Or(err.Error(), "an error")}
	}
	reply.Task = c.Task
	return reply
}

func (m *Mouth) do(ctx context.Context, h holder, c machine.Command, step *joint.Step) (machine.Reply, error) {
	if c.Op == machine.Notify {
		if m.Notifier == nil {
			return machine.Reply{}, nil
		}
		return machine.Reply{}, m.Notifier(ctx, *c.Notice)
	}
	speaker, err := m.Speakers(ctx, h.workspace, h.grant)
	if err != nil {
		return machine.Reply{}, err
	}
	switch c.Op {
	case machine.Commit:
		return statusReply(speaker.Commit(ctx, nilwire.Commit{Proposal: c.Proposal, Key: c.Key}))
	case machine.Status:
		return statusReply(speaker.Status(ctx, c.Proposal))
	case machine.Rollback:
		return proposalReply(speaker.Rollback(ctx, nilwire.Rollback{Token: c.Proposal, Reason: nilwire.ReasonSagaUnwind, Key: c.Key}))
	default:
		return m.call(ctx, h, speaker, c, step)
	}
}

// call proposes or queries, with its hints turned into what the verb wants.
func (m *Mouth) call(ctx context.Context, h holder, speaker nilwire.Speaker, c machine.Command, step *joint.Step) (machine.Reply, error) {
	age := freshForTypes
	if c.Offsets != "" {
		age = 0
	}
	catalog, _, err := m.catalog(ctx, h, age)
	if err != nil || catalog.Refusal != nil {
		return machine.Reply{Refusal: catalog.Refusal}, err
	}
	if c.Offsets != "" && !slices.Contains(catalog.AutoCompensate, c.Offsets) {
		return machine.Reply{Refusal: nilwire.Refuse(nilwire.CodeIrreversible,
			"%s cannot be undone, and is not in the grant's auto_compensate, so its compensate_with was not run", c.Offsets)}, nil
	}
	if verb, described := catalog.Verb(c.Verb); described {
		hints, _ := jsonx.Tree(c.Args) // the machine wrote them
		c.Args = nilwire.Args(m.plans.Coerce(verb, hints))
	}
	if c.Op == machine.Propose {
		return proposalReply(speaker.Propose(step.To(ctx, speaker), nilwire.Propose{Verb: c.Verb, Args: c.Args}))
	}
	answer, err := speaker.Query(ctx, nilwire.Query{Verb: c.Verb, Args: c.Args})
	reply := machine.Reply{Refusal: answer.Refusal, Data: answer.Data, Result: nilwire.Result{Gaps: answer.Gaps}}
	if answer.Partial {
		reply.Result.Claim = nilwire.ClaimPartial
	}
	return reply, err
}

func proposalReply(p nilwire.Proposal, err error) (machine.Reply, error) {
	return machine.Reply{Refusal: p.Refusal, Proposal: p.ID, Verb: p.Verb, Tier: p.Tier, Preview: p.Preview}, err
}

func statusReply(s nilwire.Status, err error) (machine.Reply, error) {
	if err != nil || s.Refusal != nil {
		return machine.Reply{Refusal: s.Refusal}, err
	}
	reply := machine.Reply{State: s.State, Cause: s.Failure()}
	if s.Result != nil {
		reply.Result = *s.Result
	}
	if c := cmp.Or(s.Compensation, reply.Result.Compensation); c != nil {
		reply.Token = c.Token
	}
	return reply, nil
}
