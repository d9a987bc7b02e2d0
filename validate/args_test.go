package validate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/internal/standard"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

const orderSchema = `{
	"type": "object",
	"required": ["customer"],
	"properties": {
		"customer": {"type": "string", "minLength": 1},
		"count": {"type": "integer", "minimum": 1},
		"offset": {"type": "integer"},
		"price": {"type": "number", "exclusiveMinimum": 0, "multipleOf": 0.01},
		"status": {"enum": ["paid", "shipped"]},
		"urgent": {"type": "boolean"},
		"due": {"type": "string", "format": "date"},
		"currency": {"type": "string", "pattern": "^[A-Z]{3}$"},
		"tags": {"type": "array", "uniqueItems": true},
		"note": {"anyOf": [{"type": "string", "maxLength": 3}, {"type": "null"}]},
		"labels": {"type": "object", "additionalProperties": {"propertyNames": {"maxLength": 2}}},
		"lines": {"type": "array", "items": {"$ref": "#/$defs/line"}}
	},
	"$defs": {"line": {
		"type": "object", "additionalProperties": false, "required": ["item"],
		"properties": {"item": {"type": "string"}, "quantity": {"type": "integer"}}
	}}
}`

func newArgs(t testing.TB, schema string, aliases map[string]string) *validate.Args {
	t.Helper()
	args, err := validate.NewArgs([]byte(schema), aliases)
	require.NoError(t, err)
	return args
}

func accepted(t *testing.T, args *validate.Args, sent string) string {
	t.Helper()
	checked, refusal := args.Check([]byte(sent))
	require.Nil(t, refusal)
	return string(checked)
}

func refused(t *testing.T, args *validate.Args, sent string) *nilwire.Refusal {
	t.Helper()
	checked, refusal := args.Check([]byte(sent))
	require.NotNil(t, refusal, "accepted %.200s", sent)
	assert.Nil(t, checked)
	assert.Equal(t, nilwire.CodeInvalidArgs, refusal.Code)
	return refusal
}

func TestAcceptedArgsAreAPrivateCopy(t *testing.T) {
	sent := []byte(`{"customer":"Acme"}`)
	checked, refusal := newArgs(t, orderSchema, nil).Check(sent)
	require.Nil(t, refusal)
	clear(sent)
	assert.JSONEq(t, `{"customer":"Acme"}`, string(checked))
}

func TestEmptyArgsAreAnEmptyObject(t *testing.T) {
	assert.Equal(t, "{}", accepted(t, newArgs(t, `{"type":"object"}`, nil), ""))
	assert.Equal(t, "customer", refused(t, newArgs(t, orderSchema, nil), "").Field)
}

func TestIntegersBecomePlainAndOtherNumbersKeepTheirDigits(t *testing.T) {
	checked := accepted(t, newArgs(t, orderSchema, nil),
		`{"customer":"A","count":1e2,"offset":-0,"price":12.0,"tags":[1.50,9007199254740995],"lines":[{"item":"x","quantity":12.00}]}`)
	for _, member := range []string{`"count":100,`, `"offset":0,`, `"price":12.0,`, `[1.50,9007199254740995]`, `"quantity":12}`} {
		assert.Contains(t, checked, member)
	}
}

func TestAnIntegerPast64BitsNeedsABoundInTheSchema(t *testing.T) {
	args := newArgs(t, `{"properties":{"n":{"type":"integer"},"wide":{"type":"integer","maximum":1e30}}}`, nil)
	assert.Contains(t, accepted(t, args, `{"n":9223372036854775807,"wide":1e20}`), "100000000000000000000")
	assert.Equal(t, "n must be at most 9223372036854775807, not 9223372036854775808", refused(t, args, `{"n":9223372036854775808}`).Message)
	assert.Equal(t, "n must be at least -9223372036854775808, not -1e19", refused(t, args, `{"n":-1e19}`).Message)
}

func TestAliasesAreRewrittenAndTheCanonicalKeyWins(t *testing.T) {
	args := newArgs(t, orderSchema, map[string]string{"client": "customer", "party": "customer"})
	for _, sent := range []string{`{"client":"A"}`, `{"client":"B","party":7,"customer":"A"}`, `{"client":"A","party":"A"}`} {
		assert.JSONEq(t, `{"customer":"A"}`, accepted(t, args, sent))
	}
	assert.Contains(t, refused(t, args, `{"client":"A","party":"B"}`).Message, `as both "client" and "party"`)
	assert.Equal(t, "customer", refused(t, args, `{"client":7}`).Field)
}

func TestTheTopLevelIsClosedUnlessTheSchemaOpensIt(t *testing.T) {
	for _, schema := range []string{
		`{"properties":{"a":{}}}`,
		`{"allOf":[{"properties":{"a":{}}}]}`,
		`{"patternProperties":{"^a":{}}}`,
		`{"properties":{"a":{}},"unevaluatedProperties":false}`,
		`{"$schema":"http://json-schema.org/draft-07/schema#","$ref":"#/definitions/x","definitions":{"x":{"properties":{"a":{}}}}}`,
	} {
		args := newArgs(t, schema, nil)
		accepted(t, args, `{"a":1}`)
		assert.Equal(t, "b", refused(t, args, `{"a":1,"b":2}`).Field, schema)
	}
	accepted(t, newArgs(t, `{"additionalProperties":true}`, nil), `{"b":2}`)
	accepted(t, newArgs(t, `{"additionalProperties":{"type":"integer"}}`, nil), `{"b":2}`)
}

func TestInputPastALimitIsRefusedByName(t *testing.T) {
	args := newArgs(t, orderSchema, nil)
	for sent, want := range map[string]string{
		`{"price":1e99999999}`:               "price has an exponent past",
		`{"count":1,"count":2}`:              "count is given twice",
		"{\"customer\":\"\xff\"}":            "not valid JSON",
		`{"tags":` + strings.Repeat("[", 40): "nested past the limit",
		strings.Repeat(" ", 1<<20) + "{}":    "size limit",
		`{"customer":`:                       "cut short",
		`null`:                               "args must be an object, not null",
		`"{}"`:                               "without the quotes",
	} {
		assert.Contains(t, refused(t, args, sent).Message, want)
	}
}

func TestMistakesInASchemaShowAtOnce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(file, []byte(`{}`), 0o600))
	for schema, want := range map[string]string{
		`{"type":"objet"}`:                  "not valid against metaschema",
		`{"type":"array"}`:                  `must be "object"`,
		`{"minimum":1e999999}`:              "exponent",
		`{"$ref":"file://` + file + `"}`:    "never read",
		`{"$ref":"other.json"}`:             "never read",
		`{"properties":{"a":{"$ref":"#"}}}`: "recursive",
	} {
		_, err := validate.NewArgs([]byte(schema), nil)
		assert.ErrorContains(t, err, want, schema)
	}
	_, err := validate.NewArgs([]byte(orderSchema), map[string]string{"count": "price"})
	assert.ErrorContains(t, err, "an arg in its own right")
	_, err = validate.NewArgs([]byte(orderSchema), map[string]string{"qty": "quantity"})
	assert.ErrorContains(t, err, "not in the schema")
}

func TestAPatternMeansWhatItDoesInJavaScript(t *testing.T) {
	for pattern, texts := range map[string][2]string{ // one that matches, and one that does not
		`^[\\u0600-\\u06FF\\s]+$`: {"نور\u00a0للتجارة", "Noor"},
		`^\\S+$`:                  {"INV-1", "INV\u00a01"},
		`^[a\\]]\\sb$`:            {"]\u2003b", "]b"},
		`^\\\\s$`:                 {`\s`, " "},
	} {
		args := newArgs(t, `{"type": "object", "properties": {"text": {"pattern": "`+pattern+`"}}}`, nil)
		for i, text := range texts {
			_, refusal := args.Check(nilwire.Args(map[string]string{"text": text}))
			assert.Equal(t, i == 0, refusal == nil, "%s against %q", pattern, text)
		}
	}
}

func TestASchemaSavedWithAByteOrderMarkLoads(t *testing.T) {
	accepted(t, newArgs(t, "\ufeff"+orderSchema, nil), `{"customer":"A"}`)
}

func TestEveryProfileOfTheStandardCompiles(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(standard.Path(t, "standard/nil/profiles"), "*", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		schema, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, "zzz", refused(t, newArgs(t, string(schema), nil), `{"zzz":1}`).Field, file)
	}
}

func FuzzCheck(f *testing.F) {
	args := newArgs(f, orderSchema, map[string]string{"client": "customer"})
	f.Add(`{"client":"A","count":1e2,"note":null,"tags":[[],{"a":1.0}],"labels":{"0":{"abc":1}},"lines":[{"item":"x"}]}`)
	f.Fuzz(func(t *testing.T, sent string) {
		checked, refusal := args.Check([]byte(sent))
		if refusal != nil {
			assert.Equal(t, refusal, refused(t, args, sent))
			return
		}
		assert.Nil(t, jsonx.Check(checked, 0))
		assert.Equal(t, string(checked), accepted(t, args, string(checked)))
	})
}

// repeated fills a member with items until the args are about size bytes.
func repeated(member string, size int, item func(i int) string) string {
	var b strings.Builder
	fmt.Fprintf(&b, `{"customer":"A",%q:[%s`, member, item(0))
	for i := 1; b.Len() < size; i++ {
		b.WriteString("," + item(i))
	}
	return b.String() + "]}"
}

// nesting gives each i its own arrangement of the same number of empty arrays.
func nesting(i int) string {
	var b strings.Builder
	for bit := range 14 {
		b.WriteString([...]string{"[[]],", "[],[],"}[i>>bit&1])
	}
	return "[" + b.String() + "0]"
}

func BenchmarkCheck(b *testing.B) {
	args := newArgs(b, orderSchema, nil)
	run := func(name, sent string) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(sent)))
			b.ReportAllocs()
			for text := []byte(sent); b.Loop(); {
				_, _ = args.Check(text)
			}
		})
	}
	run("small", `{"customer":"Acme","count":3,"status":"paid"}`)
	for _, size := range []int{100_000, 1_000_000} {
		run(fmt.Sprint("lines/", size), repeated("lines", size, func(int) string { return `{"item":"tea","quantity":2.0}` }))
		run(fmt.Sprint("faults/", size), repeated("lines", size, func(int) string { return `{}` }))
		run(fmt.Sprint("unique/", size), repeated("tags", size, nesting))
	}
}
