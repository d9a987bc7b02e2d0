//go:build unix

package crash

import (
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func TestAPostgreSQLRestartFailsClosedAndTheEngineRecovers(t *testing.T) {
	c := startCluster(t)
	r := newRig(t, testdb.DB{Name: "postgres", DSN: c.url}, 50_000)
	r.start(0) // once: this one process must outlast every restart
	l := r.startLoad()

	for _, mode := range []string{"immediate", "fast", "immediate"} { // a crash, and a shutdown
		r.await(afterAnswer, 150)
		untouched := offer(l, proposeRoute, ample[0], nilwire.Propose{Verb: blind, Args: nilwire.Args(payment{l.name("purchase"), riyals(1)})})
		r.strike(afterCharge(blind), 1, func() bool { // so that an outcome cannot be recorded
			c.control("stop", "--mode", mode)
			return false
		})
		r.await(afterError, 2*callers)

		commit := nilwire.Commit{Proposal: untouched, Key: "key_" + untouched}
		_, err := commitRoute.call(t.Context(), r.address, sentence[nilwire.Commit]{nilwire.Header{Workspace: ample[0]}, commit})
		assert.ErrorContains(t, err, "postgres")
		assert.Zero(t, r.gateway.find(untouched), "no call goes out that cannot be recorded")

		c.control("restart", "--log", filepath.Join(c.data, "server.log"))
		assert.Equal(t, nilwire.StateExecuted, move(l, commitRoute, ample[0], commit).State)
	}
	r.await(afterAnswer, 150)

	e := l.gather()
	assert.Empty(t, e.check())
	assert.Zero(t, l.cutShort, "the node never dropped a call")
	t.Log(e.tally())
	address, err := url.Parse(c.url)
	require.NoError(t, err)
	password, _ := address.User.Password()
	for message := range l.errors {
		assert.Regexp(t, `postgres: |connection to the store was lost`, message, "an error says what has failed")
		assert.NotContains(t, message, password)
	}
}

// A cluster is a PostgreSQL server of the test's own.
type cluster struct {
	t                *testing.T
	url, data, pgCtl string
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	if installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl"); len(installed) == 0 {
		t.Skip("there is no PostgreSQL server in /usr/lib/postgresql; on Debian, install the package postgresql")
	}
	dir, err := os.MkdirTemp("", "nilscript-restart") //nolint:usetesting // the server's user cannot enter t.TempDir
	require.NoError(t, err)
	script, err := filepath.Abs("../../../.ci/postgres")
	require.NoError(t, err)

	c := &cluster{t: t, data: filepath.Join(dir, "data")}
	t.Cleanup(func() {
		c.run(script, "stop", dir)
		assert.NoError(t, os.RemoveAll(dir))
	})
	c.url = c.run(script, "start", dir)
	version, err := os.ReadFile(filepath.Join(c.data, "PG_VERSION"))
	require.NoError(t, err)
	c.pgCtl = filepath.Join("/usr/lib/postgresql", strings.TrimSpace(string(version)), "bin/pg_ctl")
	return c
}

// control runs pg_ctl, which refuses to be root. Its restart also starts a stopped
// server, on the port that it had.
func (c *cluster) control(args ...string) {
	command := append([]string{c.pgCtl, "--pgdata", c.data}, args...)
	if os.Geteuid() == 0 {
		command = append([]string{"runuser", "-u", "postgres", "--"}, command...)
	}
	c.run(command[0], command[1:]...)
}

func (c *cluster) run(program string, args ...string) string {
	var complaint bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = "/", &complaint
	output, err := command.Output()
	assert.NoError(c.t, err, "%s %v: %s", program, args, &complaint)
	return strings.TrimSpace(string(output))
}
