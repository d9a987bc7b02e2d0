package sqlite_test

import (
	"os"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store/sqlite"
)

func TestCheckpoint_BoundsWALUnderContention(t *testing.T) {
	var competitor *sqlite3.Conn
	db, path := openHookedPool(t, func() error {
		if competitor != nil {
			_ = competitor.Exec(`PRAGMA wal_autocheckpoint = 0; INSERT INTO competitor VALUES (1)`) // busy, if the store has the lock
		}
		return nil
	})
	s := newStore(t, db, sqlite.Config{})
	competitor, err := sqlite3.Open(path)
	require.NoError(t, err)
	defer func() { competitor, _ = nil, competitor.Close() }()
	require.NoError(t, competitor.Exec(`CREATE TABLE competitor (n)`))

	for i := range 8 {
		require.NoError(t, runUpdate(t, s, putRecord(string(rune('a'+i)), 4<<20)))
	}
	wal, err := os.Stat(path + "-wal")
	require.NoError(t, err)
	assert.Less(t, wal.Size(), int64(24<<20))
}
