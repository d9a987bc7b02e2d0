package main

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
)

// timeCommand times a whole process, in a folder that has the files and an empty root.
func timeCommand(b *testing.B, name, args string, files map[string]string) {
	b.Run(name, func(b *testing.B) {
		dir := b.TempDir()
		require.NoError(b, os.Mkdir(filepath.Join(dir, "root"), 0o700))
		for name, text := range files {
			require.NoError(b, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		for b.Loop() {
			cmd := exec.CommandContext(b.Context(), "nilscript", strings.Fields(args)...)
			cmd.Dir = dir
			said, err := cmd.CombinedOutput()
			require.NoError(b, err, "%.500s", said)
		}
	})
}

func BenchmarkStart(b *testing.B) { timeCommand(b, "version", "--version", nil) }

func BenchmarkValidate(b *testing.B) {
	for _, steps := range []int{2, 200} {
		var pipeline strings.Builder
		for i := 1; i < steps; i++ {
			fmt.Fprintf(&pipeline, `{"id": "step_%d", "type": "wait", "seconds": 1, "next": "step_%d"},`, i, i+1)
		}
		timeCommand(b, fmt.Sprint("steps=", steps), "validate --context context.json plan.json", map[string]string{
			"context.json": `{"workspaces": {"ws": {"scopes": ["shop.*"]}}}`,
			"plan.json":    fmt.Sprintf(`{"wosool": "0.1", "workspace": "ws", "entry": "step_1", "pipeline": [%s{"id": "step_%d", "type": "wait", "seconds": 1}]}`, &pipeline, steps),
		})
	}
}

func BenchmarkILangCheck(b *testing.B) {
	for _, chains := range []int{1, 300, 3000} {
		timeCommand(b, fmt.Sprint("chains=", chains), "ilang check a.ilang", map[string]string{"a.ilang": strings.Repeat("[LIST|mch=*.tmp]=>[DISP]=>[Π:DEL]\n", chains)})
	}
}

func BenchmarkILangRun(b *testing.B) {
	for _, rows := range []int{10, 100_000, 1_000_000} {
		timeCommand(b, fmt.Sprint("rows=", rows), "ilang run --root root --state state a.ilang", map[string]string{
			"a.ilang":    "[READ|path=o.csv]=>[FILT|whr=city=Taif]=>[STAT|col=total]",
			"root/o.csv": "city,total\n" + strings.Repeat("Taif,250.75\nAbha,3\n", rows/2),
		})
	}
}

func BenchmarkVerify(b *testing.B) {
	for _, records := range []int{10, 2000, 20_000} {
		db := memstore.New()
		sys, err := system.New(system.Config{Store: db, Logger: slog.New(slog.DiscardHandler)})
		require.NoError(b, err)
		for i := range records {
			g := grant.Grant{ID: fmt.Sprint("g", i), Audience: grant.Owner, Scopes: []string{"shop.*"}, Budgets: []grant.Budget{grant.Actions(1, grant.Day)}}
			require.NoError(b, sys.Owner("ws", "bench").LoadGrant(b.Context(), g))
		}
		var export strings.Builder
		_, err = audit.Export(b.Context(), db.Read("ws"), &export)
		require.NoError(b, err)
		require.NoError(b, sys.Close(b.Context()))
		timeCommand(b, fmt.Sprint("records=", records), "audit verify trail.jsonl", map[string]string{"trail.jsonl": export.String()})
	}
}
