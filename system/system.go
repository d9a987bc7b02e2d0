package system

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/nilscript-go/nilscript/internal/due"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/system/internal/registry"
)

var (
	// ErrClosed means that the system is shutting down. Nothing was done; try another node.
	ErrClosed = errors.New("system: closed")

	// ErrUnauthenticated means that a credential is unknown, revoked or expired.
	ErrUnauthenticated = errors.New("system: the credential is not valid")

	// ErrClock means that this node's clock is well behind a workspace's latest
	// record, so expiry, windows and cooling cannot be trusted. Nothing was done.
	// It ends when the clock catches up, or see [Owner.AcceptClock].
	ErrClock = errors.New("system: the clock has stepped back")

	// ErrNotFound means that an owner named something that the workspace lacks.
	ErrNotFound = errors.New("not found")

	// ErrInvalid means that an owner's request has a mistake, which the error names.
	ErrInvalid = errors.New("invalid request")
)

// A System is a running engine. It is safe for concurrent use.
type System struct {
	config  Config
	verbs   *registry.Registry
	effects *effect.Runner

	workspaces   cache[string, *records.Workspace]
	grants       cache[grantRef, *records.Grant]
	entitlements cache[string, *authz.Entitlement]
	proposals    cache[proposalRef, *proposal.Proposal] // those just made
	unrecorded   cache[string, effect.Result]           // by lease: external results that could not be stored
	watchers     watcherSet
	pollers      map[string]*due.Poller // by kind of record

	mu     sync.Mutex
	calls  sync.WaitGroup
	closed chan struct{}
}

// New checks the configuration and every verb, and starts the background work.
// Call [System.Close] to stop it.
func New(c Config) (*System, error) {
	c = c.withDefaults()
	verbs, err := registry.New(c.Verbs, c.Languages, c.Locales)
	if err == nil {
		c.Policy, err = verbs.ValidatePolicy(c.Policy)
	}
	if err := errors.Join(c.validate(), err); err != nil {
		return nil, fmt.Errorf("system: %w", err)
	}
	s := &System{config: c, verbs: verbs, effects: &effect.Runner{Now: c.Now, Logger: c.Logger, Context: c.Context, MapError: c.MapError}, closed: make(chan struct{})}
	s.proposals.limit = maxCachedProposals
	s.startPollers()
	return s, nil
}

// Close refuses new calls, and waits until the effects that are running have
// finished and been recorded, or until ctx ends. It does not close the store.
// What is parked or cooling stays in the store for the next system.
func (s *System) Close(ctx context.Context) (err error) {
	s.mu.Lock()
	if !s.isClosed() {
		close(s.closed)
	}
	s.mu.Unlock()

	idle := make(chan struct{})
	go func() {
		defer close(idle)
		var stopping sync.WaitGroup
		for _, poller := range s.pollers {
			stopping.Go(func() { _ = poller.Stop(context.WithoutCancel(ctx)) }) // fails only with its context
		}
		stopping.Wait()
		s.calls.Wait()
	}()
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("system: effects were still running at shutdown: %w", ctx.Err())
	}
}

// Ping reports whether the system is open and its store responds.
func (s *System) Ping(ctx context.Context) error {
	if s.isClosed() {
		return ErrClosed
	}
	_, err := s.config.Store.Due(ctx, store.DueQuery{Kind: records.KindSweep, Now: s.config.Now(), Limit: 1})
	return err
}

func (s *System) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

// beginCall counts a call that Close must wait for. Unless it fails, call endCall.
func (s *System) beginCall() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return ErrClosed
	}
	s.calls.Add(1)
	return nil
}

func (s *System) endCall() { s.calls.Done() }
