package checklist

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// soundEnvelope returns a PROPOSE that has just been seen to be accepted.
func (a *agent) soundEnvelope(s sample) args {
	e := a.envelope(nilwire.PROPOSE, nilwire.Propose{Verb: s.Verb, Args: encode(s.args())})
	a.proposal(s.Verb, s.args())
	r := a.send("propose", e)
	a.expect(r.accepted(), "a sound envelope was answered with %d", r.status)
	return e
}

func strictEnvelope(t *trial) {
	t.one("write", anySample, func(a *agent, s sample) {
		r := a.send("propose", a.soundEnvelope(s).with("priority", "urgent"))
		a.expect(r.rejected(), "an envelope with an unknown member was answered with %d, and not turned away", r.status)
		a.saw("An envelope that was accepted was turned away once it had an unknown member.")
	})
}

func boundIdentity(t *trial) {
	t.one("write", anySample, func(a *agent, s sample) {
		a.proposal(s.Verb, s.args())
		for _, h := range []nilwire.Header{{Grant: "g_" + unique()}, {Workspace: "ws_" + unique()}} {
			p, err := a.speaker.Propose(nilwire.WithHeader(a.ctx, h), nilwire.Propose{Verb: s.Verb, Args: encode(s.args())})
			a.expect(p.Refusal != nil || isForbidden(err), "a sentence that names another grant or workspace than its credential's was not refused")
		}
		a.saw("A sentence that named another grant was refused, and so was one that named another workspace.")
	})
}

func closedPerformatives(t *trial) {
	t.one("write", anySample, func(a *agent, s sample) {
		r := a.send("propose", a.soundEnvelope(s).with("performative", "EXECUTE"))
		a.expect(r.rejected(), "the performative EXECUTE was answered with %d, and not turned away", r.status)
		a.expect(a.decideAsSpeaker(a.proposal(s.Verb, s.args())), "DECIDE from a speaker was turned away, but never with 403")
		a.saw("A made-up performative was turned away, and DECIDE got 403.")
	})
}

// decideAsSpeaker fails unless DECIDE is turned away in each form, and reports whether one got 403.
func (a *agent) decideAsSpeaker(p nilwire.Proposal) (forbidden bool) {
	d := nilwire.Decide{Proposal: p.ID, Approved: true, Actor: nilwire.OwnerPrefix + ownerActor}
	wrapped := a.envelope(nilwire.DECIDE, d)
	for _, r := range []reply{a.send("decide", d), a.send("decide", wrapped), a.send("propose", wrapped)} {
		a.expect(r.rejected(), "DECIDE from a speaker was answered with %d, and not turned away", r.status)
		forbidden = forbidden || r.status == http.StatusForbidden
	}
	return forbidden
}

func traceFollows(t *trial) {
	const trace = "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01"
	t.needs(aTrail)
	t.ctx = nilwire.WithHeader(t.ctx, nilwire.Header{Trace: trace})
	t.one("that needs approval", parks, func(a *agent, s sample) {
		p := a.park(s.Verb, s.args())
		a.expect(a.notice(p, system.NoticeApproval).Trace == trace, "the notice to the owner lacks the trace")
		a.approve(p)
		a.outcome(p)
		for _, e := range a.explain(p).Entries {
			a.expect(e.Record.Trace == trace, "audit record %d lacks the trace", e.Record.Index)
		}
		events := a.eventsOf(p)
		a.expect(len(events) > 0, "the proposal has no events")
		for _, e := range events {
			a.expect(e.Trace == trace, "the event %s lacks the trace", e.Kind)
		}
		a.saw("The trace was in the owner's notice, and in every audit record and event of the proposal.")
	})
}

func strictArgs(t *trial) {
	t.each("with an arg that is text or a number", anySample, func(a *agent, s sample) {
		sound := s.args()
		a.proposal(s.Verb, sound)
		for _, name := range slices.Sorted(maps.Keys(sound)) {
			if wrong, what := mistyped(sound[name], s.info.Args, name); wrong != nil {
				a.refused(a.propose(s.Verb, sound.with(name, wrong)).Refusal, "the value "+string(wrong)+" for "+name, nilwire.CodeInvalidArgs)
				a.saw("%s was INVALID_ARGS.", what)
			}
		}
		a.refused(a.propose(s.Verb, sound.with("kit_unknown_arg", 1)).Refusal, "an unknown arg", nilwire.CodeInvalidArgs)
		if a.subject.shown {
			a.saw("An unknown arg was INVALID_ARGS.")
		}
	})
}

// mistyped returns a value in a type that a lax reader would convert. It returns
// nil if there is none, or if the schema, where there is one, may allow it.
func mistyped(value, schema json.RawMessage, name string) (wrong json.RawMessage, what string) {
	declared := jsonx.Parse(schema).Object().Get("properties").Object().Get(name).Object().Get("type").Text()
	switch kind := jsonx.Parse(value).Kind(); {
	case kind == '"' && (schema == nil || declared == "string"):
		return encode(true), "A boolean in place of text"
	case kind == '0' && (schema == nil || declared == "number" || declared == "integer"):
		return encode(string(value)), "A number in quotes"
	default:
		return nil, ""
	}
}

func aliasesYield(t *trial) {
	t.each("that gives an arg for which the catalog lists an alias", anySample, func(a *agent, s sample) {
		sound := s.args()
		for alias, name := range s.info.Aliases {
			if sound[name] == nil {
				continue
			}
			want := a.proposal(s.Verb, sound)
			moved := a.propose(s.Verb, sound.with(name, nil).with(alias, sound[name]))
			a.expect(alike(moved, want), "%s does not stand for %s", alias, name)
			both := a.propose(s.Verb, sound.with(alias, missingID(sound[name])))
			a.expect(alike(both, want), "%s does not yield to %s", alias, name)
			a.saw("Each alias resolved as its arg does, and was ignored beside it.")
		}
	})
}

// holds reports whether any of the texts has a value in it.
func holds(value string, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, value) })
}
