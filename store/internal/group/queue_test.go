package group_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/store"
)

func TestQueue_AloneSplitsGroups(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a b c d e")
		calls[2].scope.Alone = true
		f.runCalls(calls...)
		assert.Equal(t, []string{"a b:commit", "c:commit", "d e:commit"}, f.history)
	})
}

func TestQueue_DoesNotStarveWorkspace(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls(strings.Repeat("busy ", 300) + "quiet")
		for _, c := range calls {
			c.scope.Workspace = c.name
			c.fn = func(context.Context, store.Tx) error {
				time.Sleep(60 * time.Millisecond)
				return nil
			}
		}
		f.runCalls(calls...)
		assert.Equal(t, []string{"busy:commit", "quiet:commit", "busy:commit"}, f.history[:3])
		assert.Len(t, f.history, 301)
	})
}

func TestQueue_UrgentRunsFirstAndAlone(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a b urgent1 c urgent2")
		calls[2].scope.Urgent, calls[4].scope.Urgent = true, true
		f.runCalls(calls...)
		assert.Equal(t, []string{"urgent1:commit", "urgent2:commit", "a b c:commit"}, f.history)
	})
}

func TestQueue_UrgentPrecedesRequeuedMembers(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("slow b c urgent")
		calls[0].fn = func(context.Context, store.Tx) error {
			time.Sleep(time.Second)
			return nil
		}
		calls[3].scope.Urgent = true
		f.enqueueCalls(calls[:3]...)()
		f.startCalls(calls[3])
		expireTimers()
		assert.Equal(t, []string{"slow:commit", "urgent:commit", "b c:commit"}, f.history)
	})
}
