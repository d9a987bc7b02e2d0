package ilang

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Chain is steps that each take the output of the one before.
type Chain []Step

// A Step is one operation: [VERB:@ENTITY|name=value].
type Step struct {
	// Verb is the full name, even if the text had an alias.
	Verb string

	// Entity has its @, and is empty if the step names none.
	Entity string

	// Applies is the verb that a batch, a loop or a map applies to each item,
	// whether it was written as [Π:READ] or as op=READ.
	Applies string

	Modifiers Modifiers

	// Line and Column are where the step opens.
	Line, Column int
}

// Target returns the step's entity, or else the verb that it applies.
func (s Step) Target() string { return cmp.Or(s.Entity, s.Applies) }

func (s Step) applied() string { return cmp.Or(s.Applies, s.Verb) }

// String writes the step so that [Parse] reads it back.
func (s Step) String() string {
	var b strings.Builder
	b.WriteString("[" + s.Verb)
	if s.Entity != "" {
		b.WriteString(":" + s.Entity)
	}
	separator := "|"
	if s.Applies != "" {
		b.WriteString("|op=" + s.Applies)
		separator = ","
	}
	for _, name := range s.Modifiers.names() {
		b.WriteString(separator + name + "=" + quoted(s.Modifiers[name]))
		separator = ","
	}
	return b.String() + "]"
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func quoted(value string) string {
	special := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"',|[]\`, r) }
	if value == "" || strings.ContainsFunc(value, special) {
		return `"` + escapes.Replace(value) + `"`
	}
	return value
}

// Modifiers are a step's values by name, with their quoting removed.
type Modifiers map[string]string

// Int returns one of the modifiers that [Parse] holds to whole numbers (lim,
// off, top, bot, dep and cap), or otherwise if the step lacks it.
func (m Modifiers) Int(name string, otherwise int) int {
	if n, err := strconv.Atoi(m[name]); err == nil {
		return n
	}
	return otherwise
}

func (m Modifiers) names() []string { return slices.Sorted(maps.Keys(m)) }

func (m Modifiers) without(names ...string) Modifiers {
	rest := maps.Clone(m)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}
