//go:build unix

package crash

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
	"github.com/nilscript-go/nilscript/store/sqlite"
	"github.com/nilscript-go/nilscript/system"
)

// settingsVariable, in its environment, makes the test binary a node.
const settingsVariable = "NILSCRIPT_CRASH_NODE"

func TestMain(m *testing.M) {
	if text := os.Getenv(settingsVariable); text != "" {
		log.Fatal(serveNode(context.Background(), text))
	}
	m.Run()
}

type settings struct {
	Store, DSN, Gateway string

	// Ahead is how far the node's clock is ahead of the real one.
	Ahead time.Duration
}

// A node is an engine on the test's database.
type node struct {
	*system.System
	store sqlStore
	ahead atomic.Int64
}

type sqlStore interface {
	store.Store
	DB() *sql.DB
	Close() error
}

func openNode(ctx context.Context, s settings) (n *node, err error) {
	n = &node{}
	n.ahead.Store(int64(s.Ahead))
	if s.Store == "sqlite" {
		n.store, err = sqlite.Open(ctx, s.DSN, sqlite.Config{})
	} else {
		n.store, err = postgres.Open(ctx, s.DSN, postgres.Config{})
	}
	if err != nil {
		return nil, err
	}
	n.System, err = system.New(system.Config{
		Store: probingStore{n.store, s.Gateway}, Verbs: verbs(s.Gateway), Logger: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return time.Now().Add(time.Duration(n.ahead.Load())) },
		OnEvent: func(ctx context.Context, e system.Event) error {
			_, err := eventRoute.call(ctx, s.Gateway, e)
			return err
		},
	})
	return n, err
}

// Each workspace has one grant. That of tight runs out during the test.
const agent, tight = "agent", "tight"

// Half of all jobs are tight's. The others are enough to share transactions on PostgreSQL.
var ample = []string{"a", "b", "c", "d", "e", "f"}

func (n *node) furnish(ctx context.Context, tightLimit int64) error {
	load := func(workspace string, limit int64) error {
		return n.Owner(workspace, "test").LoadGrant(ctx, grant.Grant{
			ID: agent, Audience: grant.Automation, Scopes: []string{"pay.*"},
			Budgets: []grant.Budget{grant.Actions(1e9, grant.Lifetime), grant.Money(riyals(limit), grant.Lifetime)},
		})
	}
	_, err := n.store.DB().ExecContext(ctx, createBookings)
	for _, workspace := range ample {
		err = errors.Join(err, load(workspace, 1e12))
	}
	return errors.Join(err, load(tight, tightLimit))
}

func (n *node) close(ctx context.Context) error { return errors.Join(n.Close(ctx), n.store.Close()) }

// A sentence is a body, with the header by which the audit trail will know it.
type sentence[T any] struct {
	Header nilwire.Header
	Body   T
}

const (
	proposeRoute  route[sentence[nilwire.Propose], nilwire.Proposal]  = "/propose"
	rollbackRoute route[sentence[nilwire.Rollback], nilwire.Proposal] = "/rollback"
	commitRoute   route[sentence[nilwire.Commit], nilwire.Status]     = "/commit"
	decideRoute   route[sentence[nilwire.Decide], nilwire.Status]     = "/decide"
	settleRoute   route[sentence[system.Settlement], nilwire.Status]  = "/settle"
	lookRoute     route[sentence[string], system.Proposal]            = "/look"

	// advanceRoute sets how far ahead the clock is, and does all that has come due.
	advanceRoute route[time.Duration, struct{}] = "/advance"
)

// serveNode answers on the listener that it inherits, until it is killed or the
// test's process is gone.
func serveNode(ctx context.Context, text string) error {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var s settings
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return err
	}
	n, err := openNode(ctx, s)
	if err != nil {
		return err
	}
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}

	speaker := func(workspace string) *system.Speaker { return n.Speaker(workspace, agent) }
	owner := func(workspace string) *system.Owner { return n.Owner(workspace, "test") }
	mux := http.NewServeMux()
	proposeRoute.serve(mux, as(speaker, (*system.Speaker).Propose))
	rollbackRoute.serve(mux, as(speaker, (*system.Speaker).Rollback))
	commitRoute.serve(mux, as(speaker, (*system.Speaker).Commit))
	decideRoute.serve(mux, as(owner, (*system.Owner).Decide))
	settleRoute.serve(mux, as(owner, (*system.Owner).Settle))
	lookRoute.serve(mux, as(owner, (*system.Owner).Proposal))
	suspendRoute.serve(mux, n.handleSuspend)
	resumeRoute.serve(mux, n.handleResume)
	rowCountRoute.serve(mux, n.countRows)
	advanceRoute.serve(mux, func(ctx context.Context, ahead time.Duration) (struct{}, error) {
		n.ahead.Store(int64(ahead))
		return struct{}{}, n.RunDue(ctx)
	})
	return http.Serve(listener, mux)
}

// as answers a sentence with a method of the handle for its workspace.
func as[H, In, Out any](handle func(string) H, method func(H, context.Context, In) (Out, error)) func(context.Context, sentence[In]) (Out, error) {
	return func(ctx context.Context, s sentence[In]) (Out, error) {
		return method(handle(s.Header.Workspace), nilwire.WithHeader(ctx, s.Header), s.Body)
	}
}
