package system

import (
	"context"
	"errors"
	"io"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/tier"
)

// Explain returns the history of a proposal from the audit trail: the grant as it
// was, the whole policy, the preview as shown, the decisions and the result.
func (o *Owner) Explain(ctx context.Context, proposal string) (*audit.Explanation, error) {
	return readTrail(o, proposal, func(r store.Reader) (*audit.Explanation, error) { return audit.Explain(ctx, r, proposal) })
}

// Trail returns up to limit audit entries, oldest first, from an index. The
// limit is as for a [Page].
func (o *Owner) Trail(ctx context.Context, from int64, limit int) ([]audit.Entry, error) {
	return readTrail(o, "", func(r store.Reader) ([]audit.Entry, error) {
		return audit.Read(ctx, r, max(from, 0), Page{Limit: limit}.effectiveLimit())
	})
}

// Verify checks the whole audit trail, as [audit.Verify] does.
func (o *Owner) Verify(ctx context.Context, earlier ...audit.Checkpoint) (audit.Checkpoint, error) {
	return readTrail(o, "", func(r store.Reader) (audit.Checkpoint, error) { return audit.Verify(ctx, r, earlier...) })
}

// Checkpoint returns the trail's present checkpoint, to be signed and kept elsewhere.
func (o *Owner) Checkpoint(ctx context.Context) (audit.Checkpoint, error) {
	return readTrail(o, "", func(r store.Reader) (audit.Checkpoint, error) { return audit.Latest(ctx, r) })
}

// ProveGrowth proves that the trail at one checkpoint is the trail at an older
// one with records added. See [audit.Checkpoint.Extends].
func (o *Owner) ProveGrowth(ctx context.Context, older, newer audit.Checkpoint) (audit.Proof, error) {
	return readTrail(o, "", func(r store.Reader) (audit.Proof, error) { return audit.ProveGrowth(ctx, r, older, newer) })
}

// Receipt returns a proof of one proposal's history, as [audit.Receipt] does.
func (o *Owner) Receipt(ctx context.Context, proposal string, signer *audit.Signer) ([]byte, error) {
	return readTrail(o, proposal, func(r store.Reader) ([]byte, error) { return audit.Receipt(ctx, r, proposal, signer) })
}

// Export streams the whole audit trail, with the history of every proposal in
// it, as [audit.Export] does. The export is itself recorded first.
func (o *Owner) Export(ctx context.Context, w io.Writer) (audit.Checkpoint, error) {
	if err := o.runControl(ctx, "export", "", func(*txn) (audit.Record, error) { return audit.Record{}, nil }); err != nil {
		return audit.Checkpoint{}, err
	}
	return readTrail(o, "", func(r store.Reader) (audit.Checkpoint, error) { return audit.Export(ctx, r, w) })
}

// ReplayPolicy reports what would have been decided otherwise if the workspace had always
// had a policy, as [audit.Replay] does. It changes nothing: see [Owner.SetPolicy].
func (o *Owner) ReplayPolicy(ctx context.Context, p tier.Policy) (audit.Impact, error) {
	p, err := o.system.verbs.ValidatePolicy(p)
	if err == nil {
		p, err = o.system.config.Policy.With(p)
	}
	if err != nil {
		return audit.Impact{}, wrapInvalid(err)
	}
	return readTrail(o, "", func(r store.Reader) (audit.Impact, error) { return audit.Replay(ctx, r, p) })
}

// readTrail reads the audit trail, for one proposal or for none.
func readTrail[T any](o *Owner, proposal string, read func(store.Reader) (T, error)) (zero T, err error) {
	r, err := o.openReader()
	if err != nil {
		return zero, err
	}
	if len(proposal) > nilwire.MaxIDBytes {
		return zero, newNotFoundError("proposal", proposal)
	}
	found, err := read(r)
	if errors.Is(err, audit.ErrNotFound) {
		return zero, newNotFoundError("proposal", proposal)
	}
	return found, err
}
