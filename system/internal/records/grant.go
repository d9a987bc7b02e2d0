package records

import (
	"context"
	"crypto/subtle"
	"fmt"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/store"
)

// A Grant is a grant's terms and state. It is cached and shared between
// transactions, so modify only a copy.
type Grant struct {
	Terms       grant.Grant  `json:"grant"`
	Version     string       `json:"version"` // of Terms, in the audit trail
	Suspended   bool         `json:"suspended,omitzero"`
	Credentials []Credential `json:"credentials,omitempty"`

	Encoded []byte `json:"-"` // the value that it was decoded from
}

// A Credential is the hash of a secret.
type Credential struct {
	Hash      string    `json:"hash"`
	IssuedAt  time.Time `json:"issued_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// IsExpired reports whether a rotation has ended c.
func (c Credential) IsExpired(now time.Time) bool {
	return !c.ExpiresAt.IsZero() && !now.Before(c.ExpiresAt)
}

// ListActiveCredentials returns a copy of the credentials that have not expired.
func (g *Grant) ListActiveCredentials(now time.Time) []Credential {
	return slices.DeleteFunc(slices.Clone(g.Credentials), func(c Credential) bool { return c.IsExpired(now) })
}

// AcceptsCredential reports whether hash is that of an active credential. g may be nil.
func (g *Grant) AcceptsCredential(hash string, now time.Time) bool {
	return g != nil && slices.ContainsFunc(g.Credentials, func(c Credential) bool {
		return subtle.ConstantTimeCompare([]byte(c.Hash), []byte(hash)) == 1 && !c.IsExpired(now)
	})
}

// decodeLedger returns an error for a missing ledger, which must not pass for an empty one.
func decodeLedger(record store.Record) (*grant.Ledger, error) {
	ledger := new(grant.Ledger)
	if ledger.UnmarshalBinary(record.Value) != nil {
		return nil, fmt.Errorf("system: the ledger of grant %q is missing from the store, or damaged", record.ID)
	}
	return ledger, nil
}

// LoadLedger returns a grant's spending.
func LoadLedger(ctx context.Context, r store.Reader, grantID string) (*grant.Ledger, error) {
	record, err := Get(ctx, r, LedgerKey(grantID))
	if err != nil {
		return nil, err
	}
	return decodeLedger(record)
}

// SaveLedger stores a grant's spending.
func (tx *Tx) SaveLedger(grantID string, ledger *grant.Ledger) error {
	data, err := ledger.MarshalBinary()
	tx.Put(store.Record{Key: LedgerKey(grantID), Value: data})
	return err
}

// LoadLedgers returns the ledger of each grant.
func (tx *Tx) LoadLedgers(grants []*Grant) (ledgers []*grant.Ledger, err error) {
	ledgers = make([]*grant.Ledger, len(grants))
	for i, g := range grants {
		if ledgers[i], err = LoadLedger(tx.Context, tx.Tx, g.Terms.ID); err != nil {
			return nil, err
		}
	}
	return ledgers, nil
}

// SaveLedgers stores the result of [Tx.LoadLedgers].
func (tx *Tx) SaveLedgers(grants []*Grant, ledgers []*grant.Ledger) error {
	for i, g := range grants {
		if err := tx.SaveLedger(g.Terms.ID, ledgers[i]); err != nil {
			return err
		}
	}
	return nil
}

// ReleaseHolds returns each grant's hold to its ledger. holds may be nil.
func (tx *Tx) ReleaseHolds(grants []*Grant, holds []grant.Hold) error {
	if holds == nil {
		return nil
	}
	ledgers, err := tx.LoadLedgers(grants)
	if err != nil {
		return err
	}
	for i, ledger := range ledgers {
		ledger.Release(holds[i])
	}
	return tx.SaveLedgers(grants, ledgers)
}

// RewindLedgers moves the spending in every ledger's future windows to the current ones.
func (tx *Tx) RewindLedgers() error {
	const pageSize = 500
	for page := (store.Range{Kind: KindLedger, Limit: pageSize}); ; {
		found, err := tx.List(tx.Context, page)
		if err != nil || len(found) == 0 {
			return err
		}
		for _, record := range found {
			ledger, err := decodeLedger(record)
			if err != nil {
				return err
			}
			ledger.Rewind(tx.Now)
			if err := tx.SaveLedger(record.ID, ledger); err != nil {
				return err
			}
			page.After = record.ID
		}
	}
}
