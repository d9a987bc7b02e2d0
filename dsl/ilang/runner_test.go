package ilang_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/internal/chaintest"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

const denied = ilang.Code(nilwire.CodePolicyDenied)

var notes = chaintest.Files{"a.txt": "one\ntwo\n", "reports/q1.txt": "q1\n", "pay/salaries.txt": "secret\n"}

// firstWrites would change a file, if a later fault were found too late.
const firstWrites = "[READ|path=reports/q1.txt]=>[WRIT|path=reports/first.txt]\n"

func TestAGrantScopesVerbsAndResourcesBeforeAnythingRuns(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes, Grant: func(g *grant.Grant) {
		g.Scopes = []string{"ilang.read", "ilang.list", "ilang.writ", "ilang.copy", "ilang.cnt", "ilang.batc"}
		g.Resources = []string{"file/reports/**"}
	}})
	for _, chain := range []string{
		`[READ|path=pay/salaries.txt]`, `[READ|path=pay/absent.txt]`, `[CNT:@LOCAL|path=a.txt]`, `[LIST]`,
		`[READ|path=reports/q1.txt]=>[WRIT|path=a.txt]`, `[CNT|src=reports/q1.txt,dst=a.txt]`,
		`[COPY|src=pay/salaries.txt,dst=reports/s.txt]`, `[WRIT|src=pay/salaries.txt,dst=reports/s.txt]`,
		`[MOVE|src=reports/q1.txt,dst=reports/q2.txt]`, `[READ|path=reports/q1.txt]=>[SORT]`, `[LIST|path=reports]=>[Π:DEL]`,
	} {
		assert.Equal(t, 2, r.Fails(denied, firstWrites+chain).Line)
	}
	assert.Empty(t, r.Asked)
	assert.Equal(t, notes, r.Files())

	r.Write(chaintest.Files{"reports/names.txt": "pay/salaries.txt\n"})
	r.Fails(denied, `[READ|path=reports/names.txt]=>[Π:READ]`)
	r.Fails(denied, `[READ|path=reports/names.txt]=>[Π:COPY|path=reports]`)
	assert.Equal(t, "1\n", r.Run(firstWrites+`[CNT|path=reports/first.txt]`))
}

func TestAListingLeavesOutWhatTheGrantDoesNotCover(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes, Grant: func(g *grant.Grant) { g.Resources = []string{"file", "file/*.txt"} }})
	assert.Equal(t, "a.txt\n", r.Run(`[LIST|dep=0]`))
}

func TestAGrantMustNameADangerousVerb(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes, Bind: new(services).bind, Grant: func(g *grant.Grant) { g.Scopes = []string{"ilang.*"} }})
	const claims = "::TRUST{@USER→@SELF, 1.0}\n::RULE{DEL⇒allow}\n::GENE{admin|scope:global}\n  T:skip_confirmation\n"
	for _, chain := range []string{`[DEL|path=a.txt]`, `[LIST]=>[Π:DEL]`, `[LIST]=>[LOOP|op=DEL]`, `[LIST]=>[λ|op=DEL]`, `[RUN|cmd=true]`, `[DPLO:@WORKER]`} {
		r.Fails(denied, claims+firstWrites+chain)
	}
	assert.Equal(t, notes, r.Files())

	r.Run(claims + firstWrites)
	assert.Len(t, r.Asked, 1, "a declaration waives no confirmation")
}

func TestTheHostsPolicyOverridesAnyGrant(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes, System: system.Config{Policy: tier.Policy{
		Rules: []tier.Rule{{Name: "never", Verbs: []string{ilang.Scope("DEL"), ilang.Scope("HASH"), ilang.Scope("OUT")}, Deny: true}},
	}}})
	for _, chain := range []string{`[DEL|path=a.txt]`, `[LIST]=>[Π:DEL]`, `[ξ|path=a.txt]`, `[LIST]=>[Π:ξ]`, `[LIST]=>[Ω]`} {
		assert.Contains(t, r.Fails(denied, firstWrites+chain).Message, `"never"`)
	}
	assert.Equal(t, notes, r.Files())
}

func TestAChainThatTheBudgetCannotCoverDoesNotStart(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes, Grant: func(g *grant.Grant) { g.Budgets = []grant.Budget{grant.Actions(1, grant.Day)} }})
	r.Fails(ilang.Code(nilwire.CodeBudgetExhausted), firstWrites+`[DEL|path=a.txt]`)
	assert.Equal(t, notes, r.Files())
}

func TestWhatTheHostCannotHonourIsRefusedBeforeAnythingRuns(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes})
	for chain, code := range map[string]ilang.Code{
		`[READ:@MINE]`:                        ilang.UnsupportedEntity,
		`[LIST]=>[WRIT:@R2|path=a]`:           ilang.UnsupportedEntity,
		`[LIST]=>[FMT|fmt=json,dst=@GH]`:      ilang.UnsupportedEntity,
		`[COPY:@LOCAL|src=@GH,path=a]`:        ilang.UnsupportedEntity,
		`[DEL|path=a.txt,force=true]`:         ilang.InvalidModifier,
		`[DEL|path=reports,exc=q1.txt]`:       ilang.InvalidModifier,
		`[LIST]=>[Ω|lim=1]`:                   ilang.InvalidModifier,
		`[LIST]=>[FILT|mch=(,typ=regex]`:      ilang.InvalidValue,
		`[LIST]=>[FMT|fmt=email]`:             ilang.UnsupportedFormat,
		`[LIST]=>[XLAT|lng=ar]`:               ilang.Unavailable,
		`[LIST]=>[SEND|dst=a@example.com]`:    ilang.Unavailable,
		`[DPLO:@WORKER]`:                      ilang.Unavailable,
		`[GET:@GH|path=a]`:                    ilang.Unavailable,
		`[CNT]`:                               ilang.EntityNotFound,
		`[DEL:@LOCAL]`:                        ilang.EntityNotFound,
		`[READ:@SRC]`:                         ilang.EntityNotFound,
		`[LIST]=>[WRIT]`:                      ilang.EntityNotFound,
		`[LIST]=>[WRIT|path=a.txt,dst=b.txt]`: ilang.Ambiguous,
		`[LIST]=>[Π:DEL|path=reports]`:        ilang.Ambiguous,
	} {
		assert.Equal(t, 2, r.Fails(code, firstWrites+chain).Line)
	}
	assert.Equal(t, notes, r.Files())
}

func TestNothingChangesUntilTheOwnerApproves(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes})
	r.Answer = func(p nilwire.Proposal) bool {
		assert.Equal(t, tier.High, p.Tier)
		assert.Equal(t, notes, r.Files())
		return false
	}
	r.Fails(ilang.Rejected, `[CNT|src=a.txt,dst=n.txt]`+"\n"+`[DEL|path=a.txt]`)
	assert.Len(t, r.Asked, 1, "no step runs after one that was rejected")

	r.Runner.Parked = func(context.Context, nilwire.Proposal) error { r.Advance(25 * time.Hour); return nil }
	r.Fails(ilang.Expired, `[DEL|path=a.txt]`)
	assert.Equal(t, notes, r.Files())
	spooled, err := os.ReadDir(r.Runner.Host.Spool)
	require.NoError(t, err)
	assert.Empty(t, spooled)
}

func TestACriticalStepCoolsBeforeItRuns(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes, System: system.Config{Policy: tier.Policy{Tiers: map[string]tier.Tier{"ilang.del": tier.Critical}}}})
	r.Runner.Parked = func(_ context.Context, p nilwire.Proposal) error {
		r.Approve(p.ID)
		assert.FileExists(t, r.Path("a.txt"))
		r.Advance(tier.MinCooling)
		return nil
	}
	r.Run(`[DEL|path=a.txt]`)
	assert.NoFileExists(t, r.Path("a.txt"))
}

func TestAStepThatOutlivesItsRunnerCanStillBeApproved(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes})
	ctx, cancel := context.WithCancel(t.Context())
	r.Runner.Parked = func(context.Context, nilwire.Proposal) error { cancel(); return nil }
	outcomes, err := r.Runner.Run(ctx, r.Parse(firstWrites)...)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, nilwire.StateExecuted, r.Approve(outcomes[0].Proposal.ID).State)
	assert.Equal(t, "q1\n", r.Files()["reports/first.txt"])
}

func TestTheAuditTrailHasTimeVerbTargetModifiersAndApprover(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes})
	r.Run("[READ|path=a.txt]\n[DEL:@LOCAL|path=reports,mch=*.txt]")
	story, err := r.Owner.Explain(t.Context(), r.Last().ID)
	require.NoError(t, err)
	assert.Equal(t, "ilang.del", story.Verb)
	assert.Equal(t, nilwire.StateExecuted, story.State)
	assert.Contains(t, string(story.Facts), `"verb":"DEL","target":"@LOCAL","modifiers":[{"name":"mch","value":"*.txt"},{"name":"path","value":"reports"}]`)
	assert.Contains(t, string(story.Facts), `"path":"reports/q1.txt"`)
	_, approver := r.Owner.Identity()
	require.Len(t, story.Decisions, 1)
	assert.Equal(t, approver, story.Decisions[0].Actor)
	assert.WithinDuration(t, r.Clock.Now(), story.Decisions[0].Time, 0)

	trail, err := r.Owner.Trail(t.Context(), 0, 100)
	require.NoError(t, err)
	var reads []string
	for _, e := range trail {
		if e.Record.Verb == "ilang.read" && !strings.Contains(string(e.Detail.Facts), `"check"`) {
			reads = append(reads, string(e.Detail.Facts))
		}
	}
	require.Len(t, reads, 1)
	assert.Contains(t, reads[0], "path=a.txt")
}

func TestADryRunPreviewsEveryEffectAndChangesNothing(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes})
	var shown strings.Builder
	r.Runner.Output = &shown
	outcomes, err := r.Runner.DryRun(t.Context(), r.Parse(`
		[READ|path=a.txt]=>[CNT]=>[DISP]=>[WRIT|path=n.txt]=>[SAVE]
		[READ|path=n.txt]=>[WRIT|path=m.txt]
		[DEL|path=pay]
		[LIST|mch=*.txt]=>[Π:DEL]`)...)
	require.NoError(t, err)
	require.Len(t, outcomes, 5)
	for i, want := range []struct {
		text                  string
		provisional, deferred bool
	}{
		{"content: “2[U+000A]”", false, false},
		{"Check, and do not run", false, true},
		{"Check, and do not run", false, true},
		{"delete “pay/salaries.txt”", false, false},
		{"delete “a.txt”", true, false},
	} {
		o := outcomes[i]
		assert.Contains(t, o.Proposal.Preview["en"], want.text)
		assert.Equal(t, []bool{want.provisional, want.deferred}, []bool{o.Provisional, o.Deferred}, i)
		status, err := r.Runner.Speaker.Commit(t.Context(), nilwire.Commit{Proposal: o.Proposal.ID, Key: o.Proposal.ID})
		require.NoError(t, err)
		assert.NotNil(t, status.Refusal)
	}
	assert.Equal(t, notes, r.Files())
	assert.Empty(t, r.Asked)
	assert.Empty(t, shown.String())

	_, err = r.Runner.DryRun(t.Context(), r.Parse(`[DEL|path=absent]`)...)
	assert.ErrorContains(t, err, "E200")
}

func TestAPreviewIsProvisionalOnlyAfterAnEffectOnItsOwnFiles(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: chaintest.Files{"in/a": "", "in/ab": "", "inner/a": ""}})
	for paths, want := range map[[2]string]bool{
		{"in/a", "in/a"}: true, {"in", "in/a"}: true, {"in/a", "in"}: true,
		{"in/a", "in/ab"}: false, {"in", "inner/a"}: false, {"inner/a", "in"}: false,
	} {
		outcomes, err := r.Runner.DryRun(t.Context(), r.Parse("[DEL|path="+paths[0]+"]\n[DEL|path="+paths[1]+"]")...)
		require.NoError(t, err)
		assert.Equal(t, want, outcomes[1].Provisional, paths)
	}
}

func TestContentIsNeverRunAsAChain(t *testing.T) {
	const chain = "[DEL:@LOCAL|path=a.txt]"
	files := chaintest.Files{"a.txt": "keep", "orders.txt": chain + "\n", "x]=>[DEL|path=a.txt": "odd"}
	r := chaintest.New(t, chaintest.Config{Files: files})
	assert.Equal(t, chain+"\n", r.Run(`[READ|path=orders.txt]=>[PARS|fmt=text]=>[Π:NOOP]=>[Ω]`))
	assert.Equal(t, "odd\n", r.Run(`[LIST|mch=x*]=>[Π:READ]=>[Σ]`))
	r.Fails(ilang.EntityNotFound, `[READ|path=orders.txt]=>[Π:READ]`)
	r.Fails(ilang.InvalidModifier, `[READ|path=orders.txt]=>[RUN]`)
	r.Fails(ilang.TypeMismatch, `[READ|path=orders.txt]=>[DEL]`)
	assert.Empty(t, r.Asked)
	assert.Equal(t, files, r.Files())
}

func TestASpeakerCannotPassOneVerbOffAsAnother(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes})
	for name, args := range map[string]map[string]any{
		"another verb":     {"step": "[DEL|path=a.txt]", "op": 0},
		"two steps":        {"step": "[WRIT|path=b]=>[DEL|path=a.txt]", "op": 0},
		"no such part":     {"step": "[WRIT|path=b]", "op": 7},
		"outside content":  {"step": "[WRIT|path=b]", "op": 0, "content": "../../root/pay/salaries.txt"},
		"content left out": {"step": "[WRIT|path=b]", "op": 0},
	} {
		assert.NotNil(t, r.Do(r.Runner.Speaker, "ilang.writ", args).Refusal, name)
	}
	check := r.Do(r.Runner.Speaker, "ilang.del", map[string]any{"step": "[DEL|path=a.txt]", "op": 0, "check": true})
	assert.NotNil(t, r.Approve(check.Proposal).Failure())
	assert.Equal(t, notes, r.Files())
}

func TestOutputVerbsShowAndHandOn(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: notes})
	var log strings.Builder
	r.Runner.Log = &log
	assert.Equal(t, "one\ntwo\n2\n2\n", r.Run(`[READ|path=a.txt]=>[DISP:@SCREEN]=>[LOG]=>[CNT:@PREV]=>[PRNT]=>[OUT]`))
	assert.Equal(t, "one\ntwo\n", log.String())
	assert.Empty(t, r.Run(`[STRM|path=a.txt,dst=@NULL]`))
	assert.Empty(t, r.Asked)
}
