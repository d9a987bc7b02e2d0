package runner

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/due"
	"github.com/nilscript-go/nilscript/store"
)

// Report returns a run as it stands, or [run.ErrNotFound].
func (r *Runner) Report(ctx context.Context, workspace, id string) (run.Report, error) {
	return r.read(ctx, ref{workspace, id}, &machine.Reporter{})
}

// read gives the reporter the entries that it lacks, and returns its report.
func (r *Runner) read(ctx context.Context, named ref, reporter *machine.Reporter) (run.Report, error) {
	from := r.config.Store.Read(named.workspace)
	h, err := readHead(ctx, from, named)
	if err != nil {
		return run.Report{}, err
	}
	if h == nil || h.Forgotten {
		return run.Report{}, named.notFound()
	}
	for reporter.Entries < h.State.Entries {
		records, err := from.List(ctx, named.entriesAfter(reporter.Entries, h.State.Entries-reporter.Entries))
		if err != nil {
			return run.Report{}, err
		}
		if len(records) == 0 { // its retention has just ended
			return run.Report{}, named.notFound()
		}
		for _, record := range records {
			entry, err := decode[machine.Entry](record)
			if err != nil {
				return run.Report{}, err
			}
			reporter.Add(entry)
		}
	}
	return reporter.Report(h.summary(named)), nil
}

// Wait returns a run's report once the run has ended. Ending ctx does not stop the run.
func (r *Runner) Wait(ctx context.Context, workspace, id string) (report run.Report, err error) {
	for report, err = range r.follow(ctx, ref{workspace, id}, true) {
		continue
	}
	return report, err
}

// Watch yields a run's report now and after each change, until the run ends or
// there is an error. It sees a change by this runner at once, and one by another
// within a second. The reports share their steps, which must not be modified.
func (r *Runner) Watch(ctx context.Context, workspace, id string) iter.Seq2[run.Report, error] {
	return r.follow(ctx, ref{workspace, id}, false)
}

func (r *Runner) follow(ctx context.Context, named ref, onlyEnd bool) iter.Seq2[run.Report, error] {
	return func(yield func(run.Report, error) bool) {
		w := r.watchers.add(named, onlyEnd)
		defer r.watchers.remove(named, w)
		poll := time.NewTicker(due.PollInterval)
		defer poll.Stop()

		var reporter machine.Reporter
		for last := (run.Report{}); ; {
			report, err := r.read(ctx, named, &reporter)
			changed := len(report.Steps) != len(last.Steps) || !reflect.DeepEqual(report.Summary, last.Summary)
			if (changed || err != nil) && (!yield(report, err) || err != nil || report.Status.Final()) {
				return
			}
			select {
			case <-w.changed:
			case <-poll.C:
			case <-r.closing:
				err = ErrClosed
			case <-ctx.Done():
				err = ctx.Err()
			}
			if last = report; err != nil {
				yield(last, err)
				return
			}
		}
	}
}

// List returns up to limit of a workspace's runs, in the order of their ids,
// after the given id. Ids that the runner makes are in the order of their starts,
// to the second. For the first page, after is empty.
func (r *Runner) List(ctx context.Context, workspace, after string, limit int) ([]run.Summary, error) {
	if limit <= 0 {
		return nil, fmt.Errorf("runner: the limit is %d; give a positive one", limit)
	}
	records, err := r.config.Store.Read(workspace).List(ctx, store.Range{Kind: kindRun, After: after, Limit: limit})
	if err != nil {
		return nil, err
	}
	summaries := make([]run.Summary, len(records))
	for i, record := range records {
		h, err := decode[head](record)
		if err != nil {
			return nil, err
		}
		summaries[i] = h.summary(ref{workspace, record.ID})
	}
	return summaries, nil
}

// watchers are the callers on this runner that wait for runs to change.
type watchers struct {
	mu    sync.Mutex
	byRun map[ref][]*watcher
}

type watcher struct {
	changed chan struct{}
	onlyEnd bool
}

func (ws *watchers) add(named ref, onlyEnd bool) *watcher {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.byRun == nil {
		ws.byRun = map[ref][]*watcher{}
	}
	w := &watcher{make(chan struct{}, 1), onlyEnd}
	ws.byRun[named] = append(ws.byRun[named], w)
	return w
}

func (ws *watchers) remove(named ref, w *watcher) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.byRun[named] = slices.DeleteFunc(ws.byRun[named], func(other *watcher) bool { return other == w }); len(ws.byRun[named]) == 0 {
		delete(ws.byRun, named)
	}
}

func (ws *watchers) wake(named ref, ended bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.byRun[named] {
		if ended || !w.onlyEnd {
			select {
			case w.changed <- struct{}{}:
			default:
			}
		}
	}
}
