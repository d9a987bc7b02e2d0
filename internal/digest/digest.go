// Package digest names a text by its content.
package digest

import (
	"crypto/sha256"
	"encoding/base64"
)

// Of returns the SHA-256 of text, in 43 characters that are safe in a URL.
func Of(text []byte) string {
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
