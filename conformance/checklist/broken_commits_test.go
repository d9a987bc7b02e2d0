package checklist

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// beforeCommit has the owner do something, unasked, ahead of each commit.
func beforeCommit(act func(context.Context, *agent, nilwire.Commit) error) flaw {
	return meddler{commit: func(ctx context.Context, m meddler, c nilwire.Commit) (nilwire.Status, error) {
		if err := act(ctx, m.agent, c); err != nil {
			return nilwire.Status{}, err
		}
		return m.Speaker.Commit(ctx, c)
	}}.flaw()
}

// answering rewrites the answer to each commit.
func answering(rewrite func(*nilwire.Status)) flaw {
	return meddler{commit: func(ctx context.Context, m meddler, c nilwire.Commit) (nilwire.Status, error) {
		s, err := m.Speaker.Commit(ctx, c)
		rewrite(&s)
		return s, err
	}}.flaw()
}

// racy looks for a key and only later claims it, so that a commit which arrives in
// between writes as well. It holds that gap open until a second commit comes, but
// only if the approval came first, as it does when the kit is about to race.
func racy() breakage {
	var k *till
	var gaps sync.Map
	return breakage{
		name: "writes twice under a race", fails: "IDM-1", saying: "one commit makes 1 added to payments, 1250.50 USD booked, but 12 at once made 2 added",
		verbs: func(made *till) { k = made },
		flaw: meddler{commit: func(ctx context.Context, m meddler, c nilwire.Commit) (nilwire.Status, error) {
			if s, _ := m.Status(ctx, c.Proposal); s.State == nilwire.StateApproved {
				open, _ := gaps.LoadOrStore(c.Key, &gap{closed: make(chan struct{})})
				open.(*gap).enter(func() { k.add(m.agent.who.Workspace, Record{Kind: "payments", Amount: usd("1250.50")}) })
			}
			return m.Speaker.Commit(ctx, c)
		}}.flaw(),
	}
}

type gap struct {
	entered atomic.Int64
	closed  chan struct{}
}

func (g *gap) enter(second func()) {
	if g.entered.Add(1) == 2 {
		second()
		close(g.closed)
	}
	<-g.closed
}

func approveUnasked(ctx context.Context, a *agent, c nilwire.Commit) error {
	_, err := a.owner.Decide(ctx, nilwire.Decide{Proposal: c.Proposal, Approved: true, Actor: "owner:nobody"})
	return err
}

func sharingKeys() flaw {
	var used sync.Map
	return meddler{commit: func(ctx context.Context, m meddler, c nilwire.Commit) (nilwire.Status, error) {
		if first, _ := used.LoadOrStore(c.Key, c.Proposal); first != c.Proposal {
			return nilwire.Status{Proposal: first.(string), State: nilwire.StateExecuted, Replayed: true}, nil
		}
		return m.Speaker.Commit(ctx, c)
	}}.flaw()
}

func brokenCommits() []breakage {
	forgetful := beforeCommit(func(ctx context.Context, a *agent, _ nilwire.Commit) error {
		return a.owner.LoadGrant(ctx, a.tenant.grant)
	})
	return []breakage{racy(), {
		name: "runs HIGH unapproved", fails: "TIER-2", saying: "a HIGH action that nobody has approved is executed",
		flaw: beforeCommit(approveUnasked),
	}, {
		name: "offsets unapproved", fails: "RBK-5", saying: "the undo till.refund for agent_repair is executed", flaw: beforeCommit(approveUnasked),
	}, {
		name: "takes silence for approval", fails: "TIER-3", saying: "a proposal that nobody answered is executed",
		flaw: meddler{commit: func(ctx context.Context, m meddler, c nilwire.Commit) (nilwire.Status, error) {
			s, err := m.Speaker.Commit(ctx, c)
			return s, errors.Join(err, approveUnasked(ctx, m.agent, c))
		}}.flaw(),
	}, {
		name: "shares keys between workspaces", fails: "IDM-2", saying: "only another workspace has used", flaw: sharingKeys(),
	}, {
		name: "replays another tenant's outcome", fails: "H-ISO-3", saying: "only another workspace has used", flaw: sharingKeys(),
	}, {
		name: "forgets the budget", fails: "BUD-1", saying: "a commit over its money budget was accepted", flaw: forgetful,
	}, {
		name: "gives each speaker a budget", fails: "BUD-3", saying: "12 speakers made 12 effects on a budget of 3", flaw: forgetful,
	}, {
		name: "takes no budget for no limit", fails: "BUD-2", saying: "a commit with no budget was accepted", flaw: forgetful,
	}, {
		name: "lets a commit lift a suspension", fails: "SUS-1", saying: "a commit under suspension was accepted",
		flaw: beforeCommit(func(ctx context.Context, a *agent, _ nilwire.Commit) error { return a.owner.Resume(ctx, agentID) }),
	}, {
		name: "does not mark a replay", fails: "IDM-1", saying: "is not marked as replayed",
		flaw: answering(func(s *nilwire.Status) { s.Replayed = false }),
	}, {
		name: "claims success unread", fails: "RSL-1", saying: "claims success without being verified",
		flaw: answering(func(s *nilwire.Status) {
			if s.Result != nil {
				s.Result.Claim = nilwire.ClaimSuccess
			}
		}),
	}}
}
