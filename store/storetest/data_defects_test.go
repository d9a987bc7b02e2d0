package storetest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/store"
)

var defects = slices.Concat(dataDefects, updateDefects)

func rewritePut(change func(*store.Record)) func(store.Tx, store.Record) {
	return func(tx store.Tx, r store.Record) {
		change(&r)
		tx.Put(r)
	}
}

func rewriteList(change func(*store.Range)) func(context.Context, store.Reader, store.Range) ([]store.Record, error) {
	return func(ctx context.Context, r store.Reader, keyRange store.Range) ([]store.Record, error) {
		change(&keyRange)
		return r.List(ctx, keyRange)
	}
}

func rewriteDue(change func(*store.DueQuery)) func(context.Context, store.Store, store.DueQuery) ([]store.Due, error) {
	return func(ctx context.Context, s store.Store, q store.DueQuery) ([]store.Due, error) {
		change(&q)
		return s.Due(ctx, q)
	}
}

var dataDefects = []defect{
	{
		name: "omits absent records", failingTest: "Get returns one record per key in order",
		get: func(ctx context.Context, r store.Reader, keys []store.Key) ([]store.Record, error) {
			records, err := r.Get(ctx, keys...)
			return slices.DeleteFunc(records, func(r store.Record) bool { return r.Value == nil }), err
		},
	},
	{name: "never deletes", failingTest: "Put replaces and Delete removes", delete: func(store.Tx, store.Key) {}},
	{
		name: "truncates ids at NUL", failingTest: "ids and values accept arbitrary bytes",
		put: rewritePut(func(r *store.Record) { r.ID, _, _ = strings.Cut(r.ID, "\x00") }),
	},
	{
		name: "truncates ids at 255 bytes", failingTest: "ids and values accept arbitrary bytes",
		put: rewritePut(func(r *store.Record) { r.ID = r.ID[:min(len(r.ID), 255)] }),
	},
	{
		name: "folds the case of workspaces", failingTest: "workspaces and kinds are isolated",
		read: func(s store.Store, workspace string) store.Reader { return s.Read(strings.ToLower(workspace)) },
	},
	{
		name: "sorts case-insensitively", failingTest: "List returns its range in byte order",
		list: func(ctx context.Context, r store.Reader, keyRange store.Range) ([]store.Record, error) {
			records, err := r.List(ctx, keyRange)
			if !keyRange.Descending {
				slices.SortStableFunc(records, func(a, b store.Record) int { return strings.Compare(strings.ToLower(a.ID), strings.ToLower(b.ID)) })
			}
			return records, err
		},
	},
	{name: "ignores After", failingTest: "List returns its range in byte order", list: rewriteList(func(r *store.Range) { r.After = "" })},
	{
		name: "treats % as a wildcard", failingTest: "List returns its range in byte order",
		list: rewriteList(func(r *store.Range) { r.Prefix = strings.TrimSuffix(r.Prefix, "%") }),
	},
	{
		name: "bypasses the write buffer", failingTest: "Tx reads its own writes",
		update: func(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
			return s.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error { return fn(ctx, splitTx{s.Read(scope.Workspace), tx}) })
		},
	},
	{
		name: "gets only keys in Scope.Reads", failingTest: "Scope.Reads is only a hint",
		update: readBeforeLock,
	},
	{
		name: "truncates values at 64 KiB", failingTest: "large update is stored completely",
		put: rewritePut(func(r *store.Record) { r.Value = r.Value[:min(len(r.Value), 1<<16)] }),
	},
	{
		name: "reads the log after the index", failingTest: "Log reads in order from an index",
		log: func(ctx context.Context, r store.Reader, from int64, limit int) ([]store.Entry, error) {
			return r.Log(ctx, from+1, limit)
		},
	},
	{
		name: "ignores a duplicate index", failingTest: "duplicate log index fails the update",
		append: func(tx store.Tx, e store.Entry) {
			if existing, _ := tx.Log(context.Background(), e.Index, 1); len(existing) == 0 {
				tx.Append(e)
			}
		},
	},
	{
		name: "truncates due times to microseconds", failingTest: "due times have nanosecond precision",
		put: rewritePut(func(r *store.Record) { r.Due = r.Due.Truncate(time.Microsecond) }),
	},
	{
		name: "excludes records due exactly at Now", failingTest: "due times have nanosecond precision",
		due: rewriteDue(func(q *store.DueQuery) { q.Now = q.Now.Add(-1) }),
	},
	{
		name: "orders due work by workspace", failingTest: "Due sorts by time across workspaces",
		due: func(ctx context.Context, s store.Store, q store.DueQuery) ([]store.Due, error) {
			due, err := s.Due(ctx, q)
			slices.SortStableFunc(due, func(a, b store.Due) int { return strings.Compare(a.Workspace, b.Workspace) })
			return due, err
		},
	},
	{
		name: "applies Except after Limit", failingTest: "Due omits workspaces in Except",
		due: func(ctx context.Context, s store.Store, q store.DueQuery) ([]store.Due, error) {
			due, err := s.Due(ctx, store.DueQuery{Kind: q.Kind, Now: q.Now, Limit: q.Limit})
			return slices.DeleteFunc(due, func(d store.Due) bool { return slices.Contains(q.Except, d.Workspace) }), err
		},
	},
	{
		name: "never clears a due time", failingTest: "Due reflects the last write",
		put: func(tx store.Tx, r store.Record) {
			if old, _ := tx.Get(context.Background(), r.Key); r.Due.IsZero() {
				r.Due = old[0].Due
			}
			tx.Put(r)
		},
	},
}
