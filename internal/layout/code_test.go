package layout_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const givens = "internal/layout/testdata/givens.go"

// importable are the packages that a block may name without importing them.
var importable = []string{
	"./...", "bytes", "context", "database/sql", "encoding/json", "errors", "fmt", "io", "log", "log/slog", "net/http", "os", "strings", "testing", "time",
	"github.com/jackc/pgx/v5/pgxpool", "github.com/modelcontextprotocol/go-sdk/mcp",
	"github.com/stretchr/testify/assert", "github.com/stretchr/testify/require",
}

// excused are the complaints that an excerpt earns by being one.
var excused = regexp.MustCompile(`imported (as \w+ )?and not used|declared and not used|\(value of .*\) is not used|no new variables`)

// A checker type-checks the manual's blocks against the compiled packages.
type checker struct {
	t       *testing.T
	files   *token.FileSet
	imports types.Importer
	header  string // imports all that is importable
}

func newChecker(t *testing.T) *checker {
	c := &checker{t: t, files: token.NewFileSet(), header: "package manual;"}
	compiled := map[string]string{}
	for line := range strings.Lines(goList(t, append([]string{"-export", "-f", "{{.Name}} {{.ImportPath}} {{.Export}}"}, public(t)...)...)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		compiled[fields[1]] = fields[2]
		c.header += fmt.Sprintf("import %s %q;", fields[0], fields[1])
	}
	c.imports = importer.ForCompiler(c.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	return c
}

func public(t *testing.T) (paths []string) {
	for found := range strings.FieldsSeq(goList(t, append([]string{"-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`}, importable...)...)) {
		if !strings.Contains(found, "/internal/") {
			paths = append(paths, found)
		}
	}
	return paths
}

// faults returns what is wrong with a block that starts on a line of a page. The
// block is declarations or statements.
func (c *checker) faults(page string, line int, code string) (faults []string) {
	code = fmt.Sprintf("\n//line %s:%d\n%s", path.Base(page), line, code)
	block, err := parser.ParseFile(c.files, "", c.header+code, 0)
	if err != nil {
		if block, err = parser.ParseFile(c.files, "", c.header+"func _() {"+code+"}", 0); err != nil {
			return []string{err.Error()}
		}
	}
	_, declarations, _ := strings.Cut(read(c.t, givens), "\npackage manual\n")
	given, err := parser.ParseFile(c.files, givens, c.header+declarations, 0)
	require.NoError(c.t, err)

	config := types.Config{Importer: c.imports, Error: func(err error) {
		if !excused.MatchString(err.Error()) {
			faults = append(faults, err.Error())
		}
	}}
	_, _ = config.Check("manual", c.files, []*ast.File{block, given}, nil) // config.Error has seen every error
	return faults
}

func TestEveryGoBlockOfTheManualTypeChecks(t *testing.T) {
	c := newChecker(t)
	for _, page := range pages(t) {
		for _, b := range blocks(t, page, "go") {
			assert.Empty(t, c.faults(page, b.line, b.text), "%s; a name of the reader's own goes in %s", page, givens)
		}
	}
	for _, stale := range []string{`sys.Gone()`, `_, err := nilhttp.NewClient(url)`, `func f() int { return "" }`, `x := 1 +`} {
		assert.NotEmpty(t, c.faults("stale.md", 1, stale), stale)
	}
}
