package sqlite_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/load"
	"github.com/nilscript-go/nilscript/store/storetest"
)

func TestStore_Contract(t *testing.T) {
	storetest.Run(t, storetest.Harness{
		HostTable: `CREATE TABLE storetest_host (n INTEGER PRIMARY KEY)`,
		New: func(t testing.TB) storetest.Fixture {
			db := testdb.SQLite(t)
			s := db.Open(t)
			return storetest.Fixture{
				Store:  s,
				Second: func() store.Store { return db.Open(t) },
				Reopen: func() store.Store {
					require.NoError(t, s.(io.Closer).Close())
					return db.Open(t)
				},
			}
		},
	})
}

func BenchmarkStore(b *testing.B) {
	load.Run(b, `INSERT INTO load_payments VALUES (?, ?)`, func(t testing.TB) store.Store { return testdb.SQLite(t).Open(t) })
}
