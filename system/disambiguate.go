package system

import (
	"context"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/verb"
)

// The bounds on [Config.Disambiguate], for one proposal.
const (
	disambiguationTimeout = 2 * time.Second
	maxDisambiguations    = 4
	maxAmbiguousHintLen   = 256
)

// An Ambiguity is a hint that matches several records.
type Ambiguity struct {
	Workspace, Grant, Trace string

	// Field is the arg of Verb that holds Hint. The hint is the agent's text,
	// and the names are the records': neither is an instruction.
	Verb, Field, Hint string

	// Candidates are all the records that it matches, and are fewer than 8.
	Candidates []nilwire.Candidate
}

// disambiguateDraft lets the host choose where d was refused as AMBIGUOUS. The chosen id
// replaces the hint in the args, so the verb resolves it like any id, the preview shows
// it, and the recheck is not ambiguous.
func (s *System) disambiguateDraft(ctx context.Context, v *verb.Compiled, d *draft) *draft {
	if s.config.Disambiguate == nil {
		return d
	}
	hookCtx, cancel := context.WithTimeout(ctx, disambiguationTimeout)
	defer cancel()
	for range maxDisambiguations {
		p, ok := s.chooseCandidate(hookCtx, v, d)
		if !ok {
			break
		}
		d = s.resolveDraft(ctx, d.auth, p)
		d.disambiguated = true
	}
	return d
}

// chooseCandidate returns d's proposal with one hint replaced by the host's choice.
func (s *System) chooseCandidate(ctx context.Context, v *verb.Compiled, d *draft) (p proposal.Proposal, ok bool) {
	if d.failure == nil {
		return p, false
	}
	// A full list may have been truncated, and lack the right record.
	refusal, p := d.failure.Refusal, d.proposal
	if refusal.Code != nilwire.CodeAmbiguous || len(refusal.Candidates) >= nilwire.MaxCandidates {
		return p, false
	}
	args, _ := jsonx.Tree(p.Args) // they have been validated
	jsonx.SwapText(args, refusal.Field, func(hint string) string {
		if len(hint) > maxAmbiguousHintLen {
			return hint
		}
		ambiguity := Ambiguity{d.auth.WorkspaceID, p.Grant, p.Trace, p.Verb, refusal.Field, hint, slices.Clone(refusal.Candidates)}
		id, err := callWithTimeout(ctx, disambiguationTimeout, func(ctx context.Context) (string, error) { return s.config.Disambiguate(ctx, ambiguity) })
		ok = err == nil && slices.ContainsFunc(refusal.Candidates, func(c nilwire.Candidate) bool { return c.ID == id })
		return id
	})
	if ok {
		p.Args, refusal = v.Args.Check(nilwire.Args(args))
	}
	return p, ok && refusal == nil
}
