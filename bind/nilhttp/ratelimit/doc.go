// Package ratelimit bounds how fast agents may speak, by grant and by workspace.
//
// Make one [Limiter] for a system, and give it to both the HTTP and the MCP
// handler, so that an agent has one allowance whichever way it comes in.
// The limits hold for one process: each node of a cluster counts alone.
//
// A throttled sentence is not recorded by itself, or a flood could fill the
// audit trail. The trail gets a count for each grant, every few seconds.
package ratelimit
