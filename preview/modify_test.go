package preview_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

type repricing struct {
	Order  string `nil:"id"`
	Amount nilwire.Money
	Fee    *nilwire.Money
	Price  preview.Change[nilwire.Money]
	Stock  *preview.Change[int]
	Count  int
	Note   *string
	Tags   []string
	Parts  []nilwire.Money
	Token  string `nil:"secret"`
}

var allButOrder = []string{"Amount", "Fee", "Price", "Stock", "Count", "Note", "Tags", "Parts", "Token"}

func aRepricing() repricing {
	return repricing{
		Order: "SO-1", Amount: sar("200"), Price: preview.Change[nilwire.Money]{Before: sar("10"), After: sar("20")},
		Tags: []string{"a"}, Parts: []nilwire.Money{sar("1")}, Token: "tok",
	}
}

func TestAModificationReplacesOnlyWhatItNames(t *testing.T) {
	_, facts := factsOf(t, aRepricing())
	original := string(facts.JSON())
	want := aRepricing()
	want.Amount, want.Price.After, want.Count, want.Note = sar("80"), sar("15.50"), 3, new("ok")

	for _, amount := range []string{`80`, `"80.00"`, `8e1`, `{"amount":"80","currency":"SAR"}`} {
		modified, refusal := facts.With([]byte(`{"Amount":`+amount+`,"Price":15.5,"Count":3.0,"Note":"ok"}`), allButOrder)
		require.Nil(t, refusal)
		var got repricing
		require.NoError(t, jsonx.Unmarshal(modified.JSON(), &got))
		assert.Equal(t, want, got)
	}
	assert.Equal(t, original, string(facts.JSON()))

	same, refusal := facts.With(nil, nil)
	require.Nil(t, refusal)
	assert.Empty(t, same.Changed(facts))
}

func TestABadModificationIsRefusedAtItsField(t *testing.T) {
	_, facts := factsOf(t, aRepricing())
	for modification, want := range map[string][2]string{
		`{"Order":"SO-2"}`:                         {"Order", "cannot be modified"},
		`{"amount":1}`:                             {"amount", "the facts that can are: Amount,"},
		`{"Amount":80.005}`:                        {"Amount", "never rounded"},
		`{"Amount":"1,000.00"}`:                    {"Amount", "thousands separator"},
		`{"Amount":true}`:                          {"Amount", "must be a number"},
		`{"Amount":{"amount":1,"currency":"USD"}}`: {"Amount", "must stay in SAR"},
		`{"Amount":1,"Amount":2}`:                  {"Amount", "given twice"},
		`{"Fee":{"amount":1,"currency":"USD"}}`:    {"Fee", "none to modify"},
		`{"Price":{"before":1,"after":2}}`:         {"Price.before", "not in the shape"},
		`{"Stock":2}`:                              {"Stock", "no new value"},
		`{"Count":"3"}`:                            {"Count", "whole number"},
		`{"Note":null}`:                            {"Note", "cannot be null"},
		`{"Tags":["a",1]}`:                         {"Tags[1]", "must be a string"},
		`{"Parts":[]}`:                             {"Parts", "has amounts inside it"},
		`{"Token":"mine"}`:                         {"Token", "secret"},
		`[]`:                                       {"modification", "must be an object"},
	} {
		_, refusal := facts.With([]byte(modification), allButOrder)
		require.NotNil(t, refusal, modification)
		assert.Equal(t, nilwire.CodeInvalidArgs, refusal.Code)
		assert.Equal(t, want[0], refusal.Field)
		assert.Contains(t, refusal.Message, want[1])
	}
}

func TestANameThatCouldNeverBeModifiedShowsAtStartUp(t *testing.T) {
	shape, _ := factsOf(t, aRepricing())
	assert.NoError(t, shape.CheckModifiable([]string{"Amount", "Price", "Tags"}))
	for _, name := range []string{"Nothing", "Token", "Parts"} {
		assert.ErrorContains(t, shape.CheckModifiable([]string{name}), name)
	}
}
