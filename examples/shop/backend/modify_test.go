package backend_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

func (s *shop) modify(p nilwire.Proposal, modification string) nilwire.Status {
	s.t.Helper()
	status, err := s.Owner.Decide(s.t.Context(), nilwire.Decide{Proposal: p.ID, Approved: true, Modification: json.RawMessage(modification)})
	require.NoError(s.t, err)
	return status
}

func TestAnOwnersModificationIsBoundedAndIsWhatRuns(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		for _, c := range []struct {
			verb, args string
			refused    map[string]string // modification to field
			accepted   string
			shows      string
		}{
			{
				"commerce.process_refund", refundOf200,
				map[string]string{`{"amount": "200.01"}`: "amount", `{"amount": 0}`: "amount", `{"amount": -5}`: "amount", `{"refundable": 900}`: "refundable"},
				`{"amount": "80.00"}`, "Refund SAR 80.00 to",
			},
			{
				"services.create_invoice", `{"party_id": "CL-3", "amount": 400, "currency": "SAR"}`,
				map[string]string{`{"amount": -400}`: "amount", `{"amount": 1.001}`: "amount", `{"vat": 0}`: "vat"},
				`{"amount": 200}`, "SAR 200.00 plus SAR 30.00 VAT, SAR 230.00 in all",
			},
			{
				"services.draft_proposal", `{"party_id": "CL-3", "title": "Menus", "amount": 2000, "currency": "SAR"}`,
				map[string]string{`{"amount": 0}`: "amount"},
				`{"amount": 1500}`, "for SAR 1,500.00",
			},
			{
				"services.send_proposal", `{"biz_proposal_id": "DR-1001"}`,
				map[string]string{`{"channel": "sms"}`: "channel"},
				`{"channel": "email"}`, "by email at “ahmad@example.com”",
			},
			{
				"commerce.send_message", `{"phone": "0500000101", "text": "Hi"}`,
				map[string]string{`{"text": " "}`: "text", `{"phone": "+966500000109"}`: "phone"},
				`{"text": "Hello"}`, "“Hello”",
			},
			{
				"commerce.create_product", `{"name": "Tray", "price": 30, "sale_price": 20}`,
				map[string]string{`{"price": 0}`: "price", `{"price": 19}`: "price", `{"quantity": -1}`: "quantity"},
				`{"price": 35, "quantity": 6}`, "at SAR 35.00, on sale at SAR 20.00, with 6 in stock",
			},
			{
				"commerce.update_product", `{"product_id": "PR-2", "updates": {"price": 50}}`,
				map[string]string{`{"price": -1}`: "price", `{"quantity": -1}`: "quantity"},
				`{"price": 45, "quantity": 100}`, "SAR 40.00 → SAR 45.00. Stock: from 120 to 100",
			},
			{
				"commerce.create_coupon", `{"code": "EID", "discount_type": "fixed", "discount_value": 25, "usage_limit": 10}`,
				map[string]string{`{"discount": 0}`: "discount", `{"discount": 501}`: "discount", `{"expiry": "2020-01-01"}`: "expiry"},
				`{"discount": 20, "expiry": "2026-02-01"}`, "SAR 20.00 off, valid through 1 February 2026, for at most 10 uses, SAR 200.00 in all",
			},
		} {
			p := s.propose(c.verb, c.args)
			require.Equal(t, nilwire.StatePendingApproval, s.commit(p).State, c.verb)
			for modification, field := range c.refused {
				if refusal := s.modify(p, modification).Refusal; assert.NotNil(t, refusal, modification) {
					assert.Equal(t, field, refusal.Field, modification)
				}
			}
			require.Nil(t, s.modify(p, c.accepted).Refusal, c.verb)
			s.succeeded(p.ID)
			ran, err := s.Owner.Proposal(t.Context(), p.ID)
			require.NoError(t, err)
			assert.Contains(t, english(ran.Preview), c.shows)
		}
		assert.EqualValues(t, 8000, s.number(`SELECT SUM(amount) FROM shop_refunds`))
		assert.Contains(t, english(s.propose("commerce.process_refund", refundOf200).Preview), "Refund SAR 120.00")
	})
}

func TestAnInvoiceRaisedPastTheThresholdWaitsAgainHoweverOftenThatIsSent(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		p := s.propose("services.create_invoice", `{"party_id": "CL-4", "amount": 4000, "currency": "SAR"}`)
		require.Equal(t, tier.High, p.Tier)
		s.commit(p)
		s.modify(p, `{"amount": 7000}`)
		s.modify(p, `{"amount": 7000}`)
		s.Advance(2 * tier.MinCooling)

		waiting, err := s.Owner.Proposal(t.Context(), p.ID)
		require.NoError(t, err)
		assert.Equal(t, nilwire.StatePendingApproval, waiting.State)
		assert.Equal(t, tier.Critical, waiting.Verdict.Tier)
		assert.Contains(t, english(waiting.Preview), "SAR 1,050.00 VAT")
		assert.Zero(t, s.number(`SELECT COUNT(*) FROM shop_invoices WHERE client = 'CL-4'`))
	})
}
