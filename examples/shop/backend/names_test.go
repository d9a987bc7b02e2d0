package backend_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/standard"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/services"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/verb"
)

func followUp(party string) string { return fmt.Sprintf(`{"party_id": %q, "message": "Hi"}`, party) }

func TestANameResolvesHoweverItIsTypedAndShowsAsStored(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		for stored, hints := range map[string][]string{
			"أحمد":                 {"CL-1", "أحمد", "احمد", "أَحْمَد", "ا\u0654حمد"},
			"مؤسسة النخلة الزرقاء": {"مؤسسه نخله زرقاء"},
			"İnci Tekstil":         {"inci tekstil", "i\u0307nci tekstil"},
			"IŞIK Gıda":            {"ışık gıda", "işik gıda", "isik gida"},
		} {
			for _, hint := range hints {
				assert.Contains(t, english(s.propose("services.send_followup", followUp(hint)).Preview), "“"+stored+"”", hint)
			}
		}
		for _, hint := range []string{"PR-1", "TSHIRT-01", "tshirt-01", "القميص القطني"} {
			assert.Contains(t, s.read("commerce.get_product", `{"product_id": "`+hint+`"}`), `"id":"PR-1"`, hint)
		}
	})
}

func TestAHintThatIsNotCertainGetsCandidates(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		for hint, want := range map[string]string{"نوره": "AMBIGUOUS [CL-7 CL-8]", "acme": "AMBIGUOUS [CL-4 CL-3]", "tekstil": "UNRESOLVED [CL-5]", "Zed": "UNRESOLVED []"} {
			refusal := s.propose("services.send_followup", followUp(hint)).Refusal
			require.NotNil(t, refusal, hint)
			var ids []string
			for _, c := range refusal.Candidates {
				ids = append(ids, c.ID)
			}
			assert.Equal(t, want, fmt.Sprint(refusal.Code, " ", ids))
		}
	})
}

func TestALongListIsPartialAndANameNarrowsIt(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		for i := range profile.MaxListed {
			s.commit(s.propose("services.create_client", fmt.Sprintf(`{"name": "Trading House %d", "phone": "0500000110"}`, i)))
		}
		for args, want := range map[string]string{
			`{}`: "100 true", `{"name": "trading"}`: "100 true", `{"name": "house trading"}`: "100 false", `{"name": "ACME"}`: "2 false", `{"name": "?"}`: "0 false",
		} {
			answer := s.ask("services.list_clients", args)
			var list services.ClientList
			require.NoError(t, json.Unmarshal(answer.Data, &list))
			assert.Equal(t, want, fmt.Sprint(len(list.Clients), answer.Partial), args)
		}
	})
}

func TestTheClientListHasTheStandardsShape(t *testing.T) {
	check := standard.Schema(t, "profiles/services-v1/list_clients.response.json")
	assert.NoError(t, check(nilwire.Args(open(t, testdb.Memory(t)).ask("services.list_clients", `{}`))))
}

// An explainer notes how SQLite would run each query that goes through it.
type explainer struct {
	store.Conn
	t     *testing.T
	steps []string
}

func (e *explainer) explain(ctx context.Context, query string, args []any) {
	rows, err := e.Conn.QueryContext(ctx, "EXPLAIN QUERY PLAN "+query, args...)
	require.NoError(e.t, err)
	defer rows.Close()
	for rows.Next() {
		var step string
		require.NoError(e.t, rows.Scan(new(int), new(int), new(int), &step))
		e.steps = append(e.steps, step)
	}
	require.NoError(e.t, rows.Err())
}

func (e *explainer) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	e.explain(ctx, query, args)
	return e.Conn.QueryContext(ctx, query, args...)
}

func (e *explainer) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	e.explain(ctx, query, args)
	return e.Conn.QueryRowContext(ctx, query, args...)
}

func TestNoLookupReadsAWholeTable(t *testing.T) {
	s := open(t, testdb.SQLite(t))
	conn := &explainer{Conn: s.store.Read("").Conn(), t: t}
	call := verb.Call{Workspace: systemtest.Workspace, DB: conn, Now: s.Clock.Now()}
	verbs := map[string]*verb.Compiled{}
	for _, v := range s.Verbs() {
		c, err := v.Compile()
		require.NoError(t, err)
		verbs[c.Info.Name] = c
	}
	for _, w := range writes {
		args, refusal := verbs[w.verb].Args.Check(json.RawMessage(w.args))
		require.Nil(t, refusal)
		_, _ = verbs[w.verb].Action.Resolve(t.Context(), call, args, nil) // some are refused, as nothing has run
	}
	require.Greater(t, len(conn.steps), len(writes))
	for _, step := range conn.steps {
		assert.NotRegexp(t, `^SCAN [a-z]|\((workspace|kind|role)=\?( AND (kind|role)=\?)*\)`, step)
	}
}

func BenchmarkFindingAClientByName(b *testing.B) {
	for _, size := range []int{100, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := open(b, testdb.SQLite(b))
			s.exec(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
				INSERT INTO shop_clients SELECT 'ws_test', 'X-' || i, 'Trading ' || i, '', '' FROM n`, size))
			s.exec(`INSERT INTO shop_names SELECT workspace, 'client', 'name', lower(name), id, name, id FROM shop_clients WHERE id LIKE 'X-%'
				UNION ALL SELECT workspace, 'client', 'word', 'trading', id, name, id FROM shop_clients WHERE id LIKE 'X-%'`)
			for b.Loop() {
				s.read("commerce.get_customer", `{"customer_id": "trading 77"}`)
			}
		})
	}
}
