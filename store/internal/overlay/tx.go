package overlay

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/nilscript-go/nilscript/store"
)

// ErrEnded is returned by any use of a Tx, or its Conn, after its callback.
var ErrEnded = errors.New("store: the transaction has ended; use a Tx and its Conn only inside the callback that receives them")

// A Tx is the [store.Tx] of one run of an update's function. It writes directly
// to its buffer, which other runs may have written before it.
type Tx struct {
	Buffer *Buffer

	// Host is what Conn returns.
	Host store.Conn

	replaced []replacement
	appended []int64
	err      error // of the first write that was invalid
	ended    atomic.Bool
}

// A replacement is what a key had in the buffer before a write, if anything.
type replacement struct {
	key *store.Key
	old *store.Record
}

type txKey struct{}

// Run calls fn, and returns its error or that of the first write that failed.
// However fn ends, the Tx is unusable afterwards.
func (tx *Tx) Run(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	defer tx.ended.Store(true)
	tx.replaced = make([]replacement, 0, typicalWriteCount)
	if err := fn(context.WithValue(ctx, txKey{}, tx), tx); err != nil {
		return err
	}
	return tx.err
}

const typicalWriteCount = 8

// Undo removes the run's writes from the buffer.
func (tx *Tx) Undo() {
	for _, r := range slices.Backward(tx.replaced) {
		tx.Buffer.replaceWrite(*r.key, r.old)
	}
	for _, index := range tx.appended {
		tx.Buffer.removeEntry(index)
	}
}

// CheckUpdate returns the reason why an update may not start, if there is one.
func CheckUpdate(ctx context.Context, scope store.Scope) error {
	if FindRunningTx(ctx) != nil {
		return store.ErrNested
	}
	if err := checkWorkspace(scope.Workspace); err != nil {
		return err
	}
	return ctx.Err()
}

// FindRunningTx returns the Tx whose function is running under ctx, or nil.
func FindRunningTx(ctx context.Context) *Tx {
	if tx, ok := ctx.Value(txKey{}).(*Tx); ok && !tx.ended.Load() {
		return tx
	}
	return nil
}

// Conn implements [store.Reader].
func (tx *Tx) Conn() store.Conn { return tx.Host }

// Put implements [store.Tx].
func (tx *Tx) Put(r store.Record) {
	if err := checkRecord(r); err != nil {
		tx.err = cmp.Or(tx.err, err)
		return
	}
	r.Due = DecodeTime(EncodeTime(r.Due)) // as it will be read back
	tx.bufferWrite(&r)
}

// Delete implements [store.Tx].
func (tx *Tx) Delete(k store.Key) { tx.bufferWrite(&store.Record{Key: k}) }

func (tx *Tx) bufferWrite(r *store.Record) {
	if !tx.ended.Load() {
		tx.replaced = append(tx.replaced, replacement{&r.Key, tx.Buffer.replaceWrite(r.Key, r)})
	}
}

// Append implements [store.Tx].
func (tx *Tx) Append(e store.Entry) {
	if tx.ended.Load() {
		return
	}
	if err := tx.Buffer.addEntry(e); err != nil {
		tx.err = cmp.Or(tx.err, err)
		return
	}
	tx.appended = append(tx.appended, e.Index)
}

// Get implements [store.Reader].
func (tx *Tx) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	if tx.ended.Load() {
		return nil, ErrEnded
	}
	return tx.Buffer.Get(ctx, keys...)
}

// List implements [store.Reader].
func (tx *Tx) List(ctx context.Context, r store.Range) ([]store.Record, error) {
	if tx.ended.Load() {
		return nil, ErrEnded
	}
	return tx.Buffer.List(ctx, r)
}

// Log implements [store.Reader].
func (tx *Tx) Log(ctx context.Context, from int64, limit int) ([]store.Entry, error) {
	if tx.ended.Load() {
		return nil, ErrEnded
	}
	return tx.Buffer.Log(ctx, from, limit)
}
