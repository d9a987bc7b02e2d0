package backend

import (
	"context"
	"crypto/rand"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3/driver"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

//go:embed schema.sql
var schema string

// setUp is the workspace on which nodes that start at once take turns.
const setUp = "shop"

// A Shop keeps the records of any number of workspaces.
type Shop struct {
	store    store.Store
	postgres bool

	// scratch holds the tables if the store has no database to share.
	scratch *sql.DB
}

// Open makes the shop's tables, if need be, in the store's database. On a store
// that has none, such as memstore, they are kept in memory until [Shop.Close].
func Open(ctx context.Context, s store.Store) (_ *Shop, err error) {
	shop := &Shop{store: s}
	_, shop.postgres = s.(*postgres.Store)
	if s.Read(setUp).Conn() == nil {
		if shop.scratch, err = driver.Open(":memory:"); err != nil {
			return nil, err
		}
		shop.scratch.SetMaxOpenConns(1) // a second connection would be a second database
	}
	err = shop.update(ctx, setUp, func(ctx context.Context, d db) error {
		_, err := d.conn.ExecContext(ctx, schema)
		return err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("shop: making its tables: %w", err), shop.Close())
	}
	return shop, nil
}

// Close frees what the shop holds. It leaves the store open.
func (s *Shop) Close() error {
	if s.scratch == nil {
		return nil
	}
	return s.scratch.Close()
}

// Config returns what an engine needs to serve the shop, in Arabic and English.
func (s *Shop) Config() system.Config {
	return system.Config{Store: s.store, Verbs: s.Verbs(), Name: "shop", Locales: []string{"ar", "en"}}
}

// WebhookKey returns the key that signs events, the same on every node and at
// every start. A real host would keep it with its other secrets.
func (s *Shop) WebhookKey(ctx context.Context) (key []byte, err error) {
	err = s.update(ctx, setUp, func(ctx context.Context, d db) error {
		err := d.exec(ctx, `INSERT INTO shop_keys (workspace, secret) VALUES ($1, $2) ON CONFLICT DO NOTHING`, rand.Text()+rand.Text())
		if err != nil {
			return err
		}
		return d.row(ctx, `SELECT secret FROM shop_keys WHERE workspace = $1`).scan(&key)
	})
	return key, err
}

// update makes a change that is the shop's own, and no agent's.
func (s *Shop) update(ctx context.Context, workspace string, change func(context.Context, db) error) error {
	return s.store.Update(ctx, store.Scope{Workspace: workspace, Alone: true}, func(ctx context.Context, tx store.Tx) error {
		return s.atomically(ctx, verb.Call{Workspace: workspace, DB: tx.Conn(), InTx: true}, change)
	})
}

// atomically makes a change in the call's transaction, or if there is none to
// share, in one on the scratch tables.
func (s *Shop) atomically(ctx context.Context, call verb.Call, change func(context.Context, db) error) error {
	if call.DB != nil {
		return change(ctx, s.db(call))
	}
	tx, err := s.scratch.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	call.DB = tx
	if err := change(ctx, s.db(call)); err != nil {
		return err
	}
	return tx.Commit()
}
