package system

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/internal/auditstore"
	"github.com/nilscript-go/nilscript/internal/due"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/outbox"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// retentionInterval is how often to poll for records whose retention has ended.
const retentionInterval = time.Minute

// startPollers starts all the background work. Each kind of record has its own poller,
// so a backlog of deliveries or of old records never delays an approved action.
func (s *System) startPollers() {
	pollers := map[string]*due.Poller{}
	start := func(kind string, interval time.Duration, job due.Job) {
		pollers[kind] = due.Start(due.Config{
			Store: s.config.Store, Kind: kind, Job: job, Every: interval, Now: s.config.Now, Logger: s.config.Logger,
		})
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	start(records.KindProposal, due.PollInterval, s.newJob(processDueProposal))
	start(records.KindSweep, due.PollInterval, s.newRecordJob((*txn).RunSweepBatch))
	start(records.KindOffboarding, retentionInterval, s.newRecordJob(runOffboardingBatch))
	start(outbox.KindMessage, due.PollInterval, s.deliverMessage)
	for _, kind := range []string{
		records.KindIdempotencyKey, records.KindBusinessKey, records.KindTally, records.KindEntityLock, records.KindNotice, outbox.KindDeadLetter,
	} {
		start(kind, retentionInterval, s.newRecordJob(deleteRecord))
	}
	for _, kind := range auditstore.PersonalKinds() {
		start(kind, retentionInterval, s.newRecordJob(eraseDetail))
	}
	s.pollers = pollers
}

func (s *System) wakePoller(kind string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if poller := s.pollers[kind]; poller != nil {
		poller.Wake()
	}
}

// RunDue does now, and waits for, all the background work that is due. A running
// system does that by itself: this is for a test that has moved its clock.
func (s *System) RunDue(ctx context.Context) error {
	if err := s.beginCall(); err != nil {
		return err
	}
	defer s.endCall()
	return due.Drain(ctx, slices.Collect(maps.Values(s.pollers))...)
}

// newJob returns the job that runs a step on a due record. Other nodes race for the
// same record, so the step runs only if the transaction finds it still due.
func (s *System) newJob(run func(*txn, store.Record) (result, error)) due.Job {
	return func(ctx context.Context, d store.Due) error {
		r := s.newSystemRequest(d.Workspace, d.Key)
		r.scope.Erases = d.Kind == records.KindOffboarding
		_, err := s.handleRequest(ctx, r, func(t *txn) (result, error) {
			record, err := t.GetRecord(d.Key)
			if err != nil || record.Due.IsZero() || record.Due.After(t.Now) {
				return result{}, err
			}
			return run(t, record)
		})
		return err
	}
}

// newRecordJob is [System.newJob] for a step that has no result.
func (s *System) newRecordJob(run func(*txn, store.Record) error) due.Job {
	return s.newJob(func(t *txn, record store.Record) (result, error) { return result{}, run(t, record) })
}

// processDueProposal deletes, recovers, expires or advances a proposal.
func processDueProposal(t *txn, record store.Record) (result, error) {
	p, err := records.Decode[proposal.Proposal](record)
	if err != nil {
		return result{}, err
	}
	if p.State.Final() {
		return result{}, deleteRecord(t, record)
	}
	switch a, err := t.newAction(p); {
	case err != nil:
		return result{}, err
	case p.HasTransactionalAttempt():
		return a.recoverTransactional()
	case p.State == proposal.Executing:
		return a.recoverExternal()
	case p.IsOverdue(t.Now):
		return a.respond(a.expireIfOverdue())
	default:
		t.ClearDue(record) // advanceState stores the next due time
		return a.advanceState()
	}
}

func deleteRecord(t *txn, record store.Record) error {
	t.Delete(record.Key)
	return nil
}

func eraseDetail(t *txn, record store.Record) error {
	auditstore.EraseRecord(&t.Tx, record.Key)
	return nil
}
