package checklist

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// patience bounds the wait for an answer that should come at once.
const patience = 30 * time.Second

// A Target is a running system to check, one assertion at a time.
type Target struct {
	// url is where raw sentences go, and mcpURL is empty if MCP is not served.
	url, mcpURL string
	transport   *http.Transport

	samples []sample
	catalog nilwire.Catalog // of the vendor's verbs; empty if the system has none

	// A target has a rig if the kit runs the engine, and otherwise a remote.
	rig    *rig
	remote *remote
}

// Check tries one assertion. It makes real writes.
func (target *Target) Check(ctx context.Context, a Assertion) Result {
	t := &trial{Target: target, ctx: ctx, result: Result{Assertion: a}}
	t.attempt(func() { a.check(t) })
	if target.rig != nil {
		t.attempt(func() { t.must(target.rig.reset(ctx)) })
	}
	return t.verdict()
}

// Unsampled returns the write verbs in the catalog that have no sample, and of
// which the checks therefore show nothing.
func (target *Target) Unsampled() (verbs []string) {
	for _, v := range target.catalog.Verbs {
		if v.Granted && !v.Read && !slices.ContainsFunc(target.samples, func(s sample) bool { return s.Verb == v.Name }) {
			verbs = append(verbs, v.Name)
		}
	}
	return verbs
}

// Close stops what [Start] or [Dial] started. What the checks wrote stays.
func (target *Target) Close(ctx context.Context) error {
	target.transport.CloseIdleConnections()
	if target.rig == nil {
		return nil
	}
	return target.rig.close(ctx)
}

// survey proposes each sample once, to learn its tier. A sample that is refused
// could show nothing, so that is an error and not a verdict.
func (target *Target) survey(ctx context.Context) error {
	t := &trial{Target: target, ctx: ctx}
	t.attempt(func() {
		vendor := t.newAgent(sample{})
		target.catalog, _ = vendor.speaker.Catalog(ctx) // a server need not have one
		for i, s := range target.samples {
			a, from := vendor, target.catalog
			if s.probe {
				a = t.newAgent(s)
				from, _ = a.speaker.Catalog(ctx)
			}
			p, err := a.speaker.Propose(ctx, nilwire.Propose{Verb: s.Verb, Args: encode(s.args())})
			if t.must(err); p.Refusal != nil {
				t.failf("the sample for %s is refused (%v); give args that the system accepts", s.Verb, p.Refusal)
			}
			target.samples[i].tier = p.Tier
			target.samples[i].info, _ = from.Verb(s.Verb)
		}
	})
	if t.failure != "" {
		return errors.Join(fmt.Errorf("conformance: %s", t.failure), target.Close(ctx))
	}
	return nil
}

func samplesOf(given []Sample) ([]sample, error) {
	if len(given) == 0 {
		return nil, errors.New("conformance: there are no samples; give at least one write that the system accepts")
	}
	samples := make([]sample, len(given))
	for i, s := range given {
		if _, err := s.parse(); err != nil {
			return nil, fmt.Errorf("conformance: %w", err)
		}
		samples[i].Sample = s
	}
	return samples, nil
}
