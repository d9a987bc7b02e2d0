package nilhttp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/internal/standard"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/systemtest"
)

// fits checks a sentence against the standard's schemas, and returns its kind.
func fits(t *testing.T, sentence []byte) string {
	t.Helper()
	var e struct {
		Performative string
		Body         map[string]json.RawMessage
	}
	require.NoError(t, json.Unmarshal(sentence, &e))
	if e.Performative == "" {
		assert.NoError(t, standard.Schema(t, "query-answer.schema.json")(sentence))
		return "answer"
	}
	if e.Performative == "STATUS" { // the standard's SDK expects these two, and its schema leaves them out
		delete(e.Body, "result")
		delete(e.Body, "compensation")
	}
	assert.NoError(t, standard.Schema(t, "envelope.schema.json")(sentence))
	assert.NoError(t, standard.Schema(t, strings.ToLower(e.Performative)+".schema.json")(nilwire.Args(e.Body)), "%s", sentence)
	return e.Performative
}

func TestAllThatClientAndServerSayFitsTheStandardsSchemas(t *testing.T) {
	s, kinds := newSite(t), map[string]bool{}
	standard.Path(t, "standard/nil")
	client := s.client(nil, nilhttp.ClientConfig{Grant: wiretest.Agent, Workspace: systemtest.Workspace, Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
		body := must(web.ReadAll(r.Body, -1, 1<<20))
		if r.Method == http.MethodPost {
			kinds[fits(t, body)] = true
		}
		a := s.send(r.Method+" "+strings.TrimPrefix(r.URL.RequestURI(), nilhttp.Prefix), string(body)).is(http.StatusOK)
		kinds[fits(t, a.Body.Bytes())] = true
		return a.Result(), nil
	})})

	ctx := nilwire.WithHeader(t.Context(), nilwire.Header{Trace: "trace-1"})
	done := s.Do(client, note.Verb, note.Args)
	parked := s.Do(client, "till.pay", map[string]int{"amount": 200})
	s.Do(client, "till.wire", note.Args)
	s.Do(client, "till.note", struct{}{})
	must(client.DryRun(ctx, note))
	must(client.Commit(ctx, nilwire.Commit{Proposal: done.Proposal, Key: done.Proposal}))
	must(client.Commit(ctx, nilwire.Commit{Proposal: parked.Proposal, Key: done.Proposal}))
	must(client.Status(ctx, parked.Proposal))
	must(client.Watch(ctx, done.Proposal, nilwire.StateProposed))
	must(client.Rollback(ctx, nilwire.Rollback{Token: done.Compensation.Token, Reason: nilwire.ReasonSagaUnwind, Key: "undo-key"}))
	for _, name := range []string{"till.echo", "till.nothing", "nil.profiles", "nil.capabilities"} {
		must(client.Query(ctx, nilwire.Query{Verb: name}))
	}
	assert.Len(t, kinds, 7, "four kinds of request and three of reply: %v", kinds)
}

// The standard's Python SDK has habits that the schemas do not show.
func TestTheHabitsOfTheStandardsSDKAreMet(t *testing.T) {
	s := newSite(t)
	sdk := func(p nilwire.Performative, id, body string) answer {
		// It sends no trace, writes microseconds, and may give a zone as an offset.
		return s.send("POST "+strings.ToLower(string(p)), fmt.Sprintf(`{"nil":"0.1","id":%q,"performative":%q,"grant":"agent",
			"workspace":"ws_test","ts":"2026-01-15T12:00:00.123456+03:00","body":%s}`, id, p, body)).is(http.StatusOK)
	}

	// Its handshake wants the dialect, at least one verb, and an object of targets.
	assert.JSONEq(t, `{"nil": "0.1", "system": "backend", "grant": "agent", "workspace": "ws_test", "targets": {},
		"verbs": ["till.dump", "till.echo", "till.note", "till.pay", "till.wipe", "till.wire"]}`, s.send("GET describe", "").Body.String())

	// It derives a proposal's sentence id from the session and the time, so two intents may share one.
	first, second := sdk(nilwire.PROPOSE, "same-sentence-id", noteBody), sdk(nilwire.PROPOSE, "same-sentence-id", noteBody)
	id := first.at("body.id")
	assert.NotEqual(t, id, second.at("body.id"))
	assert.Regexp(t, `^[A-Za-z0-9_-]{8,128}$`, id, "it will put no other id in a path")
	assert.Empty(t, first.at("trace"))

	// It uses the key as the commit's sentence id, and looks for the token beside the result.
	done := sdk(nilwire.COMMIT, "the-commit-key", fmt.Sprintf(`{"proposal":%q,"idempotency_key":"the-commit-key"}`, id))
	assert.NotEmpty(t, done.at("body.compensation.token"))
	assert.Equal(t, "line_1", done.at("body.result.entity.id"))

	// It wants a whole envelope from a GET, and a query's data with none.
	assert.Equal(t, "STATUS", s.send("GET status/"+id, "").at("performative"))
	assert.Equal(t, "{}", sdk(nilwire.QUERY, "a-fresh-id", `{"verb":"till.echo"}`).at("data"))
}
