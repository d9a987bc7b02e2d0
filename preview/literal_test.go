package preview_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/preview"
)

func TestALiteralIsShownAsItIs(t *testing.T) {
	shape := preview.Shape{{Name: "n", Kind: preview.KindInteger}}
	facts, err := shape.Read([]byte(`{"n": 7}`))
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(11, 12))
	for range 2000 {
		label := make([]byte, random.IntN(7))
		for i := range label {
			label[i] = "{}'#n"[random.IntN(5)]
		}
		r, err := preview.Compile(shape, preview.Templates{"en": "Make " + preview.Literal(string(label)) + " {n}"})
		require.NoError(t, err, "%s", label)
		shown, err := r.Render(facts, preview.Setting{Actor: "a", Locales: []string{"en"}, Zone: time.UTC})
		require.NoError(t, err)
		require.Equal(t, "Requested by a: Make "+string(label)+" 7", shown.Text["en"])
	}
}
