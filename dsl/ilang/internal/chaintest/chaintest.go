// Package chaintest runs chains for a test: on a real engine, and real files in a
// temporary folder, with an owner who approves unless the test says otherwise.
package chaintest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/local"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
)

// Files are contents by path. A path that ends in a slash is an empty folder.
type Files = map[string]string

// Config is what a test changes. The grant covers everything unless Grant edits it.
type Config struct {
	Files  Files
	Local  local.Config
	System system.Config
	Bind   func(*ilang.Host)
	Grant  func(*grant.Grant)
}

// A Rig is a runner and its world.
type Rig struct {
	*systemtest.Engine
	Runner ilang.Runner

	// Root is the chains' folder, and Outside the one that holds it.
	Root, Outside string

	// Asked has each proposal that was put to the owner.
	Asked []nilwire.Proposal

	// Answer, if set, is the owner's. It runs between the preview and the decision.
	Answer func(nilwire.Proposal) bool

	t testing.TB
}

// New returns a rig that is closed when the test ends.
func New(t testing.TB, c Config) *Rig {
	t.Helper()
	r := &Rig{t: t, Outside: t.TempDir()}
	r.Root = filepath.Join(r.Outside, "root")
	require.NoError(t, os.Mkdir(r.Root, 0o700))
	r.Write(c.Files)
	c.Local.Root, c.Local.State = r.Root, filepath.Join(r.Outside, "state")
	host, err := local.Open(c.Local)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, host.Close()) })
	if c.Bind != nil {
		c.Bind(&host.Host)
	}
	c.System.Verbs, err = host.Verbs()
	require.NoError(t, err)
	r.Engine = systemtest.New(t, c.System)

	g := grant.Grant{
		ID: "agent", Scopes: []string{"ilang.*", "ilang.del", "ilang.run", "ilang.dplo"}, Resources: []string{"**"},
		Budgets: []grant.Budget{grant.Actions(1000, grant.Day)},
	}
	if c.Grant != nil {
		c.Grant(&g)
	}
	r.Runner = ilang.Runner{Host: &host.Host, Speaker: r.Grant(g), Parked: r.decide}
	return r
}

func (r *Rig) decide(ctx context.Context, p nilwire.Proposal) error {
	r.Asked = append(r.Asked, p)
	_, err := r.Owner.Decide(ctx, nilwire.Decide{Proposal: p.ID, Approved: r.Answer == nil || r.Answer(p)})
	return err
}

// Parse reads chains that must be sound.
func (r *Rig) Parse(text string) []ilang.Chain {
	r.t.Helper()
	chains, err := ilang.Parse([]byte(text))
	require.NoError(r.t, err)
	return chains
}

// Try runs chains, and returns what they showed.
func (r *Rig) Try(text string) (string, error) {
	r.t.Helper()
	var out strings.Builder
	runner := r.Runner
	runner.Output = &out
	_, err := runner.Run(r.t.Context(), r.Parse(text)...)
	return out.String(), err
}

// Run is Try for chains that must succeed.
func (r *Rig) Run(text string) string {
	r.t.Helper()
	out, err := r.Try(text)
	require.NoError(r.t, err, text)
	return out
}

// Fails runs chains that must stop with a code, and returns the error.
func (r *Rig) Fails(code ilang.Code, text string) ilang.Error {
	r.t.Helper()
	_, err := r.Try(text)
	e, ok := errors.AsType[*ilang.Error](err)
	require.True(r.t, ok, "%s gave %v", text, err)
	assert.Equal(r.t, code, e.Code, "%s gave %v", text, err)
	return *e
}

// Last returns the latest proposal that was put to the owner.
func (r *Rig) Last() nilwire.Proposal {
	r.t.Helper()
	require.NotEmpty(r.t, r.Asked)
	return r.Asked[len(r.Asked)-1]
}

// Path returns where a name under the root is.
func (r *Rig) Path(name string) string { return filepath.Join(r.Root, name) }

// Write puts files under the root.
func (r *Rig) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		folder, file := filepath.Split(name)
		require.NoError(r.t, os.MkdirAll(r.Path(folder), 0o700))
		if file != "" {
			require.NoError(r.t, os.WriteFile(r.Path(name), []byte(content), 0o600))
		}
	}
}

// Files returns the files and the empty folders under the root.
func (r *Rig) Files() Files {
	r.t.Helper()
	files, root := Files{}, os.DirFS(r.Root)
	require.NoError(r.t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if inside, _ := fs.ReadDir(root, name); err == nil && entry.IsDir() && len(inside) == 0 && name != "." {
			files[name+"/"] = ""
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(root, name)
		files[name] = string(content)
		return err
	}))
	return files
}
