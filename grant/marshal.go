package grant

import (
	"time"

	"github.com/go-json-experiment/json"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

type (
	grantJSON struct {
		ID             string      `json:"id"`
		Workspace      string      `json:"workspace"`
		Audience       Audience    `json:"audience"`
		Scopes         []string    `json:"scopes"`
		Bounds         []Bound     `json:"bounds,omitempty"`
		Confirm        []string    `json:"confirm,omitempty"`
		Resources      []string    `json:"resources,omitempty"`
		Budgets        budgetsJSON `json:"budgets"`
		Subject        string      `json:"subject,omitempty"`
		Principal      string      `json:"principal,omitempty"`
		Parent         string      `json:"parent,omitempty"`
		Attended       bool        `json:"attended,omitzero"`
		AutoCompensate []string    `json:"auto_compensate,omitempty"`
		Origin         string      `json:"origin,omitempty"`
		ExpiresAt      time.Time   `json:"expires_at,omitzero"`
		Revoked        bool        `json:"revoked,omitzero"`
	}
	budgetsJSON struct {
		Actions  countJSON            `json:"actions,omitzero"`
		Monetary currenciesJSON       `json:"monetary,omitzero"`
		Quotas   map[string]countJSON `json:"quotas,omitempty"`
	}
	countJSON struct {
		Limit  int64  `json:"limit"`
		Window string `json:"window"`
	}
	moneyJSON struct {
		Amount   nilwire.Decimal `json:"amount"`
		Currency string          `json:"currency"`
		Window   string          `json:"window"`
		Spent    nilwire.Decimal `json:"spent,omitzero"`
	}
	currenciesJSON []moneyJSON
)

// MarshalJSON writes one currency as the standard's schema has it, and more as a list.
func (c currenciesJSON) MarshalJSON() ([]byte, error) {
	if len(c) == 1 {
		return json.Marshal(c[0])
	}
	return json.Marshal([]moneyJSON(c))
}

// MarshalJSON writes the grant in the full spelling, which [Parse] reads back.
func (g Grant) MarshalJSON() ([]byte, error) {
	budgets := budgetsJSON{Quotas: map[string]countJSON{}}
	for _, b := range g.Budgets {
		switch b.meter.Class {
		case actions:
			budgets.Actions = countJSON{b.limit, b.window.String()}
		case quota:
			budgets.Quotas[b.meter.Name] = countJSON{b.limit, b.window.String()}
		case money:
			m := moneyJSON{Amount: b.meter.decimal(b.limit), Currency: b.meter.Name, Window: b.window.String()}
			if b.spent != 0 {
				m.Spent = b.meter.decimal(b.spent)
			}
			budgets.Monetary = append(budgets.Monetary, m)
		}
	}
	return json.Marshal(grantJSON{
		ID: g.ID, Workspace: g.Workspace, Audience: g.Audience, Scopes: g.Scopes, Resources: g.Resources, Budgets: budgets,
		Bounds: g.Bounds, Confirm: g.Confirm, Principal: g.Principal, Parent: g.Parent,
		Subject: g.Subject, Attended: g.Attended, AutoCompensate: g.AutoCompensate,
		Origin: g.Origin, ExpiresAt: g.ExpiresAt.UTC(), Revoked: g.Revoked,
	}, json.Deterministic(true))
}
