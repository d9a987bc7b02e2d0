// Package nilmcp offers a speaker to a model as MCP tools.
//
// [NewHandler] serves a system over streamable HTTP, to agents that bring a
// bearer credential. [NewServer] serves one speaker, in-process or remote, over
// any transport of the MCP SDK, such as stdio.
//
// There are five tools for the performatives: nil_propose, nil_commit,
// nil_status, nil_query and nil_rollback. Each takes a sentence's body, and
// returns the answer's body. Each verb that the grant covers has a typed tool
// too, as [ToolName] names it, which only proposes or reads. No tool decides.
//
// A refusal is an ordinary result. A result is marked as an error only if the
// infrastructure failed.
package nilmcp
