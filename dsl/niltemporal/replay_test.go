package niltemporal_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/niltemporal"
)

// recorded is the history of a run in the first format. Once that format has been
// released the file stays as it is, since users' runs in progress are like it.
const recorded = "testdata/history-1.json"

var record = flag.Bool("record", false, "write "+recorded+" afresh")

func recordHistory(t *testing.T) {
	r := newApprovingRig(t)
	request := runtest.Request("recorded", runtest.Plan("compensate", `
		1 query 'verb':'commerce.product' >2
		2 parallel 'branches':['#3','#4'] >5
		3 create apricots
		4 say hello
		5 sleep 1 >6
		6 create FAIL_WRITE`))
	_, err := r.run(request)
	require.NoError(t, err)
	var h history.History
	for events := r.config.Client.GetWorkflowHistory(t.Context(), niltemporal.WorkflowID(workspace, request.ID), "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(t, err)
		h.Events = append(h.Events, event)
	}
	text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&h)
	require.NoError(t, err)
	host, err := os.Hostname()
	require.NoError(t, err)
	for _, around := range []string{"@%s@", `"%s:`} {
		text = bytes.ReplaceAll(text, fmt.Appendf(nil, around, host), fmt.Appendf(nil, around, "worker"))
	}
	require.NoError(t, os.WriteFile(recorded, bytes.ReplaceAll(text, []byte(`{"eventId"`), []byte("\n"+`{"eventId"`)), 0o644))
}

// replayRecorded replays the history, as if its run had been started with one text in place of another.
func replayRecorded(t *testing.T, old, replacement string) error {
	file, err := os.ReadFile(recorded)
	require.NoError(t, err)
	h, err := client.HistoryFromJSON(bytes.NewReader(file), client.HistoryJSONOptions{})
	require.NoError(t, err)

	input := h.Events[0].GetWorkflowExecutionStartedEventAttributes().Input.Payloads[0]
	packed, err := gzip.NewReader(bytes.NewReader(input.Data))
	require.NoError(t, err)
	start, err := io.ReadAll(packed)
	require.NoError(t, err)
	require.Contains(t, string(start), old)
	var changed bytes.Buffer
	w := gzip.NewWriter(&changed)
	_, _ = w.Write(bytes.ReplaceAll(start, []byte(old), []byte(replacement)))
	require.NoError(t, w.Close())
	input.Data = changed.Bytes()

	replayer := worker.NewWorkflowReplayer()
	new(niltemporal.Runner).Register(workflowsOnly{replayer: replayer})
	return replayer.ReplayWorkflowHistory(quiet, h)
}

func TestARecordedRunStillReplays(t *testing.T) {
	if *record {
		recordHistory(t)
	}
	assert.NoError(t, replayRecorded(t, "", ""))
}

func TestAReplayThatWouldSendOtherArgsStops(t *testing.T) {
	assert.ErrorContains(t, replayRecorded(t, "apricots", "plums"), "TMPRL1100")
}

func TestARunOfALaterFormatIsLeftForALaterWorker(t *testing.T) {
	assert.ErrorContains(t, replayRecorded(t, `"format":1`, `"format":2`), "upgrade the worker")
}
