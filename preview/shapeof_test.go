package preview_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

func TestTagsReachTheItemsOfAListAndTheSidesOfAChange(t *testing.T) {
	shape, err := preview.ShapeOf[struct {
		Orders []string               `json:"orders,omitzero" nil:"id"`
		Status preview.Change[string] `nil:"enum=open|paid"`
	}]()
	require.NoError(t, err)
	assert.Equal(t, preview.Shape{
		{Name: "orders", Kind: preview.KindList, Optional: true, Of: &preview.Fact{Kind: preview.KindID}},
		{Name: "Status", Kind: preview.KindChange, Of: &preview.Fact{Kind: preview.KindEnum, Values: []string{"open", "paid"}}},
	}, shape)
}

type writeOnly string

func (writeOnly) MarshalText() ([]byte, error) { return []byte("***"), nil }

type secret[T any] struct {
	V T `nil:"secret"`
}

func TestWhatWouldNotSurviveJSONIsRefused(t *testing.T) {
	for _, c := range []struct {
		want   string
		derive func() (preview.Shape, error)
	}{
		{".V.n is left out of JSON", preview.ShapeOf[secret[struct{ n int }]]},
		{"is left out of JSON", preview.ShapeOf[struct {
			N int `json:"-"`
		}]},
		{"use nilwire.Decimal", preview.ShapeOf[one[[]float64]]},
		{"use nilwire.Decimal", preview.ShapeOf[secret[map[string]float32]]},
		{"would not come back", preview.ShapeOf[secret[any]]},
		{"would not come back", preview.ShapeOf[one[chan int]]},
		{"would not come back", preview.ShapeOf[one[**int]]},
		{"but not both", preview.ShapeOf[secret[writeOnly]]},
		{"time.Duration", preview.ShapeOf[one[time.Duration]]},
		{"JSON cannot hold", preview.ShapeOf[secret[map[bool]int]]},
		{"is a map", preview.ShapeOf[one[map[string]string]]},
		{"contains itself", preview.ShapeOf[node]},
		{"cannot hold facts", preview.ShapeOf[nilwire.Money]},
		{"is embedded", preview.ShapeOf[struct{ *stamp }]},
		{"no other fact beside it", preview.ShapeOf[struct {
			stamp
			At string
		}]},
		{"write omitzero", preview.ShapeOf[struct {
			Note *string `json:",omitempty"`
		}]},
		{`"secert" in its nil tag`, preview.ShapeOf[struct {
			Card string `nil:"secert"`
		}]},
		{"bound args and not facts", preview.ShapeOf[struct {
			Nights int `nil:"min=1"`
		}]},
		{"does not fit", preview.ShapeOf[struct {
			On bool `nil:"id"`
		}]},
	} {
		_, err := c.derive()
		assert.ErrorContains(t, err, c.want)
	}
}

func TestAMistakeInAHandWrittenShapeIsNamed(t *testing.T) {
	endless := &preview.Fact{Name: "a", Kind: preview.KindList}
	endless.Of = endless
	for want, fact := range map[string]preview.Fact{
		"unknown kind":       {Name: "a"},
		"needs a name":       {Kind: preview.KindText},
		"must have Values":   {Name: "a", Kind: preview.KindEnum},
		"must have Of":       {Name: "a", Kind: preview.KindChange},
		"only an object may": {Name: "a", Kind: preview.KindText, Facts: preview.Shape{{}}},
		"mark it secret":     {Name: "a", Kind: preview.KindOpaque},
		"a secret Of":        {Name: "a", Kind: preview.KindList, Of: &preview.Fact{Kind: preview.KindText, Secret: true}},
		"nested past":        *endless,
	} {
		assert.ErrorContains(t, preview.Shape{fact}.Validate(), want)
	}
}
