package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

// A dbosSetup is one of the ways that DBOS's docs allow it to be run.
type dbosSetup struct {
	connections int

	// transactional makes a step's statements share a transaction with its checkpoint.
	transactional bool
}

func (s dbosSetup) String() string {
	step := "RunAsStep"
	if s.transactional {
		step = "RunAsTransaction"
	}
	return fmt.Sprintf("%s, a pool of %d", step, s.connections)
}

// dbosSetups are those worth trying for a row. An external effect cannot share a transaction.
func dbosSetups(r row) (setups []dbosSetup) {
	for _, connections := range map[string][]int{"sqlite": {1, 8}, "postgres": {20}}[r.database] {
		setups = append(setups, dbosSetup{connections, false})
		if r.work != external {
			setups = append(setups, dbosSetup{connections, true})
		}
	}
	return setups
}

// A dbosHost is DBOS with the pool that it shares with the application.
type dbosHost struct {
	dbos.Context
	source  *dbos.DataSource
	pool    *sql.DB
	pgxPool *pgxpool.Pool // the connections behind pool; nil on SQLite
	insert  func(ctx context.Context, args ...any) error
}

// A dbosWorkload is the workflow of one kind of work, with the tables that it writes.
type dbosWorkload struct {
	workflow     func(ctx dbos.Context, id string) (stepCount int, err error)
	createTables func(ctx context.Context) error
	checkTables  func(ctx context.Context, operationCount int) error
}

func (s dbosSetup) open(ctx context.Context, r row, db *database) (side, error) {
	connect := s.onPostgres
	if db.schema == "" {
		connect = s.onSQLite
	}
	h, err := connect(ctx, db, dbos.Config{AppName: "bench", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return side{}, err
	}
	workload := s.newPaymentWorkload(h, r)
	if r.work == refund {
		workload = s.newRefundWorkload(h, r)
	}
	dbos.RegisterWorkflow(h.Context, workload.workflow)
	db.onClose(func() error { return dbos.Shutdown(h.Context, 5*time.Second) })
	err = workload.createTables(ctx)
	return side{
		do: func(_ context.Context, id string) error {
			handle, err := dbos.RunWorkflow(h.Context, workload.workflow, id, dbos.WithWorkflowID(id))
			if err == nil {
				_, err = handle.GetResult()
			}
			return err
		},
		check: func(ctx context.Context, n int) error {
			var succeeded int
			err := h.pool.QueryRowContext(ctx, `SELECT count(*) FROM workflow_status WHERE status = 'SUCCESS'`).Scan(&succeeded)
			return errors.Join(err, workload.checkTables(ctx, n), expect("workflows", succeeded, n))
		},
	}, errors.Join(err, dbos.Launch(h.Context))
}

func (s dbosSetup) newPaymentWorkload(h *dbosHost, r row) dbosWorkload {
	return dbosWorkload{
		workflow: func(ctx dbos.Context, id string) (stepCount int, err error) {
			for ; stepCount < r.work.effects() && err == nil; stepCount++ {
				err = s.step(ctx, h, fmt.Sprint(id, "/", stepCount), id, 1999)
			}
			return stepCount, err
		},
		createTables: func(ctx context.Context) error {
			_, err := h.pool.ExecContext(ctx, createTable)
			return err
		},
		checkTables: func(ctx context.Context, operationCount int) error {
			var rowCount int
			err := h.pool.QueryRowContext(ctx, countRows).Scan(&rowCount)
			return errors.Join(err, expect("rows", rowCount, operationCount*r.work.effects()))
		},
	}
}

func (s dbosSetup) step(ctx dbos.Context, h *dbosHost, args ...any) (err error) {
	if !s.transactional {
		_, err = dbos.RunAsStep(ctx, func(ctx context.Context) (bool, error) { return true, h.insert(ctx, args...) })
		return err
	}
	_, err = dbos.RunAsTransaction(ctx, h.source, func(ctx context.Context, tx dbos.Tx) (bool, error) {
		_, err := tx.Exec(ctx, insertRow, args...)
		return true, err
	})
	return err
}

// onSQLite uses DBOS's own settings, except that it syncs each commit, as we do.
func (s dbosSetup) onSQLite(ctx context.Context, db *database, c dbos.Config) (_ *dbosHost, err error) {
	h := &dbosHost{}
	const settings = "?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=foreign_keys(ON)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	if h.pool, err = sql.Open("sqlite", "file:"+db.address+settings); err != nil {
		return nil, err
	}
	db.onClose(h.pool.Close)
	h.pool.SetMaxOpenConns(s.connections)
	h.pool.SetMaxIdleConns(s.connections)
	h.insert = func(ctx context.Context, args ...any) error {
		_, err := h.pool.ExecContext(ctx, insertRow, args...)
		return err
	}
	c.SQLiteSystemDB = h.pool
	if h.Context, err = dbos.NewContext(ctx, c); err == nil {
		h.source, err = dbos.NewDataSource(h.Context, h.pool)
	}
	return h, err
}

func (s dbosSetup) onPostgres(ctx context.Context, db *database, c dbos.Config) (*dbosHost, error) {
	pool, err := pgxpool.New(ctx, fmt.Sprint(db.address, "&pool_max_conns=", s.connections))
	if err != nil {
		return nil, err
	}
	h := &dbosHost{pool: stdlib.OpenDBFromPool(pool), pgxPool: pool, insert: func(ctx context.Context, args ...any) error {
		_, err := pool.Exec(ctx, insertRow, args...)
		return err
	}}
	db.onClose(func() error { defer pool.Close(); return h.pool.Close() })
	c.SystemDBPool, c.DatabaseSchema = pool, db.schema
	if h.Context, err = dbos.NewContext(ctx, c); err == nil {
		h.source, err = dbos.NewDataSource(h.Context, pool)
	}
	return h, err
}
