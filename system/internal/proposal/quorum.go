package proposal

import (
	"slices"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/tier"
)

// An Approver is a person and their roles, as the host identified them.
// The zero value counts towards no quorum.
type Approver struct {
	Person string
	Roles  []string
}

func (p *Proposal) countsTowards(a Approver, q tier.Quorum) bool {
	return a.Person != "" && (q.Role == "" || slices.Contains(a.Roles, q.Role)) && (!q.Independent || !slices.Contains(p.ActsFor, a.Person))
}

// UnmetQuorums returns the quorums that are not met, each with the number of approvers that it lacks.
func (p *Proposal) UnmetQuorums() (unmet []tier.Quorum) {
	for _, q := range p.Verdict.Quorums {
		for _, d := range p.Approvals {
			if p.countsTowards(Approver{d.Person, d.Roles}, q) {
				q.Approvers--
			}
		}
		if q.Approvers > 0 {
			unmet = append(unmet, q)
		}
	}
	return unmet
}

// IsApprovedBy reports whether a has approved the current revision.
func (p *Proposal) IsApprovedBy(a Approver) bool {
	return a.Person != "" && slices.ContainsFunc(p.Approvals, func(d audit.Decision) bool { return d.Person == a.Person })
}

// AcceptsApprover reports whether a's approval would count towards one of quorums.
// If p has no quorum, any approval counts.
func (p *Proposal) AcceptsApprover(a Approver, quorums []tier.Quorum) bool {
	return len(p.Verdict.Quorums) == 0 || slices.ContainsFunc(quorums, func(q tier.Quorum) bool { return p.countsTowards(a, q) })
}

// AddApproval adds d, and reports whether p now has every approval that it needs.
func (p *Proposal) AddApproval(d audit.Decision) bool {
	if len(p.Verdict.Quorums) > 0 {
		p.Approvals = append(slices.Clip(p.Approvals), d)
	}
	if len(p.UnmetQuorums()) == 0 {
		p.Approval = &d
	}
	return p.Approval != nil
}

// Unconfirmed returns those of confirmers who have not accepted the preview.
func (p *Proposal) Unconfirmed(confirmers []string) (customers []string) {
	for _, customer := range confirmers {
		if !slices.Contains(p.Confirmed, customer) {
			customers = append(customers, customer)
		}
	}
	return customers
}
