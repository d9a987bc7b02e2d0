package system_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// A model tracks the test's own calls and results independently of the engine's
// records, so that the two can be compared.
type model struct {
	*fixture
	random *rand.Rand

	proposalIDs   []string
	committed     map[string]bool
	approvals     map[string]map[int]time.Time // approval time by proposal id and approved revision
	finalStates   map[string]nilwire.State
	reachedStates map[nilwire.State]bool
}

func TestInvariants_RandomHistories(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		seeds, newDB := uint64(40), testdb.Memory
		if db.Name != "memory" {
			seeds, newDB = 2, map[string]func(testing.TB) testdb.DB{"sqlite": testdb.SQLite, "postgres": testdb.Postgres}[db.Name]
		}
		reached := map[nilwire.State]bool{}
		for seed := range seeds {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				m := &model{
					fixture: newFixture(t, newDB(t), connectInProcess, func(c *system.Config) { c.OnEvent, c.Retention.Proposals = nil, 365*day }),
					random:  rand.New(rand.NewPCG(seed, 2027)), reachedStates: reached,
					committed: map[string]bool{}, approvals: map[string]map[int]time.Time{}, finalStates: map[string]nilwire.State{},
				}
				m.setBudgets(newLifetimeBudgets("30000")...)
				for i := range 250 {
					m.runRandomStep()
					m.checkRecent()
					if i%50 == 49 {
						m.checkInvariants()
					}
				}
			})
		}
		if db.Name == "memory" {
			assert.Len(t, reached, 10, "the histories reach every state but modified: %v", reached)
		}
	})
}

func pickRandom[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

// pickRecentID returns the id of one of the last six proposals.
func (m *model) pickRecentID() string {
	if len(m.proposalIDs) == 0 {
		return "p_unknown"
	}
	return pickRandom(m, m.proposalIDs[max(len(m.proposalIDs)-6, 0):]...)
}

func (m *model) runRandomStep() {
	switch percentile := m.random.IntN(100); {
	case percentile < 20:
		m.proposeRandomAction()
	case percentile < 45:
		id := m.pickRecentID()
		status := m.sendCommitWithKey(id, pickRandom(m, "key-"+id, "key-"+id, "other-"+id, "a-shared-key"))
		m.committed[id] = m.committed[id] || status.Refusal == nil
	case percentile < 65:
		m.sendRandomDecision()
	case percentile < 71:
		m.trackProposal(m.sendRollback(m.pickRecentID(), pickRandom(m, nilwire.ReasonAgentRepair, nilwire.ReasonSagaUnwind)))
	case percentile < 83:
		m.Advance(pickRandom(m, time.Second, 299*time.Second, 300*time.Second, time.Hour, 13*time.Hour))
	case percentile < 90:
		m.setRandomFault()
	case percentile < 92:
		id := m.pickRecentID()
		m.sendSettlement(id, m.countCharges(id) > 0)
	default:
		m.applyRandomControl()
	}
}

func (m *model) proposeRandomAction() {
	order := fmt.Sprint("SO-", 10+m.random.IntN(len(m.proposalIDs)/4+1))
	m.putOrder(order, "c_1", "Noor Trading", pickRandom(m, "200.00", "200.00", "200.00", "900.00"))
	amount := pickRandom(m, "-700", "0.01", "999.99", "1000.01", "5000.01")
	name := pickRandom(m, "note", "memo", "purge", "tip", "invoice", "refund", "refund_now", "wire", "wire_traced", "wire_keyed")
	args := map[string]string{"note": `{"text": "a"}`, "memo": `{"text": "a"}`, "purge": `{"text": "a"}`, "tip": `{"amount": ` + amount + `}`, "invoice": `{"amount": ` + amount + `}`}[name]
	if args == "" {
		args = `{"order": "` + order + `"}`
	}
	m.trackProposal(m.sendPropose("shop."+name, args))
}

func (m *model) trackProposal(p nilwire.Proposal) {
	if p.Refusal == nil {
		m.proposalIDs = append(m.proposalIDs, p.ID)
		m.approvals[p.ID] = map[int]time.Time{}
	}
}

func (m *model) sendRandomDecision() {
	d := nilwire.Decide{Proposal: m.pickRecentID(), Approved: m.random.IntN(6) > 0, Revision: pickRandom(m, 0, 1, 1, 2, 3)}
	if d.Approved && m.random.IntN(4) == 0 {
		d.Modification = json.RawMessage(`{"amount": ` + pickRandom(m, "80", "1500", "6000") + `}`)
	}
	before, _ := m.Owner.Proposal(m.t.Context(), d.Proposal) // it may not exist
	status, err := m.Owner.Decide(m.t.Context(), d)
	require.NoError(m.t, err)
	if status.Refusal != nil || status.Replayed || !d.Approved {
		return
	}
	require.Equal(m.t, before.Revision, max(d.Revision, 1), "a stale approval was accepted")
	switch after := m.getProposal(d.Proposal); {
	case d.Modification == nil:
		m.approvals[d.Proposal][before.Revision] = m.Clock.Now()
	case after.Verdict.Tier <= before.Verdict.Tier:
		m.approvals[d.Proposal][before.Revision+1] = m.Clock.Now()
	}
}

func (m *model) setRandomFault() {
	if m.random.IntN(2) == 0 {
		m.clearHook()
		return
	}
	switch stage := pickRandom(m, atResolve, atWrite, afterWrite, atVerify, atLookup); stage {
	case atResolve, atWrite:
		m.failAtStage(stage, pickRandom(m, errTimeout, verb.ErrNothingChanged, verb.Precondition("", "no")))
	default:
		m.failAtStage(stage, errors.New("down"))
	}
}

func (m *model) applyRandomControl() {
	ctx := m.t.Context()
	rule := tier.Rule{Name: "rule", Verbs: []string{pickRandom(m, "shop.*", "shop.tip")}, Tier: pickRandom(m, tier.Medium, tier.High, tier.Critical)}
	require.NoError(m.t, pickRandom(m,
		func() error { return m.Owner.Suspend(ctx, agentID) },
		func() error { return m.Owner.Resume(ctx, agentID) },
		func() error { return m.Owner.Resume(ctx, agentID) },
		func() error { return m.Owner.Resume(ctx, agentID) },
		func() error { return m.Owner.SetPolicy(ctx, tier.Policy{Rules: []tier.Rule{rule}}) },
		func() error { return m.Owner.SetPolicy(ctx, tier.Policy{}) },
		func() error { m.restartEngine(); return nil },
	)())
	m.Advance(0) // finish the work started by Resume before the next step
}

// checkRecent compares the last eight proposals with the model's commits and approvals.
func (m *model) checkRecent() {
	for _, id := range m.proposalIDs[max(len(m.proposalIDs)-8, 0):] {
		p := m.getProposal(id)
		m.reachedStates[p.State] = true
		if finalState, ok := m.finalStates[id]; ok {
			require.Equal(m.t, finalState, p.State, "a final state changed")
		} else if p.State.Final() {
			m.finalStates[id] = p.State
		}
		if p.State != executed && p.State != executing {
			continue
		}
		require.True(m.t, m.committed[id], "executed without a commit")
		approvedAt, approved := m.approvals[id][p.Revision]
		require.True(m.t, approved || p.Verdict.Tier < tier.High, "executed without approval")
		require.True(m.t, p.Verdict.Tier < tier.Critical || m.Clock.Now().Sub(approvedAt) >= 300*time.Second, "executed before the cooling delay elapsed")
	}
}
