package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkEngines shares 64 callers among engines, which are processes on one database.
// Each action goes to any of some workspaces. Every round tries every case, so give
// -benchtime as a number of rounds.
func BenchmarkEngines(b *testing.B) {
	eachDatabase(b, func(b *testing.B, kind string) {
		sizes := []int64{1, 8, 64, 1000}
		s := newSite(b, kind)
		s.fill(b, 1000, (*site).open)
		whole, first, second := startNode(b, s.db, 2), startNode(b, s.db, 1), startNode(b, s.db, 1)
		fleets := []fleet{{whole}, {first}, {first, second}}

		found, actions := make([][3]samples, len(sizes)), 0
		for b.Loop() {
			for row, workspaces := range sizes {
				for column, f := range fleets {
					actions += f.work(b, workspaces, &found[row][column])
				}
			}
		}
		require.NoError(b, checkRows(b.Context(), s.records, actions))

		b.Log("actions/s and 99th percentile for one engine on two cores, one on one, and two on one each")
		for row, workspaces := range sizes {
			cells := found[row]
			b.Logf("%4d workspaces | %s | %s | %s", workspaces, cells[0].brief(), cells[1].brief(), cells[2].brief())
		}
	})
}

func (s *samples) brief() string { return fmt.Sprintf("%5.0f %4.0f ms", s.rate(), s.latency(0.99)) }

// A node is an engine in a process of its own, with callers who work in shifts.
type node struct {
	orders  *json.Encoder
	reports *json.Decoder
}

type (
	shift struct {
		Callers    int
		Workspaces int64
	}
	shiftReport struct {
		Took      time.Duration
		Latencies []time.Duration
	}
)

const shiftLength, nodeVariable = 500 * time.Millisecond, "NILSCRIPT_BENCH_NODE"

func startNode(b *testing.B, db *database, cores int) node {
	cmd := exec.CommandContext(context.WithoutCancel(b.Context()), os.Args[0], db.address, db.schema)
	cmd.Env, cmd.Stderr = append(os.Environ(), nodeVariable+"=1", fmt.Sprint("GOMAXPROCS=", cores)), os.Stderr
	orders, err := cmd.StdinPipe()
	require.NoError(b, err)
	reports, err := cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, cmd.Start())
	db.onClose(func() error { return errors.Join(orders.Close(), cmd.Wait()) })
	return node{json.NewEncoder(orders), json.NewDecoder(reports)}
}

type fleet []node

// work adds one shift of all the nodes to into, and returns how many actions they made.
func (f fleet) work(b *testing.B, workspaces int64, into *samples) (actions int) {
	for _, n := range f {
		require.NoError(b, n.orders.Encode(shift{64 / len(f), workspaces}))
	}
	var longest time.Duration
	for _, n := range f {
		var report shiftReport
		require.NoError(b, n.reports.Decode(&report))
		into.latencies = append(into.latencies, report.Latencies...)
		actions, longest = actions+len(report.Latencies), max(longest, report.Took)
	}
	into.rates = append(into.rates, float64(actions)/longest.Seconds())
	return actions
}

func TestMain(m *testing.M) {
	if os.Getenv(nodeVariable) == "" {
		os.Exit(m.Run())
	}
	if err := beNode(context.Background(), &database{address: os.Args[1], schema: os.Args[2]}); err != nil {
		log.Fatal(err)
	}
}

func beNode(ctx context.Context, db *database) (err error) {
	defer func() { err = errors.Join(err, db.close()) }()
	records, err := openStore(ctx, db)
	if err != nil {
		return err
	}
	sys, err := startEngine(ctx, db, records, payVerb(action))
	if err != nil {
		return err
	}
	var done atomic.Int64
	done.Store(int64(os.Getpid()) << 32) // each node has keys of its own
	for orders := json.NewDecoder(os.Stdin); orders.More(); {
		var s shift
		if err := orders.Decode(&s); err != nil {
			return err
		}
		anywhere := side{do: func(ctx context.Context, id string) error {
			return pay(ctx, sys.Speaker(idOf(1+rand.N(s.Workspaces)), agentID), id)
		}}
		start := time.Now()
		latencies, err := drive(ctx, anywhere, s.Callers, shiftLength, &done)
		if err != nil {
			return err
		}
		if err := json.NewEncoder(os.Stdout).Encode(shiftReport{time.Since(start), latencies}); err != nil {
			return err
		}
	}
	return nil
}
