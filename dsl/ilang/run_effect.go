package ilang

import (
	"context"
	"slices"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// affect takes one effect through the engine: proposed, parked, decided and run.
func (r *run) affect(ctx context.Context, t task, in Value) (Value, error) {
	store := spool(r.Host.Spool)
	if takes := t.effect.Takes; takes == Content || takes == OptionalContent && in.format != "" {
		id, err := store.add(in)
		if err != nil {
			return Value{}, err
		}
		t.args.Content, r.spooled = id, append(r.spooled, id)
		in = store.value(id, Bytes).As(in.format, in.separator)
	}
	propose := r.Speaker.Propose
	if r.dry {
		propose = r.Speaker.DryRun
	}
	p, err := propose(ctx, nilwire.Propose{Verb: t.scope(), Args: nilwire.Args(t.args)})
	if err := fromEngine(p.Refusal, err); err != nil {
		return Value{}, err
	}
	if r.dry {
		r.outcomes = append(r.outcomes, Outcome{Step: t.step, Proposal: p})
		return in, nil
	}

	status, err := r.settle(ctx, p)
	r.outcomes = append(r.outcomes, Outcome{Step: t.step, Proposal: p, Status: status})
	if err != nil { // the owner may yet approve it, and it then needs its content
		r.spooled = slices.DeleteFunc(r.spooled, func(id string) bool { return id == t.args.Content })
		return Value{}, err
	}
	return r.outputOf(t, status, in)
}

// settle commits a proposal and waits until it has run or never will.
func (r *Runner) settle(ctx context.Context, p nilwire.Proposal) (nilwire.Status, error) {
	status, err := r.Speaker.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: p.ID})
	if err == nil && status.State == nilwire.StatePendingApproval && r.Parked != nil {
		err = r.Parked(ctx, p)
	}
	for err == nil && status.Refusal == nil && !status.State.Final() && status.State != nilwire.StateFailedRetryable {
		status, err = r.Speaker.Watch(ctx, p.ID, status.State)
	}
	return status, err
}

// resultOf returns an error unless the effect ran.
func resultOf(what string, status nilwire.Status) (done result, err error) {
	switch err = fromEngine(status.Failure(), nil); {
	case err != nil:
	case status.State == nilwire.StateRejected:
		err = Errorf(Rejected, "%s was not approved, so it did not run", what)
	case status.State != nilwire.StateExecuted:
		err = Errorf(Expired, "nobody approved %s in time, so it did not run", what)
	case status.Result != nil && status.Result.Data != nil: // one that the owner settled by hand has none
		err = jsonx.Unmarshal(status.Result.Data, &done)
	}
	return done, err
}

func (r *run) outputOf(t task, status nilwire.Status, in Value) (Value, error) {
	done, err := resultOf(t.verb, status)
	if err != nil {
		return Value{}, err
	}
	if done.Output != "" {
		r.spooled = append(r.spooled, done.Output)
	}
	switch {
	case done.Failure != nil:
		return Value{}, done.Failure
	case done.Output != "":
		return spool(r.Host.Spool).value(done.Output, done.Format), nil
	case t.verb == "CACH":
		return in, nil
	}
	changed := make([]any, len(done.Changed))
	for i, path := range done.Changed {
		changed[i] = path
	}
	return Of(Record{{Name: "verb", Item: t.verb}, {Name: "proposal", Item: status.Proposal}, {Name: "changed", Item: changed}}), nil
}

// affectEach proposes an effect for each item. It has them all before the first
// runs, so that no effect can add to its own batch.
func (r *run) affectEach(ctx context.Context, t task, in Value) (Value, error) {
	var parts []Value
	for part, err := range in.Parts() {
		if err != nil {
			return Value{}, err
		}
		if parts = append(parts, part); len(parts) > MaxBatch {
			return Value{}, errBatch
		}
	}
	for i := range parts {
		var err error
		if parts[i], err = r.affect(ctx, t, parts[i]); err != nil {
			return Value{}, err
		}
	}
	return List(JSON, Each(parts)), nil
}
