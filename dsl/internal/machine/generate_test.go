package machine_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
)

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

type node = map[string]any

// A generator writes plans as a careless model would: well formed, with references
// to any step that came earlier in the text, on whatever path, and some plain slips.
type generator struct {
	*rand.Rand
	nodes            []node
	actions, queries []string
	loops            int
}

func generate(rng *rand.Rand) []byte {
	g := generator{Rand: rng}
	g.flow(2+rng.IntN(5), 2)
	plan, _ := json.Marshal(node{
		"wosool": "0.1", "workspace": "w", "entry": "step_1", "pipeline": g.nodes,
		"on_error": pick(rng, "halt", "compensate", "compensate", "continue"),
	})
	return plan
}

// flow writes so many steps, each leading to the next and some also further on. It returns the first's id.
func (g *generator) flow(length, depth int) string {
	steps, ids := make([]node, length), make([]any, length+1)
	for i := range steps {
		ids[i] = fmt.Sprint("step_", len(g.nodes)+1)
		steps[i] = node{"id": ids[i]}
		g.nodes = append(g.nodes, steps[i])
	}
	for i, n := range steps {
		g.step(n, ids[i+1], ids[i+1:length], depth)
	}
	return ids[0].(string)
}

func (g *generator) step(n node, next any, later []any, depth int) {
	n["next"] = next
	switch choice := g.IntN(12); {
	case choice < 2 && len(later) > 0:
		n["type"], n["expression"], n["on_true"], n["on_false"] = "condition", g.guard(), next, pick(g.Rand, later...)
	case choice < 4 && len(later) > 0 && len(g.actions) > 0:
		delete(n, "next")
		n["type"], n["proposal"], n["on_approved"] = "await_approval", "$."+g.recent(g.actions)+".output.proposal_id", next
		n["timeout_seconds"], n[pick(g.Rand, "on_rejected", "on_timeout")] = 2, pick(g.Rand, later...)
	case choice == 4 && depth > 0:
		n["type"], n["join"] = "parallel", pick(g.Rand, "all", "any")
		n["branches"] = []string{g.flow(1+g.IntN(2), depth-1), g.flow(1+g.IntN(3), depth-1)}
	case choice < 7 && depth > 0 && len(g.queries) > 0:
		n["type"], n["items"], n["as"], n["max_items"] = "foreach", "$."+g.recent(g.queries)+".output.rows", "row", 1+g.IntN(3)
		g.loops++
		n["body"] = g.flow(1+g.IntN(3), depth-1)
		g.loops--
	case choice == 7 && g.IntN(2) == 0:
		n["type"], n["seconds"] = "wait", 1
	case choice == 7:
		n["type"], n["message"] = "notify", node{"ar": "see " + g.value() + "."}
	default:
		g.call(n, later)
	}
}

func (g *generator) call(n node, later []any) {
	if g.IntN(4) == 0 {
		n["retry_policy"] = node{"max_attempts": 3}
	}
	if g.IntN(5) == 0 && len(later) > 0 {
		n["on_error"] = pick(g.Rand, node{"action": "continue"}, node{"action": "route", "to": pick(g.Rand, later...)})
	}
	if g.IntN(3) == 0 {
		n["type"], n["verb"] = "query", "a.read"
		g.queries = append(g.queries, n["id"].(string))
		return
	}
	n["type"], n["skill"], n["verb"], n["args"] = "action", "a", g.verb(), g.args()
	if g.actions = append(g.actions, n["id"].(string)); g.IntN(4) == 0 {
		n["compensate_with"] = node{"verb": g.verb(), "args": g.args()}
	}
}

func (g *generator) verb() string {
	if g.IntN(50) == 0 {
		return "a.denied"
	}
	return "a.write"
}

func (g *generator) args() node {
	if g.IntN(6) == 0 {
		return node{"text": "x", "count": g.value()}
	}
	return node{"text": g.value()}
}

func (g *generator) recent(ids []string) string { return ids[max(0, len(ids)-1-g.IntN(2))] }

// value returns a reference, or "1" where it has none to give.
func (g *generator) value() string {
	refs := []string{"1"}
	if len(g.actions) > 0 {
		refs = append(refs, "$."+g.recent(g.actions)+".output."+pick(g.Rand, "id", "id", "state", "proposal_id"))
	}
	if len(g.queries) > 0 {
		refs = append(refs, "$."+g.recent(g.queries)+".output."+pick(g.Rand, "count", "count", "count", "day", "rows[1].count", "open", "none"))
	}
	if g.loops > 0 || g.IntN(50) == 0 {
		refs = append(refs, pick(g.Rand, "$.item.count", "$.item.row.day"))
	}
	return pick(g.Rand, refs...)
}

func (g *generator) guard() string {
	a, b := g.value(), g.value()
	test := a + pick(g.Rand, " == ", " != ", " < ") + pick(g.Rand, a, a, b, "2", "'2027-01-01'")
	if a == "1" {
		return pick(g.Rand, "true", "false", test)
	}
	// An action's id is a string that may hold a number or not, so only a run can tell
	// whether it is like a number: in this world it is.
	return pick(g.Rand, test, "has("+a+")", "!has("+a+")", "has("+a+") && "+test, "!has("+a+") || "+test, "has("+a+") || "+test)
}
