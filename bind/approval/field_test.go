package approval

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/system"
)

func TestEachKindOfFactMakesItsFieldOrNone(t *testing.T) {
	money := &preview.Fact{Kind: preview.KindMoney}
	fields := fieldsOf(system.Proposal{
		Resolved: []byte(`{"price": {"before": {"amount": "1.000", "currency": "KWD"}, "after": {"amount": "2.000", "currency": "KWD"}},
			"way": "cash", "rate": 0.150, "account": 9007199254740993, "tags": ["a"], "at": "2026-01-15T09:00:00Z"}`),
		Fields: preview.Shape{
			{Name: "price", Kind: preview.KindChange, Of: money},
			{Name: "way", Kind: preview.KindEnum, Values: []string{"cash", "card"}},
			{Name: "rate", Kind: preview.KindDecimal},
			{Name: "account", Kind: preview.KindNumericID},
			{Name: "at", Kind: preview.KindTime},
			{Name: "absent", Kind: preview.KindInteger},
			{Name: "tags", Kind: preview.KindList},
			{Name: "no_fee", Kind: preview.KindMoney},
			{Name: "no_change", Kind: preview.KindChange, Of: money},
		},
	})
	want := []struct{ shown, typed, sent string }{
		{"2.000", "1.250", `1.250`},
		{"cash", "card", `"card"`},
		{"0.150", "٠٫١٢٣٤", `0.1234`},
		{"9007199254740993", "9007199254740992", `9007199254740992`},
		{"2026-01-15T09:00:00Z", "2026-01-١٦T09:00:00Z", `"2026-01-16T09:00:00Z"`},
		{"", "0", `0`},
	}
	require.Len(t, fields, len(want))
	for i, f := range fields {
		assert.Equal(t, want[i].shown, f.Shown)
		unchanged, _ := f.change()
		assert.Nil(t, unchanged, f.Name)

		f.Typed = want[i].typed
		sent, mistake := f.change()
		assert.Equal(t, want[i].sent, string(sent), mistake)
	}
}
