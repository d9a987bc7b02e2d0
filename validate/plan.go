package validate

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Plans admits or rejects plans. It keeps each verb's schemas compiled, so use
// one for many plans. The zero value is ready, and it is safe for concurrent use.
type Plans struct {
	verbs sync.Map // of a name, *planVerb
}

// Check reports every fault of a plan, against the catalog of the workspace that
// it names. A plan that it admits never fails for a reason visible in its text.
//
// Input is the JSON object that the plan will run with, and the plan's
// references to it are checked too. If it is nil they are taken on trust.
func (p *Plans) Check(file []byte, input json.RawMessage, catalogs ...nilwire.Catalog) Verdict {
	plan, faults := dsl.Parse(file)
	c := checker{Plans: p, plan: plan, faults: faults, steps: make([]step, len(plan.Nodes))}
	c.readInput(input)
	if c.findCatalog(catalogs) {
		for _, n := range plan.Nodes {
			c.checkVerbs(n)
		}
	}
	if plan.Entry != nil {
		c.trace(plan.Order, reach{})
	}
	for _, n := range plan.Order {
		c.checkValues(n)
	}
	for _, n := range plan.Nodes {
		if !c.steps[n.Index].reached {
			c.checkValues(n)
		}
	}
	return verdictOf(plan, c.faults)
}

// A checker makes the passes that need more than the plan's text.
type checker struct {
	*Plans
	plan    *dsl.Plan
	catalog *nilwire.Catalog
	input   map[string]any // nil if it is not known
	steps   []step         // by the nodes' indexes
	faults  []*dsl.Fault

	optional map[guard.Step]bool // see optionalInput
}

// A step is what the passes have learnt of a node.
type step struct {
	verb, undo *planVerb // nil unless the verb may be used
	item       *valueType
	reached    bool
	before     reach
}

func (c *checker) fail(code dsl.Code, at int, format string, args ...any) *dsl.Fault {
	fault := dsl.Faultf(code, at, format, args...)
	c.faults = append(c.faults, fault)
	return fault
}

func (c *checker) readInput(input json.RawMessage) {
	if input == nil {
		return
	}
	if fault := jsonx.Check(input, 0); fault != nil {
		c.fail(dsl.CodeArgType, 0, "in the input, %v", fault)
		return
	}
	tree, _ := jsonx.Tree(input) // checked above
	if c.input, _ = tree.(map[string]any); c.input == nil {
		c.fail(dsl.CodeArgType, 0, "the input must be a JSON object, not %s", describe(tree))
	}
}

func (c *checker) findCatalog(catalogs []nilwire.Catalog) bool {
	workspace := c.plan.Workspace
	if workspace.Value == "" {
		return false
	}
	if i := slices.IndexFunc(catalogs, func(catalog nilwire.Catalog) bool { return catalog.Workspace == workspace.Value }); i >= 0 {
		c.catalog = &catalogs[i]
		return true
	}
	var known []string
	for _, catalog := range catalogs {
		known = append(known, catalog.Workspace)
	}
	c.fail(dsl.CodeScopeDenied, workspace.At, "there is no grant for the workspace %s", jsonx.Quote(workspace.Value)).Among(workspace.Value, known)
	if len(catalogs) == 1 { // the one that was surely meant
		c.catalog = &catalogs[0]
	}
	return c.catalog != nil
}
