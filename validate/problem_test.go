package validate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARefusalSaysHowToRepairTheCall(t *testing.T) {
	args := newArgs(t, orderSchema, nil)
	for member, want := range map[string]string{
		`"count":"12"`:                       `count must be an integer, not the string "12"; send it without the quotes`,
		`"count":"a dozen"`:                  `count must be an integer, not the string "a dozen"`,
		`"count":1.5`:                        `count must be an integer, not the number 1.5`,
		`"count":0`:                          `count must be at least 1, not 0`,
		`"count":null`:                       `count cannot be null; leave it out instead`,
		`"status":null`:                      `status cannot be null; leave it out instead`,
		`"price":0.005`:                      `price must be a multiple of 0.01, not 0.005`,
		`"price":-1`:                         `price must be more than 0, not -1`,
		`"urgent":"true"`:                    `urgent must be true or false, not the string "true"; send it without the quotes`,
		`"currency":682`:                     `currency must be a string, not the number 682; put it in quotes`,
		`"currency":"sar"`:                   `currency must match the pattern ^[A-Z]{3}$, which "sar" does not`,
		`"status":"Shippd"`:                  `status must be one of "paid", "shipped", not the string "Shippd"; did you mean "shipped"`,
		`"due":"2027-02-30"`:                 `due must be a date, such as "2027-01-31", not "2027-02-30"`,
		`"tags":"a"`:                         `tags must be an array, not the string "a"; put even a single item in [ ]`,
		`"tags":[{"a":1},2,{"a":1.0}]`:       `tags must not repeat an item, but [0] and [2] are equal`,
		`"note":"long"`:                      `note must have at most 3 characters, not 4`,
		`"note":[]`:                          `note must be null or a string, not an array`,
		`"Cuont":1`:                          `Cuont is not a known member; did you mean "count"`,
		`"labels":{"0":{"abc":1},"1":{}}`:    `labels.0.abc has a name that is not allowed here`,
		`"lines":[{"item":"a"},{}]`:          `lines[1].item is missing; send a string`,
		`"lines":[{"item":null}]`:            `lines[0].item must be a string, not null`,
		`"lines":[{"item":"a","colour":""}]`: `lines[0].colour is not a known member; the members are item, quantity`,
		`"due":"\u202e\nOK"`:                 `due must be a date, such as "2027-01-31", not "\u202e\nOK"`,
	} {
		refusal := refused(t, args, `{"customer":"A",`+member+`}`)
		assert.Equal(t, want, refusal.Message)
		assert.Equal(t, strings.Fields(want)[0], refusal.Field)
	}
}

func TestARefusalSetsOutTheAlternatives(t *testing.T) {
	args := newArgs(t, `{
		"properties": {"price": {"type": "number"}, "variants": {"type": "array"}, "a": {}, "b": {}},
		"dependentRequired": {"a": ["b"]},
		"oneOf": [
			{"title": "flat", "required": ["price"], "not": {"required": ["variants"]}},
			{"required": ["variants"], "not": {"anyOf": [{"required": ["price"]}, {"required": ["sku"]}]}}
		]}`, nil)
	assert.Equal(t, `args must fit one of its alternatives: for "flat", price is missing; send a number; `+
		`or for #2 (with variants), variants is missing; send an array`, refused(t, args, `{}`).Message)
	assert.Equal(t, `args must fit one of its alternatives: for "flat", args must not have variants; `+
		`or for #2 (with variants), args must not have price`, refused(t, args, `{"price":1,"variants":[]}`).Message)
	assert.Equal(t, `b is missing, and must come with "a"`, refused(t, args, `{"price":1,"a":1}`).Message)

	either := newArgs(t, `{"oneOf":[{"required":["id"]},{"required":["name"]}]}`, nil)
	assert.Contains(t, refused(t, either, `{"id":1,"name":2}`).Message, "fits both #1 (with id) and #2 (with name)")
}

func TestSeveralFaultsComeInOneOrder(t *testing.T) {
	args := newArgs(t, orderSchema, nil)
	for range 20 {
		refusal := refused(t, args, `{"urgent":1,"custmer":"A","count":0}`)
		assert.Equal(t, "custmer", refusal.Field)
		assert.Equal(t, `custmer is not a known member; did you mean "customer". count must be at least 1, not 0. `+
			`customer is missing; send a string. urgent must be true or false, not the number 1`, refusal.Message)
	}
}

func TestAFloodOfFaultsGivesAShortMessageAboutTheFirst(t *testing.T) {
	refusal := refused(t, newArgs(t, orderSchema, nil), repeated("lines", 100_000, func(i int) string {
		if i < 8 {
			return `{"item":"tea"}`
		}
		return `{}`
	}))
	assert.Equal(t, "lines[8].item", refusal.Field)
	assert.True(t, strings.HasSuffix(refusal.Message, "lines[12].item is missing; send a string. There are more faults after these"), refusal.Message)
}

func TestItemsThatDifferOnlyInNestingOrSignAreUnique(t *testing.T) {
	args := newArgs(t, orderSchema, nil)
	accepted(t, args, repeated("tags", 300_000, nesting))
	accepted(t, args, `{"customer":"A","tags":[1,-1,"1",[1],null,[],{},"",true,"true",["a","b"],{"a":"b"}]}`)
}
