package dsl

import (
	"time"

	"github.com/nilscript-go/nilscript/dsl/guard"
)

// Version is the version of the language, which a plan gives as "wosool".
const Version = "0.1"

// The limits on a plan.
const (
	MaxNodes    = 256     // with inline ones counted
	MaxSteps    = 100_000 // in the worst case, over nested loops
	MaxBranches = 64
	MaxItems    = 1000
	MaxAttempts = 10
	MaxSeconds  = 30 * 24 * 60 * 60 // of a wait, a timeout or the pause before a retry
	MaxNesting  = 2                 // levels of objects in an arg, and indexes in a reference
)

// A Plan is a graph of steps. It is not modified after [Parse].
type Plan struct {
	Workspace Text
	Locale    string
	Entry     *Node

	// Nodes are in the order of the text, inline ones included.
	Nodes []*Node

	// Order has the nodes that can be reached, each before all that it leads to.
	// The nodes inside a parallel or a foreach come right after it.
	Order []*Node

	file string
	root Value
	byID map[string]*Node
}

// Node returns the node with that id, or nil.
func (p *Plan) Node(id string) *Node { return p.byID[id] }

// Language returns the language of the plan's locale, which is one of [Languages].
func (p *Plan) Language() string { return p.Locale[:2] }

// A Type says what a node does.
type Type string

// The types of node.
const (
	Action        Type = "action"
	Query         Type = "query"
	Condition     Type = "condition"
	Parallel      Type = "parallel"
	Foreach       Type = "foreach"
	AwaitApproval Type = "await_approval"
	Wait          Type = "wait"
	Notify        Type = "notify"
)

// A Node is one step. The fields of other types than its own are zero.
//
// A node belongs to one flow: the plan's own, a branch of a parallel, or the
// body of a foreach. A flow is at one node at a time, so a node never runs
// twice at once.
type Node struct {
	ID    string
	Type  Type
	Index int // in [Plan.Nodes]
	At    int // the offset of its id in the file

	// Exits are the ways in which its flow can go on.
	Exits []Exit

	// OnError is the node's own policy or else the plan's. An await_approval has
	// that of the action which it awaits.
	OnError Policy

	// Flow is the first node of its flow, and Within the parallel or foreach that
	// holds the flow, if any.
	Flow, Within *Node

	// Inner has the first node of each branch of a parallel, or of a foreach's body.
	Inner []*Node

	// Of an action or a query.
	Call  *Call
	Retry Retry

	// Of an action. It is Awaited if some await_approval names its proposal.
	Skill      Text
	Compensate *Call
	Awaited    bool

	// Of a condition.
	Guard   *guard.Guard
	GuardAt int

	// Of a parallel: whether the first branch to succeed is enough.
	JoinAny bool

	// Of a foreach.
	Items    *Value
	As       string
	MaxItems int

	// Of an await_approval. Awaits is nil for a proposal that the plan did not make.
	Proposal *Value
	Awaits   *Node

	// Duration is how long a wait lasts, or an await_approval at most.
	Duration time.Duration

	// Of a notify, in the order of the text.
	Messages []Message
}

// A Text is a string with its offset in the file.
type Text struct {
	Value string
	At    int
}

// A Call is a verb with its args.
type Call struct {
	Verb Text
	Args Value // an object
}

// A Way is how a node came out.
type Way string

// The ways out of a node, by the names of the members that route them.
const (
	Next       Way = "next"
	OnTrue     Way = "on_true"
	OnFalse    Way = "on_false"
	OnApproved Way = "on_approved"
	OnRejected Way = "on_rejected"
	OnTimeout  Way = "on_timeout"
	OnError    Way = "on_error"
)

// An Exit leads to the next node of a flow or, if To is nil, ends the flow well.
type Exit struct {
	Way Way
	To  *Node

	target Text
}

// Exit returns where the flow goes when the node comes out that way.
// If the plan does not say, that outcome is a failure.
func (n *Node) Exit(way Way) (to *Node, routed bool) {
	for _, exit := range n.Exits {
		if exit.Way == way {
			return exit.To, true
		}
	}
	return nil, false
}

// Inside reports whether the node is in a flow of the container, at any depth.
func (n *Node) Inside(container *Node) bool {
	for within := n.Within; within != nil; within = within.Within {
		if within == container {
			return true
		}
	}
	return false
}

// A Policy says what follows a failure.
type Policy string

// The policies.
const (
	Halt       Policy = "halt"       // end the run
	Continue   Policy = "continue"   // skip the step
	Route      Policy = "route"      // go to another step
	Compensate Policy = "compensate" // undo what was done, and end the run
)

// Retry says how often a step is tried when its failure may pass.
type Retry struct {
	Attempts int // in all; the zero value tries once
	First    time.Duration
	Fixed    bool
}

// Pause returns how long to wait after that many failed attempts.
func (r Retry) Pause(failed int) time.Duration {
	if r.Fixed {
		return r.First
	}
	return min(r.First<<(failed-1), MaxSeconds*time.Second)
}
