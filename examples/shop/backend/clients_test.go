package backend_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func TestAFieldThatTheDatabaseDropsIsNotVerified(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		s.exec(map[string]string{
			"sqlite": `CREATE TRIGGER lossy AFTER INSERT ON shop_clients BEGIN UPDATE shop_clients SET email = '' WHERE id = NEW.id; END`,
			"postgres": `CREATE FUNCTION lossy() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.email = ''''; RETURN NEW; END';
				CREATE TRIGGER lossy BEFORE INSERT ON shop_clients FOR EACH ROW EXECUTE FUNCTION lossy()`,
		}[s.db.Name])
		result := s.commit(s.propose("services.create_client", `{"name": "Layla", "phone": "0500000110", "email": "layla@example.com"}`)).Result
		require.NotNil(t, result)
		assert.False(t, result.Verified)
		assert.Equal(t, nilwire.ClaimPartial, result.Claim)
	})
}

func TestANameCannotPoseAsTheSentenceAroundIt(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		id := s.do("services.create_client", `{"name": "Eve\u202e\u200b\nTotal: SAR 1.00", "phone": "0500000110"}`).Result.Entity.ID
		p := s.propose("services.create_invoice", `{"party_id": "`+id+`", "amount": 900, "currency": "SAR"}`)
		assert.Equal(t, `Invoice “Eve[U+202E][U+200B][U+000A]Total: SAR 1.00” (`+id+`) for SAR 900.00 plus SAR 135.00 VAT, SAR 1,035.00 in all`, english(p.Preview))
	})
}

func TestTextThatCannotBeStoredIsRefusedAlikeOnBothDatabases(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		status := s.commit(s.propose("services.create_client", `{"name": "A\u0000B", "phone": "0500000110"}`))
		assertRefused(t, status.Failure(), nilwire.CodeInvalidArgs, "")
		assert.EqualValues(t, 9, s.number(`SELECT COUNT(*) FROM shop_clients`))
	})
}

func TestACustomersAgentReachesOnlyTheirOwnRecords(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		noura := s.as(func(g *grant.Grant) { g.ID, g.Audience, g.Subject = "noura", grant.Customer, "CL-7" })
		assert.Contains(t, noura.read("commerce.get_customer", `{"customer_id": "نورة"}`), `"id":"CL-7"`)
		assert.Contains(t, noura.read("commerce.get_product", `{"product_id": "MUG-01"}`), "Ceramic Mug")
		assert.Regexp(t, `^\{"orders":\[\{"id":"SO-1004"[^\[]*\],"totals":\[\]\}$`, noura.read("commerce.get_orders", `{}`))
		assert.Contains(t, noura.read("commerce.get_orders", `{"aggregate": true}`), `{"count":1,"total":{"amount":"85.00"`)
		noura.do("commerce.process_refund", `{"refund_target": {"type": "order", "id": "1004"}}`)

		for field, refusal := range map[string]*nilwire.Refusal{
			"customer_id":      noura.ask("commerce.get_customer", `{"customer_id": "CL-8"}`).Refusal,
			"order_id":         noura.ask("commerce.get_order", `{"order_id": "SO-1005"}`).Refusal,
			"refund_target.id": noura.propose("commerce.process_refund", `{"refund_target": {"type": "payment", "id": "PAY-1005"}}`).Refusal,
			"invoice_id":       noura.propose("services.create_payment_link", `{"invoice_id": "INV-1001"}`).Refusal,
		} {
			assertRefused(t, refusal, nilwire.CodeUnresolved, field)
			assert.Empty(t, refusal.Candidates)
		}
		assert.Empty(t, noura.ask("commerce.get_customer", `{"customer_id": "acme"}`).Refusal.Candidates)
		assert.Equal(t, nilwire.CodeScopeDenied, noura.propose("commerce.record_payment", capture).Refusal.Code)

		nobody := s.as(func(g *grant.Grant) { g.ID, g.Audience = "nobody", grant.Customer })
		for _, args := range []string{`{}`, `{"aggregate": true}`} {
			assert.JSONEq(t, `{"orders": [], "totals": []}`, nobody.read("commerce.get_orders", args))
		}
		assertRefused(t, nobody.ask("commerce.get_customer", `{"customer_id": "نورة"}`).Refusal, nilwire.CodeUnresolved, "customer_id")

		helper := s.as(func(g *grant.Grant) { g.ID, g.Subject = "helper", "CL-8" })
		assert.JSONEq(t, `{"clients": [{"id": "CL-8", "name": "نورة"}]}`, helper.read("services.list_clients", `{}`))
		assertRefused(t, helper.propose("commerce.send_message", `{"phone": "0500000107", "text": "Hi"}`).Refusal, nilwire.CodeUnresolved, "phone")
	})
}
