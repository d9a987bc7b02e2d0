package orm_test

import (
	_ "embed"
	"io"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	driver "gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/nilscript-go/nilscript/examples/orm/gormshop"
	"github.com/nilscript-go/nilscript/examples/orm/sqlcshop"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
)

//go:embed schema.sql
var schema string

// A shop has one order of 250 SAR, 1,000 SAR in its till, and two nodes.
type shop struct {
	t      *testing.T
	agents [2]*system.Speaker

	// host is the rest of the backend, which writes the same tables.
	host *pgxpool.Pool
}

// eachShop runs a test on each version of the verb.
func eachShop(t *testing.T, test func(t *testing.T, s shop)) {
	for name, configure := range map[string]func(*testing.T, string) system.Config{"sqlc": withSqlc, "gorm": withGorm} {
		t.Run(name, func(t *testing.T) {
			dsn := testdb.Postgres(t).DSN
			s := shop{t: t, host: openPool(t, dsn)}
			s.exec(schema)
			s.exec(`INSERT INTO orders VALUES ($1, 'A-1', 25000, 'SAR')`, systemtest.Workspace)
			s.exec(`INSERT INTO tills VALUES ($1, 'SAR', 100000)`, systemtest.Workspace)
			for i := range s.agents {
				config := configure(t, dsn)
				t.Cleanup(func() { assert.NoError(t, config.Store.(io.Closer).Close()) })
				s.agents[i] = systemtest.New(t, config).Grant(grant.Grant{
					Scopes: []string{"shop.*"}, Budgets: []grant.Budget{grant.Money(nilwire.MustMoney("5000", "SAR"), grant.Day)},
				})
			}
			test(t, s)
		})
	}
}

func openPool(t *testing.T, dsn string) *pgxpool.Pool {
	pool, err := pgxpool.New(t.Context(), dsn)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func withSqlc(t *testing.T, dsn string) system.Config {
	config, err := sqlcshop.Configure(t.Context(), openPool(t, dsn))
	require.NoError(t, err)
	return config
}

func withGorm(t *testing.T, dsn string) system.Config {
	db, err := gorm.Open(driver.Open(dsn), &gorm.Config{Logger: logger.Discard})
	require.NoError(t, err)
	pool, err := db.DB()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pool.Close()) })
	config, err := gormshop.Configure(t.Context(), db)
	require.NoError(t, err)
	return config
}

func (s shop) exec(sql string, args ...any) {
	_, err := s.host.Exec(s.t.Context(), sql, args...)
	require.NoError(s.t, err)
}

func (s shop) propose(order string) nilwire.Proposal {
	p, err := s.agents[0].Propose(s.t.Context(), nilwire.Propose{Verb: "shop.refund_order", Args: nilwire.Args(map[string]string{"order": order})})
	require.NoError(s.t, err)
	return p
}

func (s shop) commit(node int, p nilwire.Proposal) nilwire.Status {
	status, err := s.agents[node].Commit(s.t.Context(), nilwire.Commit{Proposal: p.ID, Key: p.ID})
	assert.NoError(s.t, err)
	return status
}

// Books are what the backend's tables and the agent's budget say.
type books struct {
	refunds, till, budgetUsed int64
	refunded                  bool
}

func (s shop) books() (b books) {
	require.NoError(s.t, s.host.QueryRow(s.t.Context(), `SELECT (SELECT count(*) FROM refunds), balance / 100, refunded FROM tills, orders`).
		Scan(&b.refunds, &b.till, &b.refunded))
	catalog, err := s.agents[0].Catalog(s.t.Context())
	require.NoError(s.t, err)
	b.budgetUsed, _ = catalog.Budgets[0].Used.Int64()
	return b
}
