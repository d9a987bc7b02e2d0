package authz

import (
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

// ComputeCost returns what p takes from each grant in the chain. p's verb must exist.
func (s *Snapshot) ComputeCost(p *proposal.Proposal) grant.Cost {
	v, _ := s.Verbs.FindAction(p)
	if v.Notional {
		return grant.Cost{Quota: v.Quota}
	}
	return grant.Cost{Exposure: p.Exposure, Quota: v.Quota}
}

// CheckBudgets denies a cost that does not fit the ledger of every grant in the chain.
func (s *Snapshot) CheckBudgets(ledgers []*grant.Ledger, cost grant.Cost) *Denial {
	for i, g := range s.Chain {
		if denial := s.denyByGrant(i, ledgers[i].Fits(&g.Terms, cost, s.Now)); denial != nil {
			return denial
		}
	}
	return nil
}

// ReserveBudgets charges cost to each ledger, in place of the holds in replaced, which
// may be nil. After a denial the ledgers are partly charged, and must be discarded.
func (s *Snapshot) ReserveBudgets(ledgers []*grant.Ledger, cost grant.Cost, replaced []grant.Hold) ([]grant.Hold, *Denial) {
	holds := make([]grant.Hold, len(s.Chain))
	for i, g := range s.Chain {
		if replaced != nil {
			ledgers[i].Release(replaced[i])
		}
		hold, refusal := ledgers[i].Reserve(&g.Terms, cost, s.Now)
		if refusal != nil {
			return nil, s.denyByGrant(i, refusal)
		}
		holds[i] = hold
	}
	return holds, nil
}
