package nilwire_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

const sentence = `{"nil": "0.1", "id": "sentence-1", "performative": "PROPOSE", "grant": "g", "workspace": "w",
	"ts": "2027-01-02T09:00:00Z", "body": {"verb": "shop.note", "args": {"text": "hello"}}}`

// decodeWhole reads a PROPOSE as a server does.
func decodeWhole(text string) *nilwire.Refusal {
	e, refusal := nilwire.Decode[nilwire.Envelope]([]byte(text))
	if refusal == nil {
		_, refusal = nilwire.Decode[nilwire.Propose](e.Body)
	}
	return refusal
}

func TestAMalformedSentenceIsRefusedByMemberAndCause(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	for _, c := range []struct{ old, new, field, cause string }{
		{`"ts"`, `"timestamp"`, "timestamp", `write "ts"`},
		{`"verb"`, `"Verb"`, "Verb", `write "verb"`},
		{`"verb"`, `"Verb": "a.b", "verb"`, "Verb", `write "verb"`},
		{`"verb"`, `"verb": "a.b", "verb"`, "body.verb", "given twice"},
		{`"text"`, `"\u0074ext": 1, "text"`, "body.args.text", "given twice"},
		{`"grant"`, `"admin\n": true, "grant"`, `["admin\n"]`, "the members are nil, id,"},
		{`"id": "sentence-1", `, ``, "id", "is missing"},
		{`"sentence-1"`, `"short"`, "id", "at least 8 characters"},
		{`"0.1"`, `0.1`, "nil", "must be a string"},
		{`"0.1"`, `"0.2"`, "nil", "is not one of 0.1"},
		{`"grant"`, `"trace": null, "grant"`, "trace", "must be a string"},
		{`T09:00:00Z`, `T09:00:00`, "ts", "with a zone"},
		{`shop.note`, `shop.note\n`, "verb", "profile.action"},
		{`hello`, "hel\xfflo", "body.args.text", "invalid UTF-8"},
		{`hello`, `\ud800`, "body.args.text", "invalid surrogate"},
		{`{"nil"`, "\ufeff" + `{"nil"`, "", "not valid JSON"},
		{`}}}`, `}}`, "", "cut short"},
		{`}}}`, `}}} {}`, "", "goes on after"},
		{sentence, ``, "", "is empty"},
		{sentence, `[]`, "", "must be an object"},

		{`hello`, strings.Repeat("a", 1<<20), "", "size limit of 1 MiB"},
		{`"hello"`, nested(30), "body.args.text" + strings.Repeat("[0]", 29), "limit of 32 levels"},
		{`"hello"`, strings.Repeat("1", 65), "body.args.text", "limit of 64 characters"},
		{`"hello"`, `1e-65`, "body.args.text", "limit of ±64"},
		{`"hello"`, `1e99999999999999999999`, "body.args.text", "limit of ±64"},
		{`text`, strings.Repeat("k", 257), `body.args["` + strings.Repeat("k", 64) + `…"]`, "limit of 256 bytes"},
		{`"g"`, `"` + strings.Repeat("g", 257) + `"`, "grant", "limit of 256 bytes"},
	} {
		refusal := decodeWhole(strings.Replace(sentence, c.old, c.new, 1))
		require.NotNil(t, refusal, c.cause)
		assert.Equal(t, nilwire.CodeMalformed, refusal.Code, c.cause)
		assert.Equal(t, c.field, refusal.Field, c.cause)
		assert.Contains(t, refusal.Message, c.cause)
	}
	for _, atTheLimit := range []string{nested(29), strings.Repeat("1", 64), `1e-64`, `{"` + strings.Repeat(`\u006b`, 256) + `": 1}`} {
		assert.Nil(t, decodeWhole(strings.Replace(sentence, `"hello"`, atTheLimit, 1)))
		assert.Nil(t, nilwire.Propose{Verb: "a.b", Args: json.RawMessage(`{"text": ` + atTheLimit + `}`)}.Check())
	}
	assert.NotNil(t, nilwire.Propose{Verb: "a.b", Args: json.RawMessage(`{"text": ` + nested(30) + `}`)}.Check(), "in-process, the limits are the same")
}

func TestTheWebsitesSpellingsAreRefusedWithTheRightOnes(t *testing.T) {
	for text, into := range map[string]any{
		`{"proposal_id": "p_12345678", "idempotency_key": "12345678"} => write "proposal"`:   new(nilwire.Commit),
		`{"proposal": "p", "decision": "approve", "actor": "owner:a"} => write "approved"`:   new(nilwire.Decide),
		`{"outcome": "preview", "id": "p_12345678"} => "preview" is not one of proposal, re`: new(nilwire.Proposal),
	} {
		text, cause, _ := strings.Cut(text, " => ")
		var refusal *nilwire.Refusal
		require.ErrorAs(t, json.Unmarshal([]byte(text), into), &refusal)
		assert.Equal(t, nilwire.CodeMalformed, refusal.Code)
		assert.Contains(t, refusal.Message, cause)
	}
}

func TestNoEnvelopeCarriesDecideOrAnUnknownPerformative(t *testing.T) {
	for _, performative := range []string{"DECIDE", "EXECUTE", "propose"} {
		e, refusal := nilwire.Decode[nilwire.Envelope]([]byte(strings.Replace(sentence, "PROPOSE", performative, 1)))
		assert.Equal(t, nilwire.CodeUnknownPerformative, refusal.Code)
		assert.EqualValues(t, performative, e.Performative)
	}
}

func TestAClientReadsCodesThatItHasNeverSeen(t *testing.T) {
	status, fault := nilwire.Decode[nilwire.Status]([]byte(`{"outcome": "refusal", "code": "UNSUPPORTED", "verb": "a.b"}`))
	require.Nil(t, fault)
	assert.Equal(t, &nilwire.Refusal{Code: "UNSUPPORTED"}, status.Failure())
	assert.Equal(t, nilwire.PROPOSAL, status.Performative())
}

func TestAFailedStatusAlwaysHasACause(t *testing.T) {
	bare := nilwire.Status{State: nilwire.StateFailedRetryable, Result: &nilwire.Result{}}
	assert.True(t, bare.Failure().Code.Retriable())
	assert.False(t, nilwire.Status{State: nilwire.StateFailedTerminal}.Failure().Code.Retriable())
	assert.Nil(t, nilwire.Status{State: nilwire.StateExecuted}.Failure())
}

func FuzzDecode(f *testing.F) {
	f.Add(sentence)
	for _, samples := range wireTypes {
		for _, sample := range samples.valid {
			f.Add(sample)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for name, wire := range wireTypes {
			if once, refusal := wire.again([]byte(text)); refusal == nil {
				twice, refusal := wire.again(once)
				require.Nil(t, refusal, name)
				require.Equal(t, string(once), string(twice), name)
			}
		}
	})
}

func BenchmarkDecodeSentence(b *testing.B) {
	for b.Loop() {
		if refusal := decodeWhole(sentence); refusal != nil {
			b.Fatal(refusal)
		}
	}
}

func BenchmarkParseMoney(b *testing.B) {
	for b.Loop() {
		if _, err := nilwire.ParseMoney("1250.50", "SAR"); err != nil {
			b.Fatal(err)
		}
	}
}
