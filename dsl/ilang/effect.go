package ilang

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// facts are what is previewed, approved, audited and run.
type facts struct {
	Verb      string    `json:"verb"`
	Target    string    `json:"target"`
	Modifiers []setting `json:"modifiers"`

	Step    string   `json:"step"`
	Op      int      `json:"op"`
	Paths   []string `json:"paths"`
	Check   bool     `json:"check"`
	Content *content `json:"content"`
	Plan    Plan     `json:"plan"`
}

type setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// result is the data of an executed proposal.
type result struct {
	Changed []string `json:"changed,omitempty"`
	Output  string   `json:"output,omitempty"` // a file in the spool
	Format  Format   `json:"format,omitempty"`
	Failure *Error   `json:"failure,omitzero"`
}

// A gatedEffect is the engine's write verb for one I-Lang verb, on any entity.
type gatedEffect struct {
	host *Host
	verb string
}

func (h *Host) declareWrite(name string) verb.Verb {
	g := gatedEffect{h, name}
	timeout, verified, reversible := time.Duration(0), true, true
	for _, e := range h.Effects {
		if e.Verb == name {
			timeout = max(timeout, cmp.Or(e.Timeout, verb.DefaultTimeout))
			verified, reversible = verified && e.Verify != nil, reversible && e.Undo != nil
		}
	}
	w := verb.Write[stepArgs, facts]{
		Name:        writeScope(name),
		Description: "Carries out an I-Lang " + name + " step.",
		Floor:       tier.High,
		Destructive: roles[name] == destroys,
		Resolve: func(ctx context.Context, call verb.Call, a stepArgs) (facts, error) {
			f, err := g.resolve(ctx, call, a)
			return f, toRefusal(err)
		},
		Preview: previewOf(name),
		Targets: func(f facts) []string { return f.Plan.Targets },
		Execute: verb.External(g.execute).Timeout(cmp.Or(timeout, verb.DefaultTimeout)),
	}
	if verified {
		w.Verify = g.verify
	}
	if bound := timeout > 0; bound && reversible {
		inverse := w
		inverse.Name, inverse.Preview = w.Name+"_undo", previewOf(undoing)
		w.Undo = verb.ReverseBy(inverse, g.undo)
	}
	return w
}

func (g gatedEffect) resolve(ctx context.Context, call verb.Call, a stepArgs) (facts, error) {
	o, targets, err := g.host.admit(call, writeScope(g.verb), a)
	if err != nil {
		return facts{}, err
	}
	f := facts{Verb: o.step.Verb, Target: o.entity, Step: o.step.String(), Op: a.Op, Paths: a.Paths, Check: a.Check}
	for _, name := range o.step.Modifiers.names() {
		f.Modifiers = append(f.Modifiers, setting{name, o.step.Modifiers[name]})
	}
	if a.Check {
		f.Plan.Targets = targets
		return f, nil
	}
	if takes := o.effect.Takes; takes == Content || takes == OptionalContent && a.Content != "" {
		if f.Content, err = spool(g.host.Spool).describe(a.Content); err != nil {
			return f, err
		}
		o.request.Content = spool(g.host.Spool).value(a.Content, Bytes)
	}
	if f.Plan, err = o.effect.Plan(ctx, o.request); err != nil {
		return f, err
	}
	f.Plan.Targets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(targets, f.Plan.Targets))))
	return f, checkSafeguard(g.verb, f)
}

func (g gatedEffect) opOf(f facts) (op, error) {
	if f.Check {
		return op{}, verb.Precondition("check", "a check cannot be carried out; propose the step itself")
	}
	o, err := g.host.opOf(writeScope(g.verb), stepArgs{Step: f.Step, Op: f.Op, Paths: f.Paths})
	return o, toRefusal(err)
}

func (g gatedEffect) execute(ctx context.Context, call verb.Call, f facts) (verb.Outcome, error) {
	o, err := g.opOf(f)
	if err != nil {
		return verb.Outcome{}, err
	}
	o.request.Call = call
	if f.Content != nil {
		o.request.Content = spool(g.host.Spool).value(f.Content.ID, Bytes)
	}
	receipt, err := o.effect.Apply(ctx, o.request, f.Plan)
	if err != nil {
		return verb.Outcome{}, toRefusal(err)
	}
	done := result{Failure: receipt.Failure, Format: receipt.Output.format}
	for _, c := range f.Plan.Changes {
		done.Changed = append(done.Changed, c.Path)
	}
	if done.Format != "" {
		if done.Output, err = spool(g.host.Spool).add(receipt.Output); err != nil {
			done.Failure = Errorf(Failed, "%s ran, but its output could not be kept: %v", g.verb, err)
		}
	}
	return verb.Outcome{Entity: nilwire.Entity{Type: "ilang_step", ID: call.Key}, Data: nilwire.Args(done)}, nil
}

func (g gatedEffect) verify(ctx context.Context, _ verb.Call, f facts, _ verb.Outcome) (bool, error) {
	o, err := g.opOf(f)
	if err != nil {
		return false, fmt.Errorf("ilang: %w", err)
	}
	return o.effect.Verify(ctx, f.Plan)
}

func (g gatedEffect) undo(ctx context.Context, _ verb.Call, done verb.Done[facts]) (facts, error) {
	f := done.Facts
	o, err := g.opOf(f)
	if err != nil {
		return f, err
	}
	f.Content = nil
	f.Plan, err = o.effect.Undo(ctx, f.Plan)
	return f, toRefusal(err)
}
