// Package nilwire holds the words of NIL, the protocol between an agent and a
// business system. (A package named nil would shadow Go's own.)
//
// An agent is a [Speaker]. It sends a [Propose] and gets a [Proposal], whose
// preview a person can read; sends a [Commit] and gets a [Status]; reads with a
// [Query]; and asks for an undo with a [Rollback]. The owner answers with a
// [Decide], which no Speaker can send. An [Event] reports each change.
//
// When the system declines, the answer holds a [Refusal]. That is a normal
// outcome. A Go error means that the infrastructure failed.
//
// [Money] and [Decimal] are exact: no amount is ever a float.
//
// On the wire a body travels in an [Envelope]. Decoding is strict: an unknown
// or repeated member, a null, or invalid UTF-8 is MALFORMED, and so is a
// sentence over 1 MiB, nested deeper than 32, with a number of more than 64
// characters or an exponent past ±64, or with a key or id over 256 bytes.
package nilwire
