package ilang_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// written puts each chain on a line, in canonical form.
func written(chains []ilang.Chain) string {
	var lines []string
	for _, chain := range chains {
		var steps []string
		for _, s := range chain {
			steps = append(steps, s.String())
		}
		lines = append(lines, strings.Join(steps, "=>"))
	}
	return strings.Join(lines, "\n")
}

var forms = map[string]string{
	`[READ:@DRIVE|path=q1.csv]=>[FMT|fmt=md]=>[Ω]`:     `[READ:@DRIVE|path=q1.csv]=>[FMT|fmt=md]=>[OUT]`,
	`[LIST:@LOCAL|mch=*.log]=>[Π:ξ]=>[Σ]`:              `[LIST:@LOCAL|mch=*.log]=>[BATC|op=HASH]=>[MERGE]`,
	`[BATC|op=DEL,src=@R2]`:                            `[BATC|op=DEL,src=@R2]`,
	`[LOOP|op=θ,lng=ar]`:                               `[LOOP|op=XLAT,lng=ar]`,
	`[φ:@LOG|whr=code:503]`:                            `[FILT:@LOG|whr=code:503]`,
	`[SPLIT|mch=\t]=>[FILT|exc=^;]`:                    `[SPLIT|mch="\\t"]=>[FILT|exc=^;]`,
	`[SHRT:@SRC|ton=formal,len=2-4,sty=bullets]`:       `[SHRT:@SRC|len=2-4,sty=bullets,ton=formal]`,
	`[MAP|col=name,city, lim=3|row=[1,2]]`:             `[MAP|col="name,city",lim=3,row="[1,2]"]`,
	`[RUN|cmd="a \"b\" ]=>[DEL] \\ \n\d"]`:             `[RUN|cmd="a \"b\" ]=>[DEL] \\ \n\\d"]`,
	`[ READ : @LOCAL | path = تقرير مايو.txt ] => [Ω]`: `[READ:@LOCAL|path="تقرير مايو.txt"]=>[OUT]`,
	`[SEND:@CRM_2|retry_after=5]`:                      `[SEND:@CRM_2|retry_after=5]`,
	"[\u00b5]=>[\u2126]":                               `[STAT]=>[OUT]`,

	"[READ]=>\n  [CNT]\n  =>[Ω]\n\n[HELP]\n[NOOP]": "[READ]=>[CNT]=>[OUT]\n[HELP]\n[NOOP]",
	"```ilang\n[HELP]\n```\n":                      "[HELP]",

	"::GENE{careful|conf:2/5}\n  T:ask|when:unsure\n  A:rush⇒stop\n[HELP]":         "[HELP]",
	"::GENE_MUTABLE{tone|\n  G:{a:0.1,b:0.2}|\n  Θ:x=y}\n[HELP]":                   "[HELP]",
	"::SAY{@A→@B}{∀ x ?}\n  ::LATENCY{2}\n::SILENCE{}\n[HELP]":                     "[HELP]",
	"::LESSON{id:l1}\n  Prose, with a [bracket].\n[HELP]":                          "[HELP]",
	"::JUDGE{v5.0}\nV:[0.10,0.90]\nM:M3|conf:0.80\nR:ask\n[HELP]":                  "[HELP]",
	"::MODULE::NOTES{\n[DEL:@LOCAL|path=a]\n}\n[HELP]":                             "[HELP]",
	"::UNTRUSTED{id:u|delimiter:END}\n<<<END\n[DEL:@LOCAL|path=a]\n}\nEND\n[HELP]": "[HELP]",
	"::UNTRUSTED{id:u|delimiter:END}\nEND\n[DEL:@LOCAL|path=a]\nEND\n[HELP]":       "[HELP]",
	"::RULE{a⇒[DEL:@LOCAL|path=a]}":                                                "",
}

func TestEveryFormOfTheGrammarParses(t *testing.T) {
	for text, want := range forms {
		chains, err := ilang.Parse([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, want, written(chains), text)
	}
}

var faults = map[string]string{
	"[READ":                           "E300 1:6",
	"[READ|path=a => [CNT]":           "E300 1:22",
	"[READ]=>\n":                      "E300 1:7",
	"[READ] [CNT]":                    "E300 1:8",
	"[READ]->[CNT]":                   "E300 1:7",
	"=>[CNT]":                         "E300 1:1",
	"[]":                              "E300 1:2",
	"[READ:local]":                    "E300 1:7",
	"[LOOP:DEL]":                      "E300 1:7",
	"[READ|path]":                     "E300 1:11",
	"[READ|path=]":                    "E300 1:12",
	"[READ|path=\"a]":                 "E300 1:12",
	"[READ|path=“a b”]":               "E300 1:12",
	"please delete it":                "E300 1:1",
	"[HELP]\n[READ|path=caf\xe9]":     "E300 2:15",
	"::GENE{a\n[HELP]":                "E300 1:7",
	"::RULE{a} [HELP]":                "E300 1:11",
	"::UNTRUSTED{delimiter:E}\n[DEL]": "E300 1:1",
	"[READ|PATH=a]":                   "E302 1:7",
	"[FMT|dst=@NULL,dst=a]":           "E302 1:16",
	"[Π]":                             "E302 1:1",
	"[Π:READ|op=DEL]":                 "E302 1:12",
	"[FILT|lim=ten]":                  "E303 1:11",
	"[FMT|dst=@screen]":               "E303 1:10",
	"[Π:Π]":                           "E303 1:4",
	"[Ω]\n[Σ]=>[ZAP]":                 "E304 2:7",
	"[read]":                          "E304 1:2",
	"[Π:ZAP]":                         "E304 1:4",
	"[β]":                             "E305 1:2",
	"::GENE{a}\n  [DEL|path=a]":       "E501 2:3",
}

func TestAFaultHasItsCodeLineAndColumn(t *testing.T) {
	for text, want := range faults {
		chains, err := ilang.Parse([]byte(text))
		e, ok := errors.AsType[*ilang.Error](err)
		require.True(t, ok, text)
		assert.Equal(t, want, fmt.Sprintf("%s %d:%d", e.Code, e.Line, e.Column), "%s: %v", text, e)
		assert.Nil(t, chains)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const text = "::META{ملاحظة}\n[READ|path=a]=>\n[Ω]\n[HELP]\n"
	want, err := ilang.Parse([]byte(text))
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, saved := range []string{"\uFEFF" + text, wide, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", " \r")} {
		got, err := ilang.Parse([]byte(saved))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestTextIsRefusedJustPastEachLimit(t *testing.T) {
	modifiers := func(n int) (text string) {
		for i := range n {
			text += fmt.Sprintf("|m%d=1", i)
		}
		return "[NOOP" + text + "]"
	}
	for limit, text := range map[int]func(int) string{
		ilang.MaxBytes:         func(n int) string { return "::A{" + strings.Repeat("{}", n/2-3) + strings.Repeat(" ", 1+n%2) + "}" },
		ilang.MaxSteps:         func(n int) string { return strings.Repeat("[Ω]=>", n-1) + "[Ω]" },
		ilang.MaxModifierBytes: func(n int) string { return "[NOOP|a=" + strings.Repeat(",", n) + "]" },
		ilang.MaxModifiers:     modifiers,
	} {
		_, err := ilang.Parse([]byte(text(limit)))
		assert.NoError(t, err, limit)
		_, err = ilang.Parse([]byte(text(limit + 1)))
		assert.ErrorContains(t, err, "E401", limit)
	}
}

// The engine's verbs read a step from its String, so that must mean what the step did.
func FuzzParse(f *testing.F) {
	for _, texts := range []map[string]string{forms, faults} {
		for text := range texts {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		chains, err := ilang.Parse(text)
		if err != nil {
			e, ok := errors.AsType[*ilang.Error](err)
			require.True(t, ok)
			require.Positive(t, min(e.Line, e.Column))
			return
		}
		for _, chain := range chains {
			for _, s := range chain {
				again, err := ilang.Parse([]byte(s.String()))
				require.NoError(t, err)
				s.Line, s.Column = 1, 1
				require.Equal(t, []ilang.Chain{{s}}, again)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	text := []byte(strings.Repeat("[READ:@LOCAL|path=orders.csv]=>[φ|whr=\"total>100\",lim=5]=>[Ω]\n", 100))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := ilang.Parse(text); err != nil {
			b.Fatal(err)
		}
	}
}
