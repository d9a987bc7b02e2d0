package system_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

// checkInvariants checks that the engine's records, the audit trail and the
// backend agree. The agent's SAR budget must have a lifetime window.
func (f *fixture) checkInvariants() {
	t := f.t
	t.Helper()
	entriesByProposal := map[string][]audit.Entry{}
	for _, e := range f.readAuditTrail() {
		entriesByProposal[e.Record.Proposal] = append(entriesByProposal[e.Record.Proposal], e)
	}
	history, err := f.Owner.History(t.Context(), system.Page{Limit: 500})
	require.NoError(t, err)
	require.Empty(t, history.Next)
	rows, err := f.listRows(t.Context(), f.newHostCall(), "write/")
	require.NoError(t, err)
	effects := map[string][]string{}
	for id, value := range rows {
		key, _, _ := strings.Cut(id, "/")
		effects[key] = append(effects[key], value)
	}

	var reservedMinor int64
	for _, p := range history.Items {
		require.NoError(t, checkAuditEntries(p, entriesByProposal[p.ID]), p.ID)
		require.NoError(t, checkEffects(p, effects[p.ID], f.countCharges(p.ID)), "%s %s", p.Verb, p.ID)
		delete(effects, p.ID)
		isReserved := p.State == executed || p.State == executing || p.Queue == system.Parked || p.Queue == system.Cooling || p.Queue == system.Suspended
		if isReserved && p.Reverses == "" {
			reservedMinor += p.Exposure.Abs().Minor()
		}
	}
	require.Empty(t, effects, "effects with no proposal")

	g, err := f.Owner.Grant(t.Context(), agentID)
	require.NoError(t, err)
	total, err := nilwire.MinorUnits(reservedMinor, "SAR")
	require.NoError(t, err)
	require.Equal(t, total.Amount().String(), f.getBudgetUsed("SAR"), "budget usage must equal the spent plus held amounts")
	for _, b := range g.Budgets {
		require.LessOrEqual(t, b.Used.Cmp(b.Limit), 0, "the %s budget is overspent", b.Class)
	}
}

func newLifetimeBudgets(limit string) []grant.Budget {
	return []grant.Budget{grant.Actions(40, grant.Day), grant.Money(sar(limit), grant.Lifetime)}
}

// checkAuditEntries checks that entries record every transition of p, and that
// execution follows a preview, a commit and any required approval.
func checkAuditEntries(p system.Proposal, entries []audit.Entry) error {
	var (
		state     nilwire.State
		preview   nilwire.Preview
		committed bool
		approvals = map[int]time.Time{}
	)
	for _, e := range entries {
		r := e.Record
		if r.From != state {
			return fmt.Errorf("record %d starts in state %q, but the previous record ended in %q", r.Index, r.From, state)
		}
		if state = r.State; r.Code != "" {
			continue
		}
		if e.Detail != nil && e.Detail.Preview != nil {
			preview = e.Detail.Preview
		}
		committed = committed || r.Performative == nilwire.COMMIT
		if slices.Contains(r.Events, nilwire.EventApproved) {
			approvals[r.Revision] = r.Decisions[0].Time
		}
		if !slices.Contains(r.Events, nilwire.EventExecuting) {
			continue
		}
		switch approvedAt, approved := approvals[r.Revision]; {
		case !committed || !maps.Equal(preview, p.Preview):
			return fmt.Errorf("record %d executes without a commit or a matching preview", r.Index)
		case r.Tier >= tier.High && !approved:
			return fmt.Errorf("record %d executes revision %d without approval", r.Index, r.Revision)
		case r.Tier == tier.Critical && r.Time.Sub(approvedAt) < tier.MinCooling:
			return fmt.Errorf("record %d executes before the cooling delay has elapsed", r.Index)
		}
	}
	if state != p.State {
		return fmt.Errorf("proposal state is %s, but its audit trail ends in %q", p.State, state)
	}
	return nil
}

func checkEffects(p system.Proposal, rows []string, chargeCount int) error {
	minEffects, maxEffects := 0, 0
	switch erased := p.Verb == "shop.note" && p.ReversedBy != ""; {
	case p.State == executed && p.Verb != "shop.erase" && !erased:
		minEffects, maxEffects = 1, 1
	case p.State == executing:
		maxEffects = 1
	}
	if n := len(rows) + chargeCount; n < minEffects || n > maxEffects {
		return fmt.Errorf("proposal state is %s, but its effect count is %d", p.State, n)
	}
	if len(rows) == 1 && p.Exposure != (nilwire.Money{}) && !strings.HasSuffix(rows[0], " "+p.Exposure.String()) {
		return fmt.Errorf("proposal exposure is %v, but the written row is %q", p.Exposure, rows[0])
	}
	return nil
}
