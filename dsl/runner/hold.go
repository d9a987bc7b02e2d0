package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/internal/due"
	"github.com/nilscript-go/nilscript/store"
)

// lease is how long a run stays with a runner that has fallen silent. Safety
// does not rest on it: a session writes only while the head has its token.
const lease = 30 * time.Second

var (
	errTaken     = errors.New("another runner has the run")
	errCancelled = errors.New("the run is to be cancelled")
)

type writer = func(context.Context, store.Tx) error

// transact runs fn in an update that reads a run's head. After a commit that got
// no answer it runs fn again, which must then recognise its own work.
func (r *Runner) transact(ctx context.Context, run ref, fn writer) error {
	scope := store.Scope{Workspace: run.workspace, Reads: []store.Key{run.headKey()}}
	if err := r.config.Store.Update(ctx, scope, fn); !errors.Is(err, store.ErrInDoubt) {
		return err
	}
	return r.config.Store.Update(ctx, scope, fn)
}

// update is transact with the head decoded. That is nil if there is none.
func (r *Runner) update(ctx context.Context, run ref, fn func(context.Context, store.Tx, *head) error) error {
	return r.transact(ctx, run, func(ctx context.Context, tx store.Tx) error {
		h, err := readHead(ctx, tx, run)
		if err != nil {
			return err
		}
		return fn(ctx, tx, h)
	})
}

// save stores the run, which it creates the first time. It renews the lease or,
// if the session is resting, gives the run up until it is next due.
func (s *session) save(resting bool) error {
	return s.saveBy(resting, func(write writer) error { return s.transact(context.Background(), s.ref, write) })
}

// saveBy is save, in the transaction that commit makes.
func (s *session) saveBy(resting bool, commit func(writer) error) error {
	now := s.config.Now()
	next := head{Grant: s.program.Grant, State: s.machine.State, Holder: s.token, Cancel: s.cancelled, due: now.Add(lease)}
	if resting {
		next.Holder, next.due = "", s.nextDue(now)
	} else if renewal := next.due.Sub(s.heldUntil); 0 < renewal && renewal < time.Second {
		next.due = s.heldUntil // which spares the store's index
	}
	records, err := s.encode(&next)
	if err != nil {
		return err
	}
	err = commit(func(ctx context.Context, tx store.Tx) error {
		if err := s.stillHolds(ctx, tx); err != nil {
			return err
		}
		for _, record := range records {
			tx.Put(record)
		}
		return nil
	})
	if err == nil {
		s.savedHead, s.heldUntil = records[len(records)-1].Value, next.due
		s.saved(now, next.due)
	}
	return err
}

// stillHolds returns the reason why the session may not save, if there is one.
func (s *session) stillHolds(ctx context.Context, tx store.Tx) error {
	records, err := tx.Get(ctx, s.ref.headKey())
	if err != nil || s.savedHead != nil && bytes.Equal(records[0].Value, s.savedHead) {
		return err
	}
	switch stored, err := decodeHead(records[0]); {
	case err != nil:
		return err
	case stored == nil && s.isKept(), stored != nil && stored.Holder != s.token:
		return errTaken
	case stored != nil && stored.Cancel && !s.cancelled:
		return errCancelled
	default:
		return nil
	}
}

// encode makes the records of a save, before the workspace is locked for them.
// The last is the head.
func (s *session) encode(next *head) (records batch, err error) {
	if !s.isKept() {
		err = put(&records, s.ref.programKey(), s.program, time.Time{})
	}
	for _, e := range s.unsaved {
		err = errors.Join(err, put(&records, s.ref.entryKey(e.Number), e, time.Time{}))
	}
	err = errors.Join(err, next.put(&records, s.ref))
	return records, err
}

func (s *session) nextDue(now time.Time) time.Time {
	switch {
	case s.machine.Ended():
		return s.machine.EndedAt.Add(s.config.Retention)
	case s.machine.Busy(): // the runner is closing
		return now
	default:
		return s.machine.WakeAt()
	}
}

func (s *session) saved(now, next time.Time) {
	if s.reporter != nil {
		s.reporter.Add(s.unsaved...)
	}
	s.unsaved, s.changed, s.savedAt = nil, false, now
	if !s.isKept() {
		close(s.kept)
	}
	s.watchers.wake(s.ref, s.machine.Ended())
	if soon := next.Sub(now); soon < 2*due.PollInterval {
		time.AfterFunc(soon, s.poller.Wake)
	}
}

func (s *session) isKept() bool {
	select {
	case <-s.kept:
		return true
	default:
		return false
	}
}

// claim takes a run that has not ended, if it is due or by force, and loads it.
// It returns the head as it found it.
func (s *session) claim(ctx context.Context, force bool) (found *head, _ error) {
	now, taken := s.config.Now(), false
	err := s.update(ctx, s.ref, func(_ context.Context, tx store.Tx, h *head) error {
		found = h
		if taken = h != nil && !h.State.Ended() && (force || h.Holder == s.token || !h.due.After(now)); !taken {
			return nil
		}
		held := *h
		held.Holder, held.due = s.token, now.Add(lease)
		return held.put(tx, s.ref)
	})
	if err != nil || !taken {
		return found, err
	}
	if err := s.load(ctx, found.State); err != nil {
		return found, err
	}
	s.savedAt = now
	close(s.kept)
	return found, nil
}

func (s *session) load(ctx context.Context, state machine.State) error {
	from := s.config.Store.Read(s.ref.workspace)
	records, err := from.Get(ctx, s.ref.programKey())
	if err != nil {
		return err
	}
	if s.program, err = decode[machine.Program](records[0]); err != nil {
		return err
	}
	if s.machine, err = machine.Load(s.program, state.StartedAt); err != nil {
		return err
	}
	entries, err := readEntries(ctx, from, s.ref, slices.Collect(maps.Values(state.Outputs))...)
	if err != nil {
		return err
	}
	return s.machine.Restore(state, func(number int) json.RawMessage { return entries[number].Output })
}

func readEntries(ctx context.Context, from store.Reader, run ref, numbers ...int) (map[int]machine.Entry, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	keys := make([]store.Key, len(numbers))
	for i, number := range numbers {
		keys[i] = run.entryKey(number)
	}
	records, err := from.Get(ctx, keys...)
	if err != nil {
		return nil, err
	}
	entries := make(map[int]machine.Entry, len(records))
	for i, record := range records {
		if entries[numbers[i]], err = decode[machine.Entry](record); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
