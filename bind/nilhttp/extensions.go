package nilhttp

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// An Extension is a route of this library's server that the standard lacks.
// Against a server without it a [Client] makes do, as each method says, logs a
// warning once, and reports it in [Client.Lacks].
type Extension string

// The extensions.
const (
	ExtensionDryRun  Extension = "dry-run"
	ExtensionWatch   Extension = "watch"
	ExtensionCatalog Extension = "catalog"
)

// pollEvery is the least time from one question about a watched proposal to the next.
const pollEvery = time.Second

// Lacks returns the extensions that the client has so far had to do without.
func (c *Client) Lacks() []Extension {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.lacks)
}

// madeDo only reports. Each call tries the extension first, so a passing 404
// from a proxy does not degrade the client for good.
func (c *Client) madeDo(ctx context.Context, e Extension, instead string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.lacks, e) {
		c.lacks = append(c.lacks, e)
		c.log.WarnContext(ctx, "nilscript: the server lacks a route", "route", c.base+string(e), "instead", instead)
	}
}

func noSuchRoute(err error) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && (p.Status == http.StatusNotFound || p.Status == http.StatusMethodNotAllowed || p.Status == http.StatusNotImplemented)
}

// DryRun is Propose with nothing kept: its id names no proposal.
//
// A server without the extension gets an ordinary PROPOSE, whose id is thrown
// away. Nobody can then commit it, but its owner may see it until it expires.
func (c *Client) DryRun(ctx context.Context, p nilwire.Propose) (nilwire.Proposal, error) {
	r := request{route: string(ExtensionDryRun), repeatable: true}
	proposal, err := readProposal(post(ctx, c, r, nilwire.PROPOSE, p, nilwire.Decode[nilwire.Propose]))
	if !noSuchRoute(err) {
		return proposal, err
	}
	if proposal, err = c.Propose(ctx, p); err != nil {
		return proposal, err
	}
	c.madeDo(ctx, ExtensionDryRun, "a dry run is an ordinary proposal that is never committed")
	if proposal.Refusal == nil {
		proposal.ID = "dry_" + rand.Text()
	}
	return proposal, nil
}

// Watch waits until a proposal's state is other than from, or is final, and
// returns its status. It waits out a rate limit.
//
// A server without the extension is asked for the status every second.
func (c *Client) Watch(ctx context.Context, proposal string, from nilwire.State) (nilwire.Status, error) {
	query := queryOf(c.headerFor(ctx))
	query.Set("from", string(from))
	ask, polling := request{route: string(ExtensionWatch), wait: longPoll}, false
	for {
		asked := time.Now()
		r, err := c.getProposal(ctx, ask, proposal, query)
		switch {
		case !polling && noSuchRoute(err):
			ask, polling = request{route: "status"}, true
			continue
		case polling && err == nil:
			c.madeDo(ctx, ExtensionWatch, "a watch polls the status")
		}
		if status, over, err := watched(r, err, from); over {
			return status, err
		}
		if err := pause(ctx, max(r.retryAfter, pollEvery-time.Since(asked))); err != nil {
			return nilwire.Status{}, err
		}
	}
}

// watched reads one answer in a watch, and reports whether the watch is over.
func watched(r response, failure error, from nilwire.State) (status nilwire.Status, over bool, err error) {
	if failure == nil && r.refusal == nil && len(r.body) == 0 {
		return status, false, nil // the long poll has run out
	}
	if status, err = readStatus(r, failure); status.Refusal != nil {
		return status, status.Refusal.Code != nilwire.CodeRateLimited, nil
	}
	return status, err != nil || status.State != from || status.State.Final(), err
}

// Catalog describes the grant and the verbs.
//
// A server without the extension tells only the names of its verbs. They are
// then the catalog's Scopes, and it has no Verbs.
func (c *Client) Catalog(ctx context.Context) (nilwire.Catalog, error) {
	var catalog nilwire.Catalog
	refusal, err := c.getJSON(ctx, string(ExtensionCatalog), &catalog)
	if noSuchRoute(err) {
		return c.describe(ctx)
	}
	if catalog.Refusal != nil {
		refusal = catalog.Refusal
	}
	if err != nil || refusal != nil {
		return nilwire.Catalog{Refusal: refusal}, err
	}
	return catalog, nil
}

func (c *Client) describe(ctx context.Context) (nilwire.Catalog, error) {
	var d description
	switch refusal, err := c.getJSON(ctx, "describe", &d); {
	case err != nil || refusal != nil:
		return nilwire.Catalog{Refusal: refusal}, err
	case d.Nil != nilwire.Version:
		return nilwire.Catalog{}, notNIL("its description does not say that it speaks NIL " + nilwire.Version)
	}
	c.madeDo(ctx, ExtensionCatalog, "the catalog has only the names of verbs")
	h := c.headerFor(ctx)
	return nilwire.Catalog{System: d.System, Workspace: h.Workspace, Grant: h.Grant, Scopes: d.Verbs}, nil
}

// getJSON passes over members that it does not know, as a newer server may send.
func (c *Client) getJSON(ctx context.Context, route string, into any) (*nilwire.Refusal, error) {
	r, err := c.do(ctx, request{route: route, rest: "?" + queryOf(c.headerFor(ctx)).Encode(), repeatable: true})
	if err != nil || r.refusal != nil {
		return r.refusal, err
	}
	if err := json.Unmarshal(r.body, into); err != nil {
		return nil, notNIL(err.Error())
	}
	return nil, nil
}
