package system

import (
	"context"
	"slices"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/tier"
)

// A NoticeKind is why the owner is told.
type NoticeKind string

// The kinds of notice.
const (
	NoticeApproval   NoticeKind = "approval"    // a proposal waits for a decision
	NoticeUnknown    NoticeKind = "unknown"     // an outcome waits for [Owner.Settle]
	NoticeExecuted   NoticeKind = "executed"    // a MEDIUM action has run
	NoticeFailed     NoticeKind = "failed"      // an approved action has not
	NoticeLateEffect NoticeKind = "late_effect" // a call whose lease had ended has reported an effect
)

// requiresAction reports whether the notice remains until its proposal changes state.
func (k NoticeKind) requiresAction() bool { return k == NoticeApproval || k == NoticeUnknown }

// A Notice tells the owner of a proposal. It is stored with the change that it
// reports, and stays in the inbox until it is delivered or dismissed; one that
// requires an action stays until that is done.
type Notice struct {
	ID        string     `json:"id"`
	Kind      NoticeKind `json:"kind"`
	Workspace string     `json:"workspace"`
	Time      time.Time  `json:"time"`
	Trace     string     `json:"trace,omitempty"`

	Proposal string          `json:"proposal"`
	Revision int             `json:"revision"`
	Grant    string          `json:"grant"`
	Verb     string          `json:"verb"`
	Tier     tier.Tier       `json:"tier"`
	Preview  nilwire.Preview `json:"preview"`
}

func newNoticeKey(p *proposal.Proposal, kind NoticeKind) store.Key {
	return store.Key{Kind: records.KindNotice, ID: p.ID + "." + string(kind)}
}

// updateInbox removes the notices that change has resolved, and adds any that it causes.
func (pub publisher) updateInbox(p *proposal.Proposal, change proposal.Change) error {
	if change.From == proposal.Parked && p.State != proposal.Parked {
		pub.Delete(newNoticeKey(p, NoticeApproval))
	}
	if p.Queue == proposal.QueueUnknown && p.State != proposal.Executing {
		pub.Delete(newNoticeKey(p, NoticeUnknown))
	}
	switch {
	case p.State == proposal.Parked:
		return pub.publishNotice(p, NoticeApproval)
	case slices.Contains(change.Events, nilwire.EventHandoffHuman):
		return pub.publishNotice(p, NoticeUnknown)
	case p.State == proposal.Executed && p.Tier() == tier.Medium:
		return pub.publishNotice(p, NoticeExecuted)
	case (p.State == proposal.Failed || p.State == proposal.Retryable) && p.Approval != nil:
		return pub.publishNotice(p, NoticeFailed)
	default:
		return nil
	}
}

func (pub publisher) publishNotice(p *proposal.Proposal, kind NoticeKind) (err error) {
	config, record := &pub.system.config, store.Record{Key: newNoticeKey(p, kind)}
	record.Value, err = records.Encode(Notice{
		ID: record.ID, Kind: kind, Workspace: pub.request.scope.Workspace, Time: pub.Now.UTC(), Trace: p.Trace,
		Proposal: p.ID, Revision: p.Revision, Grant: p.Grant, Verb: p.Verb, Tier: p.Tier(), Preview: p.Preview,
	})
	if err != nil {
		return err
	}
	if !kind.requiresAction() {
		record.Due = pub.ComputeExpiry(config.Retention.Notices)
	}
	pub.Put(record)
	if config.Notify == nil {
		return nil
	}
	return pub.outbox.Enqueue(sinkNotices, p.ID, pub.trail.Size(), record.Value)
}

// Inbox lists the current notices, those of the newest proposal first.
func (o *Owner) Inbox(ctx context.Context, page Page) (List[Notice], error) {
	return listItems(ctx, o, store.Range{Kind: records.KindNotice, Descending: true}, page,
		func(_ context.Context, _ store.Reader, record store.Record) (*Notice, error) {
			return records.Decode[Notice](record)
		})
}

// Dismiss removes a notice from the inbox. Its proposal is not affected.
func (o *Owner) Dismiss(ctx context.Context, noticeID string) error {
	return o.deleteRecord(ctx, "dismiss", "notice", store.Key{Kind: records.KindNotice, ID: noticeID})
}
