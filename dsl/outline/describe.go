package outline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/nilscript-go/nilscript/dsl"
)

// An inputs function gives the value of a reference, if that is known already.
type inputs func(ref *dsl.Value) (any, bool)

// describe says what a node does.
func (w *wording) describe(n *dsl.Node, known inputs) string {
	switch n.Type {
	case dsl.Action:
		return fmt.Sprintf(w.action, w.call(n.Call, known))
	case dsl.Query:
		return fmt.Sprintf(w.query, w.call(n.Call, known))
	case dsl.Condition:
		return fmt.Sprintf(w.condition, w.code(quote(n.Guard.String())))
	case dsl.Foreach:
		return fmt.Sprintf(w.foreach, w.code(n.As), w.code(n.Items.Text), n.MaxItems)
	case dsl.Wait:
		return fmt.Sprintf(w.wait, w.duration(n.Duration))
	case dsl.Notify:
		return fmt.Sprintf(w.notify, quote(w.message(n)))
	case dsl.AwaitApproval:
		proposal := show(n.Proposal.Fill(later))
		if n.Awaits != nil {
			proposal = n.Awaits.ID
		}
		return fmt.Sprintf(w.await, w.code(proposal), w.duration(n.Duration))
	}
	branches := make([]string, len(n.Inner))
	for i, first := range n.Inner {
		branches[i] = first.ID
	}
	if n.JoinAny {
		return fmt.Sprintf(w.first, w.list(branches))
	}
	return fmt.Sprintf(w.all, w.list(branches))
}

// notes says where a node leads, unless that is just to the next line of its flow.
func (w *wording) notes(n *dsl.Node, below []*dsl.Node) (notes []string) {
	var following *dsl.Node
	if i := slices.IndexFunc(below, func(other *dsl.Node) bool { return other.Flow == n.Flow }); i >= 0 {
		following = below[i]
	}
	if n.Call != nil && n.Retry.Attempts > 1 {
		notes = append(notes, fmt.Sprintf(w.retries, n.Retry.Attempts))
	}
	for _, exit := range n.Exits {
		switch {
		case exit.Way == dsl.Next && exit.To == following, exit.Way == dsl.OnError && n.OnError == dsl.Continue:
		case exit.To == nil:
			notes = append(notes, fmt.Sprintf(w.ways[exit.Way], w.end))
		default:
			notes = append(notes, fmt.Sprintf(w.ways[exit.Way], w.code(exit.To.ID)))
		}
	}
	if policy := w.policies[n.OnError]; policy != "" && (n.Call != nil || n.Type == dsl.AwaitApproval) {
		notes = append(notes, fmt.Sprintf(w.ways[dsl.OnError], policy))
	}
	if n.Compensate != nil {
		notes = append(notes, fmt.Sprintf(w.offset, w.call(n.Compensate, nil)))
	}
	return notes
}

// A reference stands in a value for what comes later.
type reference string

func later(ref *dsl.Value) any { return reference(ref.Text) }

func (w *wording) call(c *dsl.Call, known inputs) string {
	args := c.Args.Fill(func(ref *dsl.Value) any {
		if known != nil {
			if value, ok := known(ref); ok {
				return value
			}
		}
		return later(ref)
	})
	return w.code(strings.TrimSuffix(word(c.Verb.Value)+" "+show(args), " {}"))
}

// show writes a value on one line. Only a reference stands without quotes.
func show(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return quote(value)
	case []any:
		for _, item := range value {
			parts = append(parts, show(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, word(name)+": "+show(value[name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func (w *wording) message(n *dsl.Node) string {
	texts := map[string]string{}
	for _, message := range n.Messages {
		var text strings.Builder
		for _, part := range message.Parts {
			text.WriteString(part.Text)
		}
		texts[message.Language] = text.String()
	}
	return cmp.Or(texts[w.language], texts[dsl.Languages()[0]])
}

func (w *wording) duration(d time.Duration) string {
	var parts []string
	for i, unit := range units {
		if d >= unit {
			parts = append(parts, w.count(int64(d/unit), i))
			d %= unit
		}
	}
	return strings.Join(parts, w.comma)
}

func (w *wording) list(ids []string) string {
	isolated := make([]string, len(ids))
	for i, id := range ids {
		isolated[i] = w.code(id)
	}
	return strings.Join(isolated, w.comma)
}

// Text between an isolate and its pop is ordered apart from the text around it.
const (
	isolateLeftToRight = "\u2066"
	isolateFirstStrong = "\u2068"
	popIsolate         = "\u2069"
)

// code keeps an id or an expression in its order inside a right-to-left sentence.
func (w *wording) code(text string) string {
	if w.rightToLeft {
		return isolateLeftToRight + text + popIsolate
	}
	return text
}

// quote keeps an agent's text from posing as the outline: it stays on one line,
// with what is invisible spelt out, and cannot reorder what is around it.
func quote(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxLatin1 }) {
		return isolateFirstStrong + quoted + popIsolate
	}
	return quoted
}

// word quotes a name unless it is plain.
func word(name string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
	}) {
		return quote(name)
	}
	return name
}
