package sqlite

import (
	"context"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// checkpointPages is large, so that a hot page is copied once for many of its writes.
const checkpointPages = 4000

// checkpointWAL follows each commit. Unlike SQLite's own, it blocks other writers
// if it can do so without waiting: a WAL is reset only once all of it is copied,
// which may never happen while they append to it.
func checkpointWAL(c *sqlite3.Conn, schema string, pages int) error {
	if pages >= checkpointPages { // an error from here would make the commit seem to have failed
		_ = c.BusyTimeout(0)
		_, _, _ = c.WALCheckpoint(schema, sqlite3.CHECKPOINT_FULL)
		_ = c.BusyTimeout(busyTimeout)
	}
	return nil
}

// truncateTimeout is short, because updates also wait while readers of old pages finish.
const truncateTimeout = 2 * time.Second

// truncateWAL leaves no earlier version of a page in either file. If a long read
// prevents that, later updates overwrite them.
func (s *Store) truncateWAL(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), truncateTimeout)
	defer cancel()
	c, err := acquireConn(ctx, s.db)
	if err != nil {
		return
	}
	defer c.release(false) // its settings are no longer the pool's
	c.raw.SetInterrupt(ctx)
	if c.raw.BusyTimeout(truncateTimeout) == nil {
		_ = c.raw.Exec(`PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA wal_checkpoint(TRUNCATE)`)
	}
}
