package niltemporal

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"
)

func TestLongWorkIsNotTakenForADeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var suite testsuite.WorkflowTestSuite
		suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
		env := suite.NewTestWorkflowEnvironment().SetTestTimeout(time.Minute)
		env.ExecuteWorkflow(func(ctx workflow.Context) error {
			unhurried(ctx, func() { time.Sleep(5 * time.Second) }) // on the test's clock
			return nil
		})
		assert.NoError(t, env.GetWorkflowError())
	})
}
