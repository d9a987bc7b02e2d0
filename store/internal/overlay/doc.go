// Package overlay buffers the writes of an update in memory, as an overlay on
// the stored records, so that an update reads its own writes before any is sent.
//
// It also holds the contract's rules for keys, limits and nesting, so that
// every store accepts and rejects the same input.
package overlay
