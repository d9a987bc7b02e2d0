package records

import (
	"time"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/tier"
)

// A policy knows earlier actions through one small record for each running total,
// and one for each tree of grants. No check reads the audit trail.

// Tally implements [tier.Book].
func (tx *Tx) Tally(account string) (tier.Tally, error) {
	tally, err := Load[tier.Tally](tx.Context, tx.Tx, store.Key{Kind: KindTally, ID: account})
	if tally == nil {
		return nil, err
	}
	return *tally, nil
}

// SetTally implements [tier.Book].
func (tx *Tx) SetTally(account string, tally tier.Tally) error {
	return tx.PutJSON(store.Key{Kind: KindTally, ID: account}, tally, tally.End())
}

// ReplaceShares makes the running totals hold shares in place of p.Shares.
func (tx *Tx) ReplaceShares(p *proposal.Proposal, shares []tier.Share) (err error) {
	p.Shares, err = tier.Post(tx, p.Shares, shares, tx.Now)
	return err
}

// SaveSensitiveRead stores the latest sensitive read in the tree of rootGrantID.
func (tx *Tx) SaveSensitiveRead(rootGrantID string, read tier.Read) error {
	return tx.PutJSON(store.Key{Kind: KindSensitiveRead, ID: rootGrantID}, read, time.Time{})
}

// LoadSensitiveRead returns the latest sensitive read in the tree of rootGrantID, or nil.
func (tx *Tx) LoadSensitiveRead(rootGrantID string) (*tier.Read, error) {
	read, err := Load[tier.Read](tx.Context, tx.Tx, store.Key{Kind: KindSensitiveRead, ID: rootGrantID})
	if read != nil {
		read.SecondsAgo = int64(tx.Now.Sub(read.Time) / time.Second)
	}
	return read, err
}
