package records

import (
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

// A KeyHolder is the proposal that holds a business key. Once it has executed, the
// record is due at the end of the verb's window.
type KeyHolder struct {
	Proposal string `json:"proposal"`
	Grant    string `json:"grant"`
	Executed bool   `json:"done,omitzero"`
}

// HashBusinessKey returns the id of a verb's business key, or "" for none. It is a
// hash, since key may contain a customer's values.
func HashBusinessKey(verb, key string) string {
	if key == "" {
		return ""
	}
	return digest.Of([]byte(verb + "\x00" + key))
}

// BusinessKey returns the key of a business key's record.
func BusinessKey(id string) store.Key { return store.Key{Kind: KindBusinessKey, ID: id} }

func needsBusinessKey(p *proposal.Proposal) bool {
	return p.BusinessKey != "" && !slices.Contains(p.BusinessKeys, p.BusinessKey)
}

// FindDuplicate returns the holder of p's business key: as committed if it is in
// progress or has executed, and otherwise as superseded. Both are nil if the key is free.
func (tx *Tx) FindDuplicate(p *proposal.Proposal) (committed *KeyHolder, superseded *proposal.Proposal, err error) {
	if !needsBusinessKey(p) {
		return nil, nil, nil
	}
	record, err := tx.GetRecord(BusinessKey(p.BusinessKey))
	if err != nil {
		return nil, nil, err
	}
	holder, err := Decode[KeyHolder](record)
	if holder == nil || holder.Executed && !tx.Now.Before(record.Due) {
		return nil, nil, err
	}
	if !holder.Executed {
		other, err := tx.LoadProposal(holder.Proposal)
		if other == nil || !other.Committed || other.State == proposal.Retryable || other.IsOverdue(tx.Now) {
			return nil, other, err
		}
	}
	return holder, nil, nil
}

// AcquireBusinessKey makes p the holder of its business key. A modified proposal keeps
// its earlier keys too, since an agent that repeats itself sends its original args.
func (tx *Tx) AcquireBusinessKey(p *proposal.Proposal) error {
	if !needsBusinessKey(p) {
		return nil
	}
	p.BusinessKeys = append(slices.Clip(p.BusinessKeys), p.BusinessKey)
	return tx.PutJSON(BusinessKey(p.BusinessKey), KeyHolder{Proposal: p.ID, Grant: p.Grant}, time.Time{})
}

// FinalizeBusinessKeys updates the keys of a final proposal. An effect holds its keys
// for window, and its reversal releases them.
func (tx *Tx) FinalizeBusinessKeys(p *proposal.Proposal, window time.Duration) error {
	if p.State != proposal.Executed {
		return tx.ReleaseBusinessKeys(p.ID, p.BusinessKeys)
	}
	if p.Reversal != nil {
		return tx.ReleaseBusinessKeys(p.Reversal.Proposal, p.Reversal.BusinessKeys)
	}
	for _, id := range p.BusinessKeys {
		if err := tx.PutJSON(BusinessKey(id), KeyHolder{Proposal: p.ID, Grant: p.Grant, Executed: true}, tx.Now.Add(window)); err != nil {
			return err
		}
	}
	return nil
}

// ReleaseBusinessKeys deletes those of the keys that proposalID holds.
func (tx *Tx) ReleaseBusinessKeys(proposalID string, ids []string) error {
	for _, id := range ids {
		holder, err := Load[KeyHolder](tx.Context, tx.Tx, BusinessKey(id))
		if err != nil {
			return err
		}
		if holder != nil && holder.Proposal == proposalID {
			tx.Delete(BusinessKey(id))
		}
	}
	return nil
}
