package machine

import (
	"cmp"
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func invalid(format string, args ...any) *nilwire.Refusal {
	return nilwire.Refuse(nilwire.CodeInvalidArgs, format, args...)
}

// lookUp returns the value of a reference that stands in a node.
func (m *Machine) lookUp(in *dsl.Node, path guard.Path) (value any, found bool) {
	source, fault := m.plan.Source(in, path)
	switch {
	case fault != nil:
	case source.Step != nil:
		value, found = m.outputs[source.Step.ID]
	case source.Loop != nil:
		items, _ := m.lookUp(source.Loop, source.Loop.Items.Ref)
		value, found = guard.Path{{Index: m.taskOf(source.Loop).Index}}.Find(items)
	default:
		value, found = m.input, true
	}
	if !found {
		return nil, false
	}
	return path[source.From:].Find(value)
}

// need returns a member of a node, which must turn out to be of one kind.
func need[T any](m *Machine, in *dsl.Node, v *dsl.Value, kind guard.Kind) (T, *nilwire.Refusal) {
	f := m.filler(in)
	value := v.Fill(f.value)
	typed, ok := value.(T)
	if !ok && f.fault == nil {
		return typed, invalid("%s is %v, but %s needs %v", v.Text, guard.KindOf(value), v.Name, kind)
	}
	return typed, f.fault
}

// A filler fills in the references of one value. It keeps the first fault, and
// sees that repeating a large output cannot make the value grow without bound.
type filler struct {
	find  func(guard.Path) (any, bool)
	size  int
	fault *nilwire.Refusal
}

func (m *Machine) filler(in *dsl.Node) *filler {
	return &filler{find: func(path guard.Path) (any, bool) { return m.lookUp(in, path) }}
}

func (f *filler) value(ref *dsl.Value) any { return f.at(ref.Ref) }

func (f *filler) at(path guard.Path) any {
	if f.fault != nil {
		return nil
	}
	value, found := f.find(path)
	if !found {
		f.fault = invalid("%v has no value", path)
	} else if f.size += sizeOf(value); f.size > jsonx.MaxBytes {
		f.fault = invalid("with %v, the step's values are over the size limit of 1 MiB", path)
	}
	return value
}

// sizeOf is a little under the length of a value's JSON.
func sizeOf(value any) (size int) {
	switch value := value.(type) {
	case string:
		size = len(value)
	case json.Number:
		size = len(value)
	case []any:
		for _, item := range value {
			size += sizeOf(item)
		}
	case map[string]any:
		for name, member := range value {
			size += len(name) + sizeOf(member)
		}
	}
	return size + 1
}

func (f *filler) args(call *dsl.Call) (json.RawMessage, *nilwire.Refusal) {
	args := call.Args.Fill(f.value)
	if f.fault != nil {
		return nil, f.fault
	}
	return encode(args), nil
}

func encode(value any) json.RawMessage {
	text, _ := jsonx.Marshal(value) // it came from JSON
	return text
}

func (m *Machine) notice(t *task, n *dsl.Node) (*run.Notice, *nilwire.Refusal) {
	f, messages := m.filler(n), map[string]string{}
	for _, message := range n.Messages {
		var text strings.Builder
		for _, part := range message.Parts {
			if part.Ref == nil {
				text.WriteString(part.Text)
			} else {
				text.WriteString(words(f.at(part.Ref)))
			}
		}
		messages[message.Language] = text.String()
	}
	return &run.Notice{
		Workspace: m.program.Workspace, Grant: m.program.Grant, Run: m.program.ID, Key: m.key(t),
		Text: cmp.Or(messages[m.plan.Language()], messages[dsl.Languages()[0]]), Messages: messages,
	}, f.fault
}

func words(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(encode(value))
}

// key names one execution of a node, or its undoing, the same at every attempt.
func (m *Machine) key(t *task) string {
	parts := []string{m.program.ID, t.Step.Node}
	for _, index := range t.Step.Loop {
		parts = append(parts, strconv.Itoa(index))
	}
	if t.Step.Undo {
		parts = append(parts, "undo")
	}
	key := strings.Join(parts, ":")
	if len(key) > nilwire.MaxIDBytes {
		return m.program.ID + ":" + digest.Of([]byte(key))
	}
	return key
}

// outputOf returns an action's output. The result's data cannot pose as the rest.
func outputOf(proposal string, r Reply) map[string]any {
	output := map[string]any{}
	if r.State == nilwire.StateExecuted {
		data, _ := jsonx.Tree(r.Result.Data) // it may have none
		members, _ := data.(map[string]any)
		maps.Copy(output, members)
		if entity := r.Result.Entity; entity != nil && entity.ID != "" {
			output["id"] = entity.ID
		}
	}
	output["proposal_id"], output["state"] = proposal, string(r.State)
	return output
}
