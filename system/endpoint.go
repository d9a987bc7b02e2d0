package system

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

const (
	maxEndpoints = 16
	maxURLBytes  = 2048
)

// An Endpoint is a URL that receives events. [Config.Webhook] sends them.
type Endpoint struct {
	ID  string `json:"id"`
	URL string `json:"url"`

	// Grant, if set, limits the endpoint to that grant's events and to those about
	// the whole workspace. Set it on an endpoint that belongs to an agent.
	Grant string `json:"grant,omitempty"`
}

// AddEndpoint starts sending events to a URL: those of one grant, or with an
// empty grantID all of them.
func (o *Owner) AddEndpoint(ctx context.Context, address, grantID string) (Endpoint, error) {
	switch u, err := url.Parse(address); {
	case o.system.config.Webhook == nil:
		return Endpoint{}, wrapInvalid(errors.New("this deployment sends no webhooks; its Config needs a Webhook"))
	case err != nil || len(address) > maxURLBytes || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil:
		return Endpoint{}, wrapInvalid(errors.New("an endpoint needs an http or https URL, with no user or password"))
	}
	e := records.Endpoint{ID: records.NewID("ep", o.Now()), URL: address, Grant: grantID}
	add := func(t *txn) (audit.Record, error) {
		if len(t.workspace.Endpoints) >= maxEndpoints {
			return audit.Record{}, wrapInvalid(fmt.Errorf("the workspace has the limit of %d endpoints; remove one first", maxEndpoints))
		}
		return audit.Record{Target: e.ID}, t.updateWorkspace(func(w *records.Workspace) { w.Endpoints = append(slices.Clone(w.Endpoints), e) })
	}
	apply := control(add)
	if grantID != "" {
		apply = newGrantControl(grantID, func(g grantTxn) (audit.Record, error) { return add(g.txn) })
	}
	if err := o.runControl(ctx, "add_endpoint", grantID, apply); err != nil {
		return Endpoint{}, err
	}
	return Endpoint(e), nil
}

// RemoveEndpoint stops sending events to an endpoint, queued ones too.
func (o *Owner) RemoveEndpoint(ctx context.Context, id string) error {
	return o.runControl(ctx, "remove_endpoint", id, func(t *txn) (audit.Record, error) {
		i := slices.IndexFunc(t.workspace.Endpoints, func(e records.Endpoint) bool { return e.ID == id })
		if i < 0 {
			return audit.Record{}, newNotFoundError("endpoint", id)
		}
		return audit.Record{}, t.updateWorkspace(func(w *records.Workspace) { w.Endpoints = slices.Delete(slices.Clone(w.Endpoints), i, i+1) })
	})
}
