package ilang_test

import (
	"bytes"
	"encoding/csv"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/internal/standard"
)

func stepOf(t *testing.T, text string) ilang.Step {
	t.Helper()
	chains, err := ilang.Parse([]byte(text))
	require.NoError(t, err, text)
	return chains[0][0]
}

func TestTheWordsAreThoseOfTheDictionary(t *testing.T) {
	rows, err := csv.NewReader(bytes.NewReader(standard.Read(t, "standard/ilang/dictionary.csv"))).ReadAll()
	require.NoError(t, err)
	var verbs []string
	for _, row := range rows {
		switch kind, name, alias := row[0], row[1], row[2]; kind {
		case "verb":
			verbs = append(verbs, name)
			assert.Equal(t, name, stepOf(t, "["+name+"|op=NOOP]").Verb)
			if alias != "" {
				assert.Equal(t, name, stepOf(t, "["+alias+"|op=NOOP]").Verb)
			}
		case "modifier":
			assert.Equal(t, "1", stepOf(t, "[NOOP|"+name+"=1]").Modifiers[name])
		case "entity":
			assert.Equal(t, name, stepOf(t, "[READ:"+name+"]").Entity)
		case "declaration", "declaration_narrative":
			assert.Equal(t, "HELP", stepOf(t, "::"+name+"{a}\n[HELP]").Verb)
		}
	}
	assert.Len(t, verbs, 88)
	assert.ElementsMatch(t, verbs, ilang.VerbNames())
}

var specification = flag.String("spec", "", "a copy of I-Lang's SPEC.md, whose every chain must parse")

func TestEveryChainInTheSpecificationParses(t *testing.T) {
	if *specification == "" {
		t.Skip("the specification is not ours to keep; name a copy with -spec")
	}
	text, err := os.ReadFile(*specification)
	require.NoError(t, err)
	_, body, _ := strings.Cut(string(text), "\n## ") // the title has its credits in brackets
	chains := regexp.MustCompile("(?m)(?:^|`)(\\[[^`\n]*\\])(?:$|`)").FindAllStringSubmatch(body, -1)
	parsed := 0
	for _, found := range chains {
		if chain := found[1]; !strings.HasPrefix(chain, "[VERB") && chain != "[]" { // which are the grammar's placeholders
			got, err := ilang.Parse([]byte(chain))
			require.NoError(t, err, chain)
			assert.Len(t, got[0], 1+strings.Count(chain, "=>"), chain)
			parsed++
		}
	}
	assert.GreaterOrEqual(t, parsed, 13)
}

func TestEachPublishedRiskClassHolds(t *testing.T) {
	names, err := filepath.Glob(standard.Path(t, "seeds/002*"))
	require.NoError(t, err)
	require.Len(t, names, 1)
	text, err := os.ReadFile(names[0])
	require.NoError(t, err)
	rows := regexp.MustCompile(`(?m)^\| ([A-Z, ]+) \| (Safe|Guarded|Dangerous) \|`).FindAllStringSubmatch(string(text), -1)
	assert.Len(t, rows, 15)
	for _, row := range rows {
		for verb := range strings.SplitSeq(row[1], ", ") {
			assert.EqualValues(t, strings.ToLower(row[2]), stepOf(t, "["+verb+":@LOCAL]").Risk(), verb)
		}
	}
}

func TestOnlyVerbsWithSideEffectsAreMoreThanSafe(t *testing.T) {
	byRisk := map[ilang.Risk][]string{}
	for _, verb := range ilang.VerbNames() {
		risk := ilang.Step{Verb: verb}.Risk()
		byRisk[risk] = append(byRisk[risk], verb)
	}
	assert.Equal(t, strings.Fields("DEL DPLO RUN"), byRisk[ilang.Dangerous])
	assert.Equal(t, strings.Fields("CACH COPY CREA LINK MOVE SAVE SEND SET SYNC TAG WRIT"), byRisk[ilang.Guarded])
	assert.Len(t, byRisk[ilang.Safe], 74)
}

func TestRiskFollowsTheDestinationAndWhatIsApplied(t *testing.T) {
	for risk, steps := range map[ilang.Risk]string{
		ilang.Safe: `[FMT|dst=@SCREEN] [FMT|dst=@NULL] [Ω|dst=@LOG] [Π:READ] [LOOP|op=CNT] [TEST] [FIX:@PREV] [FIX:@SRC]`,
		ilang.Guarded: `[FMT|dst=a.json] [EXPT|dst=@LOCAL,path=a] [Ω|dst=@GH] [LOG|dst=@MINE] [Π:READ|dst=a]
			[Π:WRIT] [LOOP|op=SEND] [FIX:@LOCAL|path=a] [FIX|path=a] [TEST:@WORKER]`,
		ilang.Dangerous: `[Π:DEL] [BATC|op=RUN] [BATC:@LOCAL|op="DEL"] [LOOP|op=DPLO] [λ|op=DEL] [DEL|dst=@NULL]`,
	} {
		for text := range strings.FieldsSeq(steps) {
			assert.Equal(t, risk, stepOf(t, text).Risk(), text)
		}
	}
	assert.Equal(t, ilang.Dangerous, ilang.Step{Verb: "ZAP"}.Risk(), "a step that was not parsed fails closed")
}
