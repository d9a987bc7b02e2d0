package checklist

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheWorstOfSeveralResultsStands(t *testing.T) {
	report, a := NewReport("till"), Assertions()[0]
	for _, step := range [][2]Status{{Pass, Pass}, {NotExercised, NotExercised}, {Pass, NotExercised}, {Fail, Fail}, {NotExercised, Fail}} {
		report.Add(Result{Assertion: a, Status: step[0]})
		assert.Equal(t, []string{"ENV-1"}, report.With(step[1]))
	}
}

func TestAServersWordsStayTextInTheReport(t *testing.T) {
	result := Result{Assertion: Assertions()[0], Status: Fail, Reason: "it said \"no\" |\n| **pass** <img> [x](y)\x1b\u202e"}
	assert.Equal(t, `it said "no" |[U+000A]| **pass** <img> [x](y)[U+001B][U+202E]`, result.Account())

	report := NewReport("till")
	report.Add(result)
	assert.Contains(t, report.Markdown(), `| **fail** | N | it said "no" \|\[U+000A]\| \*\*pass\*\* \<img> \[x](y)\[U+001B]\[U+202E] |  |`)
}

func TestAnAmountIsFoundInAnyScriptAndNeverInsideAnother(t *testing.T) {
	assert.Equal(t, []string{"125050", "125050", "125050", "1125050", "7"}, numbersIn("1,250.50 or ١٬٢٥٠٫٥٠ or 1\u202f250,50, not 11,250.50 for INV-7."))
}

func TestAMissingIDKeepsItsForm(t *testing.T) {
	for id, want := range map[string]string{
		`"SO-1001"`: `"SO-100190417"`, `17`: `1790417`,
		`"01234567-89ab-4def-8123-456789abcdef"`: `"56789123-45ab-9def-4678-912345abcdef"`,
	} {
		assert.Equal(t, want, string(missingID([]byte(id))))
	}
}
