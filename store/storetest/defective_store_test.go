package storetest

import (
	"context"

	"github.com/nilscript-go/nilscript/store"
)

type updateFunc = func(context.Context, store.Tx) error

// A defect is one bug that a store implementation could have. Each non-nil hook
// replaces one method of a correct base store, and receives that base.
type defect struct {
	name, failingTest string
	needsSQL, hangs   bool

	update       func(context.Context, store.Store, store.Scope, updateFunc) error
	read         func(store.Store, string) store.Reader
	due          func(context.Context, store.Store, store.DueQuery) ([]store.Due, error)
	get          func(context.Context, store.Reader, []store.Key) ([]store.Record, error)
	list         func(context.Context, store.Reader, store.Range) ([]store.Record, error)
	log          func(context.Context, store.Reader, int64, int) ([]store.Entry, error)
	put          func(store.Tx, store.Record)
	delete       func(store.Tx, store.Key)
	append       func(store.Tx, store.Entry)
	setUpFixture func(*Fixture)
}

func (d defect) newFixture(base store.Store) Fixture {
	fixture := Fixture{Store: defectiveStore{base, d}}
	if d.setUpFixture != nil {
		d.setUpFixture(&fixture)
	}
	return fixture
}

type defectiveStore struct {
	base store.Store
	defect
}

func (b defectiveStore) Update(ctx context.Context, scope store.Scope, fn updateFunc) error {
	wrapped := func(ctx context.Context, tx store.Tx) error {
		return fn(ctx, defectiveTx{defectiveReader{tx, b.defect}, tx})
	}
	if b.update != nil {
		return b.update(ctx, b.base, scope, wrapped)
	}
	return b.base.Update(ctx, scope, wrapped)
}

func (b defectiveStore) Read(workspace string) store.Reader {
	if b.read != nil {
		return b.read(b.base, workspace)
	}
	return defectiveReader{b.base.Read(workspace), b.defect}
}

func (b defectiveStore) Due(ctx context.Context, q store.DueQuery) ([]store.Due, error) {
	if b.due != nil {
		return b.due(ctx, b.base, q)
	}
	return b.base.Due(ctx, q)
}

type defectiveReader struct {
	store.Reader
	defect
}

func (b defectiveReader) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	if b.get != nil {
		return b.get(ctx, b.Reader, keys)
	}
	return b.Reader.Get(ctx, keys...)
}

func (b defectiveReader) List(ctx context.Context, r store.Range) ([]store.Record, error) {
	if b.list != nil {
		return b.list(ctx, b.Reader, r)
	}
	return b.Reader.List(ctx, r)
}

func (b defectiveReader) Log(ctx context.Context, from int64, limit int) ([]store.Entry, error) {
	if b.log != nil {
		return b.log(ctx, b.Reader, from, limit)
	}
	return b.Reader.Log(ctx, from, limit)
}

type defectiveTx struct {
	defectiveReader
	base store.Tx
}

func (b defectiveTx) Put(r store.Record)   { dispatchWrite(b.put, store.Tx.Put, b.base, r) }
func (b defectiveTx) Delete(k store.Key)   { dispatchWrite(b.delete, store.Tx.Delete, b.base, k) }
func (b defectiveTx) Append(e store.Entry) { dispatchWrite(b.append, store.Tx.Append, b.base, e) }

func dispatchWrite[T any](hook, base func(store.Tx, T), tx store.Tx, value T) {
	if hook == nil {
		hook = base
	}
	hook(tx, value)
}

// A splitTx sends reads and writes to different targets.
type splitTx struct {
	store.Reader
	writer
}

type writer interface {
	Put(store.Record)
	Delete(store.Key)
	Append(store.Entry)
}

// A connTx overrides the Conn of a Tx.
type connTx struct {
	store.Tx
	conn store.Conn
}

func (t connTx) Conn() store.Conn { return t.conn }

// A noOpCloser has a Close method that does nothing.
type noOpCloser struct{ store.Store }

func (noOpCloser) Close() error { return nil }
