package system

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/tier"
)

// Settings are a workspace's locales and time zone.
type Settings struct {
	// Locales are BCP 47 tags for previews, the primary one first.
	// None means the deployment's.
	Locales []string `json:"locales,omitempty"`

	// TimeZone is an IANA name, such as "Asia/Riyadh", for budget windows and
	// previews. None means UTC.
	TimeZone string `json:"time_zone,omitempty"`
}

// A Workspace is all that an owner has set for one tenant.
type Workspace struct {
	Settings
	Policy    tier.Policy `json:"policy"`
	Suspended bool        `json:"suspended"`
	Endpoints []Endpoint  `json:"endpoints,omitempty"`

	// DeleteAt is set once the workspace has been offboarded.
	DeleteAt time.Time `json:"delete_at,omitzero"`
}

// Workspace returns the workspace's current settings, with the locales in effect.
func (o *Owner) Workspace(ctx context.Context) (Workspace, error) {
	r, err := o.openReader()
	if err != nil {
		return Workspace{}, err
	}
	stored, err := records.Load[records.Workspace](ctx, r, records.WorkspaceKey())
	if err != nil {
		return Workspace{}, err
	}
	stored = cmp.Or(stored, &records.Workspace{})
	w := Workspace{Settings: Settings{stored.Locales, stored.TimeZone}, Policy: stored.Policy, Suspended: stored.Suspended, DeleteAt: stored.DeleteAt}
	if len(w.Locales) == 0 {
		w.Locales = slices.Clone(o.system.config.Locales)
	}
	for _, e := range stored.Endpoints {
		w.Endpoints = append(w.Endpoints, Endpoint(e))
	}
	return w, nil
}

// Configure replaces the workspace's settings. Every verb must have a preview in
// the primary locale.
func (o *Owner) Configure(ctx context.Context, s Settings) error {
	if len(s.Locales) > 0 {
		if err := o.system.verbs.ValidateLocales(s.Locales); err != nil {
			return wrapInvalid(err)
		}
	}
	return o.runControl(ctx, "configure", "", func(t *txn) (audit.Record, error) {
		return audit.Record{}, t.updateWorkspace(func(w *records.Workspace) { w.Locales, w.TimeZone = s.Locales, s.TimeZone })
	})
}

// SetPolicy replaces the workspace's own rules, which add to the deployment's.
// They apply to every proposal whose effect has yet to commit, except an external call in progress.
func (o *Owner) SetPolicy(ctx context.Context, p tier.Policy) error {
	p, err := o.system.verbs.ValidatePolicy(p)
	if err != nil {
		return wrapInvalid(err)
	}
	err = o.runControl(ctx, "set_policy", "", func(t *txn) (audit.Record, error) {
		return audit.Record{}, t.updateWorkspace(func(w *records.Workspace) { w.Policy = p })
	})
	if err != nil {
		return err
	}
	return o.fenceUnauthorized(ctx, false)
}

// SuspendWorkspace is [Owner.Suspend] for every grant, those loaded later too.
func (o *Owner) SuspendWorkspace(ctx context.Context) error {
	return o.runStopControl(ctx, "suspend_workspace", "", func(t *txn) (audit.Record, error) {
		return audit.Record{Events: []nilwire.EventKind{nilwire.EventSuspended}}, t.updateWorkspace(func(w *records.Workspace) { w.Suspended = true })
	})
}

// ResumeWorkspace lifts the workspace's suspension. A grant's own suspension remains.
func (o *Owner) ResumeWorkspace(ctx context.Context) error {
	return o.runControl(ctx, "resume_workspace", "", func(t *txn) (audit.Record, error) {
		if err := checkNotOffboarded(t.workspace); err != nil {
			return audit.Record{}, err
		}
		return audit.Record{Events: []nilwire.EventKind{nilwire.EventResumed}}, errors.Join(
			t.updateWorkspace(func(w *records.Workspace) { w.Suspended = false }),
			t.ScheduleSweep(records.Sweep{Queue: proposal.QueueSuspended}),
		)
	})
}

// AcceptClock ends [ErrClock] after a node's clock ran far ahead and has been
// corrected: it takes the current time as true, although records are dated later.
// What was spent in those future windows counts against the current ones.
func (o *Owner) AcceptClock(ctx context.Context) error {
	return o.runControl(ctx, "accept_clock", "", func(t *txn) (audit.Record, error) {
		t.Now = o.Now().In(t.workspace.Effective.Zone)
		return audit.Record{}, t.RewindLedgers()
	})
}
