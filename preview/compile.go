package preview

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/language"
)

// Templates holds the text of one verb's preview under BCP 47 tags, such as "en" and "ar".
type Templates map[string]string

// A Renderer writes the previews of one shape. It is safe for concurrent use.
type Renderer struct {
	shape      Shape
	showsMoney bool

	templates    []message
	templateTags []language.Tag
	languages    []Language
	languageTags []language.Tag

	voices sync.Map // by locale, as a Setting spells it
}

// Compile checks templates against a shape. The languages add to English and
// Arabic, or replace them.
//
// It fails, naming the locale and the position, on anything that could fail or
// mislead later: an unknown or secret fact, an optional one with no words for its
// absence, a missing case, or an amount that some choice of cases leaves out.
func Compile(shape Shape, templates Templates, languages ...Language) (*Renderer, error) {
	if err := shape.Validate(); err != nil {
		return nil, err
	}
	if len(templates) == 0 {
		return nil, errors.New("there is no template; give one for each locale, such as \"en\"")
	}
	r := &Renderer{shape: shape, showsMoney: len(amountsIn(ref{fact: shape.root()})) > 0}
	for _, l := range append(slices.Clip(languages), English(), Arabic()) {
		if err := r.addLanguage(l); err != nil {
			return nil, err
		}
	}
	for _, locale := range slices.Sorted(maps.Keys(templates)) {
		if err := r.addTemplate(locale, templates[locale]); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Renderer) addLanguage(l Language) error {
	tag, err := language.Parse(l.Tag)
	if err != nil {
		return fmt.Errorf(`language %q needs a BCP 47 tag, such as "fr"`, l.Tag)
	}
	r.languages, r.languageTags = append(r.languages, l), append(r.languageTags, tag)
	return l.validate()
}

func (r *Renderer) addTemplate(locale, text string) error {
	tag, err := language.Parse(locale)
	_, keyed := wireKey(tag)
	switch {
	case err != nil || !keyed:
		return fmt.Errorf(`template %q needs a BCP 47 tag with a two-letter language, such as "en" or "ar-SA"`, locale)
	case slices.Contains(r.templateTags, tag):
		return fmt.Errorf("template %q is given twice, in different spellings; keep one", locale)
	case closest(tag, r.languageTags, sameWriting) < 0:
		return fmt.Errorf("template %q is in a language that has no words here; pass a preview.Language for it", locale)
	case strings.TrimSpace(text) == "" || !utf8.ValidString(text):
		return fmt.Errorf("template %q is empty or is not UTF-8; say in it what the action does", locale)
	}
	root := ref{fact: r.shape.root()}
	template, mistake := parse(text)
	if mistake == nil {
		mistake = scope{frames: []ref{root}}.bind(template)
	}
	if mistake == nil {
		mistake = checkAmounts(template, root)
	}
	if mistake != nil {
		return mistake.in(locale, text)
	}
	r.templates, r.templateTags = append(r.templates, template), append(r.templateTags, tag)
	return nil
}

// Covers reports whether a template matches a locale.
func (r *Renderer) Covers(locale string) bool {
	tag, err := language.Parse(locale)
	return err == nil && closest(tag, r.templateTags, sameWriting) >= 0
}

// ShowsMoney reports whether the shape has an amount that is not secret.
// Every template shows all of those.
func (r *Renderer) ShowsMoney() bool { return r.showsMoney }

// A voice is all that one locale needs, worked out once.
type voice struct {
	key         string
	tag         language.Tag
	template    message
	words       *Language
	rightToLeft bool
	numbers     *numbers
}

// voice returns nil for a locale that no template matches.
func (r *Renderer) voice(locale string) *voice {
	if known, ok := r.voices.Load(locale); ok {
		return known.(*voice)
	}
	var v *voice
	if r.Covers(locale) {
		tag := language.Make(locale)
		key, _ := wireKey(tag) // it has the language of a template
		words := &r.languages[closest(tag, r.languageTags, sameWriting)]
		v = &voice{
			key: key, tag: tag, template: r.templates[closest(tag, r.templateTags, sameWriting)],
			words: words, rightToLeft: words.rightToLeft(), numbers: newNumbers(tag),
		}
	}
	r.voices.Store(locale, v)
	return v
}
