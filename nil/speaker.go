package nilwire

import "context"

// A Speaker is an agent's whole authority: one grant in one workspace.
// It cannot decide, mint or revoke.
//
// Every method reports a refusal inside its answer. An error means that the
// infrastructure failed; Commit is then safe to repeat with the same key.
type Speaker interface {
	// Propose previews a write.
	Propose(ctx context.Context, p Propose) (Proposal, error)

	// Commit carries out a proposal, or parks it until the owner approves.
	Commit(ctx context.Context, c Commit) (Status, error)

	// Status reports where a proposal stands.
	Status(ctx context.Context, proposal string) (Status, error)

	// Query reads.
	Query(ctx context.Context, q Query) (Answer, error)

	// Rollback previews the undoing of an effect.
	Rollback(ctx context.Context, r Rollback) (Proposal, error)

	// DryRun is Propose with nothing kept: its proposal can never be committed
	// or approved.
	DryRun(ctx context.Context, p Propose) (Proposal, error)

	// Watch waits until a proposal's state is other than from, or is final,
	// and returns its status. When ctx ends first, it returns ctx's error.
	Watch(ctx context.Context, proposal string, from State) (Status, error)

	// Catalog describes the grant and the verbs.
	Catalog(ctx context.Context) (Catalog, error)
}
