package system

import (
	"cmp"
	"context"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// A Speaker is one agent's handle on the system, and all of its authority: it
// cannot decide, mint or revoke, and no conversion makes it an [Owner].
//
// It holds no state. Each sentence is checked against the grant as it then is in
// the store, so a revocation on any node stops the next one.
type Speaker struct {
	system         *System
	ref            grantRef
	vouched        bool
	credentialHash string // of the credential that authenticated it, if any
}

var _ nilwire.Speaker = (*Speaker)(nil)

// Speaker returns the handle for a grant, to a host that knows which agent it
// is talking to. For an agent that presents a credential, see [System.Authenticate].
func (s *System) Speaker(workspace, grant string) *Speaker {
	return &Speaker{system: s, ref: grantRef{workspace, grant}}
}

// Speakers is [System.Speaker] in the form that a plan runner's Config takes.
func (s *System) Speakers(_ context.Context, workspace, grant string) (nilwire.Speaker, error) {
	return s.Speaker(workspace, grant), nil
}

// Vouch returns a handle like sp whose proposals count as explicitly requested.
// Call it for a turn in which the host knows that a person asked for the action.
func (s *System) Vouch(sp *Speaker) *Speaker {
	vouched := *sp
	vouched.vouched = true
	return &vouched
}

// Header returns the speaker's workspace and grant.
func (sp *Speaker) Header() nilwire.Header {
	return nilwire.Header{Workspace: sp.ref.workspace, Grant: sp.ref.grant}
}

// Decline audits a sentence that a binding refused before it reached the engine,
// such as one that could not be decoded.
func (sp *Speaker) Decline(ctx context.Context, p nilwire.Performative, refusal *nilwire.Refusal) error {
	_, err := sp.handleSentence(ctx, sp.newRequest(ctx, p), refusal, nil)
	return err
}

// Throttled audits that a binding refused count sentences for their rate. They are
// counted rather than each recorded, so that a flood cannot fill the trail.
func (sp *Speaker) Throttled(ctx context.Context, count int64) error {
	r := sp.newRequest(ctx, "")
	r.origin.Act = "throttle"
	_, err := sp.handleSentence(ctx, r, nil, func(g grantTxn) (result, error) {
		return result{}, g.recordEntry(audit.Entry{Record: audit.Record{Count: count, Code: nilwire.CodeRateLimited}}, nil)
	})
	return err
}

func (sp *Speaker) newRequest(ctx context.Context, p nilwire.Performative, reads ...store.Key) *request {
	actor := audit.Actor{Type: audit.Speaker, ID: sp.ref.grant, Credential: formatCredentialID(sp.credentialHash)}
	r := sp.system.newRequest(sp.ref.workspace, actor, reads...)
	r.addReads(records.GrantKey(sp.ref.grant), records.LedgerKey(sp.ref.grant))
	r.origin.Performative = p
	r.applyHeader(nilwire.HeaderFrom(ctx))
	return r
}

// A sentenceStep is a [step] under the speaker's grant.
type sentenceStep func(grantTxn) (result, error)

// handleSentence makes the checks that apply to every sentence, and then runs its step.
// If malformed is not nil, that is the result and the step does not run.
func (sp *Speaker) handleSentence(ctx context.Context, r *request, malformed *nilwire.Refusal, run sentenceStep) (result, error) {
	if err := sp.system.beginCall(); err != nil {
		return result{}, err
	}
	defer sp.system.endCall()

	if !sp.ref.isValid() {
		return result{refusal: denyMissingGrant().Refusal}, nil
	}
	malformed = cmp.Or(sp.checkHeader(nilwire.HeaderFrom(ctx)), malformed)
	return sp.system.handleRequest(ctx, r, func(t *txn) (result, error) {
		switch g, err := t.loadGrant(sp.ref.grant); {
		case err != nil:
			return result{}, err
		case !sp.isAuthenticated(g.auth):
			return result{}, ErrUnauthenticated
		case !g.exists():
			return result{refusal: denyMissingGrant().Refusal}, nil // there is no grant to audit it under
		case malformed != nil:
			return g.refuseRequest(authz.Deny(malformed))
		case g.auth.IsRevoked() && r.origin.Performative != "":
			return g.refuseRequest(g.auth.CheckValidity())
		default:
			return run(g)
		}
	})
}

// isAuthenticated reports whether the grant still accepts the speaker's credential, if it has one.
func (sp *Speaker) isAuthenticated(auth *authz.Snapshot) bool {
	return sp.credentialHash == "" || len(auth.Chain) > 0 && auth.Chain[0].AcceptsCredential(sp.credentialHash, auth.Now)
}

func (sp *Speaker) checkHeader(h nilwire.Header) *nilwire.Refusal {
	switch {
	case h.Grant != "" && h.Grant != sp.ref.grant:
		return nilwire.Refuse(nilwire.CodeScopeDenied, "the sentence names another grant than its sender's, %q", sp.ref.grant).At("grant")
	case h.Workspace != "" && h.Workspace != sp.ref.workspace:
		return nilwire.Refuse(nilwire.CodeScopeDenied, "the sentence names another workspace than its sender's, %q", sp.ref.workspace).At("workspace")
	default:
		return h.Check()
	}
}
