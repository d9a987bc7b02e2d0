package jsonx

import (
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a node with its members at hand.
type Object struct {
	Node
	names  []string
	values []Node
}

// Object reads an object.
func (n Node) Object() Object {
	o := Object{Node: n}
	if !n.is("an object", jsontext.KindBeginObject) {
		return o
	}
	dec := n.enter()
	defer dec.free()
	for dec.PeekKind() != jsontext.KindEndObject {
		token, _ := dec.ReadToken()
		name := token.String()
		o.names = append(o.names, name)
		o.values = append(o.values, n.next(dec, Member(n.path, name)))
	}
	return o
}

// Only records a fault if the object has a member that is not named.
func (o Object) Only(names ...string) Object {
	for name, value := range o.All() {
		if slices.Contains(names, name) {
			continue
		}
		if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
			o.Misspelt(name, names[i])
		}
		value.Fail("is not a member here; the members are %s", strings.Join(names, ", "))
		break
	}
	return o
}

// Misspelt records a fault, naming the right member, if the object has the wrong one.
func (o Object) Misspelt(wrong, right string) Object {
	if i := slices.Index(o.names, wrong); i >= 0 {
		o.values[i].Fail("is not a member here; write %q", right)
	}
	return o
}

// Get returns a member, which may be absent.
func (o Object) Get(name string) Node {
	if i := slices.Index(o.names, name); i >= 0 {
		return o.values[i]
	}
	return Node{offset: o.offset, path: Member(o.path, name), fault: o.fault}
}

// Need returns a member that must be there if the object is.
func (o Object) Need(name string) Node {
	if !o.Present() {
		return o.Get(name)
	}
	return o.Get(name).Required()
}

// All yields the members in the order of the text.
func (o Object) All() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for i, name := range o.names {
			if !yield(name, o.values[i]) {
				return
			}
		}
	}
}
