package run

import (
	"context"
	"encoding/json"
	"errors"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Request asks for a plan to be run with one grant's authority.
type Request struct {
	// Workspace and Grant are the agent's, as the host knows them. The plan must
	// name the same workspace.
	Workspace, Grant string

	// ID names the run within its workspace, in up to 128 letters, digits, and
	// "-", "_" or ".". Starting the same request again starts nothing new, so
	// choose the ID first if you may have to retry. If it is empty one is made.
	ID string

	// Plan is the plan's file, and Input the JSON object that it reads as $.input.
	Plan  []byte
	Input json.RawMessage
}

// Speakers gives the speaker for a grant. A runner has no other authority, and
// asks again whenever it picks a run up, as after a restart.
type Speakers func(ctx context.Context, workspace, grant string) (nilwire.Speaker, error)

// A Notifier passes a notice on to a person. It gets each at least once: an
// error is retried, and holds up the step.
type Notifier func(ctx context.Context, n Notice) error

// A Notice is the message of a notify step, with its references filled in.
// It is plain text, from an agent and from records: escape it for wherever it is shown.
type Notice struct {
	Workspace string `json:"workspace"`
	Grant     string `json:"grant"`
	Run       string `json:"run"`

	// Key is the same each time that this notice is delivered.
	Key string `json:"key"`

	// Text is in the plan's language, if the message has that. Messages has every language.
	Text     string            `json:"text"`
	Messages map[string]string `json:"messages"`
}

var (
	// ErrNotFound means that the workspace has no run of that id.
	ErrNotFound = errors.New("there is no such run")

	// ErrConflict means that the id is that of a run with another plan, input or
	// grant. Nothing was started: choose another id.
	ErrConflict = errors.New("the run id is in use for another plan, input or grant")

	// ErrBadID means that the id is not of the form that [Request] gives.
	ErrBadID = errors.New(`a run id has up to 128 letters, digits, and "-", "_" or "."`)
)
