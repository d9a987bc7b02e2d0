package nilwire

import (
	"encoding/json"
	"slices"
	"time"
)

// A Catalog is what one speaker may know of the system: its own grant, and the
// verbs that its audience can reach.
type Catalog struct {
	// Refusal is set if the system declined. The other fields are then empty.
	Refusal *Refusal `json:"refusal,omitzero"`

	System    string `json:"system"`
	Workspace string `json:"workspace"`
	Grant     string `json:"grant"`

	// Locales are the workspace's, the primary one first.
	Locales []string `json:"locales"`

	// Suspended is true while the owner holds the grant or the workspace.
	Suspended bool `json:"suspended,omitzero"`

	// AutoCompensate names the verbs whose effects a plan may undo unasked.
	AutoCompensate []string `json:"auto_compensate,omitempty"`

	// Resources are the grant's, for verbs that name their targets.
	Resources []string `json:"resources,omitempty"`

	Budgets []Balance `json:"budgets,omitempty"`

	// Verbs are sorted by name.
	Verbs []VerbInfo `json:"verbs"`

	// Scopes is set only if Verbs may be incomplete, as when they come from a
	// file. It has the grant's scopes, which may cover verbs that are not listed.
	Scopes []string `json:"scopes,omitempty"`
}

// Verb returns the verb of that name.
func (c Catalog) Verb(name string) (VerbInfo, bool) {
	i := slices.IndexFunc(c.Verbs, func(v VerbInfo) bool { return v.Name == name })
	if i < 0 {
		return VerbInfo{}, false
	}
	return c.Verbs[i], true
}

// A VerbInfo describes a verb. For one that is not granted, it holds only
// Name, Skill and Read.
type VerbInfo struct {
	Name string `json:"name"`

	// Skill is the group by which a plan names the verb.
	Skill string `json:"skill,omitempty"`

	// Read is true for a verb of QUERY, false for one of PROPOSE.
	Read bool `json:"read,omitzero"`

	// Granted is true if the grant's scopes cover the verb.
	Granted bool `json:"granted"`

	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`

	// Args is the JSON Schema of the args, and Aliases maps other names that
	// are accepted for an arg to its own.
	Args    json.RawMessage   `json:"args,omitzero"`
	Aliases map[string]string `json:"aliases,omitempty"`

	// Answer is the JSON Schema of a read verb's data.
	Answer json.RawMessage `json:"answer,omitzero"`

	// Tier is the least that a proposal of a write verb gets under this grant.
	// Its amount may raise it.
	Tier          Tier          `json:"tier,omitzero"`
	Reversibility Reversibility `json:"reversibility,omitempty"`
	Modifiable    []string      `json:"modifiable,omitempty"`

	Destructive     bool `json:"destructive,omitzero"`
	ExplicitRequest bool `json:"explicit_request,omitzero"`

	// A verb that is deprecated says here what to use instead and by when.
	Deprecated string `json:"deprecated,omitempty"`
}

// A Balance is how much of one budget is used and left.
type Balance struct {
	// Class is "actions", "money" or "quota".
	Class string `json:"class"`

	// Name is the currency of a money budget, or the name of a quota.
	Name string `json:"name,omitempty"`

	// Window is "hour", "day", "month" or "lifetime".
	Window string `json:"window"`

	Limit Decimal `json:"limit"`

	// Used counts what waits for approval, as well as what has run.
	Used Decimal `json:"used"`
	Left Decimal `json:"left"`

	// ResetsAt is the end of the window. A lifetime has none.
	ResetsAt time.Time `json:"resets_at,omitzero"`
}
