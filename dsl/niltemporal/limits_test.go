//go:build !race

// These tests move tens of megabytes, which is slow to watch for races.

package niltemporal_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/niltemporal"
	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// noise returns an object of about so many bytes, which compresses to three quarters of that.
func noise(size int) []byte {
	random := make([]byte, size*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return fmt.Appendf(nil, `{"noise":%q}`, base64.StdEncoding.EncodeToString(random))
}

// A wordy speaker gives the same data in every answer and result.
type wordy struct {
	nilwire.Speaker
	data []byte
}

func (w wordy) Query(context.Context, nilwire.Query) (nilwire.Answer, error) {
	return nilwire.Answer{Data: w.data}, nil
}

func (w wordy) Commit(ctx context.Context, c nilwire.Commit) (nilwire.Status, error) {
	status, err := w.Speaker.Commit(ctx, c)
	if status.Result != nil {
		status.Result.Data = w.data
	}
	return status, err
}

func answering(data []byte) func(*niltemporal.Config) {
	return wrapping(func(speaker nilwire.Speaker) nilwire.Speaker { return wordy{speaker, data} })
}

func TestAnAnswerOverThePayloadLimitFailsItsStepAndAResultStillCounts(t *testing.T) {
	r := newRig(t, answering(noise(3<<20)))
	report, err := r.run(runtest.Request("", runtest.Plan("compensate", "1 create a >2\n2 query 'verb':'commerce.product'")))
	require.NoError(t, err)
	assert.Equal(t, []string{"step_1", "step_2 failed INVALID_ARGS", "step_1 undo"}, runtest.Trace(report.Steps))
	assert.Contains(t, report.Error.Message, "the answer is over the size limit of 2 MB")
	assert.Equal(t, []string{"create a", "delete a"}, r.Writes())
}

func TestLargeStepsSideBySideStayUnderTheLimitOfAMessage(t *testing.T) {
	branches, steps := []string{}, ""
	for i := 2; i < 10; i++ {
		branches, steps = append(branches, fmt.Sprintf("'#%d'", i)), steps+fmt.Sprintf("\n%d query 'verb':'commerce.product','args':{'q':'$.input.noise'}", i)
	}
	request := runtest.Request("", runtest.Plan("halt", "1 parallel 'branches':["+strings.Join(branches, ",")+"]"+steps))
	request.Input = noise(800 << 10)
	report, err := newRig(t, answering([]byte(`{}`))).run(request)
	require.NoError(t, err)
	assert.Equal(t, run.Completed, report.Status)
	assert.Len(t, report.Steps, 9)
}

func TestARunThatCannotContinueAsNewEndsWithAReportBeforeTheLimitOfAHistory(t *testing.T) {
	request := runtest.Request("", runtest.Plan("halt", `
		1 query 'verb':'commerce.product' >2
		2 query 'verb':'commerce.product' >3
		3 foreach 'items':'$.input.all','as':'n','max_items':40,'body':'#4'
		4 query 'verb':'commerce.product'`))
	request.Input = []byte(`{"all":[` + strings.Repeat("0,", 39) + `0]}`)
	report, err := newRig(t, answering(noise(2400<<10))).run(request)
	require.NoError(t, err)
	require.NotNil(t, report.Error)
	assert.Equal(t, run.CodeCancelled, report.Error.Code)
	assert.Contains(t, report.Error.Message, "Temporal's limit on a history")
	assert.Greater(t, len(report.Steps), 20)
}

func TestValuesOverThePayloadLimitFailTheirStep(t *testing.T) {
	request := runtest.Request("", runtest.Plan("halt", "1 say $.input.noise"))
	request.Input = noise(900 << 10)
	request.Plan = bytes.Replace(request.Plan, []byte(`"ar":"-"`), fmt.Appendf(nil, `"ar":"%s"`, noise(900 << 10)[10:900<<10]), 1)
	report, err := newRig(t).run(request)
	require.NoError(t, err)
	assert.Equal(t, []string{"step_1 failed INVALID_ARGS"}, runtest.Trace(report.Steps))
	assert.Contains(t, report.Error.Message, "the step's values are over the size limit of 2 MB")
}
