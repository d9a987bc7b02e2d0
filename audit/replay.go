package audit

import (
	"context"
	"io"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/tier"
)

// MaxChanges is the most changes that an [Impact] lists. It counts them all.
const MaxChanges = 1000

// An Impact is what a policy would have made of the actions in a trail: the
// queries, and the proposals that were committed or that either policy denies.
type Impact struct {
	Actions int `json:"actions"`
	Changed int `json:"changed"`

	// Refused and Parked count the actions that would newly have been.
	// Freed are those that were one or the other, and would not have been.
	Refused int `json:"refused"`
	Parked  int `json:"parked"`
	Freed   int `json:"freed"`

	// MoreApprovals is how many more times somebody would have had to approve.
	MoreApprovals int `json:"more_approvals"`

	// Unknown counts the actions whose erased values the policy would have needed.
	Unknown int `json:"unknown"`

	// Changes are the earliest, in the order of the trail.
	Changes []Change `json:"changes"`
}

// A Change is an action whose verdict would have been another.
type Change struct {
	Record   int64         `json:"record"` // its first
	Time     time.Time     `json:"time"`
	Proposal string        `json:"proposal,omitempty"` // none for a query, or a PROPOSE that was refused
	Grant    string        `json:"grant"`
	Verb     string        `json:"verb"`
	Exposure nilwire.Money `json:"exposure,omitzero"`

	Was   tier.Verdict `json:"was"`
	Would tier.Verdict `json:"would"`
}

// Replay judges a trail again under another policy: a whole one, the deployment's
// with the workspace's. It assumes that everyone would have acted as they did.
// Its memory grows only with the proposals and running totals that are open at once.
func Replay(ctx context.Context, r store.Reader, policy tier.Policy) (Impact, error) {
	c, err := Latest(ctx, r)
	if err != nil {
		return Impact{}, err
	}
	return replay(policy, func(visit func(Entry) error) error {
		return eachEntry(ctx, r, c.Size, func(_ line, e Entry) error { return visit(e) })
	})
}

// ReplayExport is [Replay] for what [Export] wrote. It verifies all of it.
func ReplayExport(export io.Reader, policy tier.Policy) (Impact, error) {
	return replay(policy, func(visit func(Entry) error) error {
		_, err := readExport(export, nil, func(e Entry, _ library) error { return visit(e) })
		return err
	})
}

func replay(policy tier.Policy, each func(visit func(Entry) error) error) (Impact, error) {
	r := replayer{policy: policy, open: map[string]*retrial{}, Impact: Impact{Changes: []Change{}}}
	if err := policy.Validate(); err != nil {
		return Impact{}, err
	}
	if err := each(r.visit); err != nil {
		return Impact{}, err
	}
	for _, t := range r.open {
		r.close(t)
	}
	r.trim()
	return r.Impact, nil
}
