// Package webhook sends a system's events to its owners' endpoints, signed as
// Standard Webhooks says, and verifies them for a receiver.
//
// A host makes a [Sender] and sets its Send method as system.Config.Webhook.
// The engine's outbox does the ordering and the retries. An owner adds an
// endpoint, and gives its [Sender.Secret] to the receiver, who checks each
// delivery with a [Verifier] or with any library for Standard Webhooks.
package webhook
