package preview

import (
	"maps"
	"slices"

	"golang.org/x/text/language"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// In returns the text of a preview that best suits a reader, and its locale.
// Each of wanted is a BCP 47 tag or an Accept-Language header, the most wanted
// first. If none matches, it returns English, or else the first locale by name;
// to fall back on the workspace's primary locale, pass that last.
func In(p nilwire.Preview, wanted ...string) (text, locale string) {
	if len(p) == 0 {
		return "", ""
	}
	if len(wanted) > 0 && p[wanted[0]] != "" {
		return p[wanted[0]], wanted[0]
	}
	keys := slices.Sorted(maps.Keys(p))
	have := make([]language.Tag, len(keys))
	for i, key := range keys {
		have[i] = language.Make(key)
	}
	for _, preference := range append(slices.Clip(wanted), "en") {
		tags, _, _ := language.ParseAcceptLanguage(preference) // what cannot be read matches nothing
		for _, tag := range tags {
			if i := closest(tag, have, sameLanguage); i >= 0 { // a key does not say its script
				return p[keys[i]], keys[i]
			}
		}
	}
	return p[keys[0]], keys[0]
}

// closest finds the tag in have that best stands in for want, among those that
// are akin to it. It is -1 if none is. Of equal tags the first wins.
func closest(want language.Tag, have []language.Tag, akin func(a, b language.Tag) bool) int {
	kin := slices.DeleteFunc(slices.Clone(have), func(tag language.Tag) bool { return !akin(want, tag) })
	if len(kin) == 0 {
		return -1
	}
	for tag := want; !tag.IsRoot(); tag = tag.Parent() {
		if slices.Contains(kin, tag) {
			return slices.Index(have, tag)
		}
	}
	_, i, _ := language.NewMatcher(kin).Match(want)
	return slices.Index(have, kin[i])
}

func sameLanguage(a, b language.Tag) bool {
	baseA, _, _ := a.Raw()
	baseB, _, _ := b.Raw()
	return baseA == baseB && !a.IsRoot()
}

// sameWriting is stricter than x/text's matcher, which offers English to a
// reader of Swahili: such text must not go out under the reader's key.
func sameWriting(a, b language.Tag) bool {
	scriptA, _ := a.Script()
	scriptB, _ := b.Script()
	return sameLanguage(a, b) && scriptA == scriptB
}

// wireKey reduces a tag to ll-RR or ll. A language with no two-letter code has none.
func wireKey(tag language.Tag) (key string, ok bool) {
	base, _, region := tag.Raw()
	if key := base.String() + "-" + region.String(); region.IsCountry() && nilwire.IsPreviewKey(key) {
		return key, true
	}
	return base.String(), nilwire.IsPreviewKey(base.String())
}
