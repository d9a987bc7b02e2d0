package checklist

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilhttp/ratelimit"
	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// agentID is the grant of every agent that the kit makes.
const agentID = "kit_agent"

// A rig is an engine on a vendor's backend, with the kit as its host.
type rig struct {
	backend     Backend
	over        Binding
	flaw        flaw
	verbs       map[string]*verb.Compiled // the vendor's
	vendorGrant grant.Grant

	config   system.Config
	system   *system.System
	webhooks *webhook.Sender
	limiter  *ratelimit.Limiter
	server   *http.Server
	url      string

	// These belong to the check at hand.
	epoch   time.Time
	elapsed atomic.Int64
	tenants sync.Map // of *tenant, by workspace
	logged  list[string]
}

func (r *rig) now() time.Time { return r.epoch.Add(time.Duration(r.elapsed.Load())) }

// Write takes the log of the engine and its handlers.
func (r *rig) Write(line []byte) (int, error) {
	r.logged.add(string(line))
	return len(line), nil
}

func (r *rig) open(ctx context.Context) (err error) {
	if r.webhooks, err = webhook.NewSender(webhook.Config{Key: []byte(rand.Text() + rand.Text()), AllowPrivateAddresses: true}); err != nil {
		return err
	}
	c := r.backend.Config
	c.Store = &fence{Store: c.Store, rig: r}
	c.Verbs = slices.Concat(c.Verbs, r.probeVerbs())
	c.Now, c.Logger, c.Webhook = r.now, slog.New(slog.NewTextHandler(r, &slog.HandlerOptions{Level: slog.LevelDebug})), r.webhooks.Send
	r.hook(&c)

	// The vendor's rules are for the vendor's verbs.
	c.Policy.Rules = slices.Clone(c.Policy.Rules)
	for i, rule := range c.Policy.Rules {
		if len(rule.Verbs) == 0 {
			c.Policy.Rules[i].Verbs = r.vendorGrant.Scopes
		}
	}
	if r.flaw.config != nil {
		r.flaw.config(&c)
	}
	r.config = c
	if r.system, err = system.New(c); err != nil {
		return err
	}
	if err := r.serve(ctx); err != nil {
		return errors.Join(err, r.system.Close(ctx))
	}
	return nil
}

// reset ends a check: its workspaces are left as they stand, and the clock goes back.
func (r *rig) reset(ctx context.Context) error {
	err := errors.Join(r.limiter.Flush(ctx), r.system.RunDue(ctx))
	r.tenants.Clear()
	err = errors.Join(err, r.system.RunDue(ctx))
	r.elapsed.Store(0)
	r.logged.clear()
	return err
}

func (r *rig) close(ctx context.Context) error {
	defer r.webhooks.Close()
	return errors.Join(r.server.Close(), r.limiter.Flush(ctx), r.system.Close(ctx))
}

func newWorkspace() string { return "kit_" + unique() }

// newAgent makes a workspace and its one grant, of the probe verbs or of the vendor's.
func (r *rig) newAgent(t *trial, probing, seeded bool) *agent {
	tn := &tenant{id: newWorkspace(), grant: r.vendorGrant, ownerToken: system.Secret(rand.Text())}
	a := &agent{trial: t, tenant: tn, who: nilwire.Header{Grant: agentID, Workspace: tn.id}}
	a.view = func(ctx context.Context) ([]Record, error) { return r.backend.Records(ctx, tn.id) }
	if probing {
		tn.grant, a.view = probeGrant(), tn.probeRecords
	}
	r.tenants.Store(tn.id, tn)
	if seeded {
		t.must(r.seed(t.ctx, tn.id))
	}

	if a.owner = r.system.Owner(tn.id, ownerActor); r.over == HTTP {
		a.owner = ownerOverHTTP{a.owner, a}
	}
	if r.flaw.owner != nil {
		a.owner = r.flaw.owner(a, a.owner)
	}
	t.must(a.owner.LoadGrant(t.ctx, tn.grant))
	_, a.secret, a.speaker = a.enrol()
	return a
}

// enrol gives one more speaker a credential for the agent's grant.
func (a *agent) enrol() (system.Credential, system.Secret, nilwire.Speaker) {
	credential, secret, err := a.owner.IssueCredential(a.ctx, agentID)
	a.must(err)
	var speaker nilwire.Speaker
	if a.rig.over == HTTP {
		speaker, err = nilhttp.NewClient(nilhttp.ClientConfig{
			URL: a.url, Credential: secret, Grant: agentID, Workspace: a.who.Workspace, Transport: a.transport, Attempts: 1,
		})
	} else {
		speaker, err = a.rig.system.Authenticate(a.ctx, string(secret))
	}
	if a.must(err); a.rig.flaw.speaker != nil {
		speaker = a.rig.flaw.speaker(a, speaker)
	}
	return credential, secret, speaker
}

// secondNode returns the configuration of another engine on the same store. It
// has only the probe verbs, so that it starts quickly.
func (r *rig) secondNode() system.Config {
	c := r.config
	c.Verbs, c.Policy = r.probeVerbs(), tier.Policy{}
	return c
}
