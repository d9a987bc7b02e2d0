package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

// A Harness tells [Run] how to make the store under test.
type Harness struct {
	// New returns an empty store, and registers its cleanup with t.
	New func(t testing.TB) Fixture

	// HostTable, for a store in an SQL database, is a statement that creates the
	// table storetest_host with the integer primary key n. Without it, Conn must
	// be nil.
	HostTable string
}

// A Fixture is one empty store, with optional hooks.
type Fixture struct {
	// Store is checked for [store.ErrClosed] if it is also an io.Closer.
	Store store.Store

	// Second opens another handle on the same data, as another process would.
	Second func() store.Store

	// Reopen closes Store, and opens its data again.
	Reopen func() store.Store

	// LoseNextAnswer makes the next commit reach the database, and drops the
	// database's response.
	LoseNextAnswer func()
}

// Run checks every requirement of the contract, each in a subtest.
func Run(t *testing.T, h Harness) {
	for _, test := range contractTests {
		t.Run(test.name, func(t *testing.T) { test.run(newSuite(t, h)) })
	}
}

type contractTest struct {
	name string
	run  func(*suite)
}

var contractTests = slices.Concat(recordTests, logTests, dueTests, updateTests, concurrencyTests, connTests)

// A suite is one subtest's store, with helper methods.
type suite struct {
	testing.TB
	Fixture
	ctx       context.Context
	hostTable string

	// timeout limits the wait for an operation that should not block.
	timeout time.Duration
}

func newSuite(t testing.TB, h Harness) *suite {
	return &suite{TB: t, Fixture: h.New(t), ctx: t.Context(), hostTable: h.HostTable, timeout: 20 * time.Second}
}

const workspace = "acme"

var (
	defaultScope = store.Scope{Workspace: workspace}
	errCallback  = errors.New("the update's function failed")
	baseTime     = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
)

func newKey(id string) store.Key { return store.Key{Kind: "item", ID: id} }

func newRecord(id, value string) store.Record {
	return store.Record{Key: newKey(id), Value: []byte(value)}
}

func newEntry(index int64) store.Entry {
	return store.Entry{Index: index, Data: []byte("entry " + strconv.FormatInt(index, 10))}
}

// tryUpdate runs write in an update of workspace and returns the update's error.
func (s *suite) tryUpdate(workspace string, write func(store.Tx)) error {
	return s.Store.Update(s.ctx, store.Scope{Workspace: workspace}, func(_ context.Context, tx store.Tx) error {
		write(tx)
		return nil
	})
}

// mustUpdate is tryUpdate, but fails the test on an error.
func (s *suite) mustUpdate(workspace string, write func(store.Tx)) {
	s.Helper()
	require.NoError(s, s.tryUpdate(workspace, write))
}

func (s *suite) putRecords(records ...store.Record) {
	s.Helper()
	s.mustUpdate(workspace, func(tx store.Tx) {
		for _, r := range records {
			tx.Put(r)
		}
	})
}

// forEachReader calls check twice: with a Reader outside an update, then with a Tx.
func (s *suite) forEachReader(check func(store.Reader)) {
	s.Helper()
	check(s.Store.Read(workspace))
	s.mustUpdate(workspace, func(tx store.Tx) { check(tx) })
}

func (s *suite) getRecord(r store.Reader, k store.Key) store.Record {
	s.Helper()
	records, err := r.Get(s.ctx, k)
	require.NoError(s, err)
	require.Len(s, records, 1)
	return records[0]
}

// getValue returns the committed value of record id, or "" if it does not exist.
func (s *suite) getValue(id string) string {
	s.Helper()
	return string(s.getRecord(s.Store.Read(workspace), newKey(id)).Value)
}

func (s *suite) listIDs(r store.Reader, keyRange store.Range) []string {
	s.Helper()
	records, err := r.List(s.ctx, keyRange)
	require.NoError(s, err)
	var ids []string
	for _, r := range records {
		ids = append(ids, r.ID)
	}
	return ids
}

func (s *suite) readLog(r store.Reader, from int64, limit int) []store.Entry {
	s.Helper()
	entries, err := r.Log(s.ctx, from, limit)
	require.NoError(s, err)
	return append([]store.Entry(nil), entries...)
}

// runAsync calls fn in a goroutine. wait returns fn's error, or a timeout error
// after s.timeout.
func (s *suite) runAsync(fn func() error) (wait func() error) {
	done := make(chan error, 1)
	go func() {
		err := errors.New("the goroutine exited")
		defer func() { done <- err }()
		err = fn()
	}()
	return func() error {
		select {
		case err := <-done:
			return err
		case <-time.After(s.timeout):
			return fmt.Errorf("the call did not return within %v", s.timeout)
		}
	}
}

// startBlockedUpdate starts an update that calls write and then blocks until
// commit is called.
func (s *suite) startBlockedUpdate(write func(context.Context, store.Tx)) (commit func() error) {
	s.Helper()
	entered := make(chan struct{}, 1)
	release, cancel := context.WithCancel(s.ctx)
	wait := s.runAsync(func() error {
		return s.Store.Update(s.ctx, defaultScope, func(ctx context.Context, tx store.Tx) error {
			write(ctx, tx)
			select {
			case entered <- struct{}{}:
			default: // the store ran the function again
			}
			<-release.Done()
			return nil
		})
	})
	select {
	case <-entered:
	case <-time.After(s.timeout):
		s.Errorf("the update did not start within %v", s.timeout)
	}
	return func() error {
		cancel()
		return wait()
	}
}
