package preview

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Setting says who acts, and for which readers a preview is written.
type Setting struct {
	// Actor is the id of the grant that acts.
	Actor string

	// Locales are BCP 47 tags, the primary one first. A renderer remembers each
	// that it meets, so take them from settings rather than from a request.
	Locales []string

	// Zone is where times are shown. Nil means UTC.
	Zone *time.Location
}

// Rendered is a preview, with what it revealed.
type Rendered struct {
	Text nilwire.Preview

	// Resolved holds the facts whose values the text showed or chose by, and the ids.
	Resolved json.RawMessage

	// Amounts are the money facts that every locale of Text showed, with their signs.
	Amounts []nilwire.Money
}

// Render writes the preview in each of the locales that a template matches.
// It fails if the primary locale has none.
func (r *Renderer) Render(facts Facts, s Setting) (Rendered, error) {
	switch {
	case !facts.root.set || !sameShape(facts.shape, r.shape):
		return Rendered{}, errors.New("the facts were not read by the shape that the templates were compiled for")
	case s.Actor == "" || len(s.Locales) == 0:
		return Rendered{}, errors.New("a preview needs an actor and at least one locale")
	case r.voice(s.Locales[0]) == nil:
		return Rendered{}, fmt.Errorf("no template matches the primary locale %q; add one", s.Locales[0])
	}
	facts.root = facts.root.clone()
	text := make(nilwire.Preview, len(s.Locales))
	w := writer{text: make([]byte, 0, 256), frames: []*value{&facts.root}, zone: cmp.Or(s.Zone, time.UTC)}
	for _, locale := range s.Locales {
		if w.voice = r.voice(locale); w.voice == nil || text[w.key] != "" {
			continue
		}
		w.sentence(s.Actor)
		text[w.key], w.text = string(w.text), w.text[:0]
		w.turn++
	}
	amounts := settle(r.shape.root(), &facts.root, w.turn, nil)
	return Rendered{Text: text, Resolved: facts.encode(func(_ *Fact, v *value) bool { return v.used }), Amounts: amounts}, nil
}

func (v value) clone() value {
	v.parts = slices.Clone(v.parts)
	for i := range v.parts {
		v.parts[i] = v.parts[i].clone()
	}
	return v
}

// settle marks as used the ids, and whatever holds a used fact. It appends the
// amounts that all the locales showed.
func settle(f *Fact, v *value, locales int32, amounts []nilwire.Money) []nilwire.Money {
	switch {
	case f.Secret || !v.set:
		return amounts
	case f.isID():
		v.used = true
	case f.Kind == KindMoney && v.shownIn == locales:
		return append(amounts, v.money)
	}
	for i := range v.parts {
		amounts = settle(f.part(i), &v.parts[i], locales, amounts)
		v.used = v.used || v.parts[i].used
	}
	return amounts
}
