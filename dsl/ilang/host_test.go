package ilang_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/internal/chaintest"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// services binds what the local host leaves to others.
type services struct {
	rollback string
	fault    error
	done     []string
}

func (s *services) bind(h *ilang.Host) {
	plan := func(_ context.Context, r ilang.Request) (ilang.Plan, error) {
		return ilang.Plan{Destination: "live/" + r.Path, Rollback: s.rollback}, nil
	}
	apply := func(_ context.Context, r ilang.Request, p ilang.Plan) (ilang.Receipt, error) {
		text, err := r.Content.Text()
		s.done = append(s.done, p.Destination+" "+text)
		return ilang.Receipt{}, errors.Join(err, s.fault)
	}
	h.Effects = append(h.Effects,
		ilang.Effect{Verb: "SEND", Takes: ilang.Content, Plan: plan, Apply: apply},
		ilang.Effect{Verb: "DPLO", Entity: "@WORKER", Plan: plan, Apply: apply},
		ilang.Effect{Verb: "FIX", Entity: "@GH", Plan: plan, Apply: apply})
	h.Sources = append(h.Sources, ilang.Source{Verb: "GET", Entity: "@GH", Open: func(_ context.Context, r ilang.Request) (ilang.Value, error) {
		return ilang.Of("remote " + r.Path), nil
	}})
}

func TestSendShowsItsRecipientAndContent(t *testing.T) {
	var s services
	r := chaintest.New(t, chaintest.Config{Files: notes, Bind: s.bind, System: system.Config{Locales: []string{"en", "ar"}}})
	r.Run(`[READ|path=a.txt]=>[Π:SEND|dst=ops]`)
	require.Len(t, r.Asked, 2)
	assert.Equal(t, "Requested by agent: Send to “live/ops”\n  content: “two”\n  step: “[BATC|op=SEND,dst=ops]”", r.Last().Preview["en"])
	assert.Contains(t, r.Last().Preview["ar"], "إرسال إلى")
	assert.Equal(t, []string{"live/ops one", "live/ops two"}, s.done)
	assert.ErrorContains(t, r.Runner.Undo(t.Context(), r.Last().ID), "IRREVERSIBLE")
}

func TestDeployShowsItsEnvironmentAndNeedsARollbackPlan(t *testing.T) {
	var s services
	r := chaintest.New(t, chaintest.Config{Bind: s.bind})
	assert.Contains(t, r.Fails(ilang.Unavailable, `[DPLO:@WORKER|path=eu]`).Message, "Rollback")

	s.rollback = "restore release 41"
	r.Run(`[DPLO:@WORKER|path=eu]`)
	assert.Contains(t, r.Last().Preview["en"], "environment “live/eu”, with the rollback plan “restore release 41”")

	r.Answer = func(nilwire.Proposal) bool { s.rollback = "restore release 42"; return true }
	r.Fails(ilang.Code(nilwire.CodePreconditionFailed), `[DPLO:@WORKER|path=eu]`)
	assert.Len(t, s.done, 1)
}

func TestABoundEntityIsAResourceOfTheGrant(t *testing.T) {
	var s services
	r := chaintest.New(t, chaintest.Config{Bind: s.bind, Grant: func(g *grant.Grant) { g.Resources = []string{"gh/docs/**"} }})
	assert.Equal(t, "remote docs/a.md\n", r.Run(`[GET:@GH|path=docs/a.md]`))
	r.Fails(denied, `[GET:@GH|path=keys]`)
	r.Fails(ilang.InvalidValue, `[GET:@GH|path=docs/../keys]`)
	r.Run(`[FIX:@GH|path=docs/a.md]`)
	assert.Equal(t, "ilang.fix_in_place", r.Last().Verb)
}

func TestAnEffectWithAnUnknownOutcomeWaitsForTheOwner(t *testing.T) {
	s := services{fault: errors.New("connection reset")}
	r := chaintest.New(t, chaintest.Config{Files: notes, Bind: s.bind})
	r.Runner.Parked = func(ctx context.Context, p nilwire.Proposal) error {
		assert.Equal(t, nilwire.StateExecuting, r.Approve(p.ID).State)
		_, err := r.Owner.Settle(ctx, system.Settlement{Proposal: p.ID, Happened: true})
		return err
	}
	r.Run(`[SEND|src=a.txt,dst=ops]`)
	assert.Len(t, s.done, 1)
}

func TestAPreviewSaysWhatItDoesNotShow(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: chaintest.Files{"long": "a" + strings.Repeat("ش", 1<<20), "binary": "\x00\x01"}})
	r.Run(`[WRIT|src=long,dst=b]`)
	assert.Regexp(t, `2,097,153 bytes with SHA-256 “[0-9a-f]{64}”, of which only the first 4,095 are shown`, r.Last().Preview["en"])
	assert.Equal(t, r.Files()["long"], r.Files()["b"])
	r.Run(`[WRIT|src=binary,dst=c]`)
	assert.Contains(t, r.Last().Preview["en"], "2 bytes that are not text, with SHA-256")
}

func TestABindingCannotLowerAVerbsRisk(t *testing.T) {
	prepare := func(ilang.Modifiers) (ilang.Transform, error) { return nil, nil }
	open := func(context.Context, ilang.Request) (ilang.Value, error) { return ilang.Of(""), nil }
	for _, h := range []ilang.Host{
		{Funcs: []ilang.Func{{Verb: "DEL", Prepare: prepare}}},
		{Sources: []ilang.Source{{Verb: "SEND", Open: open}}},
		{Effects: []ilang.Effect{{Verb: "SEND"}}},
	} {
		_, err := h.Verbs()
		assert.Error(t, err)
	}
}
