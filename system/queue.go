package system

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/tier"
)

// A Queue holds the proposals that wait for one thing.
type Queue string

// The queues.
const (
	Parked      = Queue(proposal.QueueParked)      // committed, and waiting for a decision
	Cooling     = Queue(proposal.QueueCooling)     // approved and about to run; a rejection aborts
	Suspended   = Queue(proposal.QueueSuspended)   // approved, and waiting for a resumption
	Unknown     = Queue(proposal.QueueUnknown)     // may or may not have happened; see [Owner.Settle]
	Uncommitted = Queue(proposal.QueueUncommitted) // open to a decision, but the agent has yet to commit
)

var queues = []Queue{Parked, Cooling, Suspended, Unknown, Uncommitted}

// A Proposal is an action as its owner sees it.
type Proposal struct {
	ID    string        `json:"id"`
	Grant string        `json:"grant"`
	Verb  string        `json:"verb"`
	State nilwire.State `json:"state"`

	// Ancestors are the grants above Grant, its parent first.
	Ancestors []string `json:"ancestors,omitempty"`

	// Queue is empty unless the proposal is waiting.
	Queue Queue `json:"queue,omitempty"`

	// Revision rises with each new preview or tier. Name it when approving.
	Revision int `json:"revision"`

	// Verdict is the tier, and why.
	Verdict tier.Verdict `json:"verdict"`

	// Preview is to be shown verbatim. Resolved holds the facts that it shows.
	Preview    nilwire.Preview `json:"preview"`
	Resolved   json.RawMessage `json:"resolved"`
	Modifiable []string        `json:"modifiable,omitempty"`
	Exposure   nilwire.Money   `json:"exposure,omitzero"`

	// Fields describes the modifiable facts, for a form. Do not change it.
	Fields preview.Shape `json:"-"`

	Reversibility nilwire.Reversibility `json:"reversibility"`

	// Reverses and ReversedBy link an effect with the proposal that undoes it.
	Reverses   string `json:"reverses,omitempty"`
	ReversedBy string `json:"reversed_by,omitempty"`

	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`

	// Approval is the one in force. RunsAt is the earliest that it lets the effect run.
	Approval *audit.Decision `json:"approval,omitzero"`
	RunsAt   time.Time       `json:"runs_at,omitzero"`

	// With a quorum, Approvals are those given so far, and Awaited says how many
	// each quorum still lacks.
	Approvals []audit.Decision `json:"approvals,omitempty"`
	Awaited   []tier.Quorum    `json:"awaited,omitempty"`

	// Approvable says that the proposal waits for an approval, and that this owner's would count.
	Approvable bool `json:"approvable"`

	// Unconfirmed are the customers who have yet to accept the preview. See [Owner.Confirm].
	Unconfirmed []string `json:"unconfirmed,omitempty"`

	// Calls counts the times that an external effect has been begun. Name it when settling.
	Calls int `json:"calls,omitzero"`

	Result *nilwire.Result `json:"result,omitzero"`
}

// Proposal returns one proposal. After its retention, only [Owner.Explain] knows of it.
func (o *Owner) Proposal(ctx context.Context, id string) (Proposal, error) {
	return findItem(ctx, o, "proposal", records.ProposalKey(id), o.viewProposal)
}

// History lists every proposal, newest first.
func (o *Owner) History(ctx context.Context, page Page) (List[Proposal], error) {
	return listItems(ctx, o, store.Range{Kind: records.KindProposal, Descending: true}, page, o.viewProposal)
}

// Waiting lists the proposals in a queue, oldest first.
func (o *Owner) Waiting(ctx context.Context, q Queue, page Page) (List[Proposal], error) {
	if !slices.Contains(queues, q) {
		return List[Proposal]{}, wrapInvalid(fmt.Errorf("queue %s", jsonx.NotOneOf(q, queues)))
	}
	toProposalKey := func(entry store.Key) store.Key {
		_, id := records.ParseQueueKey(entry)
		return records.ProposalKey(id)
	}
	return listItems(ctx, o, store.Range{Kind: records.KindQueue, Prefix: records.QueueKey(proposal.Queue(q), "").ID}, page,
		func(ctx context.Context, r store.Reader, entry store.Record) (*Proposal, error) {
			record, err := records.Get(ctx, r, toProposalKey(entry.Key))
			if err != nil || record.Value == nil {
				return nil, err
			}
			p, err := o.viewProposal(ctx, r, record)
			if err != nil || p.Queue != q { // its state has changed since the queue was read
				return nil, err
			}
			return p, nil
		}, toProposalKey)
}

func (o *Owner) viewProposal(_ context.Context, _ store.Reader, record store.Record) (*Proposal, error) {
	p, err := records.Decode[proposal.Proposal](record)
	if err != nil {
		return nil, err
	}
	view := &Proposal{
		ID: p.ID, Grant: p.Grant, Verb: p.Verb, State: p.State, Queue: Queue(p.Queue), Revision: p.Revision, Verdict: p.Verdict,
		Preview: p.Preview, Resolved: p.Resolved, Exposure: p.Exposure, Reversibility: nilwire.Irreversible,
		ReversedBy: p.ReversedBy, CreatedAt: p.CreatedAt, ExpiresAt: p.ExpiresAt,
		Approval: p.Approval, RunsAt: p.CoolsAt, Calls: p.CallCount, Result: p.Result,
		Ancestors: p.Ancestors, Approvals: p.Approvals,
	}
	if p.IsWaiting() {
		view.Awaited, view.Unconfirmed = p.UnmetQuorums(), p.Unconfirmed(p.Confirmers)
		view.Approvable = p.CanApply(proposal.Approve) && p.NeedsApproval() && !p.IsApprovedBy(o.approver) && p.AcceptsApprover(o.approver, view.Awaited)
	}
	if _, a := o.system.verbs.FindAction(p); a != nil {
		view.Modifiable, view.Reversibility = slices.Clone(a.Modifiable), a.Reversibility
		view.Fields = slices.DeleteFunc(slices.Clone(a.Facts), func(f preview.Fact) bool { return !slices.Contains(a.Modifiable, f.Name) })
	}
	if p.State == proposal.Executed {
		view.Reversibility = p.Result.Compensation.Reversibility
	}
	if p.Reversal != nil {
		view.Reverses = p.Reversal.Proposal
	}
	return view, nil
}
