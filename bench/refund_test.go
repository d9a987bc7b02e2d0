package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

func TestRefund_RefusesExcessAndDetectsWrongTotals(t *testing.T) {
	ctx := t.Context()
	db, err := newDatabase(ctx, "sqlite")
	require.NoError(t, err)
	defer db.close()
	s, err := openStore(ctx, db)
	require.NoError(t, err)
	conn, refundVerb := s.Read(workspace).Conn(), newRefundVerb(row{work: refund, database: "sqlite"})
	require.NoError(t, createRefundTables(ctx, conn))
	sys, err := startEngine(ctx, db, s, refundVerb)
	require.NoError(t, err)
	refundOrder := func(key string) error {
		args := []byte(`{"order": "order-1", "amount": ` + refundAmount + `}`)
		return act(ctx, sys.Speaker(workspace, agentID), nilwire.Propose{Verb: refundVerb.Name, Args: args}, key)
	}

	_, err = conn.ExecContext(ctx, `UPDATE orders SET total = $1 WHERE id = 'order-1'`, 2*refundAmountMinor)
	require.NoError(t, err)
	require.NoError(t, refundOrder(idOf(1)))
	require.NoError(t, refundOrder(idOf(2)))
	require.ErrorContains(t, refundOrder(idOf(3)), "exceeds the refundable balance")
	require.NoError(t, checkRefunds(ctx, conn, 2))
	require.ErrorContains(t, checkRefunds(ctx, conn, 3), "refund rows")

	_, err = conn.ExecContext(ctx, `UPDATE refunds SET order_id = 'order-2'`)
	require.NoError(t, err)
	require.ErrorContains(t, checkRefunds(ctx, conn, 2), "2 orders whose refunded total differs")
}
