// Package testdesk is a small workspace for the tests of the approval page: an
// engine in memory, an agent, and a way into each of the owner's queues.
package testdesk

import (
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/approval"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/verb"
)

// A Desk is a workspace in Riyadh that reads English and Arabic.
type Desk struct {
	*systemtest.Engine

	// Page is the approval page, at which Actor is always signed in.
	Page  http.Handler
	Actor string
	Roles []string

	// Agent proposes. Its grant is "support_agent".
	Agent *system.Speaker

	t    testing.TB
	mu   sync.Mutex
	paid []Refund
}

// New sets up a desk on a store, or with nil on a new one in memory.
func New(t testing.TB, s store.Store) *Desk {
	t.Helper()
	d := &Desk{Actor: "dashboard:42", t: t}
	quiet := slog.New(slog.DiscardHandler)
	d.Engine = systemtest.New(t, system.Config{Store: s, Verbs: []verb.Verb{d.refund(), wire, tag, customers}, Logger: quiet})
	require.NoError(t, d.Owner.Configure(t.Context(), system.Settings{Locales: []string{"en", "ar"}, TimeZone: "Asia/Riyadh"}))
	d.Agent = d.Hire("support_agent")

	var err error
	d.Page, err = approval.New(func(*http.Request) (*system.Owner, error) {
		return d.System.Owner(systemtest.Workspace, d.Actor).As(d.Actor, d.Roles...), nil
	}, approval.Config{Logger: quiet, Labels: labels})
	require.NoError(t, err)
	return d
}

// Hire loads a grant for every verb, with 20,000 SAR a day.
func (d *Desk) Hire(id string) *system.Speaker {
	return d.Grant(grant.Grant{ID: id, Scopes: []string{"shop.*"}, Budgets: []grant.Budget{
		grant.Money(nilwire.MustMoney("20000", "SAR"), grant.Day), grant.Actions(500_000, grant.Month),
	}})
}

// Park commits a refund, which waits for approval. Above 5,000 SAR it is CRITICAL.
func (d *Desk) Park(amount string) (proposal string) {
	return d.commit("shop.refund", RefundOf(amount))
}

// Cool approves a CRITICAL refund, which then waits for five minutes.
func (d *Desk) Cool() (proposal string) { return d.Approve(d.Park("7400")).Proposal }

// Doubt makes a transfer to which the bank never answers.
func (d *Desk) Doubt() (proposal string) { return d.commit("shop.wire", RefundOf("300")) }

// Tag runs a MEDIUM action, which leaves a notice in the inbox.
func (d *Desk) Tag(text string) (proposal string) { return d.commit("shop.tag", label{text}) }

// Offer proposes a refund, and does not commit it.
func (d *Desk) Offer(amount string) (proposal string) {
	d.t.Helper()
	p, err := d.Agent.Propose(d.t.Context(), nilwire.Propose{Verb: "shop.refund", Args: nilwire.Args(RefundOf(amount))})
	require.NoError(d.t, err)
	require.Nil(d.t, p.Refusal)
	return p.ID
}

func (d *Desk) commit(verb string, args any) string {
	d.t.Helper()
	status := d.Do(d.Agent, verb, args)
	require.Nil(d.t, status.Refusal)
	return status.Proposal
}

// Paid returns the refunds that have been carried out.
func (d *Desk) Paid() []Refund {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.paid)
}
