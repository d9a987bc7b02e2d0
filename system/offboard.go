package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/auditstore"
	"github.com/nilscript-go/nilscript/internal/forget"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/outbox"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// Offboard closes the workspace for good, in three audited steps. It suspends
// the workspace at once, and revokes every grant in the background. The owner
// then has exportWindow for [Owner.Export]. After that, and once no outcome is
// unknown, all is deleted but the audit log's records, the grants and the policies.
func (o *Owner) Offboard(ctx context.Context, exportWindow time.Duration) error {
	if exportWindow < 0 || exportWindow > maxDuration {
		return wrapInvalid(fmt.Errorf("exportWindow is %v; it must be between 0s and %v", exportWindow, maxDuration))
	}
	return o.runStopControl(ctx, "offboard", "", func(t *txn) (audit.Record, error) {
		if err := checkNotOffboarded(t.workspace); err != nil {
			return audit.Record{}, err
		}
		return audit.Record{}, errors.Join(
			t.updateWorkspace(func(w *records.Workspace) { w.Suspended, w.DeleteAt = true, t.Now.Add(exportWindow).UTC() }),
			t.PutJSON(store.Key{Kind: records.KindOffboarding, ID: records.KindOffboarding}, offboardingCursor{Kind: records.KindGrant}, t.Now),
		)
	})
}

func checkNotOffboarded(w *records.Workspace) error {
	if !w.DeleteAt.IsZero() {
		return wrapInvalid(errors.New("the workspace has been offboarded, which cannot be undone"))
	}
	return nil
}

// An offboardingCursor is the last record that an offboarding has processed.
type offboardingCursor struct {
	Kind  string `json:"kind"`
	After string `json:"after,omitempty"`
}

// offboardingOrder starts with the grants, so that nothing is deleted while one is
// active, and has each kind before those that processing it could still write.
var offboardingOrder = append([]string{
	records.KindGrant, records.KindProposal, records.KindQueue, records.KindIdempotencyKey, records.KindBusinessKey, records.KindTally,
	records.KindSensitiveRead, records.KindEntityLock, records.KindNotice, outbox.KindMessage, outbox.KindDeadLetter,
}, auditstore.PersonalKinds()...)

// runOffboardingBatch processes the next batch of the offboarding in record.
func runOffboardingBatch(t *txn, record store.Record) error {
	cursor, err := records.Decode[offboardingCursor](record)
	if err != nil {
		return err
	}
	batch, err := t.List(t.Context, store.Range{Kind: cursor.Kind, After: cursor.After, Limit: records.BatchSize})
	if err != nil {
		return err
	}
	for _, r := range batch {
		switch done, err := offboardRecord(t, r); {
		case err != nil:
			return err
		case !done:
			return t.PutJSON(record.Key, cursor, t.Now.Add(time.Hour))
		}
		cursor.After = r.ID
	}

	next := slices.Index(offboardingOrder, cursor.Kind) + 1
	switch {
	case len(batch) == records.BatchSize:
		return t.PutJSON(record.Key, cursor, t.Now)
	case next < len(offboardingOrder):
		return t.PutJSON(record.Key, offboardingCursor{Kind: offboardingOrder[next]}, proposal.MaxTime(t.Now, t.workspace.DeleteAt))
	}
	t.Delete(record.Key)
	return errors.Join(
		t.updateWorkspace(func(w *records.Workspace) { w.Endpoints = nil }),
		forget.Ask(t.Context, &t.Tx, records.KindOffboarding, t.Now),
		t.appendAudit(&t.request.origin, newActEntry("delete_workspace", ""), nil),
	)
}

// offboardRecord revokes a grant or deletes a record. It returns false for a proposal
// that is not yet final.
func offboardRecord(t *txn, r store.Record) (done bool, err error) {
	switch {
	case r.Kind == records.KindGrant:
		g, err := t.loadGrant(r.ID)
		if err != nil || g.auth.Grant().Revoked {
			return true, err
		}
		record, err := revokeGrant(g)
		record.Act, record.Target = actRevoke, r.ID
		return true, cmp.Or(err, t.appendAudit(g.origin, audit.Entry{Record: record}, nil))
	case r.Kind == records.KindProposal:
		a, err := t.loadAction(r.ID)
		if err == nil && a.p.IsWaiting() {
			_, err = a.advanceState() // which fails it, since its grant is revoked
		}
		if err != nil || !a.p.State.Final() {
			return false, err
		}
	case slices.Contains(auditstore.PersonalKinds(), r.Kind):
		return true, eraseDetail(t, r)
	}
	return true, deleteRecord(t, r)
}
