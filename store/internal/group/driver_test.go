package group_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/group"
	"github.com/nilscript-go/nilscript/store/internal/lease"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
	"github.com/nilscript-go/nilscript/store/memstore"
)

const timeout = 30 * time.Second

var (
	errCallback = errors.New("the callback failed")
	errDeadlock = errors.New("deadlock")
	errAborted  = errors.New("the transaction is aborted")
)

// A fixture is a Committer over a fake driver, in fake time. A real database cannot
// be made to fail, or to block, at an exact step.
type fixture struct {
	*group.Committer
	t *testing.T

	onBegin, onCommit func(context.Context) error
	hasSavepoints     bool

	fetches    [][]store.Key
	runNames   []string // of the calls that have run in the open transaction
	history    []string // of transactions, as "a b c:commit"
	flushCount int      // of records
	outcome    string
}

func runWithFixture(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		leases := lease.NewManager()
		defer leases.Close()
		f := &fixture{t: t}
		f.Committer = group.New(fakeDriver{fixture: f}, leases, timeout)
		defer f.Close()
		test(t, f)
	})
}

// A fakeDriver is also its own transaction.
type fakeDriver struct {
	*fixture
	lease.Session
}

func (fakeDriver) Partition(store.Scope) group.Partition { return group.Partition{} }
func (fakeDriver) IsConflict(err error) bool             { return errors.Is(err, errDeadlock) }
func (fakeDriver) Err() error                            { return nil }

func (d fakeDriver) Source(string) overlay.Source {
	return recordingSource{memstore.New().Read(""), d.fixture}
}

func (fakeDriver) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, nil
}

func (d fakeDriver) Begin(ctx context.Context, scope store.Scope) (group.Txn, []store.Record, error) {
	if d.onBegin != nil {
		if err := d.onBegin(ctx); err != nil {
			return nil, nil, err
		}
	}
	d.fetches, d.runNames, d.outcome = append(d.fetches, scope.Reads), nil, "rollback"
	return d, nil, nil
}

func (d fakeDriver) EndMember(succeeded bool) error {
	if succeeded || d.hasSavepoints {
		return nil
	}
	return errAborted
}

func (d fakeDriver) Commit(ctx context.Context, writes map[string]*overlay.Buffer) error {
	if d.onCommit != nil {
		if err := d.onCommit(ctx); err != nil {
			return err
		}
	}
	for _, buffer := range writes {
		for range buffer.Records() {
			d.flushCount++
		}
	}
	d.outcome = "commit"
	return nil
}

func (d fakeDriver) End() {
	if len(d.runNames) > 0 {
		d.history = append(d.history, strings.Join(d.runNames, " ")+":"+d.outcome)
	}
}

type recordingSource struct {
	store.Reader
	fixture *fixture
}

func (s recordingSource) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	s.fixture.fetches = append(s.fixture.fetches, keys)
	return s.Reader.Get(ctx, keys...)
}

// A call is one Update, on a goroutine of its own.
type call struct {
	name  string
	scope store.Scope
	ctx   context.Context
	fn    func(context.Context, store.Tx) error

	err        error
	returned   bool
	panicValue any
}

// newCalls returns a call for each word. Each puts the same record.
func newCalls(names string) (calls []*call) {
	for name := range strings.FieldsSeq(names) {
		calls = append(calls, &call{name: name})
	}
	return calls
}

// enqueueCalls queues the calls behind an update that blocks until release.
func (f *fixture) enqueueCalls(calls ...*call) (release func()) {
	released := make(chan struct{})
	go func() {
		_ = f.Update(f.t.Context(), store.Scope{}, func(context.Context, store.Tx) error {
			<-released
			return errCallback // so that it commits nothing
		})
	}()
	f.startCalls(calls...)
	return func() { close(released) }
}

// startCalls starts each call once every other goroutine is blocked.
func (f *fixture) startCalls(calls ...*call) {
	synctest.Wait()
	for _, c := range calls {
		go f.runCall(c)
		synctest.Wait()
	}
}

// runCalls queues the calls, and runs them to completion.
func (f *fixture) runCalls(calls ...*call) {
	f.enqueueCalls(calls...)()
	expireTimers()
}

func expireTimers() {
	time.Sleep(24 * time.Hour)
	synctest.Wait()
}

func (f *fixture) runCall(c *call) {
	defer func() { c.panicValue = recover() }()
	if c.ctx == nil {
		c.ctx = f.t.Context()
	}
	c.err = f.Update(c.ctx, c.scope, func(ctx context.Context, tx store.Tx) error {
		f.runNames = append(f.runNames, c.name)
		tx.Put(store.Record{Key: store.Key{Kind: "last"}, Value: []byte(c.name)})
		if c.fn == nil {
			return nil
		}
		return c.fn(ctx, tx)
	})
	c.returned = true
}

func collectErrors(calls []*call) (errs []error) {
	for _, c := range calls {
		errs = append(errs, c.err)
	}
	return errs
}

func failAfterSQL(err error) func(context.Context, store.Tx) error {
	return func(ctx context.Context, tx store.Tx) error {
		if _, err := tx.Conn().ExecContext(ctx, "INSERT"); err != nil {
			return err
		}
		return err
	}
}

func blockUntilDone(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}
