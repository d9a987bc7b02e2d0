package checklist

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A trial is one assertion being tried on one target. Like a test, it stops at a
// failure, so its methods are for the goroutine that runs the check.
type trial struct {
	*Target
	ctx    context.Context
	result Result

	// subject is the sample at hand.
	subject sample

	// failure says what went against the assertion, and gap what could not be tried.
	failure, gap string
}

// What a server at a URL does not offer.
const (
	anOwner = "the owner's controls"
	aClock  = "a clock that the kit can move"
	aTrail  = "the audit trail"
	aHook   = "the host's configuration"
	aTenant = "a second workspace"
)

type stop struct{}

func (t *trial) attempt(step func()) {
	defer func() {
		if cause := recover(); cause != nil && cause != (stop{}) {
			panic(cause)
		}
	}()
	step()
}

func (t *trial) failf(format string, args ...any) {
	if format = fmt.Sprintf(format, args...); t.subject.Verb != "" {
		format = t.subject.Verb + ": " + format
	}
	t.failure = cmp.Or(t.failure, format)
	panic(stop{})
}

func (t *trial) expect(holds bool, format string, args ...any) {
	if !holds {
		t.failf(format, args...)
	}
}

func (t *trial) must(err error) { t.expect(err == nil, "%v", err) }

// lacks stops at a part of the assertion that cannot be tried, so it cannot pass.
func (t *trial) lacks(reason string) {
	t.gap = cmp.Or(t.gap, reason)
	panic(stop{})
}

// needs goes on only if the kit runs the engine itself.
func (t *trial) needs(what string) {
	if t.rig == nil {
		t.lacks("It needs " + what + ", which a server at a URL does not offer.")
	}
}

// saw records what has been shown to hold, and on which verb.
func (t *trial) saw(format string, args ...any) {
	r := &t.result
	if seen := fmt.Sprintf(format, args...); !slices.Contains(r.Evidence, seen) {
		r.Evidence = append(r.Evidence, seen)
	}
	if t.subject.probe {
		r.Probes = true
	} else if t.subject.Verb != "" && !slices.Contains(r.Verbs, t.subject.Verb) {
		r.Verbs = append(r.Verbs, t.subject.Verb)
	}
	t.subject.shown = true
}

// each tries a step on every sample that fits, in a workspace as it was seeded.
// Unless the step saw something on one of them, the assertion lacks what is wanted.
func (t *trial) each(wanted string, fits filter, step func(*agent, sample)) {
	t.try(len(t.samples), wanted, fits, step)
}

// one is [trial.each] for what the verb has no part in, so that one sample is enough.
func (t *trial) one(wanted string, fits filter, step func(*agent, sample)) {
	t.try(1, wanted, fits, step)
}

func (t *trial) try(enough int, wanted string, fits filter, step func(*agent, sample)) {
	var a *agent
	shown := 0
	for _, s := range t.samples {
		if !fits(s) || shown == enough {
			continue
		}
		if a == nil || a.spent || s.probe != t.subject.probe {
			a = t.newAgent(s)
		}
		t.subject = s
		if t.attempt(func() { step(a, s) }); t.failure != "" {
			panic(stop{})
		}
		if t.subject.shown {
			shown++
		}
	}
	if t.subject = (sample{}); shown == 0 {
		t.gap = cmp.Or(t.gap, "It needs a sample "+wanted+".")
	}
}

// probing returns an agent in a new workspace, for a check on the kit's own verbs.
func (t *trial) probing(needed string) *agent {
	t.needs(needed)
	t.subject = sample{probe: true}
	return t.newAgent(t.subject)
}

// runs picks the samples that the kit can take through to their effect.
func (t *trial) runs(s sample) bool { return t.rig != nil || !parks(s) }

// observable words the sample that a check on the records wants.
func (t *trial) observable(wanted string) string {
	if t.rig == nil {
		wanted += " and needs no approval, with a query to observe that shows its effect"
	}
	return wanted
}

func (t *trial) verdict() Result {
	r := t.result
	switch {
	case t.failure != "":
		r.Status, r.Reason = Fail, t.failure
	case t.gap != "" || r.Evidence == nil:
		r.Status, r.Reason = NotExercised, cmp.Or(t.gap, "Nothing was exercised.")
	default:
		r.Status = Pass
	}
	return r
}
