package ilang

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// rehearse is a chain's dry run. Effects do not happen, so it tracks how far what
// comes after them can be known.
func (r *run) rehearse(ctx context.Context, tasks []task) (err error) {
	var v Value
	known, provisional := true, false // said of v
	for _, t := range tasks {
		if t.standsAlone() {
			v, known, provisional = Value{}, true, false
		}
		targets := t.reach()
		provisional = provisional || slices.ContainsFunc(targets, r.unsettled.overlaps)
		before := len(r.outcomes)
		if known {
			if v, err = r.do(ctx, t, v); err != nil && !excused(err, provisional) {
				return t.step.blame(err)
			}
			v, known = v.from(ctx, t.step), err == nil
		}
		if t.effect == nil {
			continue
		}
		for i := before; i < len(r.outcomes); i++ {
			r.outcomes[i].Provisional = provisional
		}
		if before == len(r.outcomes) && (provisional || !known) {
			r.outcomes = append(r.outcomes, Outcome{Step: t.step, Proposal: t.checked, Deferred: true})
		}
		known = known && t.verb == "CACH" // which hands on its input
		r.unsettled.add(targets)
	}
	if known {
		if err := r.finish(tasks, v); !excused(err, provisional) {
			return err
		}
	}
	return nil
}

// reach returns the resources that the op may touch. The empty one stands for any.
func (o op) reach() []string {
	if o.takesPaths() {
		return []string{""}
	}
	targets, _ := o.targets() // the engine has accepted them
	return targets
}

// standsAlone reports whether the op makes no use of the step before.
func (o op) standsAlone() bool {
	if o.effect != nil {
		return (o.effect.Takes == Nothing || o.effect.Takes == Paths) && !o.each && !o.takesPaths()
	}
	return o.source != nil && !o.each && !o.joins
}

// excused reports whether an error may be due only to an effect that did not happen.
func excused(err error, provisional bool) bool {
	e, ok := errors.AsType[*Error](err)
	return provisional && ok && e.Code != Code(nilwire.CodePolicyDenied)
}

// A footprint is a set of resources. It has true for each, and false for the folders above them.
type footprint map[string]bool

func (f footprint) add(resources []string) {
	for _, resource := range resources {
		f[resource] = true
		for folder := range above(resource) {
			if _, known := f[folder]; !known {
				f[folder] = false
			}
		}
	}
}

// overlaps reports whether a resource is one of the set, is inside one, or holds one.
func (f footprint) overlaps(resource string) bool {
	_, found := f[resource]
	for folder := range above(resource) {
		found = found || f[folder]
	}
	return found
}

// above returns the folders that hold a resource, up to the empty one.
func above(resource string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := resource != ""; more; more = yield(resource) && resource != "" {
			resource = resource[:max(strings.LastIndexByte(resource, '/'), 0)]
		}
	}
}
