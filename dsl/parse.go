package dsl

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Languages are those in which a plan is shown and its notices are written.
// The first is the default, and every notice has it.
func Languages() []string { return []string{"ar", "en"} }

// Parse reads a plan, and finds its faults of form: in the schema, in the ids
// that it routes to, in cycles, and in steps that cannot be reached.
//
// The file may have a byte-order mark, and one Markdown fence around the whole.
// The plan is never nil. If there are faults it holds what could be made out,
// without cycles, so that further checks can report theirs in the same pass.
func Parse(file []byte) (*Plan, []*Fault) {
	r := reader{plan: &Plan{}, inner: map[*Node][]Text{}, dangling: map[int]bool{}}
	if r.decode(file) {
		r.readPlan()
		if len(r.plan.Nodes) > MaxNodes {
			return &Plan{file: r.plan.file, root: r.plan.root}, []*Fault{Faultf(CodeSchema, r.plan.Nodes[MaxNodes].At,
				"the plan is over the limit of %d nodes, inline ones included; use a foreach, or split it", MaxNodes)}
		}
		r.link()
		r.order()
	}
	return r.plan, r.faults
}

// File returns the text that was parsed, in UTF-8 and without a byte-order mark.
func (p *Plan) File() string { return p.file }

// Canonical returns the plan as JSON that does not depend on spacing or on the
// order of members.
func (p *Plan) Canonical() []byte {
	text, _ := jsonx.Marshal(p.root.Fill(func(ref *Value) any { return ref.Text })) // it came from JSON
	return text
}

func (r *reader) decode(file []byte) bool {
	if len(file) > jsonx.MaxBytes {
		r.fail(0, "the plan is over the size limit of 1 MiB")
		return false
	}
	text, err := jsonx.FileText(file)
	if err != nil {
		r.fail(0, "the plan is not text: %v", err)
		return false
	}
	r.plan.file = string(text)
	var fault *jsonx.Fault
	if r.plan.root, fault = decode(unfenced(text), r.plan.file); fault != nil {
		r.fail(fault.Offset, "%v", fault)
	}
	return fault == nil
}

var fence = regexp.MustCompile("^\\s*(```+|~~~+)[^\\n{]*")

// unfenced blanks out a Markdown fence, so that offsets stay those of the file.
func unfenced(text []byte) []byte {
	if bytes.HasPrefix(text, []byte("{")) {
		return text
	}
	opening := fence.FindSubmatch(text)
	if opening == nil {
		return text
	}
	inside, closed := bytes.CutSuffix(bytes.TrimSpace(text), opening[1])
	end := bytes.Index(text, opening[1]) + len(inside)
	if !closed || end < len(opening[0]) {
		return text
	}
	return slices.Concat(bytes.Repeat([]byte(" "), len(opening[0])), text[len(opening[0]):end])
}

var planMembers = []string{"wosool", "workspace", "locale", "entry", "pipeline", "on_error"}

func (r *reader) readPlan() {
	o := r.object(&r.plan.root, "a plan", planMembers)
	oneOf(r, o.need("wosool"), Version)
	r.plan.Workspace = r.text(o.need("workspace"))
	r.plan.Locale = r.locale(o.get("locale"))
	r.entry = r.id(o.need("entry"))
	r.onError = oneOf(r, o.get("on_error"), Halt, Continue, Compensate)
	nodes := r.list(o.need("pipeline"), 1, "step")
	r.plan.byID = make(map[string]*Node, min(len(nodes), MaxNodes))
	for i := range nodes {
		r.readNode(&nodes[i], Text{})
	}
}

// locale refuses one in which the plan could not be shown before it runs.
func (r *reader) locale(v *Value) string {
	locale := r.text(v).Value
	language, _, regional := strings.Cut(locale, "-")
	if slices.Contains(Languages(), language) && (!regional || nilwire.IsPreviewKey(locale)) {
		return locale
	}
	if locale != "" {
		r.fail(v.At, `a plan cannot be shown in the locale %s; write "ar" or "en", with a region such as "en-GB" if you like`, jsonx.Quote(locale))
	}
	return Languages()[0]
}
