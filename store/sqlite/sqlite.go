package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3/driver"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/format"
	"github.com/nilscript-go/nilscript/store/internal/group"
	"github.com/nilscript-go/nilscript/store/internal/lease"
)

// Config tunes a store. The zero value is right for most.
type Config struct {
	// Prefix starts the name of each of the store's tables. The default is "nil_".
	Prefix string

	// Timeout bounds each stage of an update: its wait, its function and its
	// commit. The default is 30 seconds.
	Timeout time.Duration

	// SkipMigration makes opening only check the format version, for a host whose own
	// tool applies [MigrationSQL].
	SkipMigration bool

	// ExclusiveFile declares that no other SQLite driver in this process opens the file.
	// Without it, [Open] refuses if one is registered: two copies of SQLite in one
	// process release each other's locks, and corrupt a file that they share.
	ExclusiveFile bool
}

// A Store is a [store.Store] in an SQLite file.
type Store struct {
	db        *sql.DB
	ownsDB    bool
	sql       *queries
	writer    *writer
	leases    *lease.Manager
	committer *group.Committer
	closeOnce sync.Once
}

var sqliteDriverName = regexp.MustCompile(`(?i)sqlite|libsql|sqlcipher|spatialite|turso`)

var errInMemory = errors.New("the database is in memory or temporary, so nothing would be durable; name a file, or use memstore")

// Open opens the database file at path, and creates it if it is absent.
// The path is a file's name, never a URI.
func Open(ctx context.Context, path string, config Config) (*Store, error) {
	s, err := openFile(ctx, path, config)
	if err != nil {
		return nil, fmt.Errorf("sqlite: open %q: %w", path, err)
	}
	return s, nil
}

func openFile(ctx context.Context, path string, config Config) (*Store, error) {
	switch {
	case path == "" || path == ":memory:":
		return nil, errInMemory
	case strings.HasPrefix(path, "file:"):
		return nil, errors.New("this is a URI; pass the file's name, or open the URI yourself and call New")
	}
	if name := findOtherDriver(); name != "" && !config.ExclusiveFile {
		return nil, fmt.Errorf("the SQLite driver %q is registered too, and two drivers corrupt a file that both open; "+
			"open your pool with github.com/ncruces/go-sqlite3/driver and call sqlite.New, "+
			"or set Config.ExclusiveFile if no other driver opens this file", name)
	}
	abs, err := filepath.Abs(path) // later connections must not follow a chdir
	if err != nil {
		return nil, err
	}
	uri := url.URL{
		Scheme:   "file",
		OmitHost: true, // or a slash would have to come before a Windows drive
		Path:     filepath.ToSlash(abs),
		RawQuery: "_pragma=synchronous(full)&_pragma=fullfsync(on)", // for the host's own writes
	}
	db, err := driver.Open(uri.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(16) // a connection is slow to open, and the default keeps only 2
	s, err := newStore(ctx, db, config)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.ownsDB = true
	return s, nil
}

// findOtherDriver returns the name of a registered SQLite driver other than the store's, or "".
func findOtherDriver() string {
	for _, name := range sql.Drivers() {
		if !sqliteDriverName.MatchString(name) {
			continue
		}
		db, err := sql.Open(name, "") // it does not connect
		if err != nil {
			return name
		}
		_, isOwn := db.Driver().(*driver.SQLite)
		if db.Close() != nil || !isOwn {
			return name
		}
	}
	return ""
}

// New keeps the store in the host's database, which was opened with the driver
// of github.com/ncruces/go-sqlite3. It takes one connection from the pool until
// Close, and puts the file in WAL mode.
func New(ctx context.Context, db *sql.DB, config Config) (*Store, error) {
	s, err := newStore(ctx, db, config)
	if err != nil {
		return nil, fmt.Errorf("sqlite: %w", err)
	}
	return s, nil
}

func newStore(ctx context.Context, db *sql.DB, config Config) (*Store, error) {
	prefix, err := format.ResolvePrefix(config.Prefix)
	if err != nil {
		return nil, err
	}
	timeout, err := group.ResolveTimeout(config.Timeout)
	if err != nil {
		return nil, err
	}
	if _, ok := db.Driver().(*driver.SQLite); !ok {
		return nil, fmt.Errorf("the pool's driver is %T; open it with github.com/ncruces/go-sqlite3/driver", db.Driver())
	}
	if db.Stats().MaxOpenConnections == 1 {
		return nil, errors.New("the pool is limited to one connection, and the store reserves one; allow at least 2 with SetMaxOpenConns")
	}

	s := &Store{db: db, sql: newQueries(prefix)}
	s.writer = &writer{db: db, sql: s.sql}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := s.writer.migrateSchema(ctx, config); err != nil {
		s.writer.closeConn()
		return nil, err
	}
	s.leases = lease.NewManager()
	s.committer = group.New(s.writer, s.leases, timeout)
	return s, nil
}

// Update implements [store.Store].
func (s *Store) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	err := s.committer.Update(ctx, scope, fn)
	if err == nil && scope.Erases {
		s.truncateWAL(ctx)
	}
	return err
}

// DB returns the pool, for the host's own tables.
func (s *Store) DB() *sql.DB { return s.db }

// Close waits for running updates and fails the others with [store.ErrClosed].
// It closes the pool only if [Open] created it.
func (s *Store) Close() (err error) {
	s.closeOnce.Do(func() {
		s.committer.Close()
		s.leases.Close()
		s.writer.closeConn()
		if s.ownsDB {
			err = s.db.Close()
		}
	})
	return err
}
