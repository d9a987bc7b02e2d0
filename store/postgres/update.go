package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/group"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// Update implements [store.Store].
func (s *Store) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	return s.committer.Update(ctx, scope, fn)
}

// An updateDriver is the store's [group.Driver].
type updateDriver struct{ *Store }

// Partition separates workspaces. Urgent updates have their own queue, since the
// other may be waiting for a connection.
func (updateDriver) Partition(scope store.Scope) group.Partition {
	return group.Partition{Workspace: scope.Workspace, Urgent: scope.Urgent}
}

// IsConflict implements [group.Driver].
func (updateDriver) IsConflict(err error) bool { return isConflict(err) }

// Begin implements [group.Driver], in one round trip.
func (d updateDriver) Begin(ctx context.Context, scope store.Scope) (group.Txn, []store.Record, error) {
	txn := &updateTxn{sql: d.sql, releaseSlot: func() {}}
	var source connSource = d.reserved
	if !scope.Urgent {
		if err := d.limits.transactions.acquire(ctx); err != nil {
			return nil, nil, fmt.Errorf("postgres: begin: other transactions hold every connection; enlarge the pool: %w", err)
		}
		source, txn.releaseSlot = d.shared, d.limits.transactions.release
	}

	records := make([]store.Record, len(scope.Reads))
	var err error
	txn.conn, err = acquireAndSend(ctx, source, func(b *pgx.Batch) {
		b.Queue(beginReadCommitted)
		b.Queue(lockWorkspace, append(d.timeoutArgs(), d.sql.computeLockKey("workspace", scope.Workspace))...)
		d.sql.queueGet(b, scope.Workspace, scope.Reads, records)
	})
	if err == nil {
		return txn, records, nil
	}
	txn.releaseSlot()
	if getSQLState(err) == lockNotAvailable {
		err = fmt.Errorf("another transaction holds workspace %q, or the store's tables: %w: %w", scope.Workspace, err, context.DeadlineExceeded)
	}
	return nil, nil, fmt.Errorf("postgres: begin: %w", err)
}

// An updateTxn is an open transaction that holds the lock of one workspace.
type updateTxn struct {
	session
	sql         *queries
	releaseSlot func()
}

// Source implements [group.Txn].
func (t *updateTxn) Source(workspace string) overlay.Source {
	return recordSource{t.sql, workspace, t.runRead}
}

func (t *updateTxn) runRead(ctx context.Context, q query) error {
	if t.pgx.PgConn().IsBusy() {
		return errBusy
	}
	var b pgx.Batch
	t.queueIndexed(&b, q)
	if err := t.sendBatch(ctx, &b); err != nil {
		return fmt.Errorf("postgres: read: %w", err)
	}
	return nil
}

// queueIndexed queues q under [forceIndexes], which is in force from Begin until
// the host's first statement.
func (t *updateTxn) queueIndexed(b *pgx.Batch, q query) {
	if !t.guarded {
		q(b)
		return
	}
	b.Queue(forceIndexes)
	q(b)
	b.Queue(resetPlanner)
}

// EndMember implements [group.Txn]. It has no savepoints: only the host's own
// updates run SQL here, and the group is retried without the one that failed.
func (*updateTxn) EndMember(succeeded bool) error {
	if succeeded {
		return nil
	}
	return errAborted
}

var errDuplicateIndex = errors.New("a log index already exists, and an entry is never replaced; append after the last one")

// Commit implements [group.Txn]. It sends at most three writes, however much was buffered.
func (t *updateTxn) Commit(ctx context.Context, writes map[string]*overlay.Buffer) error {
	put, deleted, appended := newColumns(), newColumns(), newColumns()
	defer func() { put.release(); deleted.release(); appended.release() }()
	var workspace []byte
	for name, buffer := range writes { // a partition has one workspace
		workspace = []byte(name)
		for r := range buffer.Records() {
			if r.Value == nil {
				deleted.addKey(r.Key)
				continue
			}
			put.addKey(r.Key)
			put.addValue(overlay.EncodeTime(r.Due), r.Value)
		}
		for _, e := range buffer.Entries() {
			appended.addValue(e.Index, e.Data)
		}
	}
	return t.commitWith(ctx, func(b *pgx.Batch) {
		if len(deleted.ids) == 0 && len(put.ids) == 0 && len(appended.numbers) == 0 {
			t.queueBarrier(b, workspace)
		}
		if len(deleted.ids) > 0 {
			t.queueIndexed(b, func(b *pgx.Batch) { b.Queue(t.sql.delete, workspace, deleted.kinds, deleted.ids) })
		}
		if len(put.ids) > 0 {
			b.Queue(t.sql.put, workspace, put.kinds, put.ids, put.numbers, put.starts, put.sizes, put.values)
		}
		if len(appended.numbers) > 0 {
			queueChecked(b, uniqueViolation, errDuplicateIndex, t.sql.append, workspace, appended.numbers, appended.starts, appended.sizes, appended.values)
		}
	})
}

// queueBarrier inserts and deletes a row. An earlier commit that was in doubt can be
// visible before a synchronous standby has it, and only a commit that writes waits for that.
func (t *updateTxn) queueBarrier(b *pgx.Batch, workspace []byte) {
	b.Queue(t.sql.barrier, workspace)
	t.queueIndexed(b, func(b *pgx.Batch) { b.Queue(t.sql.fence, workspace, []byte{}, []byte{}, []byte{}) })
}

// End implements [group.Txn].
func (t *updateTxn) End() {
	t.release()
	t.releaseSlot()
}
