package effect

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/store"
)

const (
	// A stop control that has waited for stopPollInterval cancels the inline effects
	// that have run for maxInlineDuration.
	maxInlineDuration = time.Second
	stopPollInterval  = 100 * time.Millisecond

	// cancelTimeout is how long a cancelled verb has to return before it is abandoned.
	cancelTimeout = 200 * time.Millisecond
)

// RunInline runs an effect inside the store's update, whose context is ctx. After an
// error, the update must be rolled back.
//
// If stopDone is not nil, a stop control is waiting for the store, and the effect has
// not run or has been cancelled. The update must roll back, and wait for stopDone.
func (r *Runner) RunInline(ctx, caller context.Context, in Invocation, conn store.Conn) (_ Result, stopDone <-chan struct{}, _ error) {
	ctx, cancel := context.WithCancelCause(withTrace(updateContext{ctx, caller}, in.Call.Trace))
	defer cancel(nil)
	run := &inlineRun{workspace: in.Call.Workspace, isSQL: conn != nil, startedAt: time.Now(), cancel: cancel}
	if stopDone := r.preemptor.addRun(run); stopDone != nil {
		return Result{}, stopDone, nil
	}
	defer r.preemptor.removeRun(run)

	execute := func() (Result, error) {
		if err := r.recheckInTx(ctx, in, conn); err != nil {
			return Result{}, err
		}
		return r.executeInTx(ctx, in, conn, func(context.Context) error { return nil }) // the only writer reads nothing stale
	}
	if run.isSQL {
		execute = abandonOnCancel(ctx, execute)
	}
	result, err := execute()
	if stop, ok := errors.AsType[*stopControl](context.Cause(ctx)); ok && err != nil {
		return Result{}, stop.done, stop
	}
	return result, nil, err
}

// abandonOnCancel makes execute return soon after ctx ends, even if the verb ignores
// ctx. That is safe only for SQL: the verb's Conn fails once the update has ended.
func abandonOnCancel(ctx context.Context, execute func() (Result, error)) func() (Result, error) {
	return func() (Result, error) {
		result, err, done := Result{}, errors.New("the verb called runtime.Goexit"), make(chan struct{})
		go func() {
			defer close(done)
			result, err = execute()
		}()
		select {
		case <-done:
			return result, err
		case <-ctx.Done():
		}
		select {
		case <-done:
			return result, err
		case <-time.After(cancelTimeout):
			return Result{}, context.Cause(ctx)
		}
	}
}

// BeginStop gives a stop control priority over this engine's inline effects, until end is called.
func (r *Runner) BeginStop(workspace string) (end func()) {
	p, stop := &r.preemptor, &stopControl{workspace: workspace, done: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stops == nil {
		p.stops = map[*stopControl]struct{}{}
	}
	p.stops[stop] = struct{}{}
	go p.cancelSlowRuns(stop)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.stops, stop)
		close(stop.done)
	}
}

// A preemptor tracks the running inline effects and the waiting stop controls.
type preemptor struct {
	mu    sync.Mutex
	runs  map[*inlineRun]struct{}
	stops map[*stopControl]struct{}
}

type inlineRun struct {
	workspace string
	isSQL     bool
	startedAt time.Time
	cancel    context.CancelCauseFunc
}

// A stopControl is also the cause with which it cancels an effect.
type stopControl struct {
	workspace string
	done      chan struct{}
}

func (*stopControl) Error() string {
	return "the effect held the store for over a second, and was cancelled for an owner's stop control"
}

// canBlock reports whether run may hold a lock that stop needs. An SQL store that runs
// effects inline may have one writer for all workspaces.
func (run *inlineRun) canBlock(stop *stopControl) bool {
	return run.isSQL || run.workspace == stop.workspace
}

// addRun registers run, unless it could block a waiting stop control.
func (p *preemptor) addRun(run *inlineRun) (stopDone <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for stop := range p.stops {
		if run.canBlock(stop) {
			return stop.done
		}
	}
	if p.runs == nil {
		p.runs = map[*inlineRun]struct{}{}
	}
	p.runs[run] = struct{}{}
	return nil
}

func (p *preemptor) removeRun(run *inlineRun) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.runs, run)
}

// cancelSlowRuns polls until stop is done.
func (p *preemptor) cancelSlowRuns(stop *stopControl) {
	ticker := time.NewTicker(stopPollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-stop.done:
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		for run := range p.runs {
			if run.canBlock(stop) && time.Since(run.startedAt) >= maxInlineDuration {
				run.cancel(stop)
			}
		}
		p.mu.Unlock()
	}
}
