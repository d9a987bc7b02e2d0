package backend_test

import (
	"context"
	"database/sql"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

const refundOf200 = `{"refund_target": {"type": "order", "id": "SO-1002"}}`

func TestAPaymentTakesTheOrdersAmountWhateverTheAgentSays(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		p := s.propose("commerce.record_payment", `{"order_id": "SO-1001", "event": "captured", "amount": 999999}`)
		assert.NotContains(t, string(nilwire.Args(p)), "999999")
		assert.JSONEq(t, `{"amount": "1250.50", "currency": "SAR"}`, string(s.finish(p).Result.Data))
		assert.EqualValues(t, 125050, s.number(`SELECT SUM(amount) FROM shop_payments WHERE order_id = 'SO-1001'`))
	})
}

func TestTwoRefundsOfOneOrderAtOnceMakeOne(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		nodes := []*shop{s, open(t, s.db)}
		proposals := []nilwire.Proposal{
			s.propose("commerce.process_refund", refundOf200),
			s.propose("commerce.process_refund", `{"refund_target": {"type": "payment", "id": "PAY-1002"}}`),
		}
		statuses := make([]nilwire.Status, 2)
		var commits sync.WaitGroup
		for _, p := range proposals {
			s.Approve(p.ID)
		}
		for i, p := range proposals {
			commits.Go(func() { statuses[i] = nodes[i].commit(p) })
		}
		commits.Wait()

		if statuses[0].Failure() != nil {
			statuses[0], statuses[1] = statuses[1], statuses[0]
		}
		assert.Equal(t, nilwire.StateExecuted, statuses[0].State)
		assertRefused(t, statuses[1].Failure(), nilwire.CodePreconditionFailed, "refund_target.id")
		assert.EqualValues(t, 20000, s.number(`SELECT SUM(amount) FROM shop_refunds`))
	})
}

const raiseTo900 = `UPDATE shop_orders SET total = 90000, held = 90000 WHERE id = 'SO-1002'`

func TestAParkedRefundDoesNotRunOnceItsOrderHasChanged(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		p := s.propose("commerce.process_refund", refundOf200)
		s.commit(p)
		s.exec(raiseTo900)
		assertRefused(t, s.Approve(p.ID).Failure(), nilwire.CodePreconditionFailed, "")
		assert.Zero(t, s.number(`SELECT COUNT(*) FROM shop_refunds`))
	})
}

func TestOnPostgreSQLTheRecheckWaitsForTheShopsOtherWriters(t *testing.T) {
	s := open(t, testdb.Postgres(t))
	host, err := s.store.(interface{ DB() *sql.DB }).DB().BeginTx(context.WithoutCancel(t.Context()), nil)
	require.NoError(t, err)
	defer host.Rollback() //nolint:errcheck // it fails only after a commit
	_, err = host.ExecContext(t.Context(), raiseTo900)
	require.NoError(t, err)

	p := s.propose("commerce.process_refund", refundOf200) // a preview waits for nobody
	s.commit(p)
	decided := make(chan nilwire.Status, 1)
	go func() { decided <- s.Approve(p.ID) }()
	require.Eventually(t, func() bool {
		return s.number(`SELECT COUNT(*) FROM pg_stat_activity WHERE application_name = current_schema() AND wait_event_type = 'Lock'`) > 0
	}, time.Minute, time.Millisecond)
	require.NoError(t, host.Commit())

	assertRefused(t, (<-decided).Failure(), nilwire.CodePreconditionFailed, "")
	assert.Zero(t, s.number(`SELECT COUNT(*) FROM shop_refunds`))
}
