package ilang

import (
	"context"
	"io"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// MaxBatch is the most items that a batch reads or changes.
const MaxBatch = 10_000

func (r *run) chain(ctx context.Context, tasks []task) (err error) {
	var v Value
	for _, t := range tasks {
		if v, err = r.do(ctx, t, v); err != nil {
			return t.step.blame(err)
		}
		v = v.from(ctx, t.step)
	}
	return r.finish(tasks, v)
}

// finish shows a chain's result, unless it has been shown or is only a receipt.
func (r *run) finish(tasks []task, v Value) error {
	if len(tasks) == 0 {
		return nil
	}
	end := tasks[len(tasks)-1]
	if end.sink != "" || end.effect != nil && end.verb != "RUN" {
		return nil
	}
	return end.step.blame(show(r.Output, v))
}

func (r *run) do(ctx context.Context, t task, in Value) (out Value, err error) {
	if t.takesPaths() {
		if t.args.Paths, err = pathsIn(t, in); err != nil || len(t.args.Paths) == 0 {
			return Of([]any{}), err
		}
	}
	switch {
	case t.source != nil:
		out, err = r.read(ctx, t)
		if t.joins && in.format != "" {
			out = List(Text, Each([]Value{in, out.from(ctx, t.step)}))
		}
		return out, err
	case t.effect != nil && t.each && !t.takesPaths():
		return r.affectEach(ctx, t, in)
	case t.effect != nil:
		return r.affect(ctx, t, in)
	case t.transform != nil && t.each:
		return mapped(ctx, t.transform, in), nil
	case t.transform != nil:
		return t.transform(ctx, in)
	case t.sink == screen:
		return in, show(r.Output, in)
	case t.sink == logbook:
		return in, show(r.Log, in)
	case t.sink == null:
		return Of(""), show(nil, in)
	}
	return in, nil
}

func pathsIn(t task, in Value) (paths []string, err error) {
	if !t.each && !in.IsList() {
		return nil, Errorf(TypeMismatch, "%s takes a list of names, as LIST gives, or a path of its own", t.verb)
	}
	for item, err := range in.Items() {
		path, ok := item.(string)
		switch {
		case err != nil:
			return nil, err
		case !ok:
			return nil, Errorf(TypeMismatch, "%s takes names, and was given %s", t.verb, jsonx.Quote(TextOf(item)))
		case len(paths) == MaxBatch:
			return nil, errBatch
		case path != "":
			paths = append(paths, path)
		}
	}
	return paths, nil
}

var errBatch = Errorf(CapacityExceeded, "the batch has more than %d items; narrow it", MaxBatch)

// read has the engine allow and record a read, and then opens it. The bytes do
// not pass through the engine.
func (r *run) read(ctx context.Context, t task) (Value, error) {
	answer, err := r.Speaker.Query(ctx, nilwire.Query{Verb: t.scope(), Args: nilwire.Args(t.args)})
	if err := fromEngine(answer.Refusal, err); err != nil {
		return Value{}, err
	}
	var allowed consent
	if err := jsonx.Unmarshal(answer.Data, &allowed); err != nil {
		return Value{}, err
	}
	if !t.each || t.source.Find != nil {
		t.request.Paths = allowed.Found
		return t.source.Open(ctx, t.request)
	}
	parts := make([]Value, len(t.args.Paths))
	for i, path := range t.args.Paths {
		t.request.Path = path
		part, err := t.source.Open(ctx, t.request)
		if err != nil {
			return Value{}, err
		}
		parts[i] = part.from(ctx, t.step)
	}
	return List(Text, Each(parts)), nil
}

func mapped(ctx context.Context, transform Transform, in Value) Value {
	format := in.format
	if format == CSV { // the results need not be rows
		format = JSON
	}
	return List(format, func(yield func(any, error) bool) {
		for part, err := range in.Parts() {
			if err == nil {
				part, err = transform(ctx, part)
			}
			if !yield(part, err) || err != nil {
				return
			}
		}
	})
}

// show reads a value to its end even if nobody looks, so that its faults are found.
func show(w io.Writer, v Value) error {
	if w == nil {
		w = io.Discard
	}
	if text, ok := v.item.(string); ok && text != "" {
		v = Of(strings.TrimSuffix(text, "\n") + "\n")
	}
	return v.Decoded().Write(w)
}
