package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A stage says each line of the story to the real engine, and prints its answer.
// After an error it prints no more.
type stage struct {
	ctx    context.Context
	out    io.Writer
	agent  nilwire.Speaker
	owner  *system.Owner
	scenes int
	err    error
}

func (s *stage) printf(format string, args ...any) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.out, format, args...)
	}
}

func (s *stage) ok(err error) bool {
	if s.err == nil {
		s.err = err
	}
	return s.err == nil
}

func (s *stage) scene(title string) {
	s.scenes++
	s.printf("\n%d. %s\n", s.scenes, title)
}

func (s *stage) line(who, format string, args ...any) {
	s.printf("   %-8s %s\n", who, fmt.Sprintf(format, args...))
}

func (s *stage) propose(verb, args string) (proposal string) {
	s.line("agent", "PROPOSE %s %s", verb, args)
	return s.showProposal(s.agent.Propose(s.ctx, nilwire.Propose{Verb: verb, Args: json.RawMessage(args)}))
}

func (s *stage) rollback(effect string) (proposal string) {
	s.line("agent", "ROLLBACK")
	return s.showProposal(s.agent.Rollback(s.ctx, nilwire.Rollback{Token: effect, Reason: nilwire.ReasonAgentRepair}))
}

func (s *stage) commit(proposal, key string) {
	s.line("agent", "COMMIT with the key %s", key)
	s.showStatus(s.agent.Commit(s.ctx, nilwire.Commit{Proposal: proposal, Key: key}))
}

type decision string

const (
	approve decision = "approves"
	reject  decision = "rejects"
)

func (s *stage) decide(proposal string, d decision) {
	s.line("owner", "%s", d)
	s.showStatus(s.owner.Decide(s.ctx, nilwire.Decide{Proposal: proposal, Approved: d == approve}))
}

func (s *stage) showProposal(p nilwire.Proposal, err error) string {
	if s.ok(err) && !s.refused(p.Refusal) {
		s.line("system", "%v %s", p.Tier, p.Verb)
		s.line("  ar", "%s", p.Preview["ar"])
		s.line("  en", "%s", p.Preview["en"])
	}
	return p.ID
}

func (s *stage) showStatus(status nilwire.Status, err error) {
	if !s.ok(err) || s.refused(status.Failure()) {
		return
	}
	words := []string{string(status.State)}
	if r := status.Result; r != nil && r.Verified {
		words = append(words, fmt.Sprintf("%s %s read back", r.Entity.Type, r.Entity.ID))
	}
	if status.Replayed {
		words = append(words, "replayed")
	}
	if status.State == nilwire.StateApproved {
		p, err := s.owner.Proposal(s.ctx, status.Proposal)
		if s.ok(err) {
			words = append(words, fmt.Sprint("cooling for ", p.RunsAt.Sub(p.Approval.Time).Round(time.Second)))
		}
	}
	s.line("system", "%s", strings.Join(words, ", "))
}

func (s *stage) refused(r *nilwire.Refusal) bool {
	if r == nil {
		return false
	}
	s.line("system", "%v", r)
	for _, c := range r.Candidates {
		s.line("", "%s  %s", c.ID, c.Name)
	}
	return true
}

func (s *stage) explain(proposal string) {
	e, err := s.owner.Explain(s.ctx, proposal)
	if !s.ok(err) {
		return
	}
	s.line("grant", "%s, with the scopes %s", e.Grants[0].ID, strings.Join(e.Grants[0].Scopes, " "))
	s.line("policy", "%.19s… judged it %v, for %v", e.PolicyVersion, e.Judgment.Verdict.Tier, e.Judgment.Action.Exposure)
	s.line("shown", "%s", e.Preview["en"])
	for _, d := range e.Decisions {
		s.line("decided", "by %s, approved: %t", d.Actor, d.Approved)
	}
	if r := e.Result; r != nil {
		s.line("result", "%s, claim: %s, verified: %t", e.State, r.Claim, r.Verified)
	}
	if _, err := s.owner.Verify(s.ctx); s.ok(err) {
		s.line("trail", "intact, with %d records of this action", len(e.Entries))
	}
}
