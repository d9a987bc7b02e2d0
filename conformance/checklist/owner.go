package checklist

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

// ownerActor is who the kit's owner is, with their channel.
const ownerActor = "kit:tester"

// An owner is the part of [system.Owner] that the checks use.
type owner interface {
	Decide(context.Context, nilwire.Decide) (nilwire.Status, error)
	Proposal(ctx context.Context, id string) (system.Proposal, error)
	Inbox(context.Context, system.Page) (system.List[system.Notice], error)
	SetPolicy(context.Context, tier.Policy) error

	LoadGrant(context.Context, grant.Grant) error
	Suspend(ctx context.Context, grantID string) error
	Resume(ctx context.Context, grantID string) error
	Revoke(ctx context.Context, grantID string) error
	IssueCredential(ctx context.Context, grantID string) (system.Credential, system.Secret, error)
	RotateCredentials(ctx context.Context, grantID string, overlap time.Duration) (system.Credential, system.Secret, error)
	RevokeCredential(ctx context.Context, grantID, id string) error

	AddEndpoint(ctx context.Context, address, grantID string) (system.Endpoint, error)
	Redeliver(context.Context) (int, error)

	Trail(ctx context.Context, from int64, limit int) ([]audit.Entry, error)
	Explain(ctx context.Context, proposal string) (*audit.Explanation, error)
	Verify(context.Context, ...audit.Checkpoint) (audit.Checkpoint, error)
	Export(context.Context, io.Writer) (audit.Checkpoint, error)
	Erase(ctx context.Context, person string, proposals ...string) (system.Erasure, error)

	SuspendWorkspace(context.Context) error
	ResumeWorkspace(context.Context) error
	Offboard(ctx context.Context, exportWindow time.Duration) error
}

func (a *agent) decide(d nilwire.Decide) nilwire.Status {
	a.needs(anOwner)
	a.spent, d.Actor = true, nilwire.OwnerPrefix+ownerActor
	s, err := a.owner.Decide(a.ctx, d)
	a.must(err)
	return s
}

func (a *agent) approve(p nilwire.Proposal) nilwire.Status {
	return a.decide(nilwire.Decide{Proposal: p.ID, Approved: true})
}

func (a *agent) reject(p nilwire.Proposal) nilwire.Status {
	return a.decide(nilwire.Decide{Proposal: p.ID})
}

func (a *agent) modify(p nilwire.Proposal, fact string, value any) nilwire.Status {
	return a.decide(nilwire.Decide{Proposal: p.ID, Approved: true, Modification: encode(args{}.with(fact, value))})
}

// stored returns a proposal as its owner sees it.
func (a *agent) stored(p nilwire.Proposal) system.Proposal {
	a.needs(anOwner)
	stored, err := a.owner.Proposal(a.ctx, p.ID)
	a.must(err)
	return stored
}

// regrant replaces the agent's grant with a changed copy of the kit's.
func (a *agent) regrant(change func(*grant.Grant)) {
	a.needs(anOwner)
	g := a.tenant.grant
	change(&g)
	a.spent = true
	a.must(a.owner.LoadGrant(a.ctx, g))
}

func (a *agent) budget(budgets ...grant.Budget) {
	a.regrant(func(g *grant.Grant) { g.Budgets = budgets })
}

func (a *agent) rule(rules ...tier.Rule) {
	a.needs(anOwner)
	a.spent = true
	a.must(a.owner.SetPolicy(a.ctx, tier.Policy{Rules: rules}))
}

func (a *agent) trail() []audit.Entry {
	const most = 500
	entries, err := a.owner.Trail(a.ctx, 0, most)
	a.must(err)
	return entries
}

// inInbox reports whether a notice of the proposal waits for the owner.
func (a *agent) inInbox(p nilwire.Proposal) bool {
	inbox, err := a.owner.Inbox(a.ctx, system.Page{})
	a.must(err)
	for _, n := range inbox.Items {
		if n.Proposal == p.ID {
			return true
		}
	}
	return false
}

// notice returns the one that the owner's channel got of the proposal.
func (a *agent) notice(p nilwire.Proposal, kind system.NoticeKind) system.Notice {
	a.needs(anOwner)
	a.advance(0)
	for _, n := range a.tenant.notices.all() {
		if n.Proposal == p.ID && n.Kind == kind {
			return n
		}
	}
	a.failf("the owner got no %q notice of a %s action", kind, p.Tier)
	return system.Notice{}
}

// events returns all that the workspace has emitted.
func (a *agent) events() []system.Event {
	a.advance(0)
	return a.tenant.events.all()
}

func (a *agent) eventsOf(p nilwire.Proposal) []system.Event {
	return slices.DeleteFunc(a.events(), func(e system.Event) bool { return e.Proposal != p.ID })
}

func (a *agent) explain(p nilwire.Proposal) *audit.Explanation {
	story, err := a.owner.Explain(a.ctx, p.ID)
	a.must(err)
	return story
}
