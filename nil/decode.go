package nilwire

import (
	"cmp"
	stdjson "encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// Limits on a sentence. The package comment has the rest.
const (
	MaxSentenceBytes = jsonx.MaxBytes
	MaxIDBytes       = jsonx.MaxKeyBytes

	minIDChars = 8
)

// A reader is a wire type. Faults of shape go to the node; read returns any other.
type reader interface {
	read(jsonx.Node) *Refusal
}

// Decode strictly reads an [Envelope] or a body: [Propose], [Proposal],
// [Commit], [Status], [Query], [Answer], [Event], [Rollback] or [Decide].
//
// With a refusal, which names the member and the cause, it also returns what it
// could read. That is fit for an audit record and for nothing else.
func Decode[T any, P interface {
	*T
	reader
}](data []byte) (T, *Refusal) {
	var value T
	refusal := decode(jsonx.Parse(data), P(&value))
	return value, refusal
}

// DecodeReply is [Decode] for what a system says. The limits on size, nesting,
// numbers and keys are for speakers' sentences, and it leaves them out: a query
// may find more than 1 MiB. The caller bounds how much it reads.
func DecodeReply[T any, P interface {
	*T
	reader
}](data []byte) (T, *Refusal) {
	var value T
	refusal := decode(jsonx.ParseUnlimited(data), P(&value))
	return value, refusal
}

func decode(root jsonx.Node, into reader) *Refusal {
	refusal := into.read(root)
	if fault := root.Fault(); fault != nil {
		return Refuse(CodeMalformed, "%v", fault).At(fault.Path)
	}
	return refusal
}

func unmarshal(data []byte, into reader) error {
	if refusal := decode(jsonx.Parse(data), into); refusal != nil {
		return refusal
	}
	return nil
}

// marshal writes a wire type. Text that is not UTF-8, as a backend's records
// may hold, goes out with replacement characters.
func marshal(v any) ([]byte, error) {
	return json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

func first(refusals ...*Refusal) *Refusal { return cmp.Or(refusals...) }

func malformed(field, format string, args ...any) *Refusal {
	return Refuse(CodeMalformed, "%s %s", field, fmt.Sprintf(format, args...)).At(field)
}

func checkID(field, id string, minChars int) *Refusal {
	switch {
	case len(id) > MaxIDBytes:
		return malformed(field, "is over the limit of %d bytes", MaxIDBytes)
	case !utf8.ValidString(id):
		return malformed(field, "is not valid UTF-8")
	case utf8.RuneCountInString(id) < minChars:
		return malformed(field, "must have at least %d characters", minChars)
	}
	return nil
}

var verbName = regexp.MustCompile(`^[a-z]+\.[a-z_]+$`)

// IsVerbName reports whether name has the form profile.action, in lower-case
// letters, with underscores allowed in the action.
func IsVerbName(name string) bool { return len(name) <= MaxIDBytes && verbName.MatchString(name) }

func checkVerb(name string) *Refusal {
	if !IsVerbName(name) {
		return malformed("verb", "%s must be lower-case words in the form profile.action, such as commerce.get_product", jsonx.Quote(name))
	}
	return nil
}

// checkObject holds open JSON to the limits that it would meet in a sentence.
// Nothing stands for an empty object.
func checkObject(field string, object stdjson.RawMessage) *Refusal {
	const insideEnvelopeAndBody = 2
	if len(object) == 0 {
		return nil
	}
	if fault := jsonx.Check(object, insideEnvelopeAndBody); fault != nil {
		if fault.Path != "" && fault.Path[0] != '[' {
			field += "."
		}
		return malformed(field+fault.Path, "%s", fault.Problem)
	}
	if jsontext.Value(object).Kind() != jsontext.KindBeginObject {
		return malformed(field, "must be an object")
	}
	return nil
}
