package dsl

import (
	"strings"

	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Source is what a reference reads: a step's output, a loop's item or, if it
// is neither, the run's input.
type Source struct {
	Step, Loop *Node

	// From is where in the reference's path the part inside the source begins.
	From int
}

// Source returns what a reference in the node reads. The fault has no offset.
//
// $.item.NAME is the item of the nearest loop whose "as" is NAME. Failing that,
// it is a member of the innermost loop's item.
func (p *Plan) Source(in *Node, path guard.Path) (Source, *Fault) {
	root, second := path[0].Name, ""
	if len(path) > 1 {
		second = path[1].Name
	}
	switch step := p.byID[root]; {
	case root == "input":
		return Source{From: 1}, nil
	case root == "item":
		return itemSource(in, second)
	case step == nil:
		return Source{}, Faultf(CodeDanglingRef, 0, "a reference starts with a step's id, item or input, and there is no step %s", jsonx.Quote(root)).
			Among(root, append(p.ids(), "item", "input"))
	case second != "output":
		return Source{}, Faultf(CodeOutputFieldUnknown, 0, "a step is read through its output; write $.%s.output%s", root, path[1:].String()[1:])
	default:
		return Source{Step: step, From: 2}, nil
	}
}

func itemSource(in *Node, name string) (innermost Source, _ *Fault) {
	for loop := in.Within; loop != nil; loop = loop.Within {
		switch {
		case loop.Type != Foreach:
		case loop.As == name && name != "":
			return Source{Loop: loop, From: 2}, nil
		case innermost.Loop == nil:
			innermost = Source{Loop: loop, From: 1}
		}
	}
	if innermost.Loop == nil {
		return Source{}, Faultf(CodeForwardRef, 0, "$.item exists only in the body of a foreach, and this step is in none")
	}
	return innermost, nil
}

func (p *Plan) ids() []string {
	ids := make([]string, len(p.Nodes))
	for i, n := range p.Nodes {
		ids[i] = n.ID
	}
	return ids
}

func (r *reader) call(verb, args *Value) *Call {
	c := &Call{Verb: r.text(verb)}
	if c.Args = (Value{Kind: guard.Object, At: c.Verb.At}); r.is(args, guard.Object) {
		for i := range args.Inside {
			r.arg(&args.Inside[i], 0)
		}
		c.Args = *args
	}
	return c
}

// arg finds the references in an arg that stands inside so many levels of structure.
// An object is a level, and so is a list of objects or of lists.
func (r *reader) arg(v *Value, levels int) {
	switch v.Kind {
	case guard.String:
		r.reference(v)
	case guard.Object:
		levels++
	}
	if levels > MaxNesting {
		r.add(Faultf(CodeNestDepth, v.At, "an arg is nested past the limit of %d levels", MaxNesting))
		return
	}
	for i := range v.Inside {
		if inside := &v.Inside[i]; v.Kind == guard.List && inside.Kind == guard.List {
			r.arg(inside, levels+1)
		} else {
			r.arg(inside, levels)
		}
	}
}

// reference sets Ref if the string is one, and reports whether it was meant as one.
// A mistaken reference is a fault, so that its text never reaches a backend as data.
func (r *reader) reference(v *Value) (meant bool) {
	if !strings.Contains(v.Text, "$.") {
		return false
	}
	path, length := guard.ScanPath(v.Text)
	if length == len(v.Text) {
		v.Ref = path
		return true
	}
	if strings.HasPrefix(v.Text, "$.") {
		r.fail(v.At, "%s is not a reference, which has only names and indexes, as in $.step_1.output.lines[0].id", jsonx.Quote(v.Text)).Into = length
		return true
	}
	for _, part := range split(v.Text) {
		if part.Ref != nil && (isStepID(part.Ref[0].Name) || part.Ref[0].Name == "item" || part.Ref[0].Name == "input") {
			r.fail(v.At, "a reference must be the whole string; only a notify's message mixes text and references").Into = part.Into
			return true
		}
	}
	return false
}

// A Message is the text of a notice in one language.
type Message struct {
	Language string
	At       int
	Parts    []Part
}

// A Part of a message is a reference if Ref is set, and else plain text.
type Part struct {
	Text string
	Ref  guard.Path
	Into int // how many bytes into the message it starts
}

func (r *reader) messages(v *Value) (messages []Message) {
	o := r.object(v, "a message", Languages())
	if r.text(o.need(Languages()[0])); o.value == nil {
		return nil
	}
	for i := range v.Inside {
		if text := &v.Inside[i]; (text.Name == Languages()[0] || r.is(text, guard.String)) && text.Text != "" {
			messages = append(messages, Message{text.Name, text.At, split(text.Text)})
		}
	}
	return messages
}

// split cuts a text at its references. A "$." that starts none, as in "5$. Thanks", is text.
func split(text string) (parts []Part) {
	plain := 0
	for at := 0; ; {
		found := strings.Index(text[at:], "$.")
		if found < 0 {
			return append(parts, Part{Text: text[plain:], Into: plain})
		}
		at += found
		path, length := guard.ScanPath(text[at:])
		if length == 0 {
			at++
			continue
		}
		parts = append(parts, Part{Text: text[plain:at], Into: plain}, Part{text[at : at+length], path, at})
		at += length
		plain = at
	}
}
