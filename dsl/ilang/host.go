package ilang

import (
	"context"
	"time"

	"github.com/nilscript-go/nilscript/verb"
)

// A Host says what verbs and entities mean. A verb that it does not bind is E500,
// and an entity E201. Of two bindings for one verb and entity the later wins, so
// append to a host to extend it. Do not change it after [Host.Verbs].
//
// A callback declines with an [*Error]. Each binding lists the modifiers that it
// honours, and a chain with any other is refused before it starts. The runner
// itself honours src, dst and path.
type Host struct {
	// Spool is a private folder, out of every chain's reach, where content waits
	// for its approval. It is required if there are Effects.
	Spool string

	Sources []Source
	Funcs   []Func
	Effects []Effect
}

// A Request is a step as its binding sees it.
type Request struct {
	// Call says for whom the step runs. It is zero in [Source.Open].
	verb.Call

	// Path is the place within the entity: what a source reads or an effect changes.
	Path string

	// From is the src of an effect that takes [Paths].
	From string

	// Paths come from the step before. They are names, never patterns.
	Paths []string

	// Modifiers leaves out src, dst and path.
	Modifiers Modifiers

	// Content is the input of an effect that takes it: the very bytes that are previewed.
	Content Value
}

// A Source binds READ, GET, LIST or STRM on an entity. Any safe verb can take an
// entity that READ is bound on as its input.
type Source struct {
	Verb, Entity string
	Modifiers    []string

	// Targets checks the request and names the resources that the grant must
	// cover, from the request alone. If it is nil, they are "entity/path" in small
	// letters, as in "gh/config.json".
	Targets func(Request) ([]string, error)

	// Find, if set, runs inside the engine's query, where it can ask
	// [verb.Call.Touches] about each name that it finds. Open gets them as Paths.
	Find func(context.Context, Request) ([]string, error)

	// Open is called once the engine has allowed and recorded the read.
	Open func(context.Context, Request) (Value, error)
}

// A Func binds a safe verb that works on its input. It must change nothing: it
// runs without approval, and in a dry run.
type Func struct {
	Verb      string
	Modifiers []string

	// NoInput lets the verb open a chain.
	NoInput bool

	// Prepare checks the modifiers' values before the chain starts, and returns the work.
	Prepare func(Modifiers) (Transform, error)
}

// A Transform is the work of a [Func]. In a batch it is called for each item as
// that is read, and again if the list is read twice, as by DISP and then WRIT.
type Transform func(ctx context.Context, input Value) (Value, error)

// An Input is what an effect takes from the step before.
type Input uint8

// The inputs.
const (
	Nothing         Input = iota
	Content               // its bytes; a batch proposes each item by itself
	OptionalContent       // the same, if there is a step before
	Paths                 // its items as names, unless the step names its own; a batch is one proposal
)

// An Effect binds a guarded or dangerous verb on an entity, or with an empty
// Entity, on steps that name none.
type Effect struct {
	Verb, Entity string
	Modifiers    []string
	Takes        Input

	// Targets is as for a [Source].
	Targets func(Request) ([]string, error)

	// Plan says what would happen, and changes nothing. It is called for the
	// preview and again before Apply, which runs only if the two are equal.
	Plan func(context.Context, Request) (Plan, error)

	// Apply carries out an approved plan, at most once. Return an [*Error], or
	// wrap [verb.ErrNothingChanged], only if nothing changed: after any other
	// error the outcome is unknown, and the owner must settle it.
	Apply func(context.Context, Request, Plan) (Receipt, error)

	// Verify, if set, reads the effect back.
	Verify func(context.Context, Plan) (bool, error)

	// Undo, if set, plans the reversal of what was done, for Apply to carry out,
	// or refuses if that would no longer be clean. A verb is reversible only if
	// all of its bindings have one.
	Undo func(ctx context.Context, done Plan) (Plan, error)

	// Timeout bounds each callback. The default is [verb.DefaultTimeout].
	Timeout time.Duration
}

// A Plan is the facts of an effect. One that lacks its verb's safeguard is never proposed.
type Plan struct {
	// Changes are required by WRIT, COPY, MOVE, DEL, CACH and SAVE.
	Changes []Change `json:"changes"`

	// Destination is SEND's recipient, DPLO's environment or where SYNC writes,
	// and what any other verb with no Changes acts on. Origin is where SYNC reads.
	Destination string `json:"destination"`
	Origin      string `json:"origin"`

	// Command and Sandbox are required by RUN, and Rollback by DPLO.
	Command  string `json:"command"`
	Sandbox  string `json:"sandbox"`
	Rollback string `json:"rollback"`

	// Targets are resources that were found on the way, as by a pattern.
	// The grant must cover these too.
	Targets []string `json:"targets"`

	// State is not shown. It stands for whatever else must not change before Apply.
	State string `json:"state"`
}

// A Change is what happens to one file or folder.
type Change struct {
	Action Action `json:"action" nil:"enum=create|overwrite|delete|make_folder|remove_folder"`
	Path   string `json:"path"`

	// From is the file that the new content is a copy of, if any.
	From string `json:"from,omitempty"`

	Before Version `json:"before"`
	After  Version `json:"after"`
}

// An Action is a kind of [Change].
type Action string

// The actions.
const (
	Create       Action = "create"
	Overwrite    Action = "overwrite"
	Delete       Action = "delete"
	MakeFolder   Action = "make_folder"
	RemoveFolder Action = "remove_folder"
)

// A Version is a file at one moment. The zero Version is no file.
type Version struct {
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
	Mode   uint32 `json:"mode"`

	// Modified is in Unix nanoseconds. Identity tells the file from another with the same content.
	Modified int64  `json:"modified"`
	Identity string `json:"identity"`
}

// A Receipt is what came of an effect that happened.
type Receipt struct {
	// Output goes to the next step, which otherwise gets a record of what was done.
	Output Value

	// Failure stops the chain although the effect ran, as when a command exits with 1.
	Failure *Error
}
