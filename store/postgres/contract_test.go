package postgres_test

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
			db := testdb.Postgres(t)
			proxy := testdb.NewProxy(t, db)
			s := proxy.DB.Open(t)
			return storetest.Fixture{
				Store:          s,
				LoseNextAnswer: proxy.SwallowNextCommit,
				Second:         func() store.Store { return db.Open(t) },
				Reopen: func() store.Store {
					require.NoError(t, s.(io.Closer).Close())
					return db.Open(t)
				},
			}
		},
	})
}

func TestStore_ContractThroughPgBouncer(t *testing.T) {
	storetest.Run(t, storetest.Harness{
		HostTable: `CREATE TABLE storetest_host (n INTEGER PRIMARY KEY)`,
		New: func(t testing.TB) storetest.Fixture {
			db := testdb.PgBouncer(t, testdb.Postgres(t))
			return storetest.Fixture{Store: db.Open(t), Second: func() store.Store { return db.Open(t) }}
		},
	})
}

func BenchmarkStore(b *testing.B) {
	load.Run(b, `INSERT INTO load_payments VALUES ($1, $2)`, func(t testing.TB) store.Store { return testdb.Postgres(t).Open(t) })
}
