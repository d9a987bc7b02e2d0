package transform

import (
	"context"
	"fmt"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// work is a verb's job once its modifiers have been read.
type work func(ilang.Value) (ilang.Value, error)

var table = []struct {
	verbs, modifiers string
	prepare          func(ilang.Modifiers) (work, error)
}{
	{"FILT MTCH", "whr mch exc typ col lim off top bot", filter},
	{"SCAN", "whr mch exc typ", scan},
	{"CNT", "whr mch exc typ", count},
	{"CHEK", "whr mch exc typ", check},
	{"MAP", "col", project},
	{"DEDU", "col", deduplicate},
	{"SORT", "srt typ lim off top bot", sorted(+1)},
	{"RANK", "srt typ lim off top bot", sorted(-1)},
	{"STAT", "col", statistics},
	{"REDU", "col typ", reduce},
	{"TRND", "col srt", trend},
	{"CORR", "col", correlate},
	{"EXTC", "col mch typ whr", extract},

	{"SPLIT", "mch typ", split},
	{"MERGE", "mch", merge},
	{"CHNK", "cap", chunk},
	{"FLAT", "", plain(flatten)},
	{"GRP NEST", "grp", group},
	{"PIVT", "row col val", pivot},
	{"TRNS", "", plain(transpose)},

	{"FMT EXPT", "fmt", format},
	{"CONV", "fmt typ col", convert},
	{"PARS", "fmt mch", parse},
	{"VALD", "fmt mch", validate},

	{"ENCD", "enc", encode},
	{"DECD", "enc", decode},
	{"HASH", "", plain(digest)},
	{"CMPR", "", plain(compress)},
	{"EXPN", "", plain(expand)},
	{"DIFF", "", plain(difference)},

	{"DESC", "", plain(describe)},
	{"NOOP", "", plain(unchanged)},
	{"HELP", "", plain(help)},
}

// Funcs returns the verbs, for [ilang.Host.Funcs].
func Funcs() (funcs []ilang.Func) {
	for _, row := range table {
		for verb := range strings.FieldsSeq(row.verbs) {
			funcs = append(funcs, ilang.Func{
				Verb: verb, Modifiers: strings.Fields(row.modifiers), NoInput: verb == "HELP" || verb == "NOOP",
				Prepare: func(m ilang.Modifiers) (ilang.Transform, error) {
					do, err := row.prepare(m)
					return func(_ context.Context, v ilang.Value) (ilang.Value, error) { return do(v) }, err
				},
			})
		}
	}
	return funcs
}

func plain(do work) func(ilang.Modifiers) (work, error) {
	return func(ilang.Modifiers) (work, error) { return do, nil }
}

func need(m ilang.Modifiers, names ...string) error {
	for _, name := range names {
		if m[name] == "" {
			return ilang.Errorf(ilang.InvalidModifier, "this verb needs %s=", name)
		}
	}
	return nil
}

func unchanged(v ilang.Value) (ilang.Value, error) { return v, nil }

func describe(v ilang.Value) (ilang.Value, error) {
	about := ilang.Record{{Name: "format", Item: string(v.Format())}}
	if v.Format() == ilang.Bytes {
		return ilang.Of(about), nil
	}
	items, columns := 0, &ordered[bool]{}
	for item, err := range v.Items() {
		if err != nil {
			return v, err
		}
		items++
		record, _ := item.(ilang.Record)
		for _, f := range record {
			columns.at(f.Name)
		}
	}
	return ilang.Of(append(about, ilang.Field{Name: "items", Item: number(items)}, ilang.Field{Name: "columns", Item: asItems(columns.names)})), nil
}

func help(ilang.Value) (ilang.Value, error) {
	var lines []string
	for _, verb := range ilang.VerbNames() {
		lines = append(lines, fmt.Sprintf("%-6s%s", verb, ilang.Step{Verb: verb}.Risk()))
	}
	return ilang.List(ilang.Text, ilang.Each(lines)), nil
}
