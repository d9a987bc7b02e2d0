package validate_test

import (
	"encoding/json"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/validate"
)

type paging struct {
	Limit *int `json:"limit"`
}

type lineArgs struct {
	Item string           `json:"item" jsonschema:"a name or an id"`
	Rate *nilwire.Decimal `json:"rate"`
}

type orderArgs struct {
	paging
	Lines  []*lineArgs      `json:"lines"`
	Total  *nilwire.Money   `json:"total"`
	At     time.Time        `json:"at,omitzero"`
	Extra  *json.RawMessage `json:"extra"`
	Counts map[string]*int  `json:"counts,omitempty"`
	File   []byte           `json:"file,omitempty"`
	Host   netip.Addr       `json:"host,omitzero"`
	Local  float64          `json:"-"`
}

func TestADerivedSchemaIsClosedAndNeverNullable(t *testing.T) {
	schema, err := validate.SchemaOf[orderArgs]()
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"type": "object", "additionalProperties": false, "required": ["lines"],
		"properties": {
			"limit": {"type": "integer"},
			"lines": {"type": "array", "items": {
				"type": "object", "additionalProperties": false, "required": ["item"],
				"properties": {"item": {"type": "string", "description": "a name or an id"}, "rate": {"type": "number"}}}},
			"total": {"type": "object", "additionalProperties": false, "required": ["amount", "currency"], "properties": {
				"amount": {"type": ["number", "string"], "pattern": "^-?[0-9]+(\\.[0-9]+)?$"},
				"currency": {"type": "string", "pattern": "^[A-Z]{3}$", "description": "ISO 4217 code"}}},
			"at": {"type": "string", "format": "date-time"},
			"extra": true,
			"counts": {"type": "object", "additionalProperties": {"type": "integer"}},
			"file": {"type": "string", "contentEncoding": "base64"},
			"host": {"type": "string"}
		}}`, string(schema))
}

func TestCheckedArgsDecodeIntoTheirStruct(t *testing.T) {
	schema, err := validate.SchemaOf[orderArgs]()
	require.NoError(t, err)
	checked := accepted(t, newArgs(t, string(schema), nil),
		`{"limit":1e2,"counts":{"a":12.0},"lines":[{"item":"x","rate":1.50}],"total":{"amount":19.99,"currency":"USD"}}`)

	var args orderArgs
	require.NoError(t, jsonx.Unmarshal([]byte(checked), &args))
	assert.Equal(t, 100, *args.Limit)
	assert.Equal(t, 12, *args.Counts["a"])
	assert.Equal(t, "1.50", args.Lines[0].Rate.String())
	assert.Equal(t, nilwire.MustMoney("19.99", "USD"), *args.Total)
}

type stayArgs struct {
	Nights int8             `json:"nights,omitzero" nil:"min=1,max=30"`
	Rate   *nilwire.Decimal `json:"rate" nil:"min=0.01"`
	Refund *nilwire.Decimal `json:"refund"`
	Guest  *string          `json:"guest" nil:"id,max=3"`
	Meals  []string         `json:"meals,omitempty" nil:"enum=lunch|dinner,max=2"`
	From   preview.Date     `json:"from,omitzero"`
}

func TestAFieldsTagNarrowsWhatIsAccepted(t *testing.T) {
	schema, err := validate.SchemaOf[stayArgs]()
	require.NoError(t, err)
	args := newArgs(t, string(schema), nil)
	accepted(t, args, `{"nights":30,"rate":0.01,"refund":-1,"guest":"نور","meals":["lunch","dinner"],"from":"2028-02-29"}`)
	for sent, want := range map[string]string{
		`{"nights":-3}`:                       "nights must be at least 1",
		`{"nights":31}`:                       "nights must be at most 30",
		`{"rate":0.00999999999999999999}`:     "rate must be at least 0.01",
		`{"guest":"Nora"}`:                    "guest must have at most 3 characters",
		`{"meals":["tea"]}`:                   `meals[0] must be one of "lunch", "dinner"`,
		`{"meals":["lunch","lunch","lunch"]}`: "meals must have at most 2 items",
		`{"from":"2027-02-29"}`:               "from must be",
	} {
		_, refusal := args.Check([]byte(sent))
		require.NotNil(t, refusal, sent)
		assert.Contains(t, refusal.Message, want)
	}
}

type tree struct{ Children []tree }

func TestATypeThatTheSchemaWouldMisdescribeIsAnError(t *testing.T) {
	for want, derive := range map[string]func() (json.RawMessage, error){
		".Lines.Price is a float, which loses digits; use nilwire.Decimal": validate.SchemaOf[struct{ Lines []struct{ Price *float32 } }],
		"time.Duration":   validate.SchemaOf[struct{ Wait time.Duration }],
		"contains itself": validate.SchemaOf[tree],
		"unsupported":     validate.SchemaOf[struct{ C chan int }],
		".Money is embedded": validate.SchemaOf[struct {
			nilwire.Money `json:"total"`
			nilwire.Decimal
		}],
		`.N has "minimum=1" in its nil tag`: validate.SchemaOf[struct {
			N int `nil:"minimum=1"`
		}],
		"only a string can": validate.SchemaOf[struct {
			N int `nil:"enum=1|2"`
		}],
		"check it in Resolve": validate.SchemaOf[struct {
			Total nilwire.Money `nil:"min=1"`
		}],
		"at most 15 digits": validate.SchemaOf[struct {
			N int64 `nil:"max=9007199254740993"`
		}],
		"which nothing is": validate.SchemaOf[struct {
			N uint8 `nil:"min=256"`
		}],
		`json options "string"`: validate.SchemaOf[struct {
			N int `json:"n,string"`
		}],
	} {
		_, err := derive()
		assert.ErrorContains(t, err, want)
	}
}
