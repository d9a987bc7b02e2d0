package preview_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

// wordsFor returns English words under another tag, with a frame that adds little.
func wordsFor(tag string) preview.Language {
	words := preview.English()
	words.Tag, words.Frame = tag, "{actor} {action}"
	return words
}

func TestLocalesTakeTheClosestTemplateUnderAWireKey(t *testing.T) {
	shape, facts := factsOf(t, struct{}{})
	renderer, err := preview.Compile(shape, preview.Templates{"en": "color", "en-GB": "colour", "es": "es", "zh-Hant": "hant"},
		wordsFor("en"), wordsFor("es"), wordsFor("zh-Hant"))
	require.NoError(t, err)

	rendered, err := renderer.Render(facts, preview.Setting{Actor: "g", Locales: []string{
		"en_us", "en-GB-u-ca-gregory", "es-419", "es", "zh-Hant-TW", "zh-CN", "sw", "und", "not a tag",
	}})
	require.NoError(t, err)
	assert.Equal(t, nilwire.Preview{"en-US": "g color", "en-GB": "g colour", "es": "g es", "zh-TW": "g hant"}, rendered.Text)

	for locale, want := range map[string]bool{"en-AU": true, "zh-HK": true, "zh": false, "sw": false, "ca": false, "": false, "und-US": false} {
		assert.Equal(t, want, renderer.Covers(locale), locale)
	}
}

func TestARegionCanHaveWordsOfItsOwn(t *testing.T) {
	levant := preview.Arabic()
	levant.Tag, levant.Months[0] = "ar-JO", "كانون الثاني"
	shape, facts := factsOf(t, one[preview.Date]{preview.Date{Year: 2027, Month: 1, Day: 31}})
	renderer, err := preview.Compile(shape, preview.Templates{"ar": "{V}"}, levant)
	require.NoError(t, err)
	rendered, err := renderer.Render(facts, preview.Setting{Actor: "g", Locales: []string{"ar-JO", "ar-SA"}})
	require.NoError(t, err)
	assert.Contains(t, rendered.Text["ar-JO"], "كانون الثاني")
	assert.Contains(t, rendered.Text["ar-SA"], "يناير")
}

func TestInPicksTheReadersLanguage(t *testing.T) {
	p := nilwire.Preview{"ar-SA": "a", "en": "b", "fr": "c", "fr-CA": "d"}
	for want, wanted := range map[string][][]string{
		"ar-SA": {{"ar"}, {"ar-EG", "en"}, {"de", "ar-SA"}, {"de, en;q=0.5, ar;q=0.8"}},
		"en":    {nil, {"de"}, {"!"}, {"en-GB"}},
		"fr":    {{"fr-FR"}},
		"fr-CA": {{"FR-ca"}},
	} {
		for _, reader := range wanted {
			text, locale := preview.In(p, reader...)
			assert.Equal(t, []string{want, p[want]}, []string{locale, text}, "%q", reader)
		}
	}
	text, _ := preview.In(nilwire.Preview{"tr": "t", "ar": "a"}, "de")
	assert.Equal(t, "a", text)
	text, _ = preview.In(nil, "en")
	assert.Empty(t, text)
}
