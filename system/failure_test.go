package system_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

var errPeriodClosed = errors.New("the accounting period is closed")

func withErrorMap(c *system.Config) {
	c.MapError = func(err error) error {
		switch {
		case errors.Is(err, errPeriodClosed):
			return verb.Precondition("text", "the period is closed")
		case errors.Is(err, errInjected):
			panic("the map failed")
		default:
			return nil
		}
	}
}

func TestMapError_RefusesInEveryCallback(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		for _, stage := range []string{afterWrite, atVerify, atResolve} {
			f.clearHook()
			id := f.mustPropose("shop.note", `{"text": "a"}`)
			f.failAtStage(stage, fmt.Errorf("ledger: %w", errPeriodClosed))
			requireRefusal(t, f.sendCommit(id).Refusal, nilwire.CodePreconditionFailed, "text")
		}
		requireRefusal(t, f.sendPropose("shop.note", `{"text": "a"}`).Refusal, nilwire.CodePreconditionFailed, "text")
		requireRefusal(t, f.sendQuery("shop.orders").Refusal, nilwire.CodePreconditionFailed, "text")
		assert.Empty(t, f.listWrites())
	}, withErrorMap)
}

func TestMapError_LeavesOtherErrorsRetryable(t *testing.T) {
	f := newMemoryFixture(t, withErrorMap)
	for _, err := range []error{errTimeout, errInjected} {
		f.failAtStage(afterWrite, err)
		f.mustReachState("shop.note", `{"text": "a"}`, retryable)
	}
}

func TestMapError_LeavesExternalOutcomeUnknown(t *testing.T) {
	f := newMemoryFixture(t, withErrorMap)
	f.failAtStage(afterWrite, errPeriodClosed)
	f.mustReachState("shop.wire", firstOrderArgs, executing)
}
