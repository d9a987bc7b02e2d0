package approval

import (
	"html/template"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// An agent is a grant as the page shows it.
type agent struct {
	*reader
	system.GrantStatus
}

func (v *visit) agent(g system.GrantStatus) agent { return agent{v.reader, g} }

func (v *visit) agents() (*page, error) {
	list, err := v.owner.Grants(v.ctx, v.position())
	return show("agents", "agents", listingOf(v, list, v.agent)), err
}

// confirm asks before a grant is resumed, which lets money move, or revoked,
// which is for good. Suspending is neither, and may be urgent.
func (v *visit) confirm(act, id string) (*page, error) {
	g, err := v.owner.Grant(v.ctx, id)
	return show(act, "agents", v.agent(g)), err
}

// Standing is the word for whether the agent may act.
func (a agent) Standing() string {
	switch {
	case a.Grant.Revoked:
		return "revoked"
	case a.Grant.Live(a.now) != nil:
		return "expired"
	case a.Suspended:
		return "suspended"
	default:
		return "active"
	}
}

// Figure writes one of a budget's numbers in the budget's unit.
func (a agent) Figure(b nilwire.Balance, n nilwire.Decimal) template.HTML {
	if b.Class == "money" {
		return a.figure(n, b.Name)
	}
	return a.figure(n, "")
}
