package testdesk

import (
	"net/url"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
)

// Hostile is text that tries to be markup, to leave an attribute or a text area,
// to be a format, and to turn the line around.
const Hostile = Markup + " %s {{.}} \u202egnp.exe \u2067\u200b"

// Markup is the part of [Hostile] that even an id may hold.
const Markup = `"'></textarea></bdi><img src=x onerror=alert(1)><script>alert(2)</script>`

// Infest puts hostile text wherever the engine takes any: a grant, its subject, a
// rule, an actor, facts, a note, a record and a failure. It returns the links to
// the pages that show them.
func (d *Desk) Infest() (links []string) {
	d.t.Helper()
	ctx, owner := d.t.Context(), d.System.Owner(systemtest.Workspace, Markup)
	require.NoError(d.t, owner.SetPolicy(ctx, tier.Policy{Rules: []tier.Rule{{Name: Hostile, Verbs: []string{"shop.tag"}, Tier: tier.High}}}))
	d.Grant(grant.Grant{ID: "bound", Subject: Markup, Scopes: []string{"shop.*"}})
	d.Agent = d.Hire(Markup)

	refund := RefundOf("100")
	refund.Order, refund.Note = Hostile, Hostile
	parked, done := d.commit("shop.refund", refund), d.commit("shop.refund", refund)
	refund.Items = 0
	failed, settled := d.commit("shop.refund", refund), d.Doubt()
	for _, id := range []string{done, failed} {
		_, err := owner.Decide(ctx, nilwire.Decide{Proposal: id, Approved: true, Reason: Hostile})
		require.NoError(d.t, err)
	}
	_, err := owner.Settle(ctx, system.Settlement{Proposal: settled, Happened: true, Entity: nilwire.Entity{Type: Hostile, ID: Hostile}, Reason: Hostile})
	require.NoError(d.t, err)

	for _, id := range []string{parked, done, failed, settled, d.Tag(Hostile)} {
		links = append(links, "?view=proposal&id="+id)
	}
	return append(links, "?view=waiting", "?view=inbox", "?view=history", "?view=agents",
		"?view=modify&id="+parked, "?view=revoke&id="+url.QueryEscape(Markup))
}
