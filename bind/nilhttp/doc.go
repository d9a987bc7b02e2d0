// Package nilhttp speaks NIL over HTTP.
//
// [NewHandler] serves agents, who bring a bearer credential. [NewOwnerHandler]
// serves the people who decide, whom the host authenticates; mount it apart, on
// another port or path. [NewClient] returns a speaker for a remote system, to
// use wherever the engine's own would do.
//
// A refusal is the protocol at work, and is answered with 200. A fault of the
// transport is a [Problem].
//
// Package ratelimit bounds how fast agents may speak, and package webhook sends
// and verifies events.
package nilhttp
