// Package audit is the record of every sentence and every transition.
//
// Each workspace has one trail, which only grows. A [Record] holds ids, times,
// amounts and outcomes, and is a leaf of the trail's Merkle tree (RFC 6962), so
// a change to any record changes the tree's root. What is personal, the preview
// included, is in a [Detail] beside the record. The leaf holds only a salted
// hash of it, so a detail can be removed while every proof still holds.
//
// [Explain] tells the whole story of one proposal. [Verify] checks a trail from
// its first record, and [Read] pages through it. A [Trail] appends, inside the
// transaction that makes the record true.
//
// An auditor need not trust whoever runs the store. A [Signer] signs a
// [Checkpoint], which pins every record before it; [Export] streams a trail that
// [VerifyExport] checks with no database; and a [Receipt] proves one outcome.
package audit
