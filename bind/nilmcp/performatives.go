package nilmcp

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nilscript-go/nilscript/bind/internal/gate"
)

// A performative is one of the five tools that every speaker has.
type performative struct {
	name, description string
	properties        string // of its arguments, as in JSON Schema
	required          string
	step              gate.Step
	writes            bool
}

func performatives() [5]performative {
	return [...]performative{{
		name: "nil_propose",
		description: "Preview a change. Nothing changes yet: the answer is a proposal, with an id, a tier and a preview " +
			"from the system's own records, or a refusal that says what to repair. Carry a proposal out with nil_commit.",
		properties: `{
			"verb": {"type": "string", "description": "The action, such as commerce.create_product."},
			"args": {"type": "object", "description": "The verb's arguments. Names and ids are hints, which the system looks up."}}`,
		required: `["verb", "args"]`,
		step:     gate.Propose,
	}, {
		name: "nil_commit",
		description: "Carry out a proposal. State executed means done. State pending_approval means that the owner has " +
			"yet to decide: say so, and check later with nil_status. After an error, call again with the same key.",
		properties: `{
			"proposal": {"type": "string", "description": "The id of the proposal."},
			"idempotency_key": {"type": "string", "minLength": 8, "description": "Makes a retry safe. One key for each proposal; its id will do."}}`,
		required: `["proposal", "idempotency_key"]`,
		step:     gate.Commit,
		writes:   true,
	}, {
		name:        "nil_status",
		description: "Find out where a proposal stands, and its result once it has one.",
		properties:  `{"proposal": {"type": "string", "description": "The id of the proposal."}}`,
		required:    `["proposal"]`,
		step:        gate.Status,
	}, {
		name:        "nil_query",
		description: "Read from the system's records. The verb nil.capabilities tells what you may do, and what is left of your budgets.",
		properties: `{
			"verb": {"type": "string", "description": "The question, such as commerce.get_product."},
			"args": {"type": "object", "description": "The verb's arguments."}}`,
		required: `["verb"]`,
		step:     gate.Query,
	}, {
		name: "nil_rollback",
		description: "Preview the undoing of an action that has been executed. Nothing changes yet: the answer is a " +
			"proposal to carry out with nil_commit, or a refusal if the action cannot be undone.",
		properties: `{
			"compensation_token": {"type": "string", "minLength": 8, "description": "The token in the action's compensation, or the id of its proposal."},
			"reason": {"type": "string", "enum": ["saga_unwind", "owner_cancel", "downstream_failed", "agent_repair"]},
			"idempotency_key": {"type": "string", "minLength": 8, "description": "Makes a retry return the same proposal."}}`,
		required: `["compensation_token", "reason"]`,
		step:     gate.Rollback,
	}}
}

func (p performative) tool() *mcp.Tool {
	schema := `{"type": "object", "additionalProperties": false, "properties": ` + p.properties + `, "required": ` + p.required + `}`
	return &mcp.Tool{Name: p.name, Description: p.description, InputSchema: json.RawMessage(schema), Annotations: hints(p.writes)}
}

// hints say that only a commit changes the backend, and that it does so once.
func hints(writes bool) *mcp.ToolAnnotations {
	return &mcp.ToolAnnotations{ReadOnlyHint: !writes, DestructiveHint: &writes, IdempotentHint: writes}
}

// stepOf returns what a tool does, or nil if no tool can have the name.
func stepOf(name string) gate.Step {
	for _, p := range performatives() {
		if p.name == name {
			return p.step
		}
	}
	return typedStep(name)
}
