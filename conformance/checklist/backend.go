package checklist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

// A Backend is a vendor's, for the kit to run an engine on. Config, Records and
// Samples are required.
type Backend struct {
	// Config is the vendor's own, on a store for tests. The kit puts its own hooks
	// and logger in it, and a clock that starts at Config.Now.
	Config system.Config

	// Seed gives a new workspace the records that the samples name. The kit
	// makes a few hundred workspaces, so that each write starts from these.
	Seed func(ctx context.Context, workspace string) error

	// Records returns all that the verbs can write in a workspace, read from the
	// backend itself and not through a verb.
	Records func(ctx context.Context, workspace string) ([]Record, error)

	Samples []Sample

	// Grant may give the Audience, Subject and Resources that the samples need.
	// By default they run as the owner's assistant, on every resource.
	Grant grant.Grant
}

// A Binding is the way from the kit's agents and owners to the engine.
type Binding string

// The bindings. Under either, what exists only on a wire, such as an envelope,
// goes to the library's handlers on loopback.
const (
	InProcess Binding = "in-process"
	HTTP      Binding = "http"
)

// Start runs an engine on a backend, with the kit's probe verbs beside the
// vendor's, and proposes each sample once. It touches no workspace but its own.
func Start(ctx context.Context, b Backend, over Binding) (*Target, error) {
	return start(ctx, b, over, flaw{})
}

// A flaw breaks a system in one way, for the kit's own tests.
type flaw struct {
	config  func(*system.Config)
	speaker func(*agent, nilwire.Speaker) nilwire.Speaker
	owner   func(*agent, owner) owner
	handler func(http.Handler) http.Handler
}

func start(ctx context.Context, b Backend, over Binding, f flaw) (*Target, error) {
	switch {
	case over != InProcess && over != HTTP:
		return nil, fmt.Errorf("conformance: there is no binding %q", over)
	case b.Config.Store == nil:
		return nil, errors.New("conformance: Config has no Store; give it one for tests, such as memstore.New()")
	case b.Records == nil:
		return nil, errors.New("conformance: Records is not set; without it the kit cannot see what a verb really wrote")
	}
	samples, err := samplesOf(b.Samples)
	if err != nil {
		return nil, err
	}
	r := &rig{backend: b, over: over, flaw: f, epoch: time.Now(), verbs: map[string]*verb.Compiled{}}
	if b.Config.Now != nil {
		r.epoch = b.Config.Now()
	}
	for _, v := range b.Config.Verbs {
		compiled, err := v.Compile(b.Config.Languages...)
		if err != nil {
			return nil, err
		}
		r.verbs[compiled.Info.Name] = compiled
	}
	if err := r.weigh(ctx, samples); err != nil {
		return nil, fmt.Errorf("conformance: %w", err)
	}
	r.vendorGrant = r.grantFor(samples)
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	target := &Target{
		url: r.url, mcpURL: r.url + mcpPath, rig: r, samples: append(samples, probeSamples()...),
		transport: &http.Transport{MaxIdleConnsPerHost: racers},
	}
	if err := target.survey(ctx); err != nil {
		return nil, err
	}
	return target, nil
}

// weigh finds the money that each sample moves, which its grant must have a budget for.
func (r *rig) weigh(ctx context.Context, samples []sample) error {
	g, workspace := r.grantFor(nil), newWorkspace()
	if err := r.seed(ctx, workspace); err != nil {
		return err
	}
	call := verb.Call{
		Workspace: workspace, Grant: g.ID, Audience: g.Audience, Subject: g.Subject, Resources: g.Resources,
		Now: r.epoch, DB: r.backend.Config.Store.Read(workspace).Conn(),
	}
	for i, s := range samples {
		v := r.verbs[s.Verb]
		if v == nil || v.Action == nil {
			return fmt.Errorf("a sample names %q, which is not among the write verbs of Config", s.Verb)
		}
		if checked, refusal := v.Args.Check(encode(s.args())); refusal == nil {
			resolved, _ := v.Action.Resolve(ctx, call, checked, nil) // the survey reports a refusal
			samples[i].exposure, samples[i].notional = resolved.Exposure.Abs(), v.Notional
		}
	}
	return nil
}

func (r *rig) seed(ctx context.Context, workspace string) error {
	if r.backend.Seed == nil {
		return nil
	}
	return r.backend.Seed(ctx, workspace)
}

// grantFor returns a grant of all the vendor's verbs, with room for each sample many times over.
func (r *rig) grantFor(samples []sample) grant.Grant {
	const plenty = 1000
	given := r.backend.Grant
	g := grant.Grant{
		ID: agentID, Audience: cmp.Or(given.Audience, grant.Owner), Subject: given.Subject, Resources: given.Resources,
		Attended: true, Budgets: []grant.Budget{grant.Actions(plenty, grant.Day)},
	}
	if g.Resources == nil {
		g.Resources = []string{"**"}
	}
	quotas, sums := map[string]bool{"": true}, map[string]nilwire.Money{}
	for name, v := range r.verbs {
		if g.Scopes = append(g.Scopes, name); !quotas[v.Quota] {
			quotas[v.Quota], g.Budgets = true, append(g.Budgets, grant.Quota(v.Quota, plenty, grant.Day))
		}
	}
	for _, s := range samples {
		if currency := s.exposure.Currency(); s.exposure.Minor() > sums[currency].Minor() {
			sums[currency] = s.exposure
		}
	}
	for _, most := range sums {
		limit, _ := most.Times(nilwire.NewDecimal(plenty)) // the grant's loading reports an overflow
		g.Budgets = append(g.Budgets, grant.Money(limit, grant.Day))
	}
	slices.Sort(g.Scopes)
	return g
}
