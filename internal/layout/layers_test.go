package layout_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module = "github.com/nilscript-go/nilscript/"
	root   = "../../"
)

// layers gives each folder's layer. A package has that of the nearest folder
// listed at or above it. The root's internal packages have none.
var layers = map[string]int{
	"nil": 0, "store": 0,
	"dsl/guard": 1,
	"grant":     2, "tier": 2, "preview": 2, "audit": 2, "dsl": 2,
	"store/internal": 2, "store/memstore": 2, "store/sqlite": 2, "store/postgres": 2, "store/storetest": 2,
	"validate": 3,
	"verb":     4,
	"system":   5, "profile": 5, "dsl/outline": 5, "dsl/runner": 5, "dsl/ilang": 5, "dsl/internal": 5,
	"bind":        6,
	"conformance": 7,
	"cmd":         8, "examples": 8,
}

func layerOf(path string) (layer int, ok bool) {
	for path, ours := strings.CutPrefix(path, module); ours && path != ""; path = path[:max(strings.LastIndexByte(path, '/'), 0)] {
		if layer, ok := layers[path]; ok {
			return layer, true
		}
	}
	return 0, false
}

func goList(t *testing.T, args ...string) string {
	list := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	list.Dir, list.Stderr = root, t.Output()
	out, err := list.Output()
	require.NoError(t, err)
	return string(out)
}

// dependencies returns all that each package compiles in, however indirectly.
func dependencies(t *testing.T) map[string][]string {
	all := map[string][]string{}
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")) {
		fields := strings.Fields(line)
		all[fields[0]] = fields[1:]
	}
	return all
}

func TestImportsNeverRunUpward(t *testing.T) {
	for path, imports := range dependencies(t) {
		layer, ok := layerOf(path)
		if !ok {
			assert.Contains(t, path, module+"internal/", "give the package a layer")
			continue
		}
		for _, imported := range imports {
			above, _ := layerOf(imported)
			assert.LessOrEqual(t, above, layer, "%s imports %s", path, imported)
		}
	}
}

func TestAProgramCompilesOnlyWhatItUses(t *testing.T) {
	all := dependencies(t)
	for path, unwanted := range map[string]string{
		"store":               `^(github\.com|golang\.org)/`,
		"system":              `sqlite|pgx|modelcontextprotocol|temporal|grpc|^testing$`,
		"store/memstore":      `sqlite|pgx|modelcontextprotocol|temporal|grpc|^testing$`,
		"examples/quickstart": `pgx|modelcontextprotocol|temporal|grpc|^testing$`,
		"dsl/runner":          module + `(system|verb)`,
		"dsl/ilang/local":     module + `system`,
	} {
		require.NotEmpty(t, all[module+path], path)
		for _, imported := range all[module+path] {
			assert.NotRegexp(t, unwanted, imported, path)
		}
	}
}

func TestTheRootModuleCanBeFetched(t *testing.T) {
	text, err := os.ReadFile(root + "go.mod")
	require.NoError(t, err)
	assert.NotRegexp(t, `(?m)^replace`, string(text))
}
