package verb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

// A Read is a verb that answers a query. A is its args and R its answer, which
// is a JSON object. Name and Run are required; the fields that a [Write] has
// too mean the same.
type Read[A, R any] struct {
	Name                        string
	Version, Description, Skill string

	Args    json.RawMessage
	Aliases map[string]string

	// Answer is the JSON Schema of the answer, against which plans are checked.
	// Leave it out to derive it from R.
	Answer json.RawMessage

	Audiences  []grant.Audience
	Quota      string
	Deprecated string

	// RecordArgs keeps each query's args in its audit record, so that the owner
	// can see what was read. They are filed under nobody, so an erasure misses them.
	RecordArgs bool

	// Sensitive marks private data. After the agent has asked for it, its
	// Outbound verbs need the owner's approval for a while.
	Sensitive bool

	// Run reads the records, or refuses. It writes nothing.
	Run func(ctx context.Context, call Call, args A) (R, error)
}

// A DynamicRead is a [Read] that is known only at run time. Its args and answer
// are JSON objects, described by Args and Answer.
type DynamicRead = Read[json.RawMessage, json.RawMessage]

// Coverage tells the agent what an answer lacks. Embed it in the answer.
type Coverage struct {
	// Partial says that there is more than the answer holds.
	Partial bool `json:"-"`

	// Gaps names what could not be filled in.
	Gaps []string `json:"-"`
}

func (c Coverage) coverage() Coverage { return c }

// Compile checks the declaration and returns what an engine runs.
func (r Read[A, R]) Compile(...preview.Language) (*Compiled, error) {
	c, err := compile[A](nilwire.VerbInfo{
		Name: r.Name, Version: r.Version, Description: r.Description, Skill: r.Skill, Read: true,
		Args: r.Args, Aliases: r.Aliases, Deprecated: r.Deprecated,
	}, r.Audiences, r.Quota)
	if r.Run == nil {
		err = errors.Join(err, errors.New("it has no Run"))
	}
	answer, mistake := schemaOr[R]("Answer", r.Answer)
	if err := errors.Join(err, mistake); err != nil {
		return nil, declarationError(r.Name, err)
	}
	c.Info.Answer, c.Query, c.RecordArgs, c.Sensitive = answer, r.query, r.RecordArgs, r.Sensitive
	return c, nil
}

func (r Read[A, R]) query(ctx context.Context, call Call, rawArgs json.RawMessage) (answer nilwire.Answer, err error) {
	defer contain(&err)
	args, err := decodeArgs[A](rawArgs)
	if err != nil {
		return answer, err
	}
	data, err := r.Run(ctx, call, args)
	if err != nil {
		return answer, refuseMissing(err)
	}
	if answer.Data, err = jsonx.Marshal(data); err != nil {
		return answer, fmt.Errorf("encoding the answer: %w", err)
	}
	if answer.Data[0] != '{' {
		return answer, errors.New("the answer is not a JSON object")
	}
	if covered, ok := any(data).(interface{ coverage() Coverage }); ok {
		answer.Partial, answer.Gaps = covered.coverage().Partial, covered.coverage().Gaps
	}
	return answer, nil
}
