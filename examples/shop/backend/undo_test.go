package backend_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/examples/shop/backend"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
)

func (s *shop) rollback(effect nilwire.Status) nilwire.Proposal {
	s.t.Helper()
	p, err := s.agent.Rollback(s.t.Context(), nilwire.Rollback{Token: effect.Proposal, Reason: nilwire.ReasonAgentRepair})
	require.NoError(s.t, err)
	return p
}

const (
	newClient  = `{"name": "Acme Foods", "phone": "0500000110"}`
	newProduct = `{"name": "Ceramic Mug", "price": 10}`
	newInvoice = `{"party_id": "CL-4", "amount": 100, "currency": "SAR"}`
	capture    = `{"order_id": "SO-1001", "event": "captured"}`
)

func TestAnUndoRemovesTheRecordMadeAndNotItsNamesake(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		clients, products := s.read("services.list_clients", `{}`), s.read("commerce.get_products", `{}`)
		s.finish(s.rollback(s.do("services.create_client", newClient)))
		undo := s.rollback(s.do("commerce.create_product", newProduct))
		assert.Equal(t, tier.Medium, undo.Tier)
		s.finish(undo)
		assert.Equal(t, clients, s.read("services.list_clients", `{}`))
		assert.Equal(t, products, s.read("commerce.get_products", `{}`))
	})
}

func TestAnInvoiceIsOffsetByACreditNote(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		invoice := s.do("services.create_invoice", newInvoice)
		undo := s.rollback(invoice)
		assert.Contains(t, english(undo.Preview), "a credit note of SAR 115.00")
		s.finish(undo)
		assert.EqualValues(t, 11500, s.number(`SELECT SUM(amount) FROM shop_credit_notes`))
		link := s.propose("services.create_payment_link", `{"invoice_id": "`+invoice.Result.Entity.ID+`"}`)
		assertRefused(t, link.Refusal, nilwire.CodePreconditionFailed, "invoice_id")
	})
}

func TestTwoRollbacksOfOnePaymentMakeOneRefund(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		payment := s.do("commerce.record_payment", capture)
		first, second := s.rollback(payment), s.rollback(payment)
		assert.Equal(t, tier.High, first.Tier)
		s.commit(second)
		s.finish(first)
		assert.NotNil(t, s.Approve(second.ID).Failure())
		assert.EqualValues(t, 125050, s.number(`SELECT SUM(amount) FROM shop_refunds`))
	})
}

func TestAnUndoIsRefusedOnceItWouldNotBeClean(t *testing.T) {
	const refund = `{"refund_target": {"type": "order", "id": "SO-1001"}}`
	for name, c := range map[string]struct {
		verb, args string
		since      func(s *shop, id string)
	}{
		"a client with an invoice": {"services.create_client", newClient, func(s *shop, id string) {
			s.do("services.create_invoice", `{"party_id": "`+id+`", "amount": 1, "currency": "SAR"}`)
		}},
		"an edited client": {"services.create_client", newClient, func(s *shop, _ string) {
			s.exec(`UPDATE shop_clients SET email = 'new@example.com'`)
		}},
		"a repriced product": {"commerce.create_product", newProduct, func(s *shop, id string) {
			s.do("commerce.update_product", `{"product_id": "`+id+`", "updates": {"price": 11}}`)
		}},
		"a sold product": {"commerce.create_product", newProduct, func(s *shop, id string) {
			order := backend.Order{ID: "SO-7", Client: "CL-1", Items: []backend.Item{{Product: id, Quantity: 1}}}
			require.NoError(s.t, s.Place(s.t.Context(), systemtest.Workspace, order))
		}},
		"a deleted product": {"commerce.create_product", newProduct, func(s *shop, id string) {
			s.do("commerce.delete_product", `{"product_id": "`+id+`"}`)
		}},
		"a partly paid invoice": {"services.create_invoice", newInvoice, func(s *shop, _ string) {
			s.exec(`UPDATE shop_invoices SET due = 1`)
		}},
		"a partly refunded payment": {"commerce.record_payment", capture, func(s *shop, _ string) {
			p := s.propose("commerce.process_refund", refund)
			s.commit(p)
			s.modify(p, `{"amount": 1}`)
		}},
		"a payment refunded and made again": {"commerce.record_payment", capture, func(s *shop, _ string) {
			s.do("commerce.process_refund", refund)
			s.do("commerce.record_payment", capture)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onSQL(t, func(t *testing.T, s *shop) {
				effect := s.do(c.verb, c.args)
				early := s.rollback(effect)
				c.since(s, effect.Result.Entity.ID)
				assertRefused(t, s.rollback(effect).Refusal, nilwire.CodePreconditionFailed, "")

				status := s.commit(early)
				if status.State == nilwire.StatePendingApproval {
					status = s.Approve(early.ID)
				}
				assertRefused(t, status.Failure(), nilwire.CodePreconditionFailed, "")
			})
		})
	}
}

func TestOnlyACaptureIsOffsetByARefund(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		failed := s.do("commerce.record_payment", `{"order_id": "SO-1001", "event": "failed"}`)
		s.do("commerce.record_payment", capture)
		assertRefused(t, s.rollback(failed).Refusal, nilwire.CodeIrreversible, "")
	})
}
