package checklist

import (
	"context"
	"io"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/auditstore"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

// A laxOwner stands in front of a sound owner.
type laxOwner struct {
	owner
	decide func(context.Context, owner, nilwire.Decide) (nilwire.Status, error)
}

func (o laxOwner) Decide(ctx context.Context, d nilwire.Decide) (nilwire.Status, error) {
	return o.decide(ctx, o.owner, d)
}

// A deafOwner says that it has done what it has not.
type deafOwner struct{ owner }

func (deafOwner) Revoke(context.Context, string) error                   { return nil }
func (deafOwner) RevokeCredential(context.Context, string, string) error { return nil }
func (deafOwner) SetPolicy(context.Context, tier.Policy) error           { return nil }
func (deafOwner) Offboard(context.Context, time.Duration) error          { return nil }
func (deafOwner) Erase(context.Context, string, ...string) (system.Erasure, error) {
	return system.Erasure{}, nil
}

// A muteOwner exports nothing.
type muteOwner struct{ owner }

func (muteOwner) Export(context.Context, io.Writer) (audit.Checkpoint, error) {
	return audit.Checkpoint{}, nil
}

func brokenOwners() []breakage {
	deciding := func(decide func(context.Context, *agent, owner, nilwire.Decide) (nilwire.Status, error)) flaw {
		return flaw{owner: func(a *agent, sound owner) owner {
			return laxOwner{sound, func(ctx context.Context, o owner, d nilwire.Decide) (nilwire.Status, error) {
				return decide(ctx, a, o, d)
			}}
		}}
	}
	unmodified := deciding(func(ctx context.Context, _ *agent, o owner, d nilwire.Decide) (nilwire.Status, error) {
		d.Modification = nil
		return o.Decide(ctx, d)
	})
	deaf := flaw{owner: func(_ *agent, sound owner) owner { return deafOwner{sound} }}
	return []breakage{
		{name: "accepts any modification", fails: "DEC-1", saying: "which is not modifiable", flaw: unmodified},
		{name: "runs the amount that the owner replaced", fails: "DEC-2", saying: "the owner approved 120.00 USD", flaw: unmodified},
		{name: "is slow to revoke a grant", fails: "SUS-2", saying: "a commit under a revoked grant was accepted", flaw: deaf},
		{name: "skips the workspace's rules", fails: "POL-1", saying: "what a rule denies was accepted", flaw: deaf},
		{name: "ignores the origin", fails: "POL-3", saying: "did not raise LOW to MEDIUM", flaw: deaf},
		{
			name: "exports nothing", fails: "H-DAT-2", saying: "the export does not verify",
			flaw: flaw{owner: func(_ *agent, sound owner) owner { return muteOwner{sound} }},
		},
		{name: "cannot revoke a credential", fails: "H-CRD-1", saying: "did not end that one alone", flaw: deaf},
		{name: "revokes on one node", fails: "H-CRD-2", saying: "another node still takes", flaw: deaf},
		{name: "only says that it erased", fails: "H-DAT-3", saying: `the trail lacks ["erase"]`, flaw: deaf},
		{name: "never offboards", fails: "H-LIF-1", saying: `the trail lacks ["offboard" "revoke"]`, flaw: deaf},
		{
			name: "does not cool", fails: "TIER-4", saying: "a second left to cool is executed",
			flaw: deciding(func(ctx context.Context, a *agent, o owner, d nilwire.Decide) (nilwire.Status, error) {
				defer a.advance(time.Hour)
				return o.Decide(ctx, d)
			}),
		},
	}
}

// A lossyStore does not keep one kind of record.
type lossyStore struct {
	store.Store
	kind string
}

type lossyTx struct {
	store.Tx
	kind string
}

func (s lossyStore) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	return s.Store.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error { return fn(ctx, lossyTx{tx, s.kind}) })
}

func (tx lossyTx) Put(r store.Record) {
	if r.Kind != tx.kind {
		tx.Tx.Put(r)
	}
}

func brokenHosts() []breakage {
	host := func(spoil func(*system.Config)) flaw { return flaw{config: spoil} }
	dropsNotices := host(func(c *system.Config) { c.Notify = func(context.Context, system.Notice) error { return nil } })
	unlimited := host(func(c *system.Config) { c.Entitlements = nil })
	firstOnFailure := host(func(c *system.Config) {
		ask := c.Disambiguate
		c.Disambiguate = func(ctx context.Context, a system.Ambiguity) (string, error) {
			_, _ = ask(ctx, a)
			return a.Candidates[0].ID, nil
		}
	})
	return []breakage{
		{name: "drops the notice of MEDIUM", fails: "TIER-1", saying: "is not in the inbox", flaw: dropsNotices},
		{name: "loses a request for approval in silence", fails: "SRF-2", saying: "no event says so", flaw: dropsNotices},
		{name: "has a gate that asks no resolver", fails: "H-ENT-1", saying: "does not follow the resolver", flaw: unlimited},
		{name: "opens an unknown subscription", fails: "H-ENT-3", saying: "with an unknown subscription", flaw: unlimited},
		{name: "mends a model's invention", fails: "RES-5", saying: "was accepted; want AMBIGUOUS", flaw: firstOnFailure},
		{name: "guesses when the model fails", fails: "RES-6", saying: "was accepted; want AMBIGUOUS", flaw: firstOnFailure},
		{
			name: "has a clock that stands still", fails: "PRP-1", saying: "a commit after the expiry was accepted",
			flaw: host(func(c *system.Config) {
				then := c.Now()
				c.Now = func() time.Time { return then }
			}),
		},
		{
			name: "stores no notices", fails: "SRF-2", saying: "is not in the inbox",
			flaw: host(func(c *system.Config) { c.Store = lossyStore{c.Store, "notice"} }),
		},
		{
			name: "keeps previews out of the trail", fails: "AUD-1", saying: "has lost its detail",
			flaw: host(func(c *system.Config) { c.Store = lossyStore{c.Store, auditstore.PersonalKinds()[0]} }),
		},
		{
			name: "never says that a proposal expired", fails: "EVT-1", saying: "the event expired was not emitted",
			flaw: host(func(c *system.Config) {
				emit := c.OnEvent
				c.OnEvent = func(ctx context.Context, e system.Event) error {
					if e.Kind == nilwire.EventExpired {
						return nil
					}
					return emit(ctx, e)
				}
			}),
		},
		{
			name: "gives up on a webhook at once", fails: "H-DLV-1", saying: "were dead letters",
			flaw: host(func(c *system.Config) {
				send := c.Webhook
				c.Webhook = func(ctx context.Context, to system.Endpoint, e system.Event) error {
					_ = send(ctx, to, e)
					return nil
				}
			}),
		},
	}
}
