package main

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

func eachDatabase(b *testing.B, bench func(b *testing.B, kind string)) {
	for _, kind := range []string{"sqlite", "postgres"} {
		b.Run(kind, func(b *testing.B) {
			if kind == "postgres" && os.Getenv(postgresVariable) == "" {
				b.Skip(postgresVariable + " is not set")
			}
			bench(b, kind)
		})
	}
}

// A site is an engine and a runner on a database, which a benchmark fills.
type site struct {
	*system.System
	db      *database
	records store.Store
	plans   *runner.Runner
	serial  *atomic.Int64
}

func newSite(b *testing.B, kind string, verbs ...verb.Verb) *site {
	db, err := newDatabase(b.Context(), kind)
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, db.close()) })
	return site{db: db, serial: new(atomic.Int64)}.twin(b, verbs...)
}

// twin starts another engine and runner on the site's database.
func (s site) twin(b *testing.B, verbs ...verb.Verb) *site {
	ctx := context.WithoutCancel(b.Context())
	records, err := openStore(ctx, s.db)
	require.NoError(b, err)

	held, sent, personal := payVerb(action), payVerb(external), payVerb(action)
	held.Name, held.Floor, sent.Name = "billing.hold", tier.High, "billing.send"
	personal.Name, personal.Concerns = "billing.collect", func(payment) []string { return []string{"customer"} }
	s.System, err = startEngine(ctx, s.db, records, append(verbs, payVerb(action), held, sent, personal)...)
	require.NoError(b, err)
	s.records = records
	s.plans, err = runner.New(runner.Config{Store: records, Speakers: s.Speakers})
	require.NoError(b, err)
	s.db.onClose(func() error { return s.plans.Close(ctx) })
	return &s
}

func (s *site) id() string             { return idOf(s.serial.Add(1)) }
func (s *site) owner() *system.Owner   { return s.Owner(workspace, "bench") }
func (s *site) agent() nilwire.Speaker { return s.Speaker(workspace, agentID) }

func (s *site) pay(ctx context.Context) error     { return s.act(ctx, "billing.pay") }
func (s *site) send(ctx context.Context) error    { return s.act(ctx, "billing.send") }
func (s *site) collect(ctx context.Context) error { return s.act(ctx, "billing.collect") }

func (s *site) act(ctx context.Context, verb string) error {
	id := s.id()
	return act(ctx, s.agent(), nilwire.Propose{Verb: verb, Args: nilwire.Args(payArgs{id})}, id)
}

func (s *site) park(ctx context.Context) error {
	_, err := commit(ctx, s.agent(), "billing.hold", payArgs{"INV-1"})
	return err
}

func commit(ctx context.Context, sp nilwire.Speaker, verb string, args any) (nilwire.Status, error) {
	p, err := sp.Propose(ctx, nilwire.Propose{Verb: verb, Args: nilwire.Args(args)})
	if err != nil || p.Refusal != nil {
		return nilwire.Status{}, cmp.Or(err, error(p.Refusal))
	}
	return sp.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: p.ID})
}

func (s *site) wait(ctx context.Context) error {
	const day = `{"wosool": "0.1", "workspace": "acme", "entry": "step_1", "pipeline": [{"id": "step_1", "type": "wait", "seconds": 86400}]}`
	_, err := s.plans.Start(ctx, run.Request{Workspace: workspace, Grant: agentID, Plan: []byte(day)})
	return err
}

// open makes a workspace.
func (s *site) open(ctx context.Context) error {
	return s.Owner(s.id(), "bench").LoadGrant(ctx, agentGrant())
}

func (s *site) fill(b *testing.B, n int, add func(*site, context.Context) error) {
	g, ctx := errgroup.WithContext(b.Context())
	g.SetLimit(64)
	for range n {
		g.Go(func() error { return add(s, ctx) })
	}
	require.NoError(b, g.Wait())
}

func timeOf(b *testing.B, name string, do func(context.Context) error) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, do(b.Context()))
		}
		reportMemory(b, "MiB")
	})
}

// reportMemory reports all that the process holds, SQLite's caches too. It needs Linux.
func reportMemory(b *testing.B, unit string) {
	status, _ := os.ReadFile("/proc/self/status")
	if found := regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status); found != nil {
		kib, err := strconv.Atoi(string(found[1]))
		require.NoError(b, err)
		b.ReportMetric(float64(kib>>10), unit)
	}
}
