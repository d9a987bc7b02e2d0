// Package records defines what the engine stores: the keys and encodings of its
// records, and their reads and writes within a transaction. All of them are part of
// the stored format, whose version is that of the stores' tables.
package records

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"strings"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

// The kinds of record that the engine keeps, beside the audit trail's and the outbox's.
const (
	KindWorkspace      = "workspace"
	KindGrant          = "grant"
	KindLedger         = "ledger"       // by grant
	KindProposal       = "proposal"     // due when it next needs the engine
	KindAttempt        = "attempt"      // by proposal and lease: see package effectstore. Since version 2
	KindIdempotencyKey = "key"          // due at the end of its retention
	KindQueue          = "queue"        // by queue and proposal; the value is the grant chain
	KindNotice         = "notice"       // by proposal and kind: the owner's inbox
	KindTally          = "tally"        // a running total of the policy, due at the end of its window
	KindSensitiveRead  = "read"         // by root grant: the latest sensitive query
	KindBusinessKey    = "business_key" // by its hash: the proposal that holds it
	KindEntityLock     = "turn"         // by the hash of a verb and its entities
	KindOffboarding    = "closure"      // the cursor of the workspace's deletion
	KindSweep          = "sweep"        // the cursor of a pass over the queues
)

// WorkspaceKey returns the key of the workspace's settings.
func WorkspaceKey() store.Key { return store.Key{Kind: KindWorkspace, ID: "settings"} }

// GrantKey returns the key of a grant.
func GrantKey(id string) store.Key { return store.Key{Kind: KindGrant, ID: id} }

// LedgerKey returns the key of a grant's spending.
func LedgerKey(grantID string) store.Key { return store.Key{Kind: KindLedger, ID: grantID} }

// ProposalKey returns the key of a proposal.
func ProposalKey(id string) store.Key { return store.Key{Kind: KindProposal, ID: id} }

// ProposalKeys returns the key of each proposal.
func ProposalKeys(ids []string) []store.Key {
	keys := make([]store.Key, len(ids))
	for i, id := range ids {
		keys[i] = ProposalKey(id)
	}
	return keys
}

// IdempotencyKey returns the key of the record that binds key to a proposal.
// A grant's id has no line break.
func IdempotencyKey(grantID string, operation nilwire.Performative, key string) store.Key {
	return store.Key{Kind: KindIdempotencyKey, ID: grantID + "\n" + string(operation) + "\n" + key}
}

// AttemptKey returns the key of the record of p's transactional attempt.
func AttemptKey(p *proposal.Proposal) store.Key {
	return store.Key{Kind: KindAttempt, ID: p.ID + "/" + p.Attempt.Lease}
}

// ParseAttemptKey returns the id of the proposal in an [AttemptKey].
func ParseAttemptKey(key store.Key) (proposalID string) {
	proposalID, _, _ = strings.Cut(key.ID, "/")
	return proposalID
}

// QueueKey returns the key of a proposal's entry in a queue.
func QueueKey(q proposal.Queue, proposalID string) store.Key {
	return store.Key{Kind: KindQueue, ID: string(q) + "/" + proposalID}
}

// ParseQueueKey is the inverse of [QueueKey].
func ParseQueueKey(key store.Key) (q proposal.Queue, proposalID string) {
	name, proposalID, _ := strings.Cut(key.ID, "/")
	return proposal.Queue(name), proposalID
}

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewID returns an id that sorts by time and has 128 random bits.
func NewID(prefix string, now time.Time) string {
	var id [8 + 16]byte
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixNano()))
	rand.Read(id[8:])
	return string(idEncoding.AppendEncode(append(append(make([]byte, 0, 48), prefix...), '_'), id[:]))
}
