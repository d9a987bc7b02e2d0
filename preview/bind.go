package preview

import (
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A ref is the way from the facts to one of them.
type ref struct {
	depth int   // where to start: 0 at the top, 1 at the item of the outermost list, and so on
	steps []int // the members to go through from there
	fact  *Fact
	path  string // such as Lines[].Price
}

func (r ref) member(i int) ref {
	return ref{r.depth, append(slices.Clip(r.steps), i), r.fact.part(i), r.fact.pathTo(r.path, i)}
}

func (r ref) item(depth int) ref { return ref{depth: depth, fact: r.fact.Of, path: r.path + "[]"} }

// A scope is what is known at one point of a template.
type scope struct {
	frames  []ref    // the facts, then the item of each list around this point
	present []string // paths of optional facts that are sure to be there
	signed  []string // paths of numbers whose sign the words have given
	hash    ref      // what # stands for
}

// bind points each placeholder at its fact, and refuses whatever could fail or
// mislead when it is rendered.
func (s scope) bind(m message) *mistake {
	for i := range m {
		p := &m[i]
		if p.name == "" {
			continue
		}
		var err *mistake
		if p.ref, err = s.find(p); err != nil {
			return err
		}
		p.magnitude = slices.Contains(s.signed, p.ref.path) && (p.style == styleHash || p.style.hasHash())
		if err := s.check(p); err != nil {
			return err
		}
		for _, key := range p.keys {
			if err := s.inside(p, key).bind(p.cases[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

// find looks a name up in the innermost list item that has it, or else at the top.
func (s scope) find(p *part) (ref, *mistake) {
	r := s.frames[len(s.frames)-1]
	switch {
	case p.style == styleHash:
		return s.hash, nil
	case p.name == "." && r.depth > 0:
		return r, nil
	}
	names := strings.Split(p.name, ".")
	for _, frame := range s.frames {
		if frame.fact.index(names[0]) >= 0 {
			r = frame
		}
	}
	for n, name := range names {
		i := r.fact.index(name)
		if i < 0 {
			return ref{}, mistakef(p.at, "{%s} is not a fact; %s", p.name, offer(r))
		}
		r = r.member(i)
		asksIfPresent := p.style == styleOptional && n == len(names)-1
		switch {
		case r.fact.Secret:
			return ref{}, mistakef(p.at, "%s is secret, so no preview can use it", r.path)
		case r.fact.Optional && !asksIfPresent && !slices.Contains(s.present, r.path):
			return ref{}, mistakef(p.at, "%s may be absent; write {%s, optional, present {…} absent {…}}", r.path, strings.Join(names[:n+1], "."))
		}
	}
	return r, nil
}

func offer(r ref) string {
	var names []string
	for i := range r.fact.size() {
		if !r.fact.part(i).Secret {
			names = append(names, r.fact.name(i))
		}
	}
	switch {
	case r.fact.Kind == KindList:
		return "reach the items with {" + r.fact.Name + ", list, each {…}}"
	case len(names) == 0:
		return "there are none at that point"
	}
	return "the facts at that point are " + strings.Join(names, ", ")
}

func (s scope) inside(p *part, key string) scope {
	switch {
	case p.style == styleList && key == "each":
		s.frames = append(slices.Clip(s.frames), p.ref.item(len(s.frames)))
	case p.style == styleOptional && key == "present":
		s.present = append(slices.Clip(s.present), p.ref.path)
	case p.style == styleSign:
		s.signed = append(slices.Clip(s.signed), p.ref.path)
	}
	if p.style.hasHash() {
		s.hash = p.ref
	}
	return s
}

// suits lists the kinds of fact that each style takes. The others take any.
var suits = map[style][]Kind{
	styleNumber:  {KindInteger, KindDecimal},
	styleDate:    {KindDate, KindTime},
	styleSelect:  {KindEnum, KindBool},
	stylePlural:  {KindInteger, KindDecimal, KindList},
	styleOrdinal: {KindInteger},
	styleSign:    {KindInteger, KindDecimal, KindMoney},
	styleList:    {KindList},
}

func (s scope) check(p *part) *mistake {
	f := p.ref.fact
	if kinds, ok := suits[p.style]; ok && !slices.Contains(kinds, f.Kind) {
		return mistakef(p.at, "%s cannot take %s: its kind %s", p.style, p.ref.path, jsonx.NotOneOf(f.Kind, kinds))
	}
	switch p.style {
	case stylePlain:
		if f.holds(func(f *Fact) bool { return f.Kind == KindObject }) {
			return mistakef(p.at, "%s is or holds an object; show its members one by one", p.ref.path)
		}
	case styleSelect:
		if f.Kind == KindBool {
			return p.covers([]string{"true", "false"}, "other")
		}
		return p.covers(f.Values, "other")
	case styleSign:
		if !p.has("negative") && !p.has("positive") {
			return mistakef(p.at, "the sign of %s would be lost; give negative or positive a case of its own", p.ref.path)
		}
		return p.covers([]string{"negative", "zero", "positive"}, "other")
	case styleOptional:
		if !f.Optional {
			return mistakef(p.at, "%s is always there; show it without optional, or make the fact optional", p.ref.path)
		}
		return p.covers([]string{"present", "absent"}, "")
	case styleList:
		if slices.ContainsFunc(s.frames, func(r ref) bool { return r.path == p.ref.path+"[]" }) {
			return mistakef(p.at, "%s is listed inside its own items", p.ref.path)
		}
		return p.allows([]string{"each", "empty"}, "each")
	case stylePlural, styleOrdinal:
		return p.checkPlural()
	}
	return nil
}

func (p *part) has(key string) bool { return slices.Contains(p.keys, key) }

// covers demands a case for each value, unless there is a fallback.
func (p *part) covers(values []string, fallback string) *mistake {
	if p.has(fallback) {
		return p.allows(append(slices.Clip(values), fallback))
	}
	return p.allows(values, values...)
}

func (p *part) allows(known []string, required ...string) *mistake {
	for _, key := range p.keys {
		if !slices.Contains(known, key) {
			return mistakef(p.at, "%s: the case %s", p.ref.path, jsonx.NotOneOf(key, known))
		}
	}
	for _, key := range required {
		if !p.has(key) {
			return mistakef(p.at, "%s has no case for %q; add %s {…}", p.ref.path, key, key)
		}
	}
	return nil
}

func (p *part) checkPlural() *mistake {
	known := slices.Clone(pluralForms[:])
	for _, key := range p.keys {
		digits, exact := strings.CutPrefix(key, "=")
		if number, err := nilwire.ParseDecimal(digits); exact && err == nil && shortest(number.String()) == digits {
			known = append(known, key)
		}
	}
	return p.allows(known, "other")
}
