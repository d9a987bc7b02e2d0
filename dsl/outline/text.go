package outline

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/nilscript-go/nilscript/dsl"
)

// String returns the outline as plain text, in the plan's language.
func (o Outline) String() string {
	if o.plan == nil {
		return ""
	}
	var b strings.Builder
	w := o.wording()
	for _, step := range o.Steps {
		depth := 0
		for n := o.plan.Node(step.Node).Within; n != nil; n = n.Within {
			depth++
		}
		indent := strings.Repeat("    ", depth)
		fmt.Fprintf(&b, "%s%s  %s\n", indent, w.code(step.Node), step.Text)
		for _, line := range w.details(step) {
			fmt.Fprintf(&b, "%s%*s  %s\n", indent, len(step.Node), "", line)
		}
	}
	fmt.Fprintf(&b, "\n"+w.mostActions+"\n", o.MostActions)
	for _, amount := range o.Money {
		fmt.Fprintf(&b, w.money+"\n", w.code(amount.String()))
	}
	if len(o.Approvals) > 0 {
		fmt.Fprintf(&b, w.approvals+"\n", w.list(o.Approvals))
	}
	if o.FirstIrreversible != "" {
		fmt.Fprintf(&b, w.irreversible+"\n", w.code(o.FirstIrreversible))
	}
	return b.String()
}

func (w *wording) details(step Step) (lines []string) {
	if step.Preview != "" { // the system's own words, which need only stay on their line
		lines = append(lines, strings.Join(strings.FieldsFunc(step.Preview, unicode.IsControl), " "))
	}
	if step.Refusal != nil {
		lines = append(lines, fmt.Sprintf(w.refused, w.code(word(string(step.Refusal.Code))+" "+quote(step.Refusal.Message))))
	}
	if len(step.Later) > 0 {
		lines = append(lines, fmt.Sprintf(w.later, w.list(step.Later)))
	}
	var terms []string
	if step.Tier != 0 {
		terms = append(terms, step.Tier.String())
	}
	if step.Tier.NeedsApproval() {
		terms = append(terms, w.approval)
	}
	if undoing := w.undoing[step.Reversibility]; undoing != "" {
		terms = append(terms, undoing)
	}
	if len(terms) > 0 {
		lines = append(lines, strings.Join(terms, w.comma))
	}
	return append(lines, step.Notes...)
}

var shapes = map[dsl.Type][2]string{
	dsl.Action: {"[", "]"}, dsl.Query: {"[(", ")]"}, dsl.Condition: {"{", "}"}, dsl.AwaitApproval: {"{{", "}}"},
	dsl.Parallel: {"[[", "]]"}, dsl.Foreach: {"[[", "]]"}, dsl.Wait: {"([", "])"}, dsl.Notify: {"[/", "/]"},
}

// Mermaid returns the plan as a Mermaid flowchart.
func (o Outline) Mermaid() string {
	var nodes, edges strings.Builder
	for _, step := range o.Steps {
		n, shape := o.plan.Node(step.Node), shapes[step.Type]
		fmt.Fprintf(&nodes, "    %s%s\"%s: %s\"%s\n", n.ID, shape[0], n.ID, mermaidText(step.Text), shape[1])
		for _, first := range n.Inner {
			fmt.Fprintf(&edges, "    %s -.-> %s\n", n.ID, first.ID)
		}
		for _, exit := range n.Exits {
			switch {
			case exit.To == nil:
			case exit.Way == dsl.Next:
				fmt.Fprintf(&edges, "    %s --> %s\n", n.ID, exit.To.ID)
			default:
				fmt.Fprintf(&edges, "    %s -->|%s| %s\n", n.ID, strings.TrimSuffix(o.wording().ways[exit.Way], ": %s"), exit.To.ID)
			}
		}
	}
	return "flowchart TD\n" + nodes.String() + edges.String()
}

// mermaidText writes as an entity each character that Mermaid could take for
// HTML, Markdown, mathematics, an icon or a directive.
func mermaidText(text string) string {
	var b strings.Builder
	inWord := false // where an underscore starts no emphasis
	for _, r := range text {
		letter := unicode.IsLetter(r) || unicode.IsDigit(r)
		if letter || r > unicode.MaxASCII || strings.ContainsRune(" .,", r) || r == '_' && inWord {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
		inWord = letter
	}
	return b.String()
}
