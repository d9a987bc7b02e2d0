package records

import (
	"time"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

// An EntityLock serializes external effects on the same records. Without it, two
// refunds of one order would both pass their rechecks before either had happened.
//
// The record outlives its effect, so that a change of Version shows that another
// effect began and ended during a recheck.
type EntityLock struct {
	Proposal string `json:"proposal"`
	Version  string `json:"stamp"`
	Held     bool   `json:"running,omitzero"`
}

const releasedLockRetention = 24 * time.Hour

// EntityLockKey returns the key of p's entity lock.
func EntityLockKey(p *proposal.Proposal) store.Key {
	return store.Key{Kind: KindEntityLock, ID: p.EntityLock}
}

// LoadEntityLock returns the zero value if p needs no lock, or its lock has no record.
func (tx *Tx) LoadEntityLock(p *proposal.Proposal) (EntityLock, error) {
	if p.EntityLock == "" {
		return EntityLock{}, nil
	}
	lock, err := Load[EntityLock](tx.Context, tx.Tx, EntityLockKey(p))
	if lock == nil {
		return EntityLock{}, err
	}
	return *lock, nil
}

// AcquireEntityLock marks p's lock as held, if p needs one.
func (tx *Tx) AcquireEntityLock(p *proposal.Proposal) error {
	return tx.saveEntityLock(p, true, time.Time{})
}

// ReleaseEntityLock marks p's lock as free, if p needs one.
func (tx *Tx) ReleaseEntityLock(p *proposal.Proposal) error {
	return tx.saveEntityLock(p, false, tx.Now.Add(releasedLockRetention))
}

func (tx *Tx) saveEntityLock(p *proposal.Proposal, held bool, due time.Time) error {
	if p.EntityLock == "" {
		return nil
	}
	return tx.PutJSON(EntityLockKey(p), EntityLock{Proposal: p.ID, Version: NewID("t", tx.Now), Held: held}, due)
}
