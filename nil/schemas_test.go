package nilwire_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/internal/standard"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A wireType is one of our types beside the standard's schema for it.
type wireType struct {
	again func([]byte) ([]byte, *nilwire.Refusal) // decodes, and encodes what it read
	valid []string
}

func wire[T any](decode func([]byte) (T, *nilwire.Refusal), valid ...string) wireType {
	return wireType{valid: valid, again: func(text []byte) ([]byte, *nilwire.Refusal) {
		value, refusal := decode(text)
		if refusal != nil {
			return nil, refusal
		}
		return nilwire.Args(value), nil
	}}
}

const result = `{"claim": "success", "changed": true, "verified": true, "replayed": true, "data": {"n": 1}, "data_gaps": ["vat"],
	"entity": {"type": "invoice", "id": "7", "name": "n", "url": "u"}, "ssot": {"system": "erp", "read_after_write": true},
	"compensation": {"reversibility": "REVERSIBLE", "token": "12345678", "expires_at": "2027-01-02T09:00:00Z"}}`

var wireTypes = map[string]wireType{
	"envelope": wire(nilwire.Decode[nilwire.Envelope], strings.Replace(sentence, `"grant"`, `"trace": "t", "grant"`, 1)),
	"propose":  wire(nilwire.Decode[nilwire.Propose], `{"verb": "a.b", "args": {"x": 1}}`, `{"verb": "a.b", "args": {}}`),
	"query":    wire(nilwire.Decode[nilwire.Query], `{"verb": "a.b", "args": {"x": 1}}`, `{"verb": "a.b"}`),
	"commit":   wire(nilwire.Decode[nilwire.Commit], `{"proposal": "p", "idempotency_key": "12345678"}`),
	"status":   wire(nilwire.Decode[nilwire.Status], `{"proposal": "p", "state": "executed", "replayed": true}`),
	"rollback": wire(nilwire.Decode[nilwire.Rollback], `{"compensation_token": "12345678", "reason": "saga_unwind", "idempotency_key": "12345678"}`),
	"event":    wire(nilwire.Decode[nilwire.Event], `{"event": "executed", "severity": "info", "proposal": "p", "data": {"x": 1}, "result": `+result+`}`),
	"decide.owner-plane": wire(nilwire.Decode[nilwire.Decide],
		`{"proposal": "p", "approved": true, "actor": "owner:a", "modification": {"x": 1}, "reason": "r"}`),
	"query-answer": wire(nilwire.Decode[nilwire.Answer],
		`{"data": {}, "data_gaps": ["vat"], "partial": true, "ssot": {"system": "erp", "read_after_write": true}}`),
	"proposal": wire(nilwire.Decode[nilwire.Proposal],
		`{"outcome": "proposal", "id": "12345678", "verb": "a.b", "tier": "HIGH", "preview": {"ar-SA": "نص"}, "resolved": {"x": 1},
			"modifiable": ["x"], "expires_at": "2027-01-02T09:00:00+03:00"}`,
		`{"outcome": "refusal", "code": "AMBIGUOUS", "message": "m", "field": "f", "candidates": [{"id": "1", "name": "n", "source": "s"}]}`),
}

// byRuling reports the differences from the schemas that are meant.
func byRuling(name string, document map[string]any) bool {
	_, refusal := document["outcome"]
	code, _ := document["code"].(string)
	switch name {
	case "status": // it carries a result, and a refusal may stand in for it
		return refusal || document["result"] != nil || document["compensation"] != nil
	case "query-answer":
		return refusal
	case "proposal": // any code is read
		return code != "" && code != "AMBIGUOUS" && code != "EXPIRED"
	}
	return false
}

// hollow finds required members that say nothing. The schemas allow them, and
// we read them, but the engine has no way to emit one.
var hollow = regexp.MustCompile(`"candidates":\[\]|"proposal":""`)

// A mutator makes near misses of valid bodies, from the names and values in all of them.
type mutator struct {
	*rand.Rand
	names  []string
	values []string
}

func newMutator() *mutator {
	m := &mutator{Rand: rand.New(rand.NewPCG(7, 2027)), names: []string{"Verb", "extra", "en", "EN", "fil"}, values: strings.Fields(`
		null true false 0 1.5 "" "1234567" "سبعحروف" "ثمانيحرف" [] [1] ["a"] {} "a.B" "a.b.c" "owner" "DECIDE" "EXPIRED" "IRREVERSIBLE" "low"
		"2027-01-02t09:00:00.5z" "2027-02-30T09:00:00Z" "2027-01-02T9:00:00Z" "2027-01-02T09:00:00,5Z" "2027-01-02T09:00:00+24:00" "2027-01-02"`)}
	m.values = append(m.values, "["+strings.Repeat(`{"id":"1","name":"n"},`, 8)+`{"id":"1","name":"n"}]`)
	for _, name := range slices.Sorted(maps.Keys(wireTypes)) {
		for _, sample := range wireTypes[name].valid {
			for _, object := range objectsIn(tree(sample)) {
				for _, name := range slices.Sorted(maps.Keys(object)) {
					m.names, m.values = append(m.names, name), append(m.values, string(nilwire.Args(object[name])))
				}
			}
		}
	}
	return m
}

func tree(text string) any {
	value, _ := jsonx.Tree([]byte(text))
	return value
}

func objectsIn(value any) (objects []map[string]any) {
	switch v := value.(type) {
	case map[string]any:
		objects = append(objects, v)
		for _, name := range slices.Sorted(maps.Keys(v)) {
			objects = append(objects, objectsIn(v[name])...)
		}
	case []any:
		for _, item := range v {
			objects = append(objects, objectsIn(item)...)
		}
	}
	return objects
}

func (m *mutator) mutate(sample string) map[string]any {
	document := tree(sample).(map[string]any)
	for range 1 + m.IntN(2) {
		objects := objectsIn(document)
		object, name := objects[m.IntN(len(objects))], m.names[m.IntN(len(m.names))]
		if own := slices.Sorted(maps.Keys(object)); len(own) > 0 && m.IntN(4) > 0 {
			name = own[m.IntN(len(own))]
		}
		if object[name] = tree(m.values[m.IntN(len(m.values))]); m.IntN(4) == 0 {
			delete(object, name)
		}
	}
	return document
}

func TestTheDecoderAgreesWithTheStandardsSchemas(t *testing.T) {
	for name, wire := range wireTypes {
		t.Run(name, func(t *testing.T) {
			validate, m := standard.Schema(t, name+".schema.json"), newMutator()
			verdicts := map[bool]int{}
			for i := range 4000 {
				document := m.mutate(wire.valid[i%len(wire.valid)])
				if byRuling(name, document) {
					continue
				}
				text := nilwire.Args(document)
				emitted, refusal := wire.again(text)
				theirs := validate(text)
				require.Equal(t, theirs == nil, refusal == nil, "%s\nours: %v\ntheirs: %v", text, refusal, theirs)
				if verdicts[refusal == nil]++; refusal == nil && !hollow.Match(text) {
					require.NoError(t, validate(emitted), "%s came out as %s", text, emitted)
				}
			}
			assert.Greater(t, min(verdicts[true], verdicts[false]), 100, "both verdicts are exercised: %v", verdicts)
		})
	}
}

func TestEveryBodyComesBackAsItWentIn(t *testing.T) {
	for name, wire := range wireTypes {
		for _, sample := range wire.valid {
			emitted, refusal := wire.again([]byte(sample))
			require.Nil(t, refusal, name)
			assert.JSONEq(t, sample, string(emitted))
		}
	}
}

func TestOurEventsAreTheStandardsNineteen(t *testing.T) {
	var schema struct {
		Properties struct {
			Event struct{ Enum []nilwire.EventKind }
		}
	}
	require.NoError(t, json.Unmarshal(standard.Read(t, "standard/nil/event.schema.json"), &schema))
	assert.ElementsMatch(t, schema.Properties.Event.Enum, nilwire.EventKinds())
	assert.Len(t, nilwire.EventKinds(), 19)
}
