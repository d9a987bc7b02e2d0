// Package tier decides how much human attention an action needs.
//
// A verb has a floor and a tier. A deployment's [Policy] may move that tier
// anywhere at or above the floor. After that, amount thresholds and rules can
// only raise it, or deny the action. [Policy.Evaluate] gives the [Verdict], and
// says what produced it.
//
// A backend needs only the four tiers, [Threshold], and [Policy] with its rules.
// [Book], [Tally], [Share] and [Post] are how an engine keeps a rule's running total.
//
// The package is pure, and evaluating allocates nothing unless a rule has a
// condition on facts, a sum or a quorum.
package tier
