package nilhttp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// ids returns the ids of the items in a list.
func (a answer) ids() (ids []string) {
	var list system.List[struct{ ID string }]
	require.NoError(a.t, json.Unmarshal(a.is(http.StatusOK).Body.Bytes(), &list))
	for _, item := range list.Items {
		ids = append(ids, item.ID)
	}
	return ids
}

// refusal returns the code with which a note is refused, if it is.
func (s site) refusal() nilwire.Code {
	if r := s.Do(s.Local, note.Verb, note.Args).Refusal; r != nil {
		return r.Code
	}
	return ""
}

func TestTheOwnerLoadsBudgetsSuspendsAndRevokesGrants(t *testing.T) {
	s := newOffice(t)
	loaded := s.send("POST owner/grants", `{"id": "team/buyer", "workspace": "ws_test", "audience": "automation", "scopes": ["till.note"], "budgets": {}}`)
	assert.Equal(t, "team/buyer", loaded.at("grant.id"))
	assert.Equal(t, loaded.Body, s.send("GET owner/grants/team%2Fbuyer", "").Body)
	assert.Contains(t, s.send("GET owner/grants", "").at("items"), "team/buyer")

	for _, step := range []struct {
		route, body string
		then        nilwire.Code
	}{
		{"POST owner/grants/agent/suspend", "", nilwire.CodeSuspended},
		{"POST owner/grants/agent/resume", "", ""},
		{"POST owner/workspace/suspend", "", nilwire.CodeSuspended},
		{"POST owner/workspace/resume", "", ""},
		{"PUT owner/workspace/policy", `{"rules": [{"name": "no_notes", "verbs": ["till.note"], "deny": true}]}`, nilwire.CodePolicyDenied},
		{"PUT owner/workspace/policy", `{}`, ""},
		{"PUT owner/grants/agent/budgets", `{"actions": {"limit": 3, "window": "day"}}`, nilwire.CodeBudgetExhausted},
		{"POST owner/grants/agent/revoke", "", nilwire.CodeSuspended},
	} {
		s.send(step.route, step.body).is(http.StatusNoContent)
		assert.Equal(t, step.then, s.refusal(), step.route)
	}
	s.send("POST owner/grants/nobody/suspend", "").isProblem(http.StatusNotFound, "")
}

func TestTheOwnerReplaysAPolicyAndRecordsAConfirmation(t *testing.T) {
	s := newOffice(t)
	require.Empty(t, s.refusal())
	assert.Equal(t, "1", s.send("POST owner/workspace/policy/replay", `{"rules": [{"name": "none", "deny": true}]}`).at("refused"))
	require.Empty(t, s.refusal())

	s.send("POST owner/grants", `{"id": "agent", "workspace": "ws_test", "audience": "automation", "scopes": ["till.note"],
		"subject": "c_1", "confirm": ["till.note"], "budgets": {"actions": {"limit": 9, "window": "day"}}}`).is(http.StatusOK)
	id := must(s.Local.Propose(t.Context(), note)).ID
	commit := nilwire.Commit{Proposal: id, Key: id}
	require.NotNil(t, must(s.Local.Commit(t.Context(), commit)).Refusal)
	s.send("POST owner/confirm", fmt.Sprintf(`{"proposal": %q, "customer": "c_1"}`, id)).is(http.StatusOK)
	assert.Equal(t, nilwire.StateExecuted, must(s.Local.Commit(t.Context(), commit)).State)
}

func TestTheOwnerConfiguresTheWorkspaceAndAcceptsItsClock(t *testing.T) {
	s := newOffice(t)
	s.send("PUT owner/workspace/settings", `{"locales": ["en", "ar"], "time_zone": "Asia/Riyadh"}`).is(http.StatusNoContent)
	assert.Equal(t, "Asia/Riyadh", s.send("GET owner/workspace", "").at("time_zone"))

	parked := s.park("200")
	s.Clock.Add(-time.Hour)
	assert.Equal(t, "clock", s.send("POST decide", approval(parked)).isProblem(http.StatusServiceUnavailable, "").at("cause"))
	s.send("POST owner/workspace/accept-clock", "").is(http.StatusNoContent)
	s.send("POST decide", approval(parked)).is(http.StatusOK)
}

func TestTheOwnerIssuesRotatesAndRevokesCredentials(t *testing.T) {
	s := newOffice(t)
	works := func(secret string) bool {
		return siteOf(t, s.Till, nilhttp.Config{}).as(secret).send("GET describe", "").Code == http.StatusOK
	}
	issued := s.send("POST owner/grants/agent/credentials", "")
	assert.True(t, works(issued.at("secret")))
	assert.NotContains(t, s.send("GET owner/grants/agent", "").Body.String(), "nil_sk_")
	s.send("DELETE owner/grants/agent/credentials/"+issued.at("id"), "").is(http.StatusNoContent)
	assert.False(t, works(issued.at("secret")))

	rotated := s.send("POST owner/grants/agent/rotate", `{"overlap_seconds": 60}`).at("secret")
	assert.True(t, works(string(s.Secret)))
	s.Advance(time.Minute)
	assert.False(t, works(string(s.Secret)))
	assert.True(t, works(rotated))
}

func TestTheOwnerReadsQueuesHistoryAndInboxInPages(t *testing.T) {
	s := newOffice(t)
	first := s.park("1")
	s.Advance(time.Second)
	second := s.park("2")
	page := s.send("GET owner/queues/parked?limit=1", "")
	assert.Equal(t, []string{first}, page.ids())
	assert.Equal(t, []string{second}, s.send("GET owner/queues/parked?after="+page.at("next"), "").ids())
	assert.Equal(t, []string{second, first}, s.send("GET owner/proposals", "").ids())
	assert.Equal(t, "pending_approval", s.send("GET owner/proposals/"+first+"/explanation", "").at("state"))

	notices := s.send("GET owner/inbox", "").ids()
	s.send("DELETE owner/inbox/"+notices[0], "").is(http.StatusNoContent)
	assert.Equal(t, notices[1:], s.send("GET owner/inbox", "").ids())

	other := s.as("ws_other")
	assert.Equal(t, "[]", other.send("GET owner/proposals", "").at("items"))
	other.send("GET owner/proposals/"+first, "").is(http.StatusNotFound)
	other.send("GET owner/proposals/"+first+"/explanation", "").is(http.StatusNotFound)
}

func TestTheOwnerSettlesAnUnknownOutcome(t *testing.T) {
	s := newOffice(t)
	id := s.Do(s.Local, "till.wire", note.Args).Proposal
	s.Advance(time.Hour)
	require.Equal(t, []string{id}, s.send("GET owner/queues/unknown", "").ids())
	assert.Equal(t, "refusal", s.send("POST owner/settle", fmt.Sprintf(`{"proposal": %q, "call": 2, "happened": false}`, id)).at("outcome"))
	settled := s.send("POST owner/settle", fmt.Sprintf(`{"proposal": %q, "call": 1, "happened": true, "entity": {"type": "wire", "id": "w_9"}}`, id))
	assert.Equal(t, "w_9", settled.at("result.entity.id"))
}

func TestTheOwnerReadsAndVerifiesTheTrail(t *testing.T) {
	s := newOffice(t)
	s.park("200")
	assert.Len(t, s.send("GET owner/trail?from=1&limit=2", "").ids(), 2)
	checkpoint := s.send("POST owner/trail/verify", `{}`).is(http.StatusOK)
	s.send("POST owner/trail/verify", fmt.Sprintf(`{"checkpoints": [%s]}`, checkpoint.Body)).is(http.StatusOK)
	other := strings.Replace(checkpoint.Body.String(), `"size":`+checkpoint.at("size"), `"size":2`, 1)
	s.send("POST owner/trail/verify", fmt.Sprintf(`{"checkpoints": [%s]}`, other)).isProblem(http.StatusConflict, "")
}

func TestAnEndpointsSecretIsShownOnlyToItsOwner(t *testing.T) {
	s := newOffice(t) // no event follows, so nothing is sent
	added := s.send("POST owner/endpoints", `{"url": "https://hooks.example/nil", "grant": "agent"}`).is(http.StatusOK)
	route := " owner/endpoints/" + added.at("id")
	assert.Regexp(t, "^whsec_", added.at("secret"))
	assert.Equal(t, added.Body, s.send("GET"+route, "").Body)
	s.as("ws_other").send("GET"+route, "").is(http.StatusNotFound)
	s.send("DELETE"+route, "").is(http.StatusNoContent)
	s.send("GET"+route, "").is(http.StatusNotFound)
}

func TestTheOwnerDiscardsAndRedeliversDeadLetters(t *testing.T) {
	till := wiretest.NewTill(t, system.Config{OnEvent: func(context.Context, system.Event) error { return errors.New("away") }})
	s := site{till, t, must(nilhttp.NewOwnerHandler(func(*http.Request) (*system.Owner, error) { return till.Owner, nil }, nilhttp.OwnerConfig{})), "any"}
	for range 3 {
		s.Do(s.Local, "vault.open", note.Args)
	}
	for range 100 {
		s.Advance(time.Hour)
	}
	dead := s.send("GET owner/dead-letters", "").ids()
	require.Len(t, dead, 3)
	s.send("DELETE owner/dead-letters/"+url.PathEscape(dead[0]), "").is(http.StatusNoContent)
	assert.Equal(t, "2", s.send("POST owner/redeliver", "").at("count"))
}
