// Package checklist holds NIL's 69 conformance assertions, and checks them on a
// running system. It needs no test: most users want package conformance instead,
// or the command nilscript conformance.
//
// [Start] runs an engine on a vendor's [Backend], and [Dial] reaches a [Server] in
// any language. Either is a [Target], on which [Target.Check] tries one of the
// [Assertions]. A [Report] gathers the results.
//
// An assertion passes only if all of it was exercised. If the target or the
// samples could not reach some of it, it is [NotExercised], with the reason.
package checklist
