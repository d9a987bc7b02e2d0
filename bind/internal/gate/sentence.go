package gate

import (
	"context"
	"encoding/json"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Reply is what the system says to a sentence.
type Reply struct {
	// Performative is empty for the answer to a query, which travels bare.
	Performative nilwire.Performative
	Body         json.Marshaler

	// Refusal is the one in Body, if any.
	Refusal *nilwire.Refusal
}

// A Step decodes the body of one kind of sentence, and has a speaker say it.
type Step func(ctx context.Context, sp nilwire.Speaker, body []byte) (Reply, error)

// The steps of the sentences. DryRun is a PROPOSE of which nothing is kept.
var (
	Propose  = step(nilwire.PROPOSE, nilwire.Decode[nilwire.Propose], nilwire.Speaker.Propose, OfProposal)
	DryRun   = step(nilwire.PROPOSE, nilwire.Decode[nilwire.Propose], nilwire.Speaker.DryRun, OfProposal)
	Commit   = step(nilwire.COMMIT, nilwire.Decode[nilwire.Commit], nilwire.Speaker.Commit, OfStatus)
	Status   = step(nilwire.STATUS, nilwire.Decode[nilwire.Status], askStatus, OfStatus)
	Query    = step(nilwire.QUERY, nilwire.Decode[nilwire.Query], nilwire.Speaker.Query, OfAnswer)
	Rollback = step(nilwire.ROLLBACK, nilwire.Decode[nilwire.Rollback], nilwire.Speaker.Rollback, OfProposal)
)

func step[Body, Answer any](
	p nilwire.Performative,
	decode func([]byte) (Body, *nilwire.Refusal),
	say func(nilwire.Speaker, context.Context, Body) (Answer, error),
	reply func(Answer, error) (Reply, error),
) Step {
	return func(ctx context.Context, sp nilwire.Speaker, data []byte) (Reply, error) {
		body, refusal := decode(data)
		if refusal != nil {
			return Decline(ctx, sp, p, refusal)
		}
		return reply(say(sp, ctx, body))
	}
}

//nolint:revive // the speaker comes first, as in a method expression
func askStatus(sp nilwire.Speaker, ctx context.Context, s nilwire.Status) (nilwire.Status, error) {
	return sp.Status(ctx, s.Proposal)
}

// A recorder is a speaker in the engine's own process.
type recorder interface {
	Decline(ctx context.Context, p nilwire.Performative, refusal *nilwire.Refusal) error
}

// Decline refuses a sentence that could not be said. If the speaker is the
// engine's own, that goes on record, even when the caller has hung up.
func Decline(ctx context.Context, sp nilwire.Speaker, p nilwire.Performative, refusal *nilwire.Refusal) (Reply, error) {
	if engine, ok := sp.(recorder); ok {
		return OfRefusal(refusal), engine.Decline(context.WithoutCancel(ctx), p, refusal)
	}
	return OfRefusal(refusal), nil
}

// OfRefusal returns the reply that declines any sentence.
func OfRefusal(r *nilwire.Refusal) Reply {
	return Reply{nilwire.PROPOSAL, nilwire.Proposal{Refusal: r}, r}
}

// OfProposal turns a speaker's results into a reply.
func OfProposal(p nilwire.Proposal, err error) (Reply, error) {
	return Reply{nilwire.PROPOSAL, p, p.Refusal}, err
}

// OfStatus turns a speaker's results into a reply.
func OfStatus(s nilwire.Status, err error) (Reply, error) {
	return Reply{s.Performative(), s, s.Refusal}, err
}

// OfAnswer turns a speaker's results into a reply.
func OfAnswer(a nilwire.Answer, err error) (Reply, error) {
	if a.Refusal != nil {
		return OfRefusal(a.Refusal), err
	}
	return Reply{Body: a}, err
}
