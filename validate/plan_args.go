package validate

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/guard"
)

// checkArgs checks a call's references, and then its args as the system will
// see them, so far as they are known. The verb may be nil.
func (r reading) checkArgs(call *dsl.Call, verb *planVerb) {
	if verb == nil || verb.args == nil {
		for ref := range call.Args.Refs() {
			r.typeOf(guard.Use{Path: ref.Ref}, ref.At)
		}
		if verb != nil && verb.err != nil {
			r.fail(dsl.CodeArgType, call.Verb.At, "the args of %s cannot be checked: in the catalog, %v", verb.info.Name, verb.err)
		}
		return
	}
	members, _ := r.foresee(&call.Args, verb.takes).(map[string]any)
	if _, refusal := verb.args.rename(members); refusal != nil {
		r.fail(dsl.CodeArgType, call.Args.At, "%s", refusal.Message)
		return
	}
	written := &writtenArgs{checker: r.checker, value: &call.Args, args: verb.args}
	found := written.faults(members)
	for _, f := range found.first {
		site, code, at := found.locate(f.at), dsl.CodeArgType, written.at(f.at)
		offset := at.At
		switch f.kind.(type) {
		case missingMember:
			code = dsl.CodeArgMissing
		case unknownMember:
			offset = at.NameAt
		}
		r.fail(code, offset, "%s", sentence(site.path, found.problem(f, site)))
	}
}

// foresee returns an arg as it will be sent, with a reference's text in place of
// a value that comes later. A number stays one even where a string is wanted:
// its author can add the quotes, which for a reference nobody can.
func (r reading) foresee(v *dsl.Value, want *valueType) any {
	switch {
	case v.Ref != nil:
		have := r.typeOf(guard.Use{Path: v.Ref}, v.At)
		if value, known := r.given(v); known {
			return coerce(value, want)
		}
		if !fits(have, want) {
			r.fail(dsl.CodeArgType, v.At, "%s takes %s, but %s is %s", cmp.Or(v.Name, "this item"), describeType(want), v.Text, describeType(have))
		}
		return v.Text
	case v.Kind == guard.Object:
		members := make(map[string]any, len(v.Inside))
		for i := range v.Inside {
			members[v.Inside[i].Name] = r.foresee(&v.Inside[i], memberType(want, v.Inside[i].Name))
		}
		return members
	case v.Kind == guard.List:
		items := make([]any, len(v.Inside))
		for i := range v.Inside {
			items[i] = r.foresee(&v.Inside[i], itemType(want))
		}
		return items
	case v.Kind == guard.String:
		return coerceText(v.Text, want.Kinds())
	}
	return v.Fill(nil)
}

func describeType(t *valueType) string {
	switch {
	case t.Kind == guard.List && t.Item != nil:
		return "a list in which each item is " + describeType(t.Item)
	case t.Kind == guard.Object && len(t.Members) > 0:
		var members []string
		for name, member := range t.Members {
			members = append(members, name+" as "+member.Kinds().String())
		}
		slices.Sort(members)
		return "an object with " + some(members, ", ")
	case t.Kind == guard.String && t.Words:
		return "text that is not a number"
	}
	return t.Kind.String()
}

// writtenArgs are a call's args as they stand in the plan, with the schema for them.
type writtenArgs struct {
	*checker
	value *dsl.Value
	args  *Args

	members map[*dsl.Value]map[string]*dsl.Value // of each object that a fault is in
}

// faults are those that [Args.Check] will find whatever the references turn out to be.
func (w *writtenArgs) faults(members map[string]any) *faults {
	found := &faults{schema: w.args.schema, args: members, limit: MaxDiagnostics}
	for name := range members {
		if !w.args.top.admits(name) {
			found.add(fault{at: []string{name}, kind: unknownMember{}})
		}
	}
	if err, failed := errors.AsType[*jsonschema.ValidationError](w.args.schema.root.Validate(members)); failed && w.certain(err) {
		found.gather(err)
	}
	if hasOddNumber(members) {
		respellIntegers(members, w.args.top, nil, found)
	}
	return found
}

// certain reports whether an error stands whatever comes later, and removes
// those of its causes that do not.
func (w *writtenArgs) certain(err *jsonschema.ValidationError) bool {
	v := w.at(err.InstanceLocation)
	if !w.comesLater(v) {
		return true
	}
	causes := len(err.Causes)
	err.Causes = slices.DeleteFunc(err.Causes, func(cause *jsonschema.ValidationError) bool { return !w.certain(cause) })
	switch err.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		return len(err.Causes) > 0
	case *kind.AnyOf, *kind.OneOf:
		return causes > 0 && len(err.Causes) == causes
	case *kind.Required, *kind.AdditionalProperties, *kind.DependentRequired, *kind.Dependency, *kind.Type,
		*kind.MinItems, *kind.MaxItems, *kind.MinProperties, *kind.MaxProperties:
		return v.Ref == nil && !conditional.MatchString(err.SchemaURL)
	}
	return false
}

// conditional matches the parts of a schema that apply only for some values.
var conditional = regexp.MustCompile(`/(then|else)(/|$)`)

func (w *writtenArgs) comesLater(v *dsl.Value) bool {
	for ref := range v.Refs() {
		if _, known := w.given(ref); !known {
			return true
		}
	}
	return false
}

// at returns the value at a position, or the nearest one around it.
func (w *writtenArgs) at(position []string) *dsl.Value {
	v := w.value
	for _, step := range position {
		var inside *dsl.Value
		if i, err := strconv.Atoi(step); err == nil && v.Kind == guard.List {
			inside = &v.Inside[i]
		} else {
			inside = w.member(v, step)
		}
		for _, alias := range w.args.aliases {
			if inside == nil && v == w.value && alias.canonical == step {
				inside = w.member(v, alias.name)
			}
		}
		if inside == nil {
			break
		}
		v = inside
	}
	return v
}

// member indexes an object once, since each of its members may have a fault.
func (w *writtenArgs) member(object *dsl.Value, name string) *dsl.Value {
	if w.members == nil {
		w.members = map[*dsl.Value]map[string]*dsl.Value{}
	}
	if w.members[object] == nil {
		w.members[object] = make(map[string]*dsl.Value, len(object.Inside))
		for i := range object.Inside {
			w.members[object][object.Inside[i].Name] = &object.Inside[i]
		}
	}
	return w.members[object][name]
}
