package tier

import (
	"errors"
	"slices"
)

// MaxApprovers is the most people that a quorum can require.
const MaxApprovers = 32

// A Quorum says whose approvals an action needs. Where several apply, each must
// be met; one person may count towards more than one.
type Quorum struct {
	// Approvers is how many distinct people must approve.
	Approvers int `json:"approvers"`

	// Role, if there is one, is what each of them must hold.
	Role string `json:"role,omitempty"`

	// Independent leaves out the people for whom the agent acts: the principal
	// and the subject of its grant, and of that grant's ancestors.
	Independent bool `json:"independent,omitzero"`
}

func (q Quorum) validate(at Tier) error {
	switch {
	case q.Approvers < 1 || q.Approvers > MaxApprovers:
		return errors.New("a quorum needs from 1 to 32 approvers")
	case at != High && at != Critical:
		return errors.New("a quorum needs the tier HIGH or CRITICAL")
	}
	return nil
}

// Require adds quorums to the verdict, and reports whether any is new.
func (v *Verdict) Require(quorums ...Quorum) (added bool) {
	for _, q := range quorums {
		if q != (Quorum{}) && !slices.Contains(v.Quorums, q) {
			v.Quorums, added = append(slices.Clip(v.Quorums), q), true
		}
	}
	return added
}

// Approvals is the fewest people who can approve the action.
func (v *Verdict) Approvals() (people int) {
	if v.Denied || !v.Tier.NeedsApproval() {
		return 0
	}
	for _, q := range v.Quorums {
		people = max(people, q.Approvers)
	}
	return max(people, 1)
}
