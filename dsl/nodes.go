package dsl

import (
	"cmp"
	"errors"
	"regexp"
	"time"

	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// forms has the members of each type of node.
var forms = map[Type]struct {
	thing   string
	members []string
}{
	Action:        {"an action", []string{"id", "type", "skill", "verb", "args", "next", "retry_policy", "on_error", "compensate_with"}},
	Query:         {"a query", []string{"id", "type", "verb", "args", "next", "retry_policy", "on_error"}},
	Condition:     {"a condition", []string{"id", "type", "expression", "on_true", "on_false", "next"}},
	Parallel:      {"a parallel", []string{"id", "type", "branches", "join", "next"}},
	Foreach:       {"a foreach", []string{"id", "type", "items", "as", "body", "max_items", "next"}},
	AwaitApproval: {"an await_approval", []string{"id", "type", "proposal", "timeout_seconds", "on_approved", "on_rejected", "on_timeout"}},
	Wait:          {"a wait", []string{"id", "type", "seconds", "next"}},
	Notify:        {"a notify", []string{"id", "type", "message", "next"}},
}

const (
	defaultTimeout = 24 * time.Hour
	defaultPause   = 2 * time.Second
)

// readNode reads a node. In an inline array, after is where it goes if it has no "next".
func (r *reader) readNode(v *Value, after Text) {
	if len(r.plan.Nodes) > MaxNodes || !r.is(v, guard.Object) {
		return
	}
	o := object{r, v, "a step"}
	n := r.newNode(r.id(o.need("id")), v.At)
	if typ := o.need("type"); typ != nil {
		oneOf(r, typ, Action, Query, Condition, Parallel, Foreach, AwaitApproval, Wait, Notify)
		if form, known := forms[Type(typ.Text)]; known {
			n.Type, o = Type(typ.Text), r.object(v, form.thing, form.members)
		}
	}
	next := o.next(after)
	switch n.Type {
	case Condition:
		o.condition(n, next)
		return
	case AwaitApproval:
		o.await(n)
		return
	}
	n.route(Next, next)
	switch n.Type {
	case Action:
		n.Skill, n.Call = r.text(o.need("skill")), r.call(o.need("verb"), o.need("args"))
		if undo := r.object(o.get("compensate_with"), "compensate_with", []string{"verb", "args"}); undo.value != nil {
			n.Compensate = r.call(undo.need("verb"), undo.get("args"))
		}
		o.recovery(n)
	case Query:
		n.Call = r.call(o.need("verb"), o.get("args"))
		o.recovery(n)
	case Parallel:
		o.parallel(n)
	case Foreach:
		o.foreach(n)
	case Wait:
		n.Duration = r.seconds(o.need("seconds"))
	case Notify:
		n.Messages = r.messages(o.need("message"))
	}
	if n.OnError == Continue && n.Type != Wait && n.Type != Parallel { // which have no failure of their own
		n.route(OnError, next)
	}
}

func (r *reader) newNode(id Text, at int) *Node {
	n := &Node{ID: id.Value, Index: len(r.plan.Nodes), At: cmp.Or(id.At, at), OnError: r.onError}
	r.plan.Nodes = append(r.plan.Nodes, n)
	if r.plan.byID[n.ID] != nil {
		r.fail(id.At, "another step has the id %s; give each its own", jsonx.Quote(n.ID))
	} else if n.ID != "" {
		r.plan.byID[n.ID] = n
	}
	return n
}

func (n *Node) route(way Way, target Text) { n.Exits = append(n.Exits, Exit{Way: way, target: target}) }

func (o object) next(after Text) Text {
	switch v := o.get("next"); {
	case v == nil:
		return after
	case v.Kind == guard.Null:
		return Text{}
	default:
		return o.id(v)
	}
}

func (o object) recovery(n *Node) {
	if retry := o.object(o.get("retry_policy"), "retry_policy", []string{"max_attempts", "backoff", "initial_seconds"}); retry.value != nil {
		n.Retry = Retry{
			Attempts: o.count(retry.need("max_attempts"), MaxAttempts),
			Fixed:    oneOf(o.reader, retry.get("backoff"), "exponential", "fixed") == "fixed",
			First:    defaultPause,
		}
		if first := retry.get("initial_seconds"); first != nil {
			n.Retry.First = o.pause(first)
		}
	}
	policy := o.object(o.get("on_error"), "a step's on_error", []string{"action", "to"})
	if policy.value == nil {
		return
	}
	n.OnError = oneOf(o.reader, policy.need("action"), Halt, Continue, Route, Compensate)
	switch to := policy.get("to"); {
	case n.OnError == Route && to == nil:
		o.add(Faultf(CodeDanglingRef, policy.value.At, `the action "route" needs the member "to", with the step to go to`))
	case n.OnError == Route:
		n.route(OnError, o.id(to))
	case to != nil:
		o.fail(to.NameAt, `"to" would never be followed; it goes only with the action "route"`)
	}
}

func (o object) condition(n *Node, next Text) {
	if expression := o.text(o.need("expression")); expression.Value != "" {
		var err error
		n.Guard, err = guard.Parse(expression.Value)
		n.GuardAt = expression.At
		if fault, failed := errors.AsType[*guard.Fault](err); failed {
			o.fail(expression.At, "%v", fault).Into = fault.Offset
		}
	}
	n.route(OnTrue, o.branch(o.need("on_true"), next))
	n.route(OnFalse, o.branch(o.get("on_false"), next))
	if n.OnError == Continue {
		n.route(OnError, next)
	}
	o.mention(next)
}

// branch reads an id, or an inline array whose nodes run in turn and then go on to after.
func (r *reader) branch(v *Value, after Text) Text {
	if v == nil {
		return after
	}
	if v.Kind != guard.List {
		return r.id(v)
	}
	nodes := r.list(v, 1, "step")
	idOf := func(i int) Text {
		if i == len(nodes) {
			return after
		}
		if id := nodes[i].Member("id"); id != nil {
			return Text{id.Text, id.At}
		}
		return Text{}
	}
	for i := range nodes {
		r.readNode(&nodes[i], idOf(i+1))
	}
	return idOf(0)
}

func (o object) await(n *Node) {
	if proposal := o.need("proposal"); o.text(proposal).Value != "" {
		o.reference(proposal)
		n.Proposal = proposal
	}
	n.Duration = cmp.Or(o.seconds(o.get("timeout_seconds")), defaultTimeout)
	n.route(OnApproved, o.id(o.need("on_approved")))
	for _, way := range []Way{OnRejected, OnTimeout} {
		if target := o.get(string(way)); target != nil {
			n.route(way, o.id(target))
		}
	}
}

func (o object) parallel(n *Node) {
	n.JoinAny = oneOf(o.reader, o.get("join"), "all", "any") == "any"
	branches := o.list(o.need("branches"), 2, "step's id")
	if len(branches) > MaxBranches {
		o.fail(branches[MaxBranches].At, "branches is over the limit of %d", MaxBranches)
		return
	}
	for i := range branches {
		o.holds(n, o.id(&branches[i]))
	}
}

var loopName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func (o object) foreach(n *Node) {
	if items := o.need("items"); o.is(items, guard.String) {
		if !o.reference(items) {
			o.fail(items.At, "items must be a reference to a list, such as $.step_1.output.clients")
		} else if items.Ref != nil {
			n.Items = items
		}
	}
	as := o.text(o.need("as"))
	if n.As = as.Value; n.As != "" && !loopName.MatchString(n.As) {
		o.fail(as.At, "%s cannot name an item; use lower-case letters, digits and _", jsonx.Quote(n.As))
	}
	n.MaxItems = o.count(o.need("max_items"), MaxItems)
	o.holds(n, o.id(o.need("body")))
}
