package validate

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/internal/pattern"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A planVerb is a verb with its schemas compiled.
type planVerb struct {
	info   nilwire.VerbInfo
	args   *Args // nil if the catalog gives no schema, or err says why it is of no use
	err    error
	takes  *valueType
	answer *valueType
}

// verb returns the compiled verb, which it keeps until a catalog describes that name otherwise.
func (p *Plans) verb(info *nilwire.VerbInfo) *planVerb {
	if kept, ok := p.verbs.Load(info.Name); ok {
		v := kept.(*planVerb)
		if bytes.Equal(v.info.Args, info.Args) && bytes.Equal(v.info.Answer, info.Answer) && maps.Equal(v.info.Aliases, info.Aliases) {
			return v
		}
	}
	v := &planVerb{info: nilwire.VerbInfo{
		Name: info.Name, Args: bytes.Clone(info.Args), Answer: bytes.Clone(info.Answer), Aliases: maps.Clone(info.Aliases),
	}}
	if len(info.Args) > 0 {
		if v.args, v.err = NewArgs(info.Args, info.Aliases); v.err == nil {
			v.takes = argsType(v.args)
		}
	}
	if answer, err := compile(info.Answer); err == nil { // an answer with no usable schema is untyped
		v.answer = types{}.of(place{}.with(answer.root))
	}
	p.verbs.Store(info.Name, v)
	return v
}

// skillOf returns the skill by which a plan names a verb: its own, or else its profile.
func skillOf(info *nilwire.VerbInfo) string {
	if info.Skill != "" {
		return info.Skill
	}
	profile, _, _ := strings.Cut(info.Name, ".")
	return profile
}

// checkVerbs is the pass of the grant's scope.
func (c *checker) checkVerbs(n *dsl.Node) {
	if n.Call == nil {
		return
	}
	s := &c.steps[n.Index]
	info := c.findVerb(n.Call.Verb.Value, n.Skill.Value)
	if len(c.catalog.Verbs) == 0 { // another server may tell no more than its scopes
		c.useUnlisted(n.Call.Verb)
	} else {
		c.checkSkill(n.Skill, info)
		s.verb = c.useVerb(n.Call.Verb, info, n.Type == dsl.Query)
	}
	if n.Compensate != nil && (info == nil || !undoesItself(info)) {
		s.undo = c.useUnlisted(n.Compensate.Verb)
	}
}

func undoesItself(info *nilwire.VerbInfo) bool {
	return info.Reversibility == nilwire.Reversible || info.Reversibility == nilwire.Compensable
}

// findVerb prefers the entry under the skill, since a file may list a verb under several.
func (c *checker) findVerb(name, skill string) (found *nilwire.VerbInfo) {
	for i := range c.catalog.Verbs {
		if info := &c.catalog.Verbs[i]; info.Name == name {
			if found = info; skill == "" || skillOf(info) == skill {
				break
			}
		}
	}
	return found
}

func (c *checker) checkSkill(skill dsl.Text, info *nilwire.VerbInfo) {
	switch {
	case skill.Value == "" || info != nil && (info.Read || skillOf(info) == skill.Value):
	case info != nil:
		c.fail(dsl.CodeUnknownSkill, skill.At, "%s is not the skill of %s; write %q", jsonx.Quote(skill.Value), info.Name, skillOf(info))
	case !slices.ContainsFunc(c.catalog.Verbs, func(v nilwire.VerbInfo) bool { return skillOf(&v) == skill.Value }):
		c.fail(dsl.CodeUnknownSkill, skill.At, "there is no skill %s", jsonx.Quote(skill.Value)).Among(skill.Value, c.granted(false, skillOf))
	}
}

func (c *checker) useVerb(verb dsl.Text, info *nilwire.VerbInfo, read bool) *planVerb {
	switch {
	case verb.Value == "":
	case info == nil:
		c.fail(dsl.CodeUnknownVerb, verb.At, "there is no verb %s", jsonx.Quote(verb.Value)).Among(verb.Value, c.granted(read, nameOfVerb))
	case info.Read && !read:
		c.fail(dsl.CodeUnknownVerb, verb.At, `%s only reads; use it in a step of the type "query"`, info.Name)
	case !info.Read && read:
		c.fail(dsl.CodeUnknownVerb, verb.At, `%s writes; use it in a step of the type "action", with the skill %q`, info.Name, skillOf(info))
	case !info.Granted:
		c.denied(verb)
	default:
		if info.Deprecated != "" {
			c.fail(dsl.CodeDeprecatedVerb, verb.At, "%s is deprecated: %s", info.Name, info.Deprecated)
		}
		return c.verb(info)
	}
	return nil
}

// useUnlisted also takes a verb that is not listed, if the catalog is incomplete and a scope covers it.
func (c *checker) useUnlisted(verb dsl.Text) *planVerb {
	info := c.findVerb(verb.Value, "")
	if info != nil || c.catalog.Scopes == nil || !nilwire.IsVerbName(verb.Value) {
		return c.useVerb(verb, info, false)
	}
	if !covers(c.catalog.Scopes, verb.Value) {
		c.denied(verb)
	}
	return nil
}

func covers(scopes []string, verb string) bool {
	return slices.ContainsFunc(scopes, func(scope string) bool { return pattern.Match(scope, verb) })
}

func (c *checker) denied(verb dsl.Text) {
	c.fail(dsl.CodeScopeDenied, verb.At, "the grant does not cover %s; do without it, or ask the owner to add it", verb.Value)
}

func nameOfVerb(info *nilwire.VerbInfo) string { return info.Name }

// granted lists a label of each read verb, or of each write verb, that the grant covers.
func (c *checker) granted(read bool, label func(*nilwire.VerbInfo) string) (labels []string) {
	for i := range c.catalog.Verbs {
		if info := &c.catalog.Verbs[i]; info.Granted && info.Read == read {
			labels = append(labels, label(info))
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}
