package system

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// A secret is the prefix and, in base64url, the workspace, the grant and 256
// random bits, separated by line breaks. Only its hash is stored.
const (
	secretPrefix   = "nil_sk_"
	maxSecretBytes = 1024
	maxCredentials = 16 // active at once, for one grant
)

// A Secret is what an agent presents as its bearer token. It prints and logs as
// a placeholder: convert it to a string to pass it on.
type Secret string

func (Secret) String() string { return secretPrefix + "[redacted]" }

// GoString hides the secret from the %#v verb.
func (s Secret) GoString() string { return s.String() }

// LogValue hides the secret from package slog.
func (s Secret) LogValue() slog.Value { return slog.StringValue(s.String()) }

// MarshalText hides the secret from encoders.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// A Credential authenticates an agent as a grant. Its secret is never shown again.
type Credential struct {
	ID       string    `json:"id"`
	IssuedAt time.Time `json:"issued_at"`

	// ExpiresAt is set once a rotation has replaced it.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

func viewCredential(c records.Credential) Credential {
	return Credential{ID: formatCredentialID(c.Hash), IssuedAt: c.IssuedAt, ExpiresAt: c.ExpiresAt}
}

func formatCredentialID(hash string) string {
	if hash == "" {
		return ""
	}
	return "cr_" + hash[:16]
}

// Authenticate returns the speaker whose credential has this secret, or
// [ErrUnauthenticated]. Each sentence checks the credential again in its own
// transaction, and fails with that error once it has been revoked.
func (s *System) Authenticate(ctx context.Context, secret string) (*Speaker, error) {
	ref, ok := parseSecret(secret)
	if !ok {
		return nil, ErrUnauthenticated
	}
	hash := digest.Of([]byte(secret))
	if cached, _ := s.grants.get(ref); !cached.AcceptsCredential(hash, s.config.Now()) {
		g, err := s.loadGrant(ctx, s.config.Store.Read(ref.workspace), ref)
		if err != nil {
			return nil, err
		}
		if !g.AcceptsCredential(hash, s.config.Now()) {
			return nil, ErrUnauthenticated
		}
	}
	return &Speaker{system: s, ref: ref, credentialHash: hash}, nil
}

func parseSecret(secret string) (ref grantRef, ok bool) {
	encoded, ok := strings.CutPrefix(secret, secretPrefix)
	if !ok || len(secret) > maxSecretBytes {
		return ref, false
	}
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	parts := strings.SplitN(string(decoded), "\n", 3)
	if err != nil || len(parts) != 3 {
		return ref, false
	}
	ref = grantRef{parts[0], parts[1]}
	return ref, ref.isValid()
}

// IssueCredential adds a credential to a grant, and returns its secret this once.
func (o *Owner) IssueCredential(ctx context.Context, grantID string) (Credential, Secret, error) {
	return o.addCredential(ctx, "issue_credential", grantID, func(*records.Credential, time.Time) {})
}

// RotateCredentials issues a credential, and ends the grant's others once
// overlap has passed, so that an agent can switch without a gap.
func (o *Owner) RotateCredentials(ctx context.Context, grantID string, overlap time.Duration) (Credential, Secret, error) {
	return o.addCredential(ctx, "rotate_credentials", grantID, func(old *records.Credential, now time.Time) {
		if end := now.Add(min(overlap, maxDuration)); old.ExpiresAt.IsZero() || end.Before(old.ExpiresAt) {
			old.ExpiresAt = end
		}
	})
}

// addCredential calls updateOld on each of the grant's existing credentials.
func (o *Owner) addCredential(ctx context.Context, act, grantID string, updateOld func(old *records.Credential, now time.Time)) (Credential, Secret, error) {
	random := make([]byte, 32)
	rand.Read(random)
	secret := secretPrefix + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%s\n%s\n%s", o.workspace, grantID, random))
	issued := records.Credential{Hash: digest.Of([]byte(secret))}

	err := o.runControl(ctx, act, grantID, newGrantControl(grantID, func(g grantTxn) (audit.Record, error) {
		issued.IssuedAt = g.Now.UTC()
		others := records.Grant{Credentials: slices.Clone(g.auth.Chain[0].Credentials)}
		for i := range others.Credentials {
			updateOld(&others.Credentials[i], issued.IssuedAt)
		}
		active := others.ListActiveCredentials(g.Now)
		if len(active) >= maxCredentials {
			return audit.Record{}, wrapInvalid(fmt.Errorf("grant %q has the limit of %d credentials; revoke one first", grantID, maxCredentials))
		}
		record, err := updateGrant(g, func(stored *records.Grant) { stored.Credentials = slices.Concat(active, []records.Credential{issued}) })
		record.Target = formatCredentialID(issued.Hash)
		return record, err
	}))
	if err != nil {
		return Credential{}, "", err
	}
	return viewCredential(issued), Secret(secret), nil
}

// RevokeCredential ends one credential of a grant, from its next sentence on.
// It waits for no verb, and stops no action that is already committed.
func (o *Owner) RevokeCredential(ctx context.Context, grantID, id string) error {
	return o.runStopControl(ctx, "revoke_credential", grantID, newGrantControl(grantID, func(g grantTxn) (audit.Record, error) {
		active := g.auth.Chain[0].ListActiveCredentials(g.Now)
		i := slices.IndexFunc(active, func(c records.Credential) bool { return formatCredentialID(c.Hash) == id })
		if i < 0 {
			return audit.Record{}, newNotFoundError("credential", id)
		}
		record, err := updateGrant(g, func(stored *records.Grant) { stored.Credentials = slices.Delete(active, i, i+1) })
		record.Target = id
		return record, err
	}))
}
