package preview_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

func TestAMistakeInATemplateIsNamedWithItsPosition(t *testing.T) {
	shape, _ := factsOf(t, anInvoice(0))
	for template, want := range map[string]string{
		"دفع {Totl}":                         `character 5: {Totl} is not a fact; the facts at that point are Number, Customer, Status, Note, Tags, Lines, Total`,
		"{Customer.Nam}":                     "the facts at that point are Name, Phone",
		"{Lines.Item}":                       "{Lines, list, each {…}}",
		"{.}":                                "is not a fact",
		"a {Token}":                          "character 3: Token is secret",
		"{Lines, list, each {{Cost}}}":       "character 21: Lines[].Cost is secret",
		"{Note}":                             "Note may be absent",
		"{Note, optional, present {{Note}}}": `no case for "absent"`,
		"{Note, optional, present {} absent {{Note}}}": "Note may be absent",
		"{Total, optional, present {} absent {}}":      "Total is always there",
		"{Status, select, draft {a}}":                  `no case for "To Bill"`,
		"{Status, select, drfat {a} other {b}}":        `the case "drfat" is not one of`,
		"{Status, select, draft {a} draft {b}}":        "a name of its own",
		"{Status, select}":                             "no case for",
		"{Total, select, other {a}}":                   "select cannot take Total",
		"{Total, sign, zero {a} other {#}}":            "the sign of Total would be lost",
		"{Total, sign, negative {#} positive {#}}":     `no case for "zero"`,
		"{Tags, plural, one {a}}":                      `no case for "other"`,
		"{Tags, plural, =1.0 {a} other {b}}":           `the case "=1.0"`,
		"{Tags, list, each {{Tags, list, each {}}}}":   "inside its own items",
		"{Customer}":                "show its members one by one",
		"{Total, currency}":         `"currency" is not one of`,
		"{Total, number, integer}":  "takes nothing after it",
		"a {Total":                  "character 3: this { is not closed",
		"{Status, select, other {a": "is not closed",
		"a}":                        "character 2: this } closes nothing",
		"{}":                        "names no fact",
		"l'{Total}":                 "write '' for an apostrophe",
		" ":                         "is empty",
	} {
		_, err := preview.Compile(shape, preview.Templates{"ar": invoiceTemplates["ar"], "en": template})
		assert.ErrorContains(t, err, `template "en"`, template)
		assert.ErrorContains(t, err, want, template)
	}
}

func TestEveryAmountIsShownWhicheverCasesAreTaken(t *testing.T) {
	type facts struct {
		Rush  bool
		Tags  []string
		Fee   nilwire.Money `json:",omitzero"`
		Price preview.Change[nilwire.Money]
		Parts []nilwire.Money
		Cost  nilwire.Money `nil:"secret"`
	}
	shape, err := preview.ShapeOf[facts]()
	require.NoError(t, err)
	const fee = "{Fee, optional, present {{Fee}} absent {}}"

	for _, template := range []string{
		fee + "{Price}{Parts}",
		fee + "{Price.before}{Price.after, sign, zero {free} negative {#} positive {#}}{Parts, list, each {{.}} empty {}}",
		fee + "{Rush, select, true {{Price}} false {{Price}}}{Parts, plural, =0 {} other {{Parts}}}",
	} {
		renderer, err := preview.Compile(shape, preview.Templates{"en": template})
		require.NoError(t, err, template)
		assert.True(t, renderer.ShowsMoney())
	}
	for template, want := range map[string]string{
		"{Price}{Parts}": "the amount Fee is left out",
		"{Price}{Parts}{Fee, optional, present {a fee} absent {}}": "the amount Fee is left out",
		fee + "{Price.after}{Parts}":                               "the amount Price.before is left out",
		fee + "{Price}{Parts, plural, other {#}}":                  "the amount Parts[] is left out",
		fee + "{Parts}{Rush, select, true {{Price}} false {}}":     `the case "false" can leave out the amount Price.before`,
		fee + "{Parts}{Tags, list, each {{Price}}}":                "the amount Price.before is left out",
	} {
		_, err := preview.Compile(shape, preview.Templates{"en": template})
		assert.ErrorContains(t, err, want, template)
	}

	renderer, err := preview.Compile(preview.Shape{{Name: "Cost", Kind: preview.KindMoney, Secret: true}}, preview.Templates{"en": "Restock"})
	require.NoError(t, err)
	assert.False(t, renderer.ShowsMoney())
}

func TestATemplateNeedsALocaleWithWords(t *testing.T) {
	for want, templates := range map[string]preview.Templates{
		"there is no template":    nil,
		"pass a preview.Language": {"fr": "a"},
		"BCP 47":                  {"english!": "a"},
		"two-letter":              {"fil": "a"},
		"given twice":             {"en-GB": "a", "en_gb": "b"},
	} {
		_, err := preview.Compile(nil, templates)
		assert.ErrorContains(t, err, want)
	}
}

func TestALanguageMustBeWholeAndNameTheActor(t *testing.T) {
	for want, spoil := range map[string]func(*preview.Language){
		"Frame must hold": func(l *preview.Language) { l.Frame = "{action}" },
		"Date must hold":  func(l *preview.Language) { l.Date = "{day} {month} {yr}" },
		"Time must hold":  func(l *preview.Language) { l.Time = "{date} {clock}" },
		"an empty field":  func(l *preview.Language) { l.Months[11] = "" },
		"BCP 47":          func(l *preview.Language) { l.Tag = "" },
	} {
		language := preview.English()
		spoil(&language)
		_, err := preview.Compile(nil, preview.Templates{"en": "a"}, language)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzWhatCompilesRendersEveryAmountAndNoSecret(f *testing.F) {
	shape, facts := factsOf(f, anInvoice(2))
	f.Add(invoiceTemplates["en"])
	f.Add("{Total, sign, negative {#} other {'#' #}} {Tags} {Lines, list, each {{Price}{Number}} empty {}}")
	f.Fuzz(func(t *testing.T, template string) {
		renderer, err := preview.Compile(shape, preview.Templates{"en": template})
		if err != nil {
			return
		}
		rendered, err := renderer.Render(facts, preview.Setting{Actor: "g", Locales: []string{"en"}})
		require.NoError(t, err)
		assert.Equal(t, []nilwire.Money{sar("15"), sar("15"), sar("30")}, rendered.Amounts)
		assert.Contains(t, rendered.Text["en"], "SAR 30.00")
		assert.NotContains(t, string(rendered.Resolved), "9.00")
	})
}
