package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

// approving is looking at a parked proposal, and approving it.
func (f *front) approving(b *testing.B, verb string, args any) ways {
	var id string
	park := func(b *testing.B) {
		if id != "" {
			last, err := f.agent().Status(b.Context(), id)
			require.NoError(b, executed(last, err))
		}
		parked, err := commit(b.Context(), f.agent(), verb, args)
		require.NoError(b, err)
		id = parked.Proposal
	}
	park(b)
	return ways{
		reset: park,
		inGo: func(ctx context.Context) error {
			_, err := f.owner().Proposal(ctx, id)
			return cmp.Or(err, executed(f.owner().Decide(ctx, nilwire.Decide{Proposal: id, Approved: true})))
		},
		overHTTP: func(ctx context.Context) error {
			return cmp.Or(f.get("owner/proposals/"+id)(ctx), f.post("decide", fmt.Sprintf(`{"proposal": %q, "approved": true, "actor": "owner:bench"}`, id))(ctx))
		},
		onPage: func(ctx context.Context) error {
			return cmp.Or(f.view("view=proposal&id="+id)(ctx), f.submit("do=approve&revision=1&id="+id)(ctx))
		},
	}
}

func timeWaiting(b *testing.B, open furnish, parked int) {
	f := open()
	f.fill(b, parked, (*site).park)
	ways{
		inGo:     func(ctx context.Context) error { _, err := f.owner().Inbox(ctx, system.Page{}); return err },
		overHTTP: f.get("owner/inbox"),
		onPage:   f.view("view=inbox"),
	}.time(b, "inbox")
	ways{
		inGo: func(ctx context.Context) error {
			_, err := f.owner().Waiting(ctx, system.Parked, system.Page{})
			return err
		},
		overHTTP: f.get("owner/queues/parked"),
		onPage:   f.view("view=waiting"),
	}.time(b, "queue")
	f.approving(b, "billing.hold", payArgs{"INV-1"}).time(b, "approve")
}

func timeTrail(b *testing.B, open furnish, actions int) {
	f := open()
	f.fill(b, actions-1, (*site).collect)
	last, err := commit(b.Context(), f.agent(), "billing.collect", payArgs{"INV-1"})
	require.NoError(b, executed(last, err))
	owner, id := f.owner(), last.Proposal

	ways{
		inGo:      func(ctx context.Context) error { _, err := owner.Explain(ctx, id); return err },
		overHTTP:  f.get("owner/proposals/" + id + "/explanation"),
		onPage:    f.view("view=proposal&id=" + id),
		byCommand: f.execOnDatabase("audit", "explain", id),
	}.time(b, "explain")
	ways{
		inGo:     func(ctx context.Context) error { _, err := owner.History(ctx, system.Page{}); return err },
		overHTTP: f.get("owner/proposals"),
		onPage:   f.view("view=history"),
	}.time(b, "history")
	private, _, err := audit.NewKeys("bench")
	require.NoError(b, err)
	signer, err := audit.NewSigner(private)
	require.NoError(b, err)
	ways{
		inGo:      func(ctx context.Context) error { _, err := owner.Receipt(ctx, id, signer); return err },
		byCommand: f.execOnDatabase("audit", "receipt", "--key", f.file(b, private), id),
	}.time(b, "receipt")
	ways{
		inGo:      func(ctx context.Context) error { _, err := owner.Verify(ctx); return err },
		overHTTP:  f.post("owner/trail/verify", `{}`),
		byCommand: f.execOnDatabase("audit", "verify"),
	}.time(b, "verify")
	ways{
		inGo:      func(ctx context.Context) error { _, err := owner.ReplayPolicy(ctx, tier.Policy{}); return err },
		overHTTP:  f.post("owner/workspace/policy/replay", `{}`),
		byCommand: f.execOnDatabase("policy", "replay", f.file(b, `{}`)),
	}.time(b, "replay")
	ways{
		inGo:      func(ctx context.Context) error { _, err := owner.Export(ctx, io.Discard); return err },
		overHTTP:  f.post("owner/trail/export", `{}`),
		byCommand: f.execOnDatabase("audit", "export"),
	}.time(b, "export")
	ways{
		inGo: func(ctx context.Context) error {
			done, err := owner.Erase(ctx, "customer")
			return cmp.Or(err, expect("erased actions", done.Erased, actions))
		},
		overHTTP: f.post("owner/erase", `{"person": "customer"}`),
		reset:    func(b *testing.B) { f.fill(b, actions, (*site).collect) },
	}.time(b, "erase")
}
