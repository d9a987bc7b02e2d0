package system

import (
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

func denyMissingGrant() *authz.Denial {
	return authz.Deny(nilwire.Refuse(nilwire.CodePolicyDenied, "no grant authorizes this speaker; the owner must load one"))
}

// denyMissingProposal is also the denial for another grant's proposal.
func denyMissingProposal() *authz.Denial {
	return authz.Deny(nilwire.Refuse(nilwire.CodeExpired, "the proposal is unknown or has expired; propose again").At("proposal"))
}

func denyReusedKey() *authz.Denial {
	return authz.Deny(nilwire.Refuse(nilwire.CodeInvalidArgs, "the idempotency key has been used for another proposal; send a new key").At("idempotency_key"))
}

func denyPrecondition(field, format string, args ...any) *authz.Denial {
	return authz.Deny(nilwire.Refuse(nilwire.CodePreconditionFailed, format, args...).At(field))
}

// denyStaleRevision is for an approval or a confirmation of an earlier revision of p.
func denyStaleRevision(kind string, revision int, p *proposal.Proposal) *authz.Denial {
	return denyPrecondition("revision", "the %s is for revision %d, but the proposal is now at revision %d; look at it again", kind, revision, p.Revision)
}

// denyLateDecision is for a decision that p's state no longer allows.
func denyLateDecision(p *proposal.Proposal) *authz.Denial {
	if p.State == proposal.Expired {
		return denyMissingProposal()
	}
	return denyPrecondition("", "the proposal is already %s, so the decision changes nothing", p.State)
}
