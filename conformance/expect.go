package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// An Answer is what a speaker gets back.
type Answer interface {
	nilwire.Proposal | nilwire.Status | nilwire.Answer
}

// Refused stops the test unless the answer is a refusal with this code. It
// returns the refusal, for a look at its field or candidates.
func Refused[A Answer](t testing.TB, answer A, code nilwire.Code) nilwire.Refusal {
	t.Helper()
	refusal, got := describe(answer)
	if refusal == nil || refusal.Code != code {
		t.Fatalf("want the refusal %s, got %s", code, got)
		return nilwire.Refusal{}
	}
	return *refusal
}

// Tiered stops the test unless the answer is a proposal of this tier.
func Tiered(t testing.TB, p nilwire.Proposal, want nilwire.Tier) {
	t.Helper()
	if refusal, got := describe(p); refusal != nil || p.Tier != want {
		t.Fatalf("want a %s proposal, got %s", want, got)
	}
}

// Previewed stops the test unless the proposal's preview in a locale has each of
// the phrases. Type them plainly: direction marks are ignored, and a no-break
// space matches a space.
func Previewed(t testing.TB, p nilwire.Proposal, locale string, phrases ...string) {
	t.Helper()
	text, has := p.Preview[locale]
	missing := slices.DeleteFunc(slices.Clone(phrases), func(phrase string) bool { return strings.Contains(plain(text), plain(phrase)) })
	switch refusal, got := describe(p); {
	case refusal != nil:
		t.Fatalf("want a preview, got %s", got)
	case !has:
		t.Fatalf("want a preview in %s, got one in %s", locale, strings.Join(slices.Sorted(maps.Keys(p.Preview)), " and "))
	case len(missing) > 0:
		t.Fatalf("the preview in %s lacks %s; it reads:\n\t%s", locale, strings.Trim(fmt.Sprintf("%q", missing), "[]"), plain(text))
	}
}

var plain = strings.NewReplacer(
	"\u00a0", " ", "\u202f", " ",
	"\u061c", "", "\u200e", "", "\u200f", "", "\u2066", "", "\u2067", "", "\u2068", "", "\u2069", "",
).Replace

// Once runs a scenario, and stops the test unless that raised count by exactly
// one. Count the backend's own records, such as the rows of a table, and put the
// retries, races or restarts that must not repeat the effect in the scenario.
func Once(t testing.TB, count func() int, scenario func()) {
	t.Helper()
	before := count()
	scenario()
	if after := count(); after != before+1 {
		t.Fatalf("want exactly one effect, got %d: the count went from %d to %d", after-before, before, after)
	}
}

// describe returns an answer's refusal, if it is one, and words for what it is.
func describe[A Answer](answer A) (refusal *nilwire.Refusal, words string) {
	switch a := any(answer).(type) {
	case nilwire.Proposal:
		refusal, words = a.Refusal, fmt.Sprintf("a %s proposal of %s", a.Tier, a.Verb)
	case nilwire.Status:
		refusal, words = a.Refusal, "the status "+string(a.State)
	case nilwire.Answer:
		refusal, words = a.Refusal, "the answer "+string(a.Data)
	}
	if refusal == nil {
		return nil, words
	}
	if words = "the refusal " + string(refusal.Code); refusal.Field != "" {
		words += " at " + refusal.Field
	}
	if refusal.Message != "" {
		words += ": " + refusal.Message
	}
	return refusal, words
}
