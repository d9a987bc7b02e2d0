package linearizable

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

type payment struct {
	Amount nilwire.Money `json:"amount"`
}

func riyals(n int64) nilwire.Money { return nilwire.MustMoney(fmt.Sprint(n), "SAR") }

func (c *cluster) newPayVerb(name string, floor tier.Tier) verb.Verb {
	return verb.Write[payment, payment]{
		Name:       name,
		Floor:      floor,
		Resolve:    func(_ context.Context, _ verb.Call, p payment) (payment, error) { return p, nil },
		Preview:    preview.Templates{"en": "Pay {amount}"},
		Exposure:   func(p payment) nilwire.Money { return p.Amount },
		Modifiable: []string{"amount"},
		Modify:     func(_ context.Context, _ verb.Call, _, wanted payment) (payment, error) { return wanted, nil },
		Execute: verb.InTx(func(ctx context.Context, call verb.Call, p payment) (verb.Outcome, error) {
			select {
			case release := <-c.verbGate:
				select {
				case <-release:
				case <-ctx.Done():
				}
			default:
			}
			return verb.Outcome{}, c.insertPayment(ctx, call, p.Amount.Minor()/100)
		}),
	}
}

// A cluster is three engines that share nothing but a database.
type cluster struct {
	t           *testing.T
	engines     [3]*systemtest.Engine
	isThreeStep bool

	// The backend is a table of db, or memoryPayments if db is nil.
	db             *sql.DB
	store          store.Store
	memoryPayments map[string]int64 // by grant; accessed only inside an update of store

	// The next verb to start receives from verbGate, if a sender is waiting, and
	// blocks until the channel that it received is closed.
	verbGate chan chan struct{}
}

func newCluster(t *testing.T, database testdb.DB) *cluster {
	t.Helper()
	c := &cluster{
		t: t, isThreeStep: database.Name == "postgres", memoryPayments: map[string]int64{},
		verbGate: make(chan chan struct{}),
	}
	verbs := []verb.Verb{c.newPayVerb("pay.low", tier.Low), c.newPayVerb("pay.high", tier.High)}
	for i := range c.engines {
		c.store = database.Open(t)
		c.engines[i] = systemtest.New(t, system.Config{Store: c.store, Verbs: verbs})
	}
	if s, ok := c.store.(interface{ DB() *sql.DB }); ok {
		c.db = s.DB()
		_, err := c.db.ExecContext(t.Context(), `CREATE TABLE payments (agent TEXT, riyals BIGINT)`)
		require.NoError(t, err)
	}
	return c
}

func (c *cluster) insertPayment(ctx context.Context, call verb.Call, amount int64) error {
	if c.db == nil {
		c.memoryPayments[call.Grant] += amount
		return nil
	}
	_, err := call.DB.ExecContext(ctx, `INSERT INTO payments VALUES ($1, $2)`, call.Grant, amount)
	return err
}

func (c *cluster) sumPayments(ctx context.Context, grantID string) (sum int64, err error) {
	if c.db != nil {
		err = c.db.QueryRowContext(ctx, `SELECT coalesce(sum(riyals), 0) FROM payments WHERE agent = $1`, grantID).Scan(&sum)
		return sum, err
	}
	err = c.store.Update(ctx, store.Scope{Workspace: systemtest.Workspace}, func(context.Context, store.Tx) error {
		sum = c.memoryPayments[grantID]
		return nil
	})
	return sum, err
}

// A round is a new grant with its proposals, and the history of what is done to them.
type round struct {
	*cluster
	grant string
	ids   [proposals]string

	suspendsWorkspace bool // instead of the grant

	clock   atomic.Int64 // orders calls and returns, as no timer could
	mu      sync.Mutex
	history []porcupine.Operation
}

func (c *cluster) newRound(n int) *round {
	r := &round{cluster: c, grant: fmt.Sprint("agent_", n), suspendsWorkspace: n%2 == 1}
	speaker := c.engines[0].Grant(grant.Grant{ID: r.grant, Scopes: []string{"pay.*"}, Budgets: []grant.Budget{grant.Money(riyals(limit), grant.Lifetime)}})
	for i := range r.ids {
		name := "pay.low"
		if isHigh(i) {
			name = "pay.high"
		}
		p, err := speaker.Propose(c.t.Context(), nilwire.Propose{Verb: name, Args: nilwire.Args(payment{riyals(amountOf(i))})})
		require.NoError(c.t, err)
		require.Nil(c.t, p.Refusal)
		r.ids[i] = p.ID
	}
	return r
}

// do carries out an operation on the client's engine, and adds it to the history.
func (r *round) do(client int, in input) {
	op := porcupine.Operation{ClientId: client, Input: in, Call: r.clock.Add(1)}
	out, err := r.apply(r.t.Context(), r.engines[client%len(r.engines)], in)
	op.Output, op.Return = out, r.clock.Add(1)
	assert.NoError(r.t, err)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, op)
}

func (r *round) apply(ctx context.Context, e *systemtest.Engine, in input) (out output, err error) {
	id := r.ids[in.Proposal]
	switch in.Kind {
	case commit:
		return outputOf(e.Speaker(systemtest.Workspace, r.grant).Commit(ctx, nilwire.Commit{Proposal: id, Key: fmt.Sprintf("key_%04d", in.Key)}))
	case approve, reject:
		d := nilwire.Decide{Proposal: id, Approved: in.Kind == approve, Revision: in.Revision}
		if in.Amount != 0 {
			d.Modification = nilwire.Args(payment{riyals(in.Amount)})
		}
		return outputOf(e.Owner.Decide(ctx, d))
	case suspend:
		if r.suspendsWorkspace {
			return out, e.Owner.SuspendWorkspace(ctx)
		}
		return out, e.Owner.Suspend(ctx, r.grant)
	case resume:
		if r.suspendsWorkspace {
			return out, e.Owner.ResumeWorkspace(ctx)
		}
		return out, e.Owner.Resume(ctx, r.grant)
	case look:
		p, err := e.Owner.Proposal(ctx, id)
		return output{State: p.State, Amount: p.Exposure.Minor() / 100}, err
	case balance:
		g, err := e.Owner.Grant(ctx, r.grant)
		if err == nil {
			out.Amount, _ = g.Budgets[0].Used.Int64()
		}
		return out, err
	default:
		out.Amount, err = r.sumPayments(ctx, r.grant)
		return out, err
	}
}

func outputOf(s nilwire.Status, err error) (output, error) {
	if s.Refusal != nil {
		return output{Code: s.Refusal.Code}, err
	}
	return output{State: s.State, Replayed: s.Replayed}, err
}
