package runner

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/forget"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
)

// erase is the job for an owner's erasure, which the engine has left in the store.
// It takes one page of the workspace's runs, and removes those that hold any of
// the erased ids. A run does not know whose values it has, so it goes whole.
func (r *Runner) erase(ctx context.Context, d store.Due) error {
	const page = 256
	from := r.config.Store.Read(d.Workspace)
	records, err := from.Get(ctx, d.Key)
	if err != nil || records[0].Value == nil {
		return err
	}
	request, err := decode[forget.Request](records[0])
	if err != nil {
		return err
	}
	heads, err := from.List(ctx, store.Range{Kind: kindRun, After: request.After, Limit: page})
	if err != nil {
		return err
	}
	holds := holding(request.Mentions)
	for _, h := range heads {
		named := ref{d.Workspace, h.ID}
		found, err := mentions(ctx, from, named, holds)
		if err == nil && found {
			err = r.remove(ctx, named)
		}
		if err != nil {
			return err
		}
		request.After = h.ID
	}
	return r.config.Store.Update(ctx, store.Scope{Workspace: d.Workspace, Erases: len(heads) < page}, func(_ context.Context, tx store.Tx) error {
		if len(heads) < page {
			tx.Delete(d.Key)
			return nil
		}
		return put(tx, d.Key, request, r.config.Now())
	})
}

// mentions reports whether any record of a run holds what is sought.
func mentions(ctx context.Context, from store.Reader, named ref, holds func(store.Record) bool) (bool, error) {
	records, err := from.Get(ctx, named.headKey(), named.programKey())
	for journal := named.entriesAfter(0, math.MaxInt); err == nil && len(records) > 0; {
		if slices.ContainsFunc(records, holds) {
			return true, nil
		}
		if records, err = from.List(ctx, journal); len(records) > 0 {
			journal.After = records[len(records)-1].ID
		}
	}
	return false, err
}

// holding returns the test for any of the ids, which reads a record once. With none,
// every record passes. It finds a short id only as a whole string, where it is not
// there by chance. The plan's own text is stored as a string, so it is quoted twice.
func holding(ids []string) func(store.Record) bool {
	const distinctive = 8
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	var removals []string
	for _, id := range ids {
		once := string(nilwire.Args(id))
		if len(id) >= distinctive {
			once = inner(once)
		}
		removals = append(removals, once, "", inner(string(nilwire.Args(once))), "")
	}
	remover := strings.NewReplacer(removals...)
	return func(record store.Record) bool {
		return len(ids) == 0 || len(remover.Replace(string(record.Value))) < len(record.Value)
	}
}

// remove cancels a run if need be, and ends its retention.
func (r *Runner) remove(ctx context.Context, named ref) error {
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	err := r.Cancel(ctx, named.workspace, named.id)
	if err == nil {
		_, err = r.Wait(ctx, named.workspace, named.id)
	}
	if err != nil && !errors.Is(err, run.ErrNotFound) {
		return err
	}
	defer r.poller.Wake()
	return r.update(ctx, named, func(_ context.Context, tx store.Tx, h *head) error {
		if h == nil || !h.State.Ended() {
			return nil
		}
		h.due = r.config.Now()
		return h.put(tx, named)
	})
}
