package niltemporal_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/niltemporal"
	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// doomed has a task queue, a URL and a credential in the process that is to be killed.
const doomed = "NILSCRIPT_TEST_DOOMED_WORKER"

// workUntilKilled speaks over HTTP to the engine in its parent, and ends with its parent at the latest.
func workUntilKilled(t *testing.T, queue, url, credential string) {
	speaker, err := nilhttp.NewClient(nilhttp.ClientConfig{URL: url, Credential: system.Secret(credential)})
	require.NoError(t, err)
	newRig(t, func(c *niltemporal.Config) {
		c.TaskQueue, c.Speakers = queue, func(context.Context, string, string) (nilwire.Speaker, error) { return speaker, nil }
	})
	_, _ = os.Stdin.Read(make([]byte, 1))
}

func TestKillingAWorkerBetweenACommitAndItsRecordRepeatsNothing(t *testing.T) {
	if given := strings.Fields(os.Getenv(doomed)); len(given) > 0 {
		workUntilKilled(t, given[0], given[1], given[2])
		return
	}
	t.Parallel()
	r := newIdleRig(t)
	_, credential, err := r.Owner.IssueCredential(t.Context(), runtest.Grant)
	require.NoError(t, err)

	// The second commit has its effect, and its answer never reaches the worker.
	var commits atomic.Int64
	committed, handler := make(chan struct{}), nilhttp.NewHandler(r.System, nilhttp.Config{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !strings.HasSuffix(request.URL.Path, "/commit") || commits.Add(1) != 2 {
			handler.ServeHTTP(w, request)
			return
		}
		handler.ServeHTTP(httptest.NewRecorder(), request)
		close(committed)
		<-request.Context().Done()
	}))
	t.Cleanup(server.Close)

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), doomed+"="+r.config.TaskQueue+" "+server.URL+" "+string(credential))
	_, err = child.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())

	id, err := r.runner.Start(t.Context(), runtest.Request("", runtest.Plan("halt", "1 create a >2\n2 create b >3\n3 create $.#2.output.id")))
	require.NoError(t, err)
	<-committed
	require.NoError(t, child.Process.Kill())
	require.ErrorContains(t, child.Wait(), "killed")
	require.Equal(t, []string{"create a", "create b"}, r.Writes())

	r.work()
	report, err := r.runner.Wait(t.Context(), workspace, id)
	require.NoError(t, err)
	assert.Equal(t, run.Completed, report.Status)
	assert.Equal(t, []string{"step_1", "step_2", "step_3"}, runtest.Trace(report.Effects))
	assert.Equal(t, []string{"create a", "create b", "create id_b"}, r.Writes())
	r.replay(id)
}
