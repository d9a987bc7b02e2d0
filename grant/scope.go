package grant

import (
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/internal/pattern"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Verb is what a grant needs to know of a verb to allow it.
type Verb struct {
	Name string

	// Audiences may reach the verb. None means all but [Customer].
	Audiences []Audience

	// Destructive keeps the verb out of every pattern.
	Destructive bool

	// ExplicitRequest allows the verb only when a person has asked for it.
	ExplicitRequest bool
}

// OpenTo reports whether an audience can reach the verb, whatever its scopes.
func (v Verb) OpenTo(a Audience) bool {
	if len(v.Audiences) == 0 {
		return a == Owner || a == Automation || a == ThirdParty
	}
	return slices.Contains(v.Audiences, a)
}

// Live returns a refusal if the grant has been revoked or has expired.
func (g *Grant) Live(now time.Time) *nilwire.Refusal {
	switch {
	case g.Revoked:
		return nilwire.Refuse(nilwire.CodeSuspended, "grant %q has been revoked", g.ID)
	case !g.ExpiresAt.IsZero() && !now.Before(g.ExpiresAt):
		return nilwire.Refuse(nilwire.CodeExpired, "grant %q expired at %s; ask the owner to renew it", g.ID, g.ExpiresAt.Format(time.RFC3339))
	}
	return nil
}

// Covers reports whether the grant's scopes name the verb.
func (g *Grant) Covers(v Verb) bool {
	for _, scope := range g.Scopes {
		if scope == v.Name || !v.Destructive && pattern.Match(scope, v.Name) {
			return true
		}
	}
	return false
}

// Allows returns a refusal unless the grant may use the verb. The host vouches
// for a request when it knows that a person made it; a speaker never can.
func (g *Grant) Allows(v Verb, vouched bool) *nilwire.Refusal {
	switch covered := g.Covers(v); {
	case !v.OpenTo(g.Audience):
		return nilwire.Refuse(nilwire.CodeScopeDenied, "%s is not open to the %s audience", v.Name, g.Audience)
	case !covered && v.Destructive:
		return nilwire.Refuse(nilwire.CodePolicyDenied, "grant %q does not list %s, which is destructive and must be granted by name", g.ID, v.Name)
	case !covered:
		return nilwire.Refuse(nilwire.CodePolicyDenied, "grant %q does not list %s", g.ID, v.Name)
	case v.ExplicitRequest && !vouched && !g.Attended:
		return nilwire.Refuse(nilwire.CodePolicyDenied,
			`%s needs an explicit request from a person: the host must vouch for the request, or the owner must mark the grant "attended": true`, v.Name)
	}
	return nil
}

// Reaches reports whether the grant may see a record that belongs to a
// customer. A record that belongs to nobody, such as a product, has no subject.
func (g *Grant) Reaches(subject string) bool {
	return subject == "" || subject == g.Subject || g.Subject == "" && g.Audience != Customer
}
