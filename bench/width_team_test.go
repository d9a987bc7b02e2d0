package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

func timeAgents(b *testing.B, open furnish, agents int) {
	f := open()
	owner := f.owner()
	child := func() grant.Grant {
		g := agentGrant()
		g.ID, g.Workspace, g.Parent = f.id(), workspace, agentID
		return g
	}
	delegate := func(ctx context.Context) error { return owner.Delegate(ctx, agentID, child()) }
	f.fill(b, agents-1, func(_ *site, ctx context.Context) error { return delegate(ctx) })

	ways{
		inGo:     func(ctx context.Context) error { _, err := owner.Grants(ctx, system.Page{}); return err },
		overHTTP: f.get("owner/grants"),
		onPage:   f.view("view=agents"),
	}.time(b, "list")
	both := func(first, second job) job {
		return func(ctx context.Context) error { return cmp.Or(first(ctx), second(ctx)) }
	}
	ways{
		inGo: func(ctx context.Context) error {
			return cmp.Or(owner.Suspend(ctx, agentID), owner.Resume(ctx, agentID))
		},
		overHTTP: both(f.post("owner/grants/"+agentID+"/suspend", `{}`), f.post("owner/grants/"+agentID+"/resume", `{}`)),
		onPage:   both(f.submit("do=suspend&id="+agentID), f.submit("do=resume&id="+agentID)),
	}.time(b, "suspend and resume")
	ways{
		inGo:     delegate,
		overHTTP: func(ctx context.Context) error { return f.post("owner/grants", string(nilwire.Args(child())))(ctx) },
	}.time(b, "delegate")
}

// timeEvents makes actions, and waits for the three events of each.
func timeEvents(b *testing.B, open furnish, actions int) {
	heard := make(chan struct{}, 3*actions)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { heard <- struct{}{} }))
	defer receiver.Close()
	sender, err := webhook.NewSender(webhook.Config{Key: fmt.Appendf(nil, "%032d", 0), AllowPrivateAddresses: true})
	require.NoError(b, err)
	defer sender.Close()

	hearing := func(c system.Config) job {
		s := *open().site
		c.Store, c.Verbs = s.records, []verb.Verb{payVerb(action)}
		require.NoError(b, s.Close(b.Context())) // or it would take the other's letters
		s.System, err = system.New(c)
		require.NoError(b, err)
		s.db.onClose(func() error { return s.Close(context.WithoutCancel(b.Context())) })
		if c.Webhook != nil {
			_, err = s.owner().AddEndpoint(b.Context(), receiver.URL, "")
			require.NoError(b, err)
		}
		return func(context.Context) error {
			s.fill(b, actions, (*site).pay)
			for range 3 * actions {
				<-heard
			}
			return nil
		}
	}
	ways{
		inGo:     hearing(system.Config{OnEvent: func(context.Context, system.Event) error { heard <- struct{}{}; return nil }}),
		overHTTP: hearing(system.Config{Webhook: sender.Send}),
	}.time(b, "deliver")
}
