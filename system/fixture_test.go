package system_test

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/verb"
)

const (
	agentID     = "test_agent"
	workspaceID = systemtest.Workspace
)

// A fixture is an engine with a test backend, an agent, and a recorder of its events and logs.
type fixture struct {
	*systemtest.Engine
	*backend
	*recorder

	t       *testing.T
	db      testdb.DB
	config  system.Config
	connect transport
	agent   nilwire.Speaker
}

// A transport connects an agent to the engine.
type transport func(t testing.TB, s *system.System, workspace, grantID string) nilwire.Speaker

func connectInProcess(_ testing.TB, s *system.System, workspace, grantID string) nilwire.Speaker {
	return s.Speaker(workspace, grantID)
}

type configOption func(*system.Config)

// forEachStore runs test in-process on each store.
func forEachStore(t *testing.T, test func(*testing.T, *fixture), options ...configOption) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db testdb.DB) { test(t, newFixture(t, db, connectInProcess, options...)) })
}

// forEachStoreAndTransport runs test in-process on each store, then on the
// memory store over each transport.
func forEachStoreAndTransport(t *testing.T, test func(*testing.T, *fixture), options ...configOption) {
	forEachStore(t, test, options...)
	for _, name := range slices.Sorted(maps.Keys(transports)) {
		t.Run(name, func(t *testing.T) { test(t, newFixture(t, testdb.Memory(t), transports[name], options...)) })
	}
}

var transports = map[string]transport{"http": wiretest.HTTP, "mcp": wiretest.MCP}

func newMemoryFixture(t *testing.T, options ...configOption) *fixture {
	return newFixture(t, testdb.Memory(t), connectInProcess, options...)
}

// openFixture starts an engine on db without seeding it.
func openFixture(t *testing.T, db testdb.DB, connect transport, options ...configOption) *fixture {
	s := db.Open(t)
	f := &fixture{t: t, db: db, connect: connect, recorder: &recorder{}, backend: &backend{backendTable: openBackendTable(t, s.Read(workspaceID).Conn())}}
	f.config = system.Config{
		Store: s, Verbs: f.newVerbs(), Locales: []string{"en", "ar"},
		OnEvent: f.recordEvent, Logger: slog.New(slog.NewTextHandler(f.recorder, nil)),
	}
	for _, apply := range options {
		apply(&f.config)
	}
	f.Engine = systemtest.New(t, f.config)
	f.agent = f.Speaker(workspaceID, agentID)
	return f
}

// newFixture returns a fixture seeded with a broad grant and three orders.
func newFixture(t *testing.T, db testdb.DB, connect transport, options ...configOption) *fixture {
	f := openFixture(t, db, connect, options...)
	f.agent = f.loadGrant(newBroadGrant())
	f.putOrder("SO-1", "c_1", "Noor Trading", "200.00")
	f.putOrder("SO-2", "c_2", "Dana Bakery", "300.00")
	f.putOrder("SO-3", "c_2", "Palm Studio", "400.00")
	return f
}

func newBroadGrant() grant.Grant {
	return grant.Grant{
		Scopes: []string{"shop.*", "shop.purge"}, Attended: true,
		Budgets: []grant.Budget{grant.Actions(1000, grant.Day), grant.Money(sar("100000"), grant.Month)},
	}
}

// loadGrant loads g and returns its agent.
func (f *fixture) loadGrant(g grant.Grant) nilwire.Speaker {
	h := f.Grant(g).Header()
	return f.connect(f.t, f.System, h.Workspace, h.Grant)
}

// startNode starts another engine on the same database and clock.
func (f *fixture) startNode() *fixture {
	other := *f
	other.config.Store = f.db.Open(f.t)
	other.Engine = systemtest.NewAt(f.t, other.config, f.Clock)
	other.agent = f.connect(f.t, other.System, workspaceID, agentID)
	return &other
}

func (f *fixture) restartEngine() {
	require.NoError(f.t, f.Close(f.t.Context()))
	*f = *f.startNode()
}

// countAttemptEntries returns the extra audit entries of an InTx effect: 1 on a store
// that runs it in its own transaction, and otherwise 0.
func (f *fixture) countAttemptEntries() int {
	if _, ok := f.storeReader().Conn().(effectstore.Store); ok {
		return 1
	}
	return 0
}

func (f *fixture) storeReader() store.Reader { return f.config.Store.Read(workspaceID) }

func (f *fixture) newHostCall() verb.Call {
	return verb.Call{Workspace: workspaceID, DB: f.storeReader().Conn()}
}

func (f *fixture) putOrder(id, customer, name, amount string) {
	require.NoError(f.t, f.setRow(f.t.Context(), f.newHostCall(), "order/"+id, customer+"\t"+name+"\t"+amount))
}

// listWrites returns the values of the rows that verbs inserted, sorted.
func (f *fixture) listWrites() []string {
	rows, err := f.listRows(f.t.Context(), f.newHostCall(), "write/")
	require.NoError(f.t, err)
	return slices.Sorted(maps.Values(rows))
}

func (f *fixture) sendPropose(verb, args string) nilwire.Proposal {
	f.t.Helper()
	p, err := f.agent.Propose(f.t.Context(), nilwire.Propose{Verb: verb, Args: json.RawMessage(args)})
	require.NoError(f.t, err)
	return p
}

// mustPropose returns the id of a new proposal, and fails the test on a refusal.
func (f *fixture) mustPropose(verb, args string) string {
	f.t.Helper()
	p := f.sendPropose(verb, args)
	require.Nil(f.t, p.Refusal)
	return p.ID
}

func (f *fixture) sendCommit(id string) nilwire.Status { return f.sendCommitWithKey(id, "key-"+id) }

func (f *fixture) sendCommitWithKey(id, key string) nilwire.Status {
	f.t.Helper()
	status, err := f.agent.Commit(f.t.Context(), nilwire.Commit{Proposal: id, Key: key})
	require.NoError(f.t, err)
	return status
}

// mustReachState proposes and commits an action, requires the expected state,
// and returns the proposal's id.
func (f *fixture) mustReachState(verb, args string, expected nilwire.State) string {
	f.t.Helper()
	status := f.sendCommit(f.mustPropose(verb, args))
	require.Nil(f.t, status.Refusal)
	require.Equal(f.t, expected, status.State)
	return status.Proposal
}

func (f *fixture) getStatus(id string) nilwire.Status {
	f.t.Helper()
	status, err := f.agent.Status(f.t.Context(), id)
	require.NoError(f.t, err)
	return status
}

func (f *fixture) sendQuery(verb string) nilwire.Answer {
	f.t.Helper()
	answer, err := f.agent.Query(f.t.Context(), nilwire.Query{Verb: verb})
	require.NoError(f.t, err)
	return answer
}

func (f *fixture) sendRollback(token string, reason nilwire.Reason) nilwire.Proposal {
	f.t.Helper()
	p, err := f.agent.Rollback(f.t.Context(), nilwire.Rollback{Token: token, Reason: reason})
	require.NoError(f.t, err)
	return p
}

func (f *fixture) sendModification(id string, revision int, modification string) nilwire.Status {
	f.t.Helper()
	status, err := f.Owner.Decide(f.t.Context(), nilwire.Decide{Proposal: id, Approved: true, Revision: revision, Modification: json.RawMessage(modification)})
	require.NoError(f.t, err)
	return status
}

func (f *fixture) getProposal(id string) system.Proposal {
	f.t.Helper()
	p, err := f.Owner.Proposal(f.t.Context(), id)
	require.NoError(f.t, err)
	return p
}

// getBudgetUsed returns the spent plus held amount of the agent's budget in
// currency, or of its action budget if currency is "".
func (f *fixture) getBudgetUsed(currency string) string {
	f.t.Helper()
	g, err := f.Owner.Grant(f.t.Context(), agentID)
	require.NoError(f.t, err)
	i := slices.IndexFunc(g.Budgets, func(b nilwire.Balance) bool { return b.Name == currency })
	return g.Budgets[i].Used.String()
}

func (f *fixture) listQueue(q system.Queue) (ids []string) {
	f.t.Helper()
	list, err := f.Owner.Waiting(f.t.Context(), q, system.Page{})
	require.NoError(f.t, err)
	for _, p := range list.Items {
		ids = append(ids, p.ID)
	}
	return ids
}

func (f *fixture) listNoticeKinds() (kinds []system.NoticeKind) {
	f.t.Helper()
	list, err := f.Owner.Inbox(f.t.Context(), system.Page{})
	require.NoError(f.t, err)
	for _, n := range list.Items {
		kinds = append(kinds, n.Kind)
	}
	return kinds
}

// readAuditTrail verifies the audit trail and returns all its entries.
func (f *fixture) readAuditTrail() []audit.Entry {
	f.t.Helper()
	checkpoint, err := f.Owner.Verify(f.t.Context())
	require.NoError(f.t, err)
	entries, err := audit.Read(f.t.Context(), f.storeReader(), 0, int(checkpoint.Size))
	require.NoError(f.t, err)
	return entries
}

// listProposalEvents runs due deliveries and returns the kinds of the events delivered for proposal.
func (f *fixture) listProposalEvents(proposal string) (kinds []string) {
	f.Advance(0)
	for _, e := range f.recordedEvents() {
		if e.Proposal == proposal {
			kinds = append(kinds, string(e.Kind))
		}
	}
	return kinds
}

// A recorder records an engine's events and log output.
type recorder struct {
	lock   sync.Mutex
	events []system.Event
	log    bytes.Buffer
}

func (r *recorder) recordEvent(_ context.Context, e system.Event) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.events = append(r.events, e)
	return nil
}

func (r *recorder) recordedEvents() []system.Event {
	r.lock.Lock()
	defer r.lock.Unlock()
	return slices.Clone(r.events)
}

func (r *recorder) Write(line []byte) (int, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.log.Write(line)
}

func (r *recorder) logOutput() string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.log.String()
}

func requireRefusal(t testing.TB, r *nilwire.Refusal, code nilwire.Code, field string) {
	t.Helper()
	require.NotNil(t, r, "expected a %s refusal", code)
	require.Equal(t, code, r.Code, r.Message)
	require.Equal(t, field, r.Field, r.Message)
	require.NotEmpty(t, r.Message)
}

// runConcurrently runs call n times concurrently, and counts the results by
// state, refusal code or "replayed".
func runConcurrently(t *testing.T, n int, call func(i int) (nilwire.Status, error)) map[string]int {
	var (
		wg     sync.WaitGroup
		mu     sync.Mutex
		counts = map[string]int{}
	)
	for i := range n {
		wg.Go(func() {
			status, err := call(i)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case err != nil:
				t.Error(err)
			case status.Refusal != nil:
				counts[string(status.Refusal.Code)]++
			case status.Replayed:
				counts["replayed"]++
			default:
				counts[string(status.State)]++
			}
		})
	}
	wg.Wait()
	return counts
}

// Short names for the proposal states.
const (
	proposed  = nilwire.StateProposed
	parked    = nilwire.StatePendingApproval
	approved  = nilwire.StateApproved
	suspended = nilwire.StateSuspended
	executing = nilwire.StateExecuting
	executed  = nilwire.StateExecuted
	retryable = nilwire.StateFailedRetryable
	failed    = nilwire.StateFailedTerminal
	rejected  = nilwire.StateRejected
	expired   = nilwire.StateExpired
)
