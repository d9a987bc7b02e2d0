package testdb

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

// An Update is the function of a store's update.
type Update = func(context.Context, store.Tx) error

var errNoCommit = errors.New("testdb: the update that the group queued behind commits nothing")

// Group runs updates of one workspace on an SQL store so that they share a
// transaction, in this order, and returns the answer of each.
func Group(t testing.TB, s store.Store, workspace string, updates ...Update) []error {
	t.Helper()
	scope := store.Scope{Workspace: workspace}
	answers := make([]error, len(updates))
	var wg sync.WaitGroup

	// They queue behind this one, which would be run again if it shared their failure.
	err := s.Update(t.Context(), store.Scope{Workspace: workspace, Alone: true}, func(context.Context, store.Tx) error {
		for i, update := range updates {
			queued := make(chan struct{})
			ctx := watched{t.Context(), sync.OnceFunc(func() { close(queued) })}
			wg.Go(func() {
				defer ctx.waiting()
				answers[i] = s.Update(ctx, scope, update)
			})
			<-queued
		}
		return errNoCommit
	})
	wg.Wait()
	require.ErrorIs(t, err, errNoCommit)
	return answers
}

// A watched context reports when somebody starts to wait on it, which an update
// does once it is in the queue.
type watched struct {
	context.Context
	waiting func()
}

func (c watched) Done() <-chan struct{} {
	c.waiting()
	return c.Context.Done()
}
