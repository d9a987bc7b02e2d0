package local_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/internal/chaintest"
	"github.com/nilscript-go/nilscript/dsl/ilang/local"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

const stale = ilang.Code(nilwire.CodePreconditionFailed)

type files = chaintest.Files

var start = files{"a.txt": "aaa", "b.txt": "bb", "in/c.txt": "c", "in/deep/d.md": "d", "out/c.txt": "old", "out/own.txt": "own"}

var effects = []struct {
	chain, preview string
	put            files
	gone           string
}{
	{`[READ|path=a.txt]=>[WRIT:@LOCAL|path=new/n.txt]`, "Write a file\n  make the folder “new”; \n  create “new/n.txt” (3 bytes), overwriting nothing\n  content: “aaa”", files{"new/n.txt": "aaa"}, ""},
	{`[READ|path=a.txt]=>[ENCD|enc=hex]=>[WRIT|path=a.txt]`, "OVERWRITE “a.txt” (3 bytes) with 6 bytes\n  content: “616161”", files{"a.txt": "616161"}, ""},
	{`[EXPT|src=a.txt,fmt=jsonl,dst=e]`, "create “e” (6 bytes)", files{"e": "\"aaa\"\n"}, ""},
	{`[READ|path=a.txt]=>[SAVE]`, "Save a checkpoint\n  make the folder “.ilang”; \n  create “.ilang/checkpoint”", files{".ilang/checkpoint": "aaa"}, ""},
	{`[READ|path=a.txt]=>[CACH|path=k]`, "Store a cache\n  create “k”", files{"k": "aaa"}, ""},
	{`[COPY|src=a.txt,dst=n.txt]`, "create “n.txt” (3 bytes) from “a.txt”, overwriting nothing", files{"n.txt": "aaa"}, ""},
	{`[COPY:@LOCAL|src=a.txt,path=b.txt]`, "OVERWRITE “b.txt” (2 bytes) with 3 bytes from “a.txt”", files{"b.txt": "aaa"}, ""},
	{`[COPY|mch=*.txt,dst=bak]`, "create “bak/b.txt”", files{"bak/a.txt": "aaa", "bak/b.txt": "bb"}, ""},
	{`[MOVE|path=a.txt,dst=out]`, "Move\n  create “out/a.txt” (3 bytes) from “a.txt”, overwriting nothing; \n  delete “a.txt”", files{"out/a.txt": "aaa"}, "a.txt"},
	{`[MOVE|src=in,dst=on]`, "remove the folder “in”", files{"on/c.txt": "c", "on/deep/d.md": "d"}, "in/c.txt in/deep/d.md"},
	{`[LIST|mch=*.txt]=>[Π:MOVE|path=out]`, "delete “b.txt”", files{"out/a.txt": "aaa", "out/b.txt": "bb"}, "a.txt b.txt"},
	{`[SYNC|src=in,dst=out]`, "Sync one way, from “in” to “out”, in 3 changes\n  OVERWRITE “out/c.txt”", files{"out/c.txt": "c", "out/deep/d.md": "d"}, ""},
	{`[DEL:@LOCAL|mch=*.txt]`, "Delete\n  delete “a.txt” (3 bytes); \n  delete “b.txt” (2 bytes)\n", nil, "a.txt b.txt"},
	{`[DEL|path=in]`, "delete “in/deep/d.md” (1 byte); \n  remove the folder “in/deep”", nil, "in/c.txt in/deep/d.md"},
	{`[LIST|mch=**/c.*]=>[Π:DEL]`, "delete “in/c.txt” (1 byte); \n  delete “out/c.txt”", nil, "in/c.txt out/c.txt"},
}

func TestEachFileVerbShowsItsSafeguardDoesJustThatAndIsUndone(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: start})
	for _, e := range effects {
		outcomes, err := r.Runner.Run(t.Context(), r.Parse(e.chain)...)
		require.NoError(t, err, e.chain)
		require.Len(t, outcomes, 1)
		assert.Contains(t, r.Last().Preview["en"], e.preview)
		assert.Equal(t, nilwire.High, r.Last().Tier)
		assert.True(t, outcomes[0].Status.Result.Verified)

		want := maps.Clone(start)
		maps.Copy(want, e.put)
		for name := range strings.FieldsSeq(e.gone) {
			delete(want, name)
		}
		assert.Equal(t, want, r.Files(), e.chain)

		require.NoError(t, r.Runner.Undo(t.Context(), outcomes[0].Proposal.ID), e.chain)
		assert.Contains(t, r.Last().Preview["en"], "Undo a step")
		require.Equal(t, start, r.Files(), e.chain)
	}
}

func TestAFileChangedSinceItsPreviewIsNotTouched(t *testing.T) {
	for chain, meanwhile := range map[string]files{
		`[DEL|path=a.txt]`:                      {"a.txt": "AAA"},
		`[DEL|mch=*.txt]`:                       {"late.txt": "new"},
		`[DEL|path=in]`:                         {"in/deep/late": "new"},
		`[LIST|mch=*.txt]=>[Π:DEL]`:             {"b.txt": "BB"},
		`[READ|path=a.txt]=>[WRIT|path=b.txt]`:  {"b.txt": "BB"},
		`[READ|path=a.txt]=>[WRIT|path=absent]`: {"absent": "new"},
		`[COPY|src=a.txt,dst=n.txt]`:            {"a.txt": "AAA"},
		`[MOVE|src=a.txt,dst=n.txt]`:            {"n.txt": "new"},
		`[SYNC|src=in,dst=out]`:                 {"out/c.txt": "OLD"},
	} {
		r := chaintest.New(t, chaintest.Config{Files: start})
		var want files
		r.Answer = func(nilwire.Proposal) bool {
			for name := range meanwhile { // neither size nor time gives the change away
				before, err := os.Stat(r.Path(name))
				if r.Write(meanwhile); err == nil {
					require.NoError(t, os.Chtimes(r.Path(name), before.ModTime(), before.ModTime()))
				}
			}
			want = r.Files()
			return true
		}
		r.Fails(stale, chain)
		assert.Equal(t, want, r.Files(), chain)
	}
}

func TestThePreviewedContentIsWhatIsWritten(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: start})
	r.Answer = func(nilwire.Proposal) bool { r.Write(files{"a.txt": "swapped"}); return true }
	assert.Equal(t, "aaa", r.Run(`[READ|path=a.txt]=>[CACH|path=n.txt]=>[Ω]`))
	assert.Equal(t, "aaa", r.Files()["n.txt"])
}

func TestAnUndoIsRefusedIfItWouldLoseNewerWork(t *testing.T) {
	for chain, later := range map[string]files{
		`[WRIT|src=a.txt,dst=b.txt]`: {"b.txt": "newer"},
		`[DEL|path=a.txt]`:           {"a.txt": "newer"},
		`[MOVE|src=a.txt,dst=n.txt]`: {"n.txt": "newer"},
		`[COPY|src=in,dst=on]`:       {"on/newer": ""},
	} {
		r := chaintest.New(t, chaintest.Config{Files: start})
		r.Run(chain)
		r.Write(later)
		want := r.Files()
		assert.ErrorContains(t, r.Runner.Undo(t.Context(), r.Last().ID), "has changed", chain)
		assert.Equal(t, want, r.Files())
	}
}

func TestAMoveAndItsUndoKeepModeAndTime(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: start})
	require.NoError(t, os.Chmod(r.Path("in/c.txt"), 0o750))
	describe := func(folder string) string {
		outer, err := os.Stat(r.Path(folder))
		require.NoError(t, err)
		info, err := os.Stat(r.Path(folder + "/c.txt"))
		require.NoError(t, err)
		return fmt.Sprint(outer.Mode(), info.Mode(), info.ModTime())
	}
	want := describe("in")
	r.Run(`[MOVE|src=in,dst=on]`)
	assert.Equal(t, want, describe("on"))
	require.NoError(t, r.Runner.Undo(t.Context(), r.Last().ID))
	assert.Equal(t, want, describe("in"))
}

func TestAStepThatWouldLoseDataOrCannotBeReviewedIsRefused(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: start})
	for chain, code := range map[string]ilang.Code{
		`[MOVE|src=a.txt,dst=./a.txt]`:        ilang.InvalidValue,
		`[MOVE|src=in,dst=in/deep]`:           ilang.InvalidValue,
		`[DEL|path=.]`:                        ilang.InvalidValue,
		`[DEL|path=*.txt]`:                    ilang.EntityNotFound,
		`[DEL|mch=*.none]`:                    ilang.EntityNotFound,
		`[WRIT|src=a.txt,dst=in]`:             ilang.TypeMismatch,
		`[LIST|mch=*/c.txt]=>[Π:MOVE|path=x]`: ilang.Ambiguous,
	} {
		r.Fails(code, chain)
	}
	assert.JSONEq(t, "[]", r.Run(`[LIST|mch=*.none]=>[Π:DEL]=>[Ω]`))
	assert.Equal(t, start, r.Files())
	for i := range local.MaxChanges + 1 {
		r.Write(files{fmt.Sprint("many/", i): ""})
	}
	r.Fails(ilang.CapacityExceeded, `[DEL|path=many]`)
	assert.Empty(t, r.Asked)
}

func TestIntrospectionNamesJustTheVerbsThatAreBound(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Bind: func(h *ilang.Host) {
		h.Sources = append(h.Sources, ilang.Source{Verb: "GET", Entity: "@GH", Open: h.Sources[0].Open})
	}})
	var bound struct{ Verbs, Entities []string }
	require.NoError(t, json.Unmarshal([]byte(r.Run(`[INTR]`)), &bound))
	assert.Equal(t, strings.Fields("@GH @LOCAL @LOG @NULL @PREV @SCREEN @SRC @STDIN"), bound.Entities)

	unbound := strings.Fields(`XLAT REWR EVAL SCOR FRCS ANOM SENT CLST BNCH AUDT CLSF CREA DRFT EXPD SHRT PARA STYL TMPL FILL GEN
		PLAN DECI FIX DPLO REVW LERN TEST WAIT LINK SET TAG EMBD SEND`)
	assert.ElementsMatch(t, ilang.VerbNames(), append(bound.Verbs, unbound...))
	for _, verb := range unbound {
		r.Fails(ilang.Unavailable, "[LIST]=>["+verb+"]")
	}
}

func TestProgressHearsOfEveryByteThatIsRead(t *testing.T) {
	read := 0
	r := chaintest.New(t, chaintest.Config{Files: start, Local: local.Config{Progress: func(bytes int) { read += bytes }}})
	r.Run(`[LIST|mch=*.txt]=>[Π:READ]=>[Π:HASH]`)
	assert.Equal(t, len("aaa")+len("bb"), read)
}

func TestListAndTheInputEntities(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: start, Local: local.Config{Input: strings.NewReader("[1, 2]")}})
	for chain, want := range map[string]string{
		`[LIST]`:                           "a.txt b.txt in/ out/",
		`[LIST|path=in,dep=0]`:             "in/c.txt in/deep/ in/deep/d.md",
		`[LIST|mch=*.txt,dep=2,exc=out/*]`: "a.txt b.txt in/c.txt",
		`[LIST|mch=^[ab],typ=regex]`:       "a.txt b.txt",
		`[LIST|mch=in]=>[Π:LIST]`:          "in/c.txt in/deep/",
		`[READ:@SRC|fmt=json]=>[CNT]`:      "2",
		`[STRM:@STDIN]=>[Δ:@STDIN]=>[CNT]`: "0",
	} {
		assert.Equal(t, strings.Fields(want), strings.Fields(r.Run(chain)), chain)
	}
}
