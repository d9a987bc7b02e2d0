package ilang

import (
	"maps"
	"slices"
	"strings"
)

// A Risk says what must happen before a step runs.
type Risk string

// The risks, from least to most.
const (
	Safe      Risk = "safe"      // changes nothing; the grant must cover it
	Guarded   Risk = "guarded"   // the owner must also approve its preview
	Dangerous Risk = "dangerous" // the grant must also give it by name
)

// A role is how a verb treats its entity.
type role uint8

const (
	reads    role = iota + 1 // gives what the entity holds
	computes                 // works on its input
	shows                    // hands its input to the person
	repairs                  // computes on data, and writes when it is given a place
	writes
	destroys
)

var roles = func() map[string]role {
	all := map[string]role{}
	for r, verbs := range map[role]string{
		reads: "READ GET LIST STRM",
		computes: `FMT CONV SPLIT MERGE MAP FILT SORT DEDU FLAT NEST CHNK REDU PIVT TRNS
			ENCD DECD HASH CMPR EXPN XLAT REWR DIFF
			SCAN MTCH CNT STAT EVAL SCOR RANK TRND CORR FRCS ANOM SENT CLST BNCH AUDT VALD CLSF
			DRFT EXPD SHRT PARA STYL TMPL FILL EXTC GEN
			PLAN DECI CHEK REVW LERN PARS LOOP WAIT
			EXPT GRP EMBD HELP DESC INTR NOOP BATC`,
		shows:    "OUT DISP PRNT LOG",
		repairs:  "FIX TEST",
		writes:   "WRIT COPY MOVE SEND SYNC CACH SAVE CREA LINK SET TAG",
		destroys: "DEL RUN DPLO",
	} {
		for verb := range strings.FieldsSeq(verbs) {
			all[verb] = r
		}
	}
	return all
}()

var aliases = map[string]string{
	"Σ": "MERGE", "Δ": "DIFF", "φ": "FILT", "∇": "SORT", "λ": "MAP", "∂": "SPLIT", "μ": "STAT",
	"ψ": "SENT", "ξ": "HASH", "ζ": "CMPR", "θ": "XLAT", "Ω": "OUT", "Π": "BATC",
}

// repeats reports whether a verb applies the one in its op modifier to each item.
func repeats(verb string) bool { return verb == "BATC" || verb == "LOOP" || verb == "MAP" }

// The entities that the runner gives a meaning to, and the one that a bare path is in.
const (
	previous = "@PREV"
	screen   = "@SCREEN"
	logbook  = "@LOG"
	null     = "@NULL"
	files    = "@LOCAL"
)

// isSink reports whether what goes to dst stays within the run.
func isSink(dst string) bool {
	return dst == previous || dst == screen || dst == logbook || dst == null
}

// VerbNames returns the names of all I-Lang verbs, sorted.
func VerbNames() []string { return slices.Sorted(maps.Keys(roles)) }

// Scope returns the engine's name for an I-Lang verb, for grants and policy
// rules: "ilang.del" for DEL.
func Scope(verb string) string { return "ilang." + strings.ToLower(verb) }

// writeScope is Scope for an effect. FIX and TEST can be either a read or a
// write, and the engine needs a name for each.
func writeScope(verb string) string {
	if roles[verb] == repairs {
		return Scope(verb) + "_in_place"
	}
	return Scope(verb)
}

// Risk grades the step. A batch or a loop has the risk of what it applies, and a
// safe verb is guarded when its dst is a file or an outside entity.
func (s Step) Risk() Risk {
	dst, redirected := s.Modifiers["dst"]
	switch r := roles[s.applied()]; {
	case r == destroys || r == 0:
		return Dangerous
	case s.isEffect(), redirected && !isSink(dst):
		return Guarded
	default:
		return Safe
	}
}

// isEffect reports whether the verb itself changes something, whatever its dst.
func (s Step) isEffect() bool {
	r := roles[s.applied()]
	if r != repairs {
		return r >= writes
	}
	outside := func(place string) bool { return place != "" && place != "@SRC" && place != "@STDIN" && !isSink(place) }
	return outside(s.Entity) || outside(s.Modifiers["src"]) || s.Modifiers["path"] != "" && s.Modifiers["dst"] == ""
}
