package wiretest_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
)

var wires = map[string]func(testing.TB, *system.System, string, string) nilwire.Speaker{"http": wiretest.HTTP, "mcp": wiretest.MCP}

func overEachWire(t *testing.T, test func(t *testing.T, till *wiretest.Till, sp nilwire.Speaker)) {
	for name, wire := range wires {
		t.Run(name, func(t *testing.T) {
			till := wiretest.NewTill(t, system.Config{})
			test(t, till, wire(t, till.System, systemtest.Workspace, wiretest.Agent))
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnActionIsMadeReplayedAndUndone(t *testing.T) {
	overEachWire(t, func(t *testing.T, till *wiretest.Till, sp nilwire.Speaker) {
		done := till.Do(sp, "till.note", map[string]any{"text": "<مرحبا>"})
		require.Equal(t, nilwire.StateExecuted, done.State)
		assert.Equal(t, must(till.Local.Status(t.Context(), done.Proposal)), must(sp.Status(t.Context(), done.Proposal)))
		assert.True(t, must(sp.Commit(t.Context(), nilwire.Commit{Proposal: done.Proposal, Key: done.Proposal})).Replayed)

		undo := must(sp.Rollback(t.Context(), nilwire.Rollback{Token: done.Compensation.Token, Reason: nilwire.ReasonAgentRepair}))
		assert.Equal(t, "till.erase", undo.Verb)
		assert.Equal(t, nilwire.StateExecuted, must(sp.Commit(t.Context(), nilwire.Commit{Proposal: undo.ID, Key: undo.ID})).State)
		assert.EqualValues(t, 2, till.Writes.Load())
	})
}

func TestARefusalIsTheSameValueAsInProcess(t *testing.T) {
	overEachWire(t, func(t *testing.T, till *wiretest.Till, sp nilwire.Speaker) {
		ctx := t.Context()
		for _, p := range []nilwire.Propose{
			{Verb: "till.note"},
			{Verb: "till.nothing"},
			{Verb: "vault.open"},
			{Verb: "Till.Note"},
			{Verb: "till.\xff"},
			{Verb: "till.note", Args: json.RawMessage(`{"text": "a", "text": "b"}`)},
			{Verb: "till.note", Args: json.RawMessage("{\"text\": \"\xff\"}")},
			{Verb: "till.note", Args: json.RawMessage(`{"text": null}`)},
			{Verb: "till.note", Args: json.RawMessage(`{"text": "a", "ref": 1e99}`)},
			{Verb: "till.note", Args: json.RawMessage(`{"text": "a", "ref": 1e999}`)},
			{Verb: "till.note", Args: json.RawMessage(`{}, "verb": "till.pay"`)},
			{Verb: "till.note", Args: json.RawMessage(`[]`)},
			{Verb: "till.note", Args: json.RawMessage(strings.Repeat(`{"a":`, 31) + "1" + strings.Repeat("}", 31))},
		} {
			want := must(till.Local.Propose(ctx, p))
			require.NotNil(t, want.Refusal)
			assert.Equal(t, want, must(sp.Propose(ctx, p)), "%s %s", p.Verb, p.Args)
			assert.Equal(t, must(till.Local.Query(ctx, nilwire.Query(p))), must(sp.Query(ctx, nilwire.Query(p))), "%s %s", p.Verb, p.Args)
		}
		for _, id := range []string{"", ".", "..", "../catalog", "a//b/", "a?b#c", "%zz", "é", "\xff", strings.Repeat("x", 257)} {
			assert.Equal(t, must(till.Local.Status(ctx, id)), must(sp.Status(ctx, id)), id)
			c := nilwire.Commit{Proposal: id, Key: id}
			assert.Equal(t, must(till.Local.Commit(ctx, c)), must(sp.Commit(ctx, c)), id)
			r := nilwire.Rollback{Token: id, Reason: nilwire.ReasonOwnerCancel}
			assert.Equal(t, must(till.Local.Rollback(ctx, r)), must(sp.Rollback(ctx, r)), id)
		}
		huge := nilwire.Propose{Verb: "till.note", Args: nilwire.Args(map[string]string{"text": strings.Repeat("x", 1<<20)})}
		assert.Equal(t, nilwire.CodeMalformed, must(sp.Propose(ctx, huge)).Refusal.Code)
	})
}

func TestAHeaderReachesEveryRecord(t *testing.T) {
	overEachWire(t, func(t *testing.T, till *wiretest.Till, sp nilwire.Speaker) {
		before := len(till.Records())
		ctx := nilwire.WithHeader(t.Context(), nilwire.Header{ID: "sentence-1", Trace: "a trace & more"})
		p := must(sp.Propose(ctx, nilwire.Propose{Verb: "till.note", Args: json.RawMessage(`{"text": "a"}`)}))
		must(sp.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: p.ID}))
		must(sp.Status(ctx, p.ID))
		must(sp.Watch(ctx, p.ID, nilwire.StateProposed))
		must(sp.Query(ctx, nilwire.Query{Verb: "till.echo"}))
		must(sp.Rollback(ctx, nilwire.Rollback{Token: p.ID, Reason: nilwire.ReasonOwnerCancel}))
		must(sp.Propose(ctx, nilwire.Propose{Verb: "not a verb"}))
		must(sp.Catalog(ctx))

		records := till.Records()[before:]
		require.GreaterOrEqual(t, len(records), 8)
		for _, r := range records {
			assert.Equal(t, "a trace & more", r.Trace)
			assert.Equal(t, "sentence-1", r.Sentence)
		}
		foreign := nilwire.WithHeader(t.Context(), nilwire.Header{Workspace: "ws_other"})
		assert.Equal(t, nilwire.CodeScopeDenied, must(sp.Status(foreign, p.ID)).Refusal.Code)
		assert.Equal(t, nilwire.CodeScopeDenied, must(sp.Query(foreign, nilwire.Query{Verb: "till.echo"})).Refusal.Code)
	})
}

func TestNumbersKeepTheirDigitsBothWays(t *testing.T) {
	overEachWire(t, func(t *testing.T, _ *wiretest.Till, sp nilwire.Speaker) {
		answer := must(sp.Query(t.Context(), nilwire.Query{Verb: "till.echo", Args: json.RawMessage(`{"id":9007199254740995,"rate":0.10}`)}))
		assert.Contains(t, string(answer.Data), `"id":9007199254740995,"rate":0.10`)
		p := must(sp.Propose(t.Context(), nilwire.Propose{Verb: "till.note", Args: json.RawMessage(`{"text":"a","ref":9007199254740995}`)}))
		assert.Contains(t, string(p.Resolved), "9007199254740995")
	})
}

func TestAnAnswerMayBeLargerThanASentence(t *testing.T) {
	overEachWire(t, func(t *testing.T, _ *wiretest.Till, sp nilwire.Speaker) {
		answer := must(sp.Query(t.Context(), nilwire.Query{Verb: "till.dump", Args: json.RawMessage(`{"bytes": 3000000}`)}))
		assert.Len(t, answer.Data, len(`{"text":""}`)+3000000)
	})
}

func TestTheEnginesErrorsAreKnownAcrossTheWireAndNoOtherIsTold(t *testing.T) {
	overEachWire(t, func(t *testing.T, till *wiretest.Till, sp nilwire.Speaker) {
		ask := func() error {
			_, err := sp.Query(t.Context(), nilwire.Query{Verb: "till.echo"})
			return err
		}
		till.Down.Store(true)
		require.ErrorContains(t, ask(), "500")
		assert.NotContains(t, ask().Error(), "db-7")
		till.Down.Store(false)

		till.Clock.Add(-1e15)
		assert.ErrorIs(t, ask(), system.ErrClock)
		till.Clock.Add(1e15)

		_, secret, err := till.Owner.RotateCredentials(t.Context(), wiretest.Agent, 0)
		require.NoError(t, err)
		require.NotEmpty(t, secret)
		assert.ErrorIs(t, ask(), system.ErrUnauthenticated)
	})
	overEachWire(t, func(t *testing.T, till *wiretest.Till, sp nilwire.Speaker) {
		require.NoError(t, till.Close(t.Context()))
		_, err := sp.Status(t.Context(), "anything")
		assert.ErrorIs(t, err, system.ErrClosed)
	})
}
