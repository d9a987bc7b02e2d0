//go:build !race

package install_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
)

// runQuickstart follows the README, and must print what that shows.
func (u *user) runQuickstart() {
	u.goTool("get", root)
	u.paste("examples/quickstart/main.go", "main.go")
	u.goTool("get", ".")
	assert.Contains(u.t, string(read(u.t, checkout, "README.md")), "```\n"+u.goTool("run", ".")+"\n```")
	assert.Equal(u.t, root+" "+release, u.goTool("list", "-m", root))
}

func TestTheQuickstartRunsFromAGitURL(t *testing.T) {
	o := publish(t)
	newUser(o, ".").byGit(o).runQuickstart()
}

func TestTheQuickstartRunsFromAModuleZip(t *testing.T) {
	o := publish(t)
	o.serve("", release)
	newUser(o, ".").runQuickstart()
}

func TestTheCommandInstallsAndKnowsItsVersion(t *testing.T) {
	o := publish(t)
	o.serve("", release)
	u := newUser(o, ".")
	u.goTool("install", root+"/cmd/nilscript@"+release)
	nilscript := filepath.Join(u.goTool("env", "GOBIN"), "nilscript")
	assert.Contains(t, run(t, u.dir, nil, nilscript, "--version"), release)
	assert.Contains(t, run(t, u.dir, nil, nilscript, "validate", "--help"), "nilscript validate")
}

// The replace in the Temporal module's go.mod is ignored for its users, who get
// the commit of the root that it requires.
func TestTheTemporalModuleBuildsOnTheRootThatItRequires(t *testing.T) {
	o, version := publish(t), pinned(t)
	u := newUser(o, temporalDir)
	commit, err := module.PseudoVersionRev(version)
	require.NoError(t, err)
	if exec.CommandContext(t.Context(), "git", "-C", checkout, "merge-base", "--is-ancestor", commit, "HEAD").Run() == nil {
		o.git("fetch", "-q", "--no-tags", "--update-shallow", checkout, "HEAD:refs/heads/history")
		u.byGit(o)
	} else {
		t.Logf("this clone lacks commit %s, so the work tree stands in for it", commit)
		o.serve("", version)
		o.serve(temporalDir, release)
	}

	u.goTool("get", temporalPath)
	u.paste(temporalDir+"/example_test.go", "example_test.go")
	u.goTool("get", "-t", ".")
	u.goTool("test", "-c", "-vet=off", ".")
	assert.Equal(t, root+" "+version, u.goTool("list", "-m", root))
}
