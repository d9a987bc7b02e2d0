//go:build !race

package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// Checking the source, dependencies and tests included, finds what the compiler
// would refuse in a fraction of its time. It does not link.
func TestEveryModuleTypeChecksForMacOSAndWindows(t *testing.T) {
	modules := strings.Fields(run(t, checkout, nil, "git", "ls-files", "*go.mod"))
	require.Contains(t, modules, "go.mod")
	for _, file := range modules {
		for system, arch := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
			t.Run(file+"/"+system, func(t *testing.T) {
				t.Parallel()
				loaded, err := packages.Load(&packages.Config{
					Context: t.Context(), Dir: filepath.Join(checkout, filepath.Dir(file)), Tests: true,
					Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes,
					Env:  append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch),
				}, "./...")
				require.NoError(t, err)
				require.NotEmpty(t, loaded)
				for p := range packages.Postorder(loaded) {
					assert.Empty(t, p.Errors, p.ID)
				}
			})
		}
	}
}
