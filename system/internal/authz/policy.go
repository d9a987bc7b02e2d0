package authz

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// History is what a policy reads about earlier actions.
type History interface {
	tier.Book
	LoadSensitiveRead(rootGrantID string) (*tier.Read, error)
}

// A Decision is the result of evaluating a proposal against the grants and the policy.
type Decision struct {
	Denial *Denial

	// Judgment is set if the policy was evaluated.
	Judgment *audit.Judgment

	// Verdict is never below the proposal's. If it is stricter, Revised is true.
	Verdict tier.Verdict
	Revised bool

	Confirmers []string
	Shares     []tier.Share // what the running totals should hold of the proposal
}

// ApplyTo updates p. A stricter verdict starts a new revision, which has no approvals.
func (d Decision) ApplyTo(p *proposal.Proposal) {
	p.Verdict, p.Confirmers = d.Verdict, d.Confirmers
	if d.Revised {
		p.Approval, p.Approvals = nil, nil
		p.Revision++
	}
}

// EvaluateProposal checks p against the grants and the policy. It does not check
// validity, suspension, confirmation or budgets.
func (s *Snapshot) EvaluateProposal(p *proposal.Proposal, history History) (d Decision, err error) {
	v, action := s.Verbs.FindAction(p)
	if action == nil {
		return Decision{Denial: DenyMissingVerb(p)}, nil
	}
	if d.Confirmers, d.Denial = s.checkAction(p, v); d.Denial != nil {
		return d, nil
	}
	input := s.NewPolicyInput(p, action)
	if action.Outbound {
		if input.After, err = history.LoadSensitiveRead(s.RootGrantID()); err != nil {
			return d, err
		}
	}
	if d.Shares, err = s.Policy().Weigh(&input, tier.Parties{Grant: s.RootGrantID(), Counterparties: p.Concerns}, p.Shares, s.Now, history); err != nil {
		return d, err
	}
	d.Judgment, d.Denial = s.evaluatePolicy(input)
	d.Verdict, d.Revised = mergeVerdicts(p.Verdict, d.Judgment.Verdict)
	return d, nil
}

// EvaluateExecution is [Snapshot.EvaluateProposal] for a committed proposal, which
// also needs its customers' confirmations.
func (s *Snapshot) EvaluateExecution(p *proposal.Proposal, history History) (Decision, error) {
	d, err := s.EvaluateProposal(p, history)
	if d.Denial == nil && len(p.Unconfirmed(d.Confirmers)) > 0 {
		d.Denial = Deny(nilwire.Refuse(nilwire.CodePolicyDenied, "the customer has not accepted this preview; commit it once the host has recorded that they have"))
	}
	return d, err
}

// StillAuthorizes reports whether an effect of p could begin now, with the approvals that it has.
func (s *Snapshot) StillAuthorizes(p *proposal.Proposal, history History) (bool, error) {
	d, err := s.EvaluateExecution(p, history)
	return err == nil && d.Denial == nil && !d.Revised && s.CheckActive() == nil, err
}

// EvaluateQuery checks a read verb against the policy.
func (s *Snapshot) EvaluateQuery(v *verb.Compiled) (d Decision) {
	d.Judgment, d.Denial = s.evaluatePolicy(tier.Action{Verb: v.Info.Name, Origin: s.Grant().Origin, Bare: true})
	return d
}

// NewPolicyInput returns the part of the policy's input that needs no [History].
func (s *Snapshot) NewPolicyInput(p *proposal.Proposal, action *verb.Action) tier.Action {
	input := tier.Action{
		Verb: p.Verb, Floor: action.Floor, Tier: action.Tier, Thresholds: action.Thresholds,
		Exposure: p.Exposure, Origin: s.Grant().Origin, Facts: p.Facts,
	}
	if p.Reversal != nil {
		input.Reversal, input.Floor = true, p.Reversal.Tier
	}
	return input
}

func (s *Snapshot) evaluatePolicy(input tier.Action) (*audit.Judgment, *Denial) {
	j := &audit.Judgment{Action: input, Verdict: s.Policy().Evaluate(input)}
	switch {
	case j.Verdict.Undecidable:
		return j, Deny(nilwire.Refuse(nilwire.CodePolicyDenied, "the owner's rule %q cannot be evaluated for this use of %s, so it is denied", j.Verdict.Rule, input.Verb))
	case j.Verdict.Denied:
		return j, Deny(nilwire.Refuse(nilwire.CodePolicyDenied, "the owner's rule %q denies this use of %s", j.Verdict.Rule, input.Verb))
	default:
		return j, nil
	}
}

// mergeVerdicts returns the higher tier with the quorums of both verdicts.
func mergeVerdicts(current, latest tier.Verdict) (merged tier.Verdict, isStricter bool) {
	if latest.Tier > current.Tier {
		latest.Require(current.Quorums...)
		return latest, true
	}
	isStricter = current.Require(latest.Quorums...)
	return current, isStricter
}

// checkAction denies an action that the grants do not cover. The grant that made an
// effect needs no scope and no confirmation to reverse it.
func (s *Snapshot) checkAction(p *proposal.Proposal, v *verb.Compiled) (confirmers []string, _ *Denial) {
	if denial := s.checkContainment(); denial != nil || p.Reversal != nil {
		return nil, denial
	}
	if denial := cmp.Or(s.CheckVerb(v, p.Vouched), s.denyByGrant(0, s.Grant().Touches(p.Targets...))); denial != nil {
		return nil, denial
	}
	if denial := s.checkChain(func(g *records.Grant) *nilwire.Refusal { return g.Terms.Permits(p.Verb, p.Facts) }); denial != nil {
		return nil, denial
	}
	return s.FindConfirmers(p, v)
}

// FindConfirmers returns who must accept p's preview: the grant's subject, or else
// everyone whom the action concerns. It denies an action that nobody could confirm.
func (s *Snapshot) FindConfirmers(p *proposal.Proposal, v *verb.Compiled) ([]string, *Denial) {
	switch {
	case !v.Confirm && !slices.ContainsFunc(s.Chain, func(g *records.Grant) bool { return g.Terms.NeedsConfirmation(p.Verb) }):
		return nil, nil
	case s.Grant().Subject != "":
		return []string{s.Grant().Subject}, nil
	case len(p.Concerns) > 0:
		return p.Concerns, nil
	default:
		return nil, Deny(nilwire.Refuse(nilwire.CodePolicyDenied,
			"%s needs a customer's confirmation, but the grant has no subject and the action concerns nobody", p.Verb))
	}
}

// DenyMissingVerb is the denial of a proposal whose verb the deployment no longer has.
func DenyMissingVerb(p *proposal.Proposal) *Denial {
	return Deny(nilwire.Refuse(nilwire.CodeUnknownVerb, "the system no longer has the verb %s", p.Verb))
}

// CheckApprover denies an approver who counts towards none of quorums.
func CheckApprover(p *proposal.Proposal, approver proposal.Approver, quorums []tier.Quorum) *Denial {
	if p.AcceptsApprover(approver, quorums) {
		return nil
	}
	if approver.Person == "" {
		return Deny(nilwire.Refuse(nilwire.CodePolicyDenied, "the proposal needs a quorum, so the host must say who is approving, with Owner.As"))
	}
	required := make([]string, len(quorums))
	for i, q := range quorums {
		required[i] = strconv.Itoa(q.Approvers)
		if q.Role != "" {
			required[i] += fmt.Sprintf(" with the role %q", q.Role)
		}
		if q.Independent {
			required[i] += " for whom the agent does not act"
		}
	}
	return Deny(nilwire.Refuse(nilwire.CodePolicyDenied, "this person's approval would not count; the proposal needs approvers: %s", strings.Join(required, ", and ")))
}
