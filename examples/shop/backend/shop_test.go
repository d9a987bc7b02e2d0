package backend_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/examples/shop/backend"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
)

// A shop is seeded, and has an agent that may do anything.
type shop struct {
	*systemtest.Engine
	*backend.Shop

	t     testing.TB
	db    testdb.DB
	store store.Store
	agent nilwire.Speaker
}

func open(t testing.TB, db testdb.DB) *shop {
	t.Helper()
	s := &shop{t: t, db: db, store: db.Open(t)}
	var err error
	s.Shop, err = backend.Open(t.Context(), s.store)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	require.NoError(t, s.Seed(t.Context(), systemtest.Workspace))
	s.Engine = systemtest.New(t, s.Config())
	s.agent = s.Grant(everything())
	return s
}

func everything() grant.Grant {
	g := grant.Grant{Attended: true, Scopes: []string{"commerce.*", "services.*", "commerce.delete_product"}}
	g.Budgets = []grant.Budget{grant.Actions(1e9, grant.Lifetime)}
	for _, currency := range []string{"SAR", "JPY", "KWD", "USD"} {
		g.Budgets = append(g.Budgets, grant.Money(nilwire.MustMoney("1000000000", currency), grant.Lifetime))
	}
	return g
}

// onSQL runs a test on a shop in each database.
func onSQL(t *testing.T, test func(*testing.T, *shop)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, open(t, testdb.SQLite(t))) })
	t.Run("postgres", func(t *testing.T) { test(t, open(t, testdb.Postgres(t))) })
}

// as returns the shop with another agent.
func (s *shop) as(change func(*grant.Grant)) *shop {
	g, other := everything(), *s
	change(&g)
	other.agent = s.Grant(g)
	return &other
}

func (s *shop) propose(verb, args string) nilwire.Proposal {
	s.t.Helper()
	p, err := s.agent.Propose(s.t.Context(), nilwire.Propose{Verb: verb, Args: json.RawMessage(args)})
	require.NoError(s.t, err)
	return p
}

func (s *shop) commit(p nilwire.Proposal) nilwire.Status {
	s.t.Helper()
	require.Nil(s.t, p.Refusal)
	status, err := s.agent.Commit(s.t.Context(), nilwire.Commit{Proposal: p.ID, Key: p.ID})
	require.NoError(s.t, err)
	return status
}

// finish takes a proposal through its commit, its approval and its cooling, and
// expects an effect that was read back.
func (s *shop) finish(p nilwire.Proposal) nilwire.Status {
	s.t.Helper()
	if s.commit(p).State == nilwire.StatePendingApproval {
		s.Approve(p.ID)
	}
	return s.succeeded(p.ID)
}

func (s *shop) succeeded(proposal string) nilwire.Status {
	s.t.Helper()
	if s.State(proposal) == nilwire.StateApproved {
		s.Advance(tier.MinCooling)
	}
	status, err := s.agent.Status(s.t.Context(), proposal)
	require.NoError(s.t, err)
	require.Nil(s.t, status.Failure())
	require.Equal(s.t, nilwire.StateExecuted, status.State)
	require.Equal(s.t, nilwire.ClaimSuccess, status.Result.Claim)
	return status
}

func (s *shop) do(verb, args string) nilwire.Status {
	s.t.Helper()
	return s.finish(s.propose(verb, args))
}

func (s *shop) ask(verb, args string) nilwire.Answer {
	s.t.Helper()
	answer, err := s.agent.Query(s.t.Context(), nilwire.Query{Verb: verb, Args: json.RawMessage(args)})
	require.NoError(s.t, err)
	return answer
}

func (s *shop) read(verb, args string) string {
	s.t.Helper()
	answer := s.ask(verb, args)
	require.Nil(s.t, answer.Refusal)
	return string(answer.Data)
}

func (s *shop) exec(query string) {
	s.t.Helper()
	_, err := s.store.Read("").Conn().ExecContext(s.t.Context(), query)
	require.NoError(s.t, err)
}

func (s *shop) number(query string) (n int64) {
	s.t.Helper()
	require.NoError(s.t, s.store.Read("").Conn().QueryRowContext(s.t.Context(), query).Scan(&n))
	return n
}

// english returns a preview without its frame and its direction isolates.
func english(p nilwire.Preview) string {
	_, action, _ := strings.Cut(p["en"], ": ")
	return strings.NewReplacer("\u2068", "", "\u2069", "", "\u00a0", " ").Replace(action)
}

func assertRefused(t *testing.T, r *nilwire.Refusal, code nilwire.Code, field string) {
	t.Helper()
	if assert.NotNil(t, r, "want %s at %s", code, field) {
		assert.Equal(t, fmt.Sprint(code, " at ", field), fmt.Sprint(r.Code, " at ", r.Field), r.Message)
	}
}

func TestRecordsBelongToOneWorkspace(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		made := s.do("services.create_client", `{"name": "Layla", "phone": "0500000110"}`).Result.Entity.ID
		s.do("commerce.delete_product", `{"product_id": "PR-2"}`)

		other := s.as(func(g *grant.Grant) { g.Workspace = "ws_other" })
		assert.JSONEq(t, `{"clients": []}`, other.read("services.list_clients", `{}`))
		require.NoError(t, s.Seed(t.Context(), "ws_other"))
		for _, hint := range []string{made, "Layla"} {
			assertRefused(t, other.ask("commerce.get_customer", `{"customer_id": "`+hint+`"}`).Refusal, nilwire.CodeUnresolved, "customer_id")
		}
		assert.Contains(t, other.read("commerce.get_product", `{"product_id": "ceramic mug"}`), "PR-2")
	})
}

func TestNodesThatStartAtOnceSeedOnceAndRestoreNothing(t *testing.T) {
	for name, newDB := range map[string]func(testing.TB) testdb.DB{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		t.Run(name, func(t *testing.T) {
			db, keys := newDB(t), make([][]byte, 3)
			var nodes sync.WaitGroup
			for i := range keys {
				s := db.Open(t)
				nodes.Go(func() {
					node, err := backend.Open(t.Context(), s)
					if assert.NoError(t, err) && assert.NoError(t, node.Seed(t.Context(), systemtest.Workspace)) {
						keys[i], err = node.WebhookKey(t.Context())
						assert.NoError(t, err)
					}
				})
			}
			nodes.Wait()
			assert.Equal(t, [][]byte{keys[0], keys[0], keys[0]}, keys)

			s := open(t, db)
			s.do("commerce.delete_product", `{"product_id": "PR-2"}`)
			require.NoError(t, s.Seed(t.Context(), systemtest.Workspace))
			assert.EqualValues(t, 3, s.number(`SELECT COUNT(*) FROM shop_products`))
		})
	}
}
