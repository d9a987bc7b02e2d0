//go:build !race

package install_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const (
	root         = "github.com/nilscript-go/nilscript"
	temporalDir  = "dsl/niltemporal"
	temporalPath = root + "/" + temporalDir

	// release never changes, since the build cache goes by a package's version.
	release = "v0.99.0"
)

var checkout, _ = filepath.Abs("../../..")

// An origin is the work tree as it would be published: a git repository with
// one tagged commit, and a module proxy that is empty at first.
type origin struct {
	t           *testing.T
	repo, proxy string
}

func publish(t *testing.T) origin {
	o := origin{t, t.TempDir(), t.TempDir()}
	o.git("init", "-q", "-b", "main")
	o.git("--work-tree", checkout, "add", "-A")
	o.git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-q", "-m", "Publish")
	o.git("tag", release)
	o.git("tag", temporalDir+"/"+release)
	return o
}

func (o origin) git(args ...string) {
	run(o.t, o.repo, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}, "git", args...)
}

// serve adds to the proxy the module in a folder of the tagged commit.
func (o origin) serve(dir, version string) {
	m := module.Version{Path: strings.TrimSuffix(root+"/"+dir, "/"), Version: version}
	var archive bytes.Buffer
	require.NoError(o.t, zip.CreateFromVCS(&archive, m, o.repo, release, dir))
	folder := filepath.Join(o.proxy, m.Path, "@v")
	for name, data := range map[string][]byte{
		"list":            []byte(version),
		version + ".info": fmt.Appendf(nil, `{"Version": %q}`, version),
		version + ".mod":  read(o.t, checkout, dir, "go.mod"),
		version + ".zip":  archive.Bytes(),
	} {
		write(o.t, filepath.Join(folder, name), data)
	}
}

// pinned returns the version of the root module that the Temporal module requires.
func pinned(t *testing.T) string {
	file, err := modfile.Parse("go.mod", read(t, checkout, temporalDir, "go.mod"), nil)
	require.NoError(t, err)
	for _, r := range file.Require {
		if r.Mod.Path == root {
			return r.Mod.Version
		}
	}
	require.FailNow(t, "the Temporal module does not require the root")
	return ""
}

func read(t *testing.T, path ...string) []byte {
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return data
}

func write(t *testing.T, path string, data []byte) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, data, 0o644))
}
