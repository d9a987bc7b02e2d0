package authz

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/pattern"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/verb"
)

// A Denial is a refusal, with what the audit trail records about its cause.
// Every check returns nil if it passes.
type Denial struct {
	Refusal *nilwire.Refusal

	// GrantID is the grant whose terms caused it, if any.
	GrantID string

	// AuditMessage replaces Refusal.Message in the audit trail, if it is set.
	AuditMessage string
}

// Deny returns nil if refusal is nil.
func Deny(refusal *nilwire.Refusal) *Denial {
	if refusal == nil {
		return nil
	}
	return &Denial{Refusal: refusal}
}

// ancestorMessages are all that a sub-agent is told of an ancestor's refusal.
var ancestorMessages = map[nilwire.Code]string{
	nilwire.CodePolicyDenied:    "does not allow this; ask the agent that you work for",
	nilwire.CodeBudgetExhausted: "has no budget for this; try less, or later",
	nilwire.CodeQuotaExhausted:  "has no quota for this; try later",
	nilwire.CodeSuspended:       "has been suspended or revoked",
	nilwire.CodeExpired:         "has expired",
}

// denyByGrant attributes refusal, which may be nil, to Chain[index]. A speaker learns
// nothing of any grant but its own.
func (s *Snapshot) denyByGrant(index int, refusal *nilwire.Refusal) *Denial {
	if refusal == nil {
		return nil
	}
	denial := &Denial{Refusal: refusal, GrantID: s.Chain[index].Terms.ID}
	if index > 0 {
		denial.AuditMessage = refusal.Message
		denial.Refusal = nilwire.Refuse(refusal.Code, "a grant above %q %s", s.Grant().ID, ancestorMessages[refusal.Code])
	}
	return denial
}

// checkChain returns the first refusal of check by a grant in the chain.
func (s *Snapshot) checkChain(check func(*records.Grant) *nilwire.Refusal) *Denial {
	for i, g := range s.Chain {
		if denial := s.denyByGrant(i, check(g)); denial != nil {
			return denial
		}
	}
	return nil
}

// CheckValidity denies a chain in which a grant has been revoked or has expired.
func (s *Snapshot) CheckValidity() *Denial {
	return s.checkChain(func(g *records.Grant) *nilwire.Refusal { return g.Terms.Live(s.Now) })
}

// CheckActive denies a chain that may not act now.
func (s *Snapshot) CheckActive() *Denial {
	if denial := s.CheckValidity(); denial != nil {
		return denial
	}
	if s.Workspace.Suspended {
		return Deny(nilwire.Refuse(nilwire.CodeSuspended, "the owner has suspended workspace %q", s.WorkspaceID))
	}
	return cmp.Or(s.checkChain(checkSuspension), s.checkContainment())
}

func checkSuspension(g *records.Grant) *nilwire.Refusal {
	if g.Suspended {
		return nilwire.Refuse(nilwire.CodeSuspended, "the owner has suspended grant %q", g.Terms.ID)
	}
	return nil
}

// checkContainment denies a chain in which an ancestor has become narrower than its
// child. Because of it, the scope checks need only the first grant.
func (s *Snapshot) checkContainment() *Denial {
	for i, ancestor := range s.Chain[1:] {
		if ancestor.Terms.Contains(&s.Chain[i].Terms, s.Verbs.IsDestructive) != nil {
			refusal := nilwire.Refuse(nilwire.CodePolicyDenied, "a grant above %q has been narrowed, so the host must derive it again", s.Grant().ID)
			return &Denial{Refusal: refusal, GrantID: ancestor.Terms.ID}
		}
	}
	return nil
}

// CheckVerb denies a verb that the grant or the workspace's entitlement does not include.
func (s *Snapshot) CheckVerb(v *verb.Compiled, vouched bool) *Denial {
	return cmp.Or(s.denyByGrant(0, s.Grant().Allows(v.Access, vouched)), Deny(s.Entitlement.CheckVerb(v.Info.Name)))
}

// ValidateTerms returns an error unless new terms for the grant are within its parent's.
func (s *Snapshot) ValidateTerms(terms *grant.Grant) error {
	if terms.Parent != s.Grant().Parent {
		return fmt.Errorf("grant %q cannot change its parent; load one with a new id", terms.ID)
	}
	if terms.Parent == "" {
		return nil
	}
	parent := &s.Chain[1].Terms
	if err := errors.Join(parent.Contains(terms, s.Verbs.IsDestructive), parent.Affords(terms)); err != nil {
		return fmt.Errorf("grant %q is wider than its parent %q: %w", terms.ID, parent.ID, err)
	}
	return nil
}

// An Entitlement is the verbs that a workspace's subscription includes.
type Entitlement struct {
	Verbs     []string // names and patterns
	FetchedAt time.Time
	Failed    bool // the host could not say
}

// CheckVerb refuses a verb that e does not include. A nil Entitlement includes all.
func (e *Entitlement) CheckVerb(name string) *nilwire.Refusal {
	switch {
	case e == nil || slices.ContainsFunc(e.Verbs, func(p string) bool { return pattern.Match(p, name) }):
		return nil
	case e.Failed:
		return nilwire.Refuse(nilwire.CodeUpstreamUnavailable, "the workspace's subscription cannot be checked just now; try again later")
	default:
		return nilwire.Refuse(nilwire.CodeCapabilityDenied, "the workspace's subscription does not include %s", name)
	}
}
