package verb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/validate"
)

// A Verb is a [Write] or a [Read].
type Verb interface {
	Compile(languages ...preview.Language) (*Compiled, error)
}

// Compiled is a verb that has been checked, with JSON in place of its types.
// It is for an engine; a backend has no use for it. No function in it panics.
type Compiled struct {
	Info       nilwire.VerbInfo
	Access     grant.Verb
	Quota      string
	Args       *validate.Args
	RecordArgs bool
	Sensitive  bool
	Notional   bool
	Confirm    bool

	// A read verb has Query, and a write verb has Action.
	Query  func(ctx context.Context, call Call, args json.RawMessage) (nilwire.Answer, error)
	Action *Action
}

// compile does what reads and writes have in common, and reports every mistake in it.
func compile[A any](info nilwire.VerbInfo, audiences []grant.Audience, quota string) (*Compiled, error) {
	info.Aliases, info.Modifiable = maps.Clone(info.Aliases), slices.Clone(info.Modifiable)
	access := grant.Verb{Name: info.Name, Audiences: slices.Clone(audiences), Destructive: info.Destructive, ExplicitRequest: info.ExplicitRequest}
	c := &Compiled{Info: info, Access: access, Quota: quota}
	var err error
	if c.Info.Args, err = schemaOr[A]("Args", info.Args); err == nil {
		c.Args, err = validate.NewArgs(c.Info.Args, info.Aliases)
	}
	for _, a := range audiences {
		err = errors.Join(err, a.Validate())
	}
	return c, errors.Join(checkName(info.Name), err)
}

func checkName(name string) error {
	if !nilwire.IsVerbName(name) {
		return errors.New("its Name must be in the form profile.action, such as billing.record_payment: letters from a to z, with no digit, and underscores only after the dot")
	}
	return nil
}

func declarationError(name string, err error) error { return within(fmt.Sprintf("verb %q", name), err) }

// within says where each of the joined mistakes is, so that every line stands alone.
func within(place string, mistakes error) error {
	var placed []error
	for _, mistake := range unjoin(mistakes) {
		placed = append(placed, fmt.Errorf("%s: %w", place, mistake))
	}
	// A struct that serves for both args and facts has each of its mistakes twice.
	return errors.Join(slices.CompactFunc(placed, func(a, b error) bool { return a.Error() == b.Error() })...)
}

func unjoin(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		all = append(all, unjoin(part)...)
	}
	return all
}

// schemaOr returns the given schema, or else derives one from T.
func schemaOr[T any](field string, given json.RawMessage) (json.RawMessage, error) {
	switch {
	case given != nil:
		return jsonText(field, given)
	case isRaw[T]():
		return nil, fmt.Errorf("it has no %s, which raw JSON needs; give a JSON Schema", field)
	}
	return validate.SchemaOf[T]()
}

// jsonText returns a schema as the catalog must carry it, however its file was saved.
func jsonText(field string, given json.RawMessage) (json.RawMessage, error) {
	text, err := jsonx.FileText(given)
	if err != nil {
		return nil, fmt.Errorf("its %s: %w", field, err)
	}
	if fault := jsonx.Check(text, 0); fault != nil {
		return nil, fmt.Errorf("its %s: %w", field, fault)
	}
	return slices.Clone(text), nil
}

func isRaw[T any]() bool { return reflect.TypeFor[T]() == reflect.TypeFor[json.RawMessage]() }

// decodeArgs refuses what a schema lets through and the type cannot hold, such
// as an integer that is too large or an amount with too many decimals.
func decodeArgs[A any](raw json.RawMessage) (args A, err error) {
	if err := jsonx.Unmarshal(raw, &args); err != nil {
		fault := jsonx.FaultOf(err)
		return args, Invalid(fault.Path, "%v", fault)
	}
	return args, nil
}
