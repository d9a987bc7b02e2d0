package main

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// Each cost should be the same whatever the store holds. An idle engine and its
// runner poll for due work, at most once a second.
func BenchmarkGrowth(b *testing.B) {
	eachDatabase(b, func(b *testing.B, kind string) {
		for _, holding := range []struct {
			name string
			n    int
			add  func(*site, context.Context) error
		}{
			{"nothing", 0, nil},
			{"a million audit records", 500_000, (*site).pay},
			{"100000 parked", 100_000, (*site).park},
			{"100000 waiting runs", 100_000, (*site).wait},
			{"10000 workspaces", 10_000, (*site).open},
		} {
			b.Run(holding.name, func(b *testing.B) {
				s := newSite(b, kind)
				s.fill(b, 50, (*site).park)
				s.fill(b, holding.n, holding.add)
				owner := s.owner()
				inbox, err := owner.Inbox(b.Context(), system.Page{})
				require.NoError(b, err)
				require.Len(b, inbox.Items, 50)

				timeOf(b, "poll", func(ctx context.Context) error { return errors.Join(s.RunDue(ctx), s.plans.RunDue(ctx)) })
				timeOf(b, "inbox", func(ctx context.Context) error { _, err := owner.Inbox(ctx, system.Page{}); return err })
				timeOf(b, "explain", func(ctx context.Context) error { _, err := owner.Explain(ctx, inbox.Items[0].Proposal); return err })
				timeOf(b, "action", s.pay)
			})
		}
	})
}

// An hour is -benchtime 36000x -timeout 0. Every tenth of a second it makes 28 actions,
// in all the ways that there are and in nine workspaces, and leaves one proposal uncommitted.
func BenchmarkSteadyLoad(b *testing.B) {
	eachDatabase(b, func(b *testing.B, kind string) {
		s, pace := newSite(b, kind), time.NewTicker(100*time.Millisecond)
		defer pace.Stop()
		s.fill(b, 8, (*site).open)
		runPlan := planOn(s.plans, threePayments, "")
		for tick := 1; b.Loop(); tick++ {
			<-pace.C
			g, ctx := errgroup.WithContext(b.Context())
			for range 4 {
				g.Go(func() error { return errors.Join(s.pay(ctx), s.collect(ctx), s.send(ctx)) })
			}
			for other := range int64(8) {
				g.Go(func() error { return pay(ctx, s.Speaker(idOf(1+other), agentID), s.id()) })
			}
			g.Go(func() error { return errors.Join(s.park(ctx), s.park(ctx), s.wait(ctx), s.abandon(ctx)) })
			g.Go(func() error { return errors.Join(runPlan(ctx, s.id()), runPlan(ctx, s.id())) })
			require.NoError(b, g.Wait())
			if tick%6000 == 0 {
				reportMemory(b, fmt.Sprintf("MiB@%dmin", tick/600))
			}
		}
		reportMemory(b, "MiB")
	})
}

func (s *site) abandon(ctx context.Context) error {
	_, err := s.agent().Propose(ctx, nilwire.Propose{Verb: "billing.pay", Args: nilwire.Args(payArgs{s.id()})})
	return err
}
