package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/nilscript-go/nilscript/store/internal/format"
	"github.com/nilscript-go/nilscript/store/internal/group"
	"github.com/nilscript-go/nilscript/store/internal/lease"
)

// Config tunes a store. The zero value is right for most.
type Config struct {
	// Prefix starts the name of each of the store's tables. The default is "nil_".
	Prefix string

	// Timeout bounds each stage of an update or an effect: its wait, its function
	// and its commit. It is also how long a frozen node can hold a lock.
	// The default is 30 seconds.
	Timeout time.Duration

	// SkipMigration makes opening only check the format version, for a host whose own
	// tool applies [MigrationSQL].
	SkipMigration bool
}

// A Store is a [store.Store] in a PostgreSQL database.
type Store struct {
	shared    sharedPool
	reserved  *reservedPool
	limits    *connLimits
	sql       *queries
	timeout   time.Duration
	leases    *lease.Manager
	committer *group.Committer

	closePools func() error // those that the store created
	closeOnce  sync.Once
}

// defaultPoolSize is the size of the pool that Open creates, and the size assumed
// of one that has no limit.
const defaultPoolSize = 20

// Open connects to the database at url, which is anything that pgx accepts,
// with a pool of up to 20 connections. Through a pooler such as PgBouncer, it
// prepares no named statements unless url sets default_query_exec_mode.
func Open(ctx context.Context, url string, config Config) (*Store, error) {
	connConfig, err := pgx.ParseConfig(url) // its errors hide the password
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	if !strings.Contains(url, "default_query_exec_mode") {
		if connConfig.DefaultQueryExecMode, err = chooseExecMode(ctx, connConfig); err != nil {
			return nil, fmt.Errorf("postgres: connect: %w", err)
		}
	}
	db := stdlib.OpenDB(*connConfig)
	db.SetMaxOpenConns(defaultPoolSize)
	db.SetMaxIdleConns(defaultPoolSize)
	return newStore(ctx, pools{shared: db, reserveFrom: db, size: defaultPoolSize, close: db.Close}, config)
}

// New keeps the store in the host's database, which was opened with the driver
// of github.com/jackc/pgx/v5/stdlib. Set the pool's limits first. If they allow
// three connections or more, the store reserves one until Close.
func New(ctx context.Context, db *sql.DB, config Config) (*Store, error) {
	if _, ok := db.Driver().(*stdlib.Driver); !ok {
		return nil, fmt.Errorf("postgres: the pool's driver is %T; open it with github.com/jackc/pgx/v5/stdlib", db.Driver())
	}
	size := cmp.Or(db.Stats().MaxOpenConnections, defaultPoolSize)
	return newStore(ctx, pools{shared: db, reserveFrom: db, size: size, close: func() error { return nil }}, config)
}

// NewFromPool keeps the store in the database of the host's pgx pool. It opens the
// reserved connection outside that pool, with the same configuration.
func NewFromPool(ctx context.Context, pool *pgxpool.Pool, config Config) (*Store, error) {
	// A connection held from the host's pool would block that pool's Close.
	reserveConfig := pool.Config()
	reserveConfig.MinConns, reserveConfig.MinIdleConns, reserveConfig.MaxConns = 0, 0, 2
	reservePool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), reserveConfig)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	p := pools{shared: stdlib.OpenDBFromPool(pool), reserveFrom: stdlib.OpenDBFromPool(reservePool), size: int(pool.Stat().MaxConns())}
	p.close = func() error {
		defer reservePool.Close()
		return errors.Join(p.shared.Close(), p.reserveFrom.Close())
	}
	return newStore(ctx, p, config)
}

// pools are the sources of a store's connections.
type pools struct {
	shared, reserveFrom *sql.DB
	size                int // of shared
	close               func() error
}

func newStore(ctx context.Context, p pools, config Config) (*Store, error) {
	s := &Store{shared: sharedPool{p.shared}, closePools: p.close}
	if err := s.initialize(ctx, p, config); err != nil {
		return nil, fmt.Errorf("postgres: %w", errors.Join(err, p.close()))
	}
	s.leases = lease.NewManager()
	s.committer = group.New(updateDriver{s}, s.leases, s.timeout)
	return s, nil
}

func (s *Store) initialize(ctx context.Context, p pools, config Config) error {
	prefix, err := format.ResolvePrefix(config.Prefix)
	if err != nil {
		return err
	}
	if s.timeout, err = group.ResolveTimeout(config.Timeout); err != nil {
		return err
	}
	const minSharedConns = 2 // one for an effect, and one for its second recheck
	if p.size < minSharedConns {
		return errors.New("the pool is limited to one connection, so reads would wait for updates; allow at least 2")
	}
	reservedCount, sharedCount := 1, p.size
	if p.reserveFrom == p.shared {
		reservedCount = min(1, p.size-minSharedConns)
		sharedCount -= reservedCount
	}
	s.limits = newConnLimits(sharedCount)

	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if s.sql, err = migrateSchema(ctx, s.shared, prefix, config.SkipMigration); err != nil {
		return err
	}
	s.reserved, err = newReservedPool(ctx, sharedPool{p.reserveFrom}, reservedCount)
	return err
}

// DB returns the pool, for the host's own tables.
func (s *Store) DB() *sql.DB { return s.shared.db }

// Close waits for running updates and fails the others with [store.ErrClosed].
// It leaves open a pool that the host passed in.
func (s *Store) Close() (err error) {
	s.closeOnce.Do(func() {
		s.committer.Close()
		s.leases.Close()
		s.reserved.close()
		err = s.closePools()
	})
	return err
}
