package checklist

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Sample is a write that the system accepts. The kit derives the bad ones from it.
type Sample struct {
	Verb string

	// Args is a JSON object. Each {n} in it becomes seven random digits at each
	// use, for a value that must be new, such as a phone number.
	Args string

	// Ref, if set, names the arg that holds the id of a record. Ambiguous, if
	// set, is a value for that arg which matches several records.
	Ref, Ambiguous string

	// Hint, if set, names an arg in which an agent may state an amount that the
	// system must take from its own records instead.
	Hint string
}

// A sample is a [Sample] with what the system says of it.
type sample struct {
	Sample

	probe    bool
	tier     nilwire.Tier
	info     nilwire.VerbInfo // empty if the system has no catalog
	exposure nilwire.Money    // zero if there is none, or it is not known
	notional bool             // the exposure is no money that moves

	// shown is set on a trial's subject once it has given evidence.
	shown bool
}

type args map[string]json.RawMessage

// args returns the sample's, with new digits for {n}.
func (s Sample) args() args {
	a, _ := s.parse() // the survey has checked them
	return a
}

func (s Sample) parse() (a args, err error) {
	text := strings.ReplaceAll(s.Args, "{n}", fmt.Sprint(1_000_000+rand.IntN(9_000_000)))
	if err := jsonx.Unmarshal([]byte(text), &a); err != nil || a == nil {
		return nil, fmt.Errorf("the args of the sample for %s are not a JSON object: %s", s.Verb, s.Args)
	}
	switch {
	case s.Ref != "" && a[s.Ref] == nil:
		return nil, fmt.Errorf("the sample for %s names %q as its ref, but has no such arg", s.Verb, s.Ref)
	case s.Ambiguous != "" && s.Ref == "":
		return nil, fmt.Errorf("the sample for %s has an ambiguous value; give it a ref, the arg to put that in", s.Verb)
	}
	return a, nil
}

// with returns a copy in which one arg has another value, or for nil none.
func (a args) with(name string, value any) args {
	changed := args{name: encode(value)}
	for n, v := range a {
		if n != name {
			changed[n] = v
		}
	}
	if value == nil {
		delete(changed, name)
	}
	return changed
}

// missingID returns an id of the same form that names no record: a short one
// with more digits, or a long one, such as a UUID, with other digits.
func missingID(id json.RawMessage) json.RawMessage {
	const long = 16
	text := string(id)
	if len(text) >= long && strings.ContainsAny(text, "0123456789") {
		return json.RawMessage(strings.NewReplacer(strings.Fields("0 5 1 6 2 7 3 8 4 9 5 1 6 2 7 3 8 4 9 5")...).Replace(text))
	}
	if inner, quoted := strings.CutSuffix(text, `"`); quoted {
		return json.RawMessage(inner + `90417"`)
	}
	return json.RawMessage(text + "90417")
}

func encode(value any) json.RawMessage { return nilwire.Args(value) }

// A filter picks the samples that suit a check.
type filter func(sample) bool

func anySample(sample) bool        { return true }
func own(s sample) bool            { return !s.probe }
func parks(s sample) bool          { return s.tier.NeedsApproval() }
func withRef(s sample) bool        { return s.Ref != "" }
func movesMoney(s sample) bool     { return s.exposure != nilwire.Money{} && !s.notional }
func atTier(t nilwire.Tier) filter { return func(s sample) bool { return s.tier == t } }

// undone picks the samples of a reversibility, and those whose catalog does not say.
func undone(r nilwire.Reversibility) filter {
	return func(s sample) bool { return s.info.Reversibility == r || s.info.Reversibility == "" }
}

func (f filter) and(other filter) filter { return func(s sample) bool { return f(s) && other(s) } }
