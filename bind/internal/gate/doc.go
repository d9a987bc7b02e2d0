// Package gate is the way in that HTTP and MCP share: from a credential to a
// speaker, and from the body of a sentence to its reply.
package gate
