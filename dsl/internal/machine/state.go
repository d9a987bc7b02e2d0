package machine

import (
	"encoding/json"
	"time"

	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A State is where a run stands. It does not grow with the steps that have
// finished: those are in the journal, so a long loop takes linear time to store.
type State struct {
	Tasks    []*task `json:"tasks,omitempty"`
	LastTask int     `json:"last_task,omitzero"`

	// Entries is the length of the journal, whose entries are numbered from 1.
	Entries int `json:"entries,omitzero"`

	// Outputs has the entry that holds each node's output, for as long as it can be read.
	Outputs map[string]int `json:"outputs,omitempty"`

	// Top is the entry of the latest effect that has not been undone.
	Top int `json:"top,omitzero"`

	// Closing is true once the plan's own flow has ended, with Failure if that was badly.
	Closing bool     `json:"closing,omitzero"`
	Failure *failure `json:"failure,omitzero"`

	// Stuck is true once the unwinding can go no further.
	Stuck bool `json:"stuck,omitzero"`

	Skipped   int `json:"skipped,omitzero"`
	ItemsLeft int `json:"items_left,omitzero"`
	Unsettled int `json:"unsettled,omitzero"`
	Reversed  int `json:"reversed,omitzero"`
	Offset    int `json:"offset,omitzero"`

	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

type failure struct {
	run.Failure
	Unwind bool `json:"unwind,omitzero"`
}

// A task is a step that has begun and not finished.
type task struct {
	ID int `json:"id"`

	// Step is what will be reported of it, so far.
	Step run.Step `json:"step"`

	// Op is what it does next, at the time At. Sent is true while that awaits its reply.
	Op   Op        `json:"op,omitempty"`
	At   time.Time `json:"at,omitzero"`
	Sent bool      `json:"sent,omitzero"`

	// Failures counts against the retry policy, and Losses the replies lost in a row.
	Failures int `json:"failures,omitzero"`
	Losses   int `json:"losses,omitzero"`

	// Since is when it began to follow its proposal.
	Since time.Time `json:"since,omitzero"`

	// Doubt is true while a commit may have arrived without our hearing of it.
	// Of a gate, it says that the reply on its way may be older than its action's effect.
	// Refused is the answer to a repeat of that commit, which a status must bear out.
	Doubt   bool             `json:"doubt,omitzero"`
	Refused *nilwire.Refusal `json:"refused,omitzero"`

	// Aside is true of an action that its flow has left behind: for a gate further
	// on, or because it is Dropped. It is Heeded if its failure needs no further notice.
	Aside   bool `json:"aside,omitzero"`
	Dropped bool `json:"dropped,omitzero"`
	Heeded  bool `json:"heeded,omitzero"`

	// Last is true once it has been asked about for the last time.
	Last bool `json:"last,omitzero"`

	// Bound has what the compensate_with reads of other steps, by reference.
	// By the time that the action executes, a loop may have moved on.
	Bound map[string]json.RawMessage `json:"bound,omitempty"`

	// Undoing is the effect that the task undoes.
	Undoing *Effect `json:"undoing,omitzero"`

	// Flows counts the branches of a parallel that are still going, or the items of a
	// foreach in all. Index is the item at hand, and Failure that of a branch.
	Flows   int      `json:"flows,omitzero"`
	Index   int      `json:"index,omitzero"`
	Failure *failure `json:"failure,omitzero"`
}

// An Entry is one line of a run's journal.
type Entry struct {
	Number int `json:"number"`

	// Step is zero if the entry only holds an output.
	Step   run.Step        `json:"step,omitzero"`
	Output json.RawMessage `json:"output,omitzero"`

	// Effect is set if the step changed something, and Reverses is the entry whose
	// effect it took back.
	Effect   *Effect `json:"effect,omitzero"`
	Reverses int     `json:"reverses,omitzero"`
}

// An Effect has what is needed to undo a change.
type Effect struct {
	// Below is the entry of the effect before it.
	Below int `json:"below,omitzero"`

	// Token is for a ROLLBACK. Failing that, Args are those of the compensate_with,
	// or Fault is why there are none.
	Token string           `json:"token,omitempty"`
	Args  json.RawMessage  `json:"args,omitzero"`
	Fault *nilwire.Refusal `json:"fault,omitzero"`
}
