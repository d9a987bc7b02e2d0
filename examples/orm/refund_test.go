package orm_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

var refundedOnce = books{refunds: 1, till: 750, budgetUsed: 250, refunded: true}

func TestARefundIsWrittenAndReadBack(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		assert.Equal(t, nilwire.CodeUnresolved, s.propose("A-2").Refusal.Code)
		p := s.propose("A-1")
		assert.Contains(t, p.Preview["en"], "Refund SAR 250.00 for order A-1")
		assert.Equal(t, books{till: 1000}, s.books())

		assert.Equal(t, nilwire.ClaimSuccess, s.commit(0, p).Result.Claim)
		assert.Equal(t, refundedOnce, s.books())
	})
}

func TestRefundsOfOneOrderCommittedAtOnceMakeOne(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		var proposals [8]nilwire.Proposal
		for i := range proposals {
			proposals[i] = s.propose("A-1")
		}
		var refused [len(proposals)]*nilwire.Refusal
		var committing sync.WaitGroup
		for i, p := range proposals {
			committing.Go(func() { refused[i] = s.commit(i%len(s.agents), p).Refusal })
		}
		committing.Wait()

		late := 0
		for _, refusal := range refused {
			if refusal != nil && refusal.Code == nilwire.CodePreconditionFailed {
				late++
			}
		}
		assert.Equal(t, len(proposals)-1, late)
		assert.Equal(t, refundedOnce, s.books())
	})
}

// The engine's own lock does not hold back the rest of the backend. Without the
// row's, the recheck would pass here on the order as it was.
func TestTheRecheckWaitsForTheBackendsOwnWriter(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		ctx, p := t.Context(), s.propose("A-1")
		clerk, err := s.host.Begin(ctx)
		require.NoError(t, err)
		defer func() { _ = clerk.Rollback(context.WithoutCancel(ctx)) }()
		_, err = clerk.Exec(ctx, `UPDATE orders SET refunded = true`)
		require.NoError(t, err)

		answer := make(chan nilwire.Status, 1)
		go func() { answer <- s.commit(0, p) }()
		for blocked := false; !blocked && len(answer) == 0; {
			require.NoError(t, clerk.QueryRow(ctx,
				`SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`).Scan(&blocked))
		}
		require.NoError(t, clerk.Commit(ctx))

		assert.ErrorContains(t, (<-answer).Refusal, "already been refunded")
		assert.Equal(t, books{till: 1000, refunded: true}, s.books())
	})
}

func TestAVerbThatRefusesHalfwayLeavesNothing(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		s.exec(`UPDATE tills SET balance = 10000`)
		assert.ErrorContains(t, s.commit(0, s.propose("A-1")).Refusal, "the till cannot cover")
		assert.Equal(t, books{till: 100}, s.books())
	})
}

func TestAVerbWhoseLastStatementFailsLeavesNothingAndCanBeRetried(t *testing.T) {
	eachShop(t, func(t *testing.T, s shop) {
		p := s.propose("A-1")
		s.exec(`ALTER TABLE tills ADD CONSTRAINT sealed CHECK (balance = 100000)`)
		assert.Equal(t, nilwire.StateFailedRetryable, s.commit(0, p).State)
		assert.Equal(t, books{till: 1000}, s.books())

		s.exec(`ALTER TABLE tills DROP CONSTRAINT sealed`)
		assert.Equal(t, nilwire.StateExecuted, s.commit(1, p).State)
		assert.Equal(t, refundedOnce, s.books())
	})
}
