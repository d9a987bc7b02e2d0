package approval

import (
	"fmt"
	"html/template"
	"regexp"
	"strings"

	"github.com/nilscript-go/nilscript/preview"
)

// isolate makes outside text safe to put in a sentence: it is escaped, all of it
// can be seen, and its direction cannot reorder the words around it.
func isolate(text string) template.HTML {
	return template.HTML("<bdi>" + template.HTMLEscapeString(visible(text)) + "</bdi>")
}

var escaped = regexp.MustCompile(`\\(.)`)

// visible spells out the characters that draw nothing, as a preview does. Here
// the text is in no quotation, so it keeps its lines and needs no backslashes.
func visible(text string) string {
	lines := strings.Split(lineBreaks(text), "\n")
	for i, line := range lines {
		lines[i] = escaped.ReplaceAllString(preview.Visible(line), "$1")
	}
	return strings.Join(lines, "\n")
}

// restore undoes visible for what an owner has left of the original in their edit.
func restore(edited, original string) string {
	var pairs []string
	seen := map[rune]bool{}
	for _, r := range original {
		if !seen[r] {
			seen[r], pairs = true, append(pairs, fmt.Sprintf("[%U]", r), string(r))
		}
	}
	return strings.NewReplacer(pairs...).Replace(edited)
}

// lineBreaks undoes what a browser does to the line breaks in a form.
func lineBreaks(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
