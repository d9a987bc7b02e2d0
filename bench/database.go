package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

const postgresVariable = "NILSCRIPT_TEST_POSTGRES"

// Both sides write the same table with the same statement.
const (
	createTable = `CREATE TABLE IF NOT EXISTS payments (id TEXT PRIMARY KEY, invoice TEXT NOT NULL, amount BIGINT NOT NULL)`
	insertRow   = `INSERT INTO payments VALUES ($1, $2, $3)`
	countRows   = `SELECT count(*) FROM payments`
)

// A database is a new SQLite file, or a new schema in PostgreSQL, for one round.
type database struct {
	address string // a path or a URL
	schema  string
	closers []func() error
}

func newDatabase(ctx context.Context, kind string) (*database, error) {
	if kind == "sqlite" {
		dir, err := os.MkdirTemp("", "nilscript-bench-")
		return &database{address: filepath.Join(dir, "bench.db"), closers: []func() error{func() error { return os.RemoveAll(dir) }}}, err
	}
	if kind != "postgres" {
		return nil, fmt.Errorf("%q is not a database; name sqlite or postgres", kind)
	}
	if os.Getenv(postgresVariable) == "" {
		return nil, errors.New(postgresVariable + " is not set")
	}
	address, err := url.Parse(os.Getenv(postgresVariable))
	if err != nil {
		return nil, errors.New(postgresVariable + " is not a URL")
	}
	admin, err := pgx.Connect(ctx, address.String())
	if err != nil {
		return nil, err
	}
	db, lasting := &database{schema: "bench_" + strings.ToLower(rand.Text())}, context.WithoutCancel(ctx)
	db.onClose(func() error {
		_, err := admin.Exec(lasting, "DROP SCHEMA IF EXISTS "+db.schema+" CASCADE")
		return errors.Join(err, admin.Close(lasting))
	})
	if _, err := admin.Exec(ctx, "CREATE SCHEMA "+db.schema); err != nil {
		return nil, errors.Join(err, db.close())
	}
	query := address.Query()
	query.Set("search_path", db.schema)
	address.RawQuery = query.Encode()
	db.address = address.String()
	return db, nil
}

func (db *database) onClose(closer func() error) { db.closers = append(db.closers, closer) }

func (db *database) close() (err error) {
	for _, closer := range slices.Backward(db.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
