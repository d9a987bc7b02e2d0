package system

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/verb"
)

// A draft is a proposal that has been resolved and rendered outside the transaction,
// or the failure to do so.
type draft struct {
	auth     *authz.Snapshot // under which it was made
	proposal proposal.Proposal
	failure  *effect.Failure

	// publicFacts are its facts without the secret ones, for the audit trail.
	publicFacts json.RawMessage

	disambiguated bool   // the host chose among candidates
	reservedID    string // if the caller has been given one already
}

// isValidUnder reports whether d, which may be nil, was made under the records of auth.
func (d *draft) isValidUnder(auth *authz.Snapshot) bool {
	return d != nil && d.auth.HasSameRecords(auth)
}

// newPreviewEntry returns the audit entry for a new revision with the terms of d.
func (d *draft) newPreviewEntry(decision authz.Decision) audit.Entry {
	entry := newJudgmentEntry(decision)
	entry.Detail = &audit.Detail{Preview: d.proposal.Preview, Facts: d.publicFacts, Concerns: d.proposal.Concerns}
	return entry
}

// draftProposal validates and resolves the args of a PROPOSE.
func (s *System) draftProposal(ctx context.Context, input proposeDraft, trace string) *draft {
	args, refusal := input.verb.Args.Check(input.args)
	if refusal != nil {
		return &draft{auth: input.auth, failure: &effect.Failure{Refusal: refusal}}
	}
	p := proposal.Proposal{Verb: input.verb.Info.Name, Grant: input.auth.Grant().ID, Args: args, Vouched: input.vouched, Trace: trace}
	return s.disambiguateDraft(ctx, input.verb, s.resolveDraft(ctx, input.auth, p))
}

// draftModification applies a modification on top of any earlier one. The other facts must
// be as the owner saw them, or the approval would cover what nobody has read. They are
// rechecked after the draft is made, so that a change in between is detected.
func (s *System) draftModification(ctx context.Context, input modificationDraft) *draft {
	current := s.newInvocation(input.auth, input.proposal)
	ctx, cancel := effect.Detach(ctx, current.Call.Trace, 2*current.Action.Mode.Timeout)
	defer cancel()

	modified := *input.proposal
	members := splitMembers(modified.Modification)
	maps.Copy(members, splitMembers(input.modification))
	modified.Modification = nilwire.Args(members)
	d := s.resolveDraft(ctx, input.auth, modified)
	d.failure = cmp.Or(s.effects.Recheck(ctx, current), d.failure)
	return d
}

// splitMembers returns the members of a validated JSON object, which may be absent.
func splitMembers(object json.RawMessage) map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	_ = jsonx.Unmarshal(object, &members)
	return members
}

// resolveDraft computes p's terms from its args and its modification.
func (s *System) resolveDraft(ctx context.Context, auth *authz.Snapshot, p proposal.Proposal) *draft {
	d := &draft{auth: auth, proposal: p}
	invocation := s.newInvocation(auth, &d.proposal)
	resolution, err := s.effects.Resolve(ctx, invocation)
	if err == nil {
		resolution.Concerns = proposal.MergeIDs(resolution.Concerns, p.Concerns) // with those of an earlier revision, or of an undone effect
		d.proposal.Terms, err = renderTerms(auth, invocation.Action, resolution)
		d.publicFacts = resolution.Facts.Public()
	}
	if err != nil {
		d.failure = s.effects.NewFailure(ctx, &d.proposal, err)
	}
	return d
}

// renderTerms returns the facts even with an error, so that they are redacted from it.
func renderTerms(auth *authz.Snapshot, verbAction *verb.Action, r verb.Resolution) (proposal.Terms, error) {
	terms, settings := proposal.Terms{Facts: r.Facts.JSON()}, &auth.Workspace.Effective
	rendered, err := verbAction.Renderer.Render(r.Facts, preview.Setting{Actor: auth.Grant().ID, Locales: settings.Locales, Zone: settings.Zone})
	if err != nil {
		return terms, err
	}
	isExposure := func(m nilwire.Money) bool { return m.Abs() == r.Exposure.Abs() }
	if r.Exposure.Minor() != 0 && !slices.ContainsFunc(rendered.Amounts, isExposure) {
		return terms, fmt.Errorf("its preview does not show its Exposure of %v; make that amount one of the facts", r.Exposure)
	}
	terms.Preview, terms.Resolved, terms.Exposure = rendered.Text, rendered.Resolved, r.Exposure
	terms.Concerns, terms.Targets = r.Concerns, slices.Clone(r.Targets)
	terms.BusinessKey = records.HashBusinessKey(verbAction.Name, r.BusinessKey)
	if verbAction.Mode.External && !verbAction.Mode.Overlaps {
		terms.EntityLock = hashEntities(verbAction.Name, r.Facts)
	}
	return terms, nil
}

// hashEntities identifies the records that an action is about: by their ids, or by all
// of its facts if it has no ids.
func hashEntities(verbName string, facts preview.Facts) string {
	ids := facts.IDs()
	if len(ids) == 0 {
		ids = []string{string(facts.Public())}
	}
	return digest.Of([]byte(verbName + "\x00" + strings.Join(ids, "\x00")))
}
