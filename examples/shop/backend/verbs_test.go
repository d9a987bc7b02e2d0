package backend_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/verb"
)

// terms spells what the registry says of a verb.
func terms(c *verb.Compiled) string {
	words := []string{c.Info.Version, c.Info.Skill}
	add := func(set bool, format string, args ...any) {
		if set {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	if a := c.Action; a != nil {
		add(true, "%v", a.Tier)
		add(a.Floor != 0, "floor=%v", a.Floor)
		add(c.Info.Destructive, "destructive")
		add(c.Info.ExplicitRequest, "explicit")
		add(a.Mode.External, "external")
		add(a.Modifiable != nil, "modifiable=%v", a.Modifiable)
		for _, t := range a.Thresholds {
			add(true, "%v>%v", t.Tier, t.Above.Amount())
		}
		if a.Undo != nil {
			add(true, "%v by %s within %vd", a.Reversibility, a.Undo.Name, a.UndoWindow.Hours()/24)
			add(a.Undo.Tier != 0, "at %v", a.Undo.Tier)
		}
	}
	add(c.Access.OpenTo("customer"), "customers")
	add(c.Info.Aliases != nil, "%v", c.Info.Aliases)
	return strings.Join(words, " ")
}

func TestTheShopBindsEveryVerbOnTheRegistrysTerms(t *testing.T) {
	const (
		order      = " map[orderId:order_id order_number:order_id reference_id:order_id]"
		phone      = " map[mobile:phone msisdn:phone to:phone]"
		escalating = " HIGH>1000.00 CRITICAL>5000.00"
	)
	got := map[string]string{}
	for _, v := range open(t, testdb.Memory(t)).Verbs() {
		c, err := v.Compile()
		require.NoError(t, err)
		got[c.Info.Name] = terms(c)
	}
	assert.Equal(t, map[string]string{
		"commerce.create_product":          "1.2.0 product HIGH explicit modifiable=[price quantity] REVERSIBLE by commerce.delete_product within 30d at MEDIUM map[amount:price list_price:price]",
		"commerce.update_product":          "1.0.0 product HIGH explicit modifiable=[price quantity] map[productId:product_id]",
		"commerce.update_product_quantity": "1.0.0 product MEDIUM explicit modifiable=[quantity]",
		"commerce.delete_product":          "1.0.0 product CRITICAL floor=HIGH destructive explicit",
		"commerce.record_fulfillment":      "1.0.0 record_fulfillment MEDIUM explicit" + order,
		"commerce.record_payment":          "1.0.0 record_payment HIGH floor=HIGH explicit COMPENSABLE by commerce.process_refund within 30d at HIGH" + order,
		"commerce.process_refund":          "2.0.0 refund HIGH floor=HIGH explicit modifiable=[amount] customers",
		"commerce.send_message":            "1.0.0 message HIGH floor=HIGH explicit external modifiable=[text]" + phone,
		"commerce.create_coupon":           "1.0.0 coupon HIGH explicit modifiable=[discount expiry]",
		"commerce.get_orders":              "1.0.0 order customers map[order_status:status]",
		"commerce.get_order":               "1.0.0 order customers" + order,
		"commerce.get_products":            "1.0.0 product customers",
		"commerce.get_product":             "1.0.0 product customers",
		"commerce.get_customer":            "1.0.0 client customers",
		"commerce.product":                 "1.0.0 product",
		"commerce.create_purchase_order":   "1.0.0 product MEDIUM HIGH>5000.00",
		"services.create_client":           "1.0.0 client LOW REVERSIBLE by services.delete_client within 30d" + phone,
		"services.list_clients":            "1.0.0 client",
		"services.draft_proposal":          "1.0.0 proposal LOW modifiable=[amount]" + escalating,
		"services.send_proposal":           "1.0.0 proposal HIGH explicit external modifiable=[channel]" + escalating,
		"services.create_invoice":          "1.0.0 invoice HIGH floor=HIGH explicit modifiable=[amount]" + escalating + " COMPENSABLE by services.create_credit_note within 30d",
		"services.create_payment_link":     "1.0.0 invoice HIGH floor=HIGH explicit" + escalating + " customers",
		"services.send_followup":           "1.0.0 followup MEDIUM external modifiable=[message]",
	}, got)
}

// Between them these use every arg of every write, and run in this order.
var writes = []struct{ verb, args, preview string }{
	{
		"services.create_client", `{"name": "Layla", "mobile": "٠٥٠ ٠٠٠ ٠١١٠", "email": "layla@example.com"}`,
		`Add the client “Layla”, phone “+966500000110”, email “layla@example.com”`,
	},
	{
		"services.create_invoice", `{"party_id": "acme trading", "amount": 333.33, "currency": "SAR", "description": "Design"}`,
		`Invoice “Acme Trading” (CL-3) for SAR 333.33 plus SAR 50.00 VAT, SAR 383.33 in all, described as “Design”`,
	},
	{
		"services.create_payment_link", `{"invoice_id": "INV-1001"}`,
		`Create a link for “Acme Trading” (CL-3) to pay SAR 920.00 on invoice INV-1001 through “Example Pay”`,
	},
	{
		"services.draft_proposal", `{"party_id": "CL-4", "title": "Catering", "amount": 700, "currency": "SAR", "body": "Lunch for 20"}`,
		`Draft, without sending, the proposal “Catering” to “Acme Foods” (CL-4) for SAR 700.00. It reads: “Lunch for 20”`,
	},
	{
		"services.send_proposal", `{"biz_proposal_id": "ضيافه حفل تخرج", "channel": "email"}`,
		`Send “أحمد” (CL-1) the proposal “ضيافة حفل تخرج” (DR-1001) for SAR 950.00, by email at “ahmad@example.com”`,
	},
	{
		"services.send_followup", `{"party_id": "CL-3", "message": "Thank you"}`,
		`Send “Acme Trading” (CL-3) a follow-up on WhatsApp at “+966500000103”: “Thank you”`,
	},
	{
		"commerce.send_message", `{"to": "0500000104", "text": "It has shipped"}`,
		`Send “Acme Foods” (CL-4) a message on WhatsApp at “+966500000104”: “It has shipped”`,
	},
	{
		"commerce.create_product", `{"name": "Tray", "list_price": 30.5, "sale_price": 25, "sku": "TRAY-1", "quantity": 7, "category": "kitchen",
			"description": "Brass", "images": ["https://shop.example/tray.png"], "options": [
			{"name": "Finish", "display_type": "color", "values": [{"name": "Gold", "price": 5, "quantity": 2, "color_code": "#fc0"}, {"name": "Plain"}]}]}`,
		`Add the product “Tray” at SAR 30.50, on sale at SAR 25.00, SKU TRAY-1, with 7 in stock, in the category “Kitchen”, described as “Brass”. ` +
			`Images: “https://shop.example/tray.png”. Options: “Finish”, shown as colors (“Gold” at SAR 5.00, 2 in stock, color “#fc0”; “Plain”)`,
	},
	{
		"commerce.create_product", `{"name": "Thobe", "variants": [
			{"sku": "THOBE-S", "price": 150, "sale_price": 120, "quantity": 3, "option_values": [{"name": "Size", "value": "S"}]}, {"price": 160}]}`,
		`Add the product “Thobe”. Variants: one at SAR 150.00, on sale at SAR 120.00, SKU THOBE-S, with 3 in stock (“Size”: “S”); one at SAR 160.00, with 0 in stock`,
	},
	{
		"commerce.update_product", `{"productId": "MUG-01", "updates":
			{"name": "Clay Mug", "description": "Glazed", "price": 45, "sale_price": 39.99, "is_available": false, "category": "اغذيه"}}`,
		`Change the product “Ceramic Mug” (PR-2). Name: “Ceramic Mug” → “Clay Mug”. Price: SAR 40.00 → SAR 45.00. Sale price: none → SAR 39.99. ` +
			`Available: yes → no. Category: from “Kitchen” to “أغذية”. Description: “” → “Glazed”`,
	},
	{"commerce.update_product_quantity", `{"product_id": "clay mug", "quantity": 9}`, `Change the stock of “Clay Mug” (PR-2): 120 → 9`},
	{"commerce.update_product_quantity", `{"product_id": "PR-2", "quantity": 2, "mode": "increment"}`, `Change the stock of “Clay Mug” (PR-2): 9 → 11`},
	{"commerce.update_product_quantity", `{"product_id": "PR-2", "quantity": 11, "mode": "decrement"}`, `Change the stock of “Clay Mug” (PR-2): 11 → 0`},
	{
		"commerce.delete_product", `{"product_id": "POT-01", "reason": "Discontinued"}`,
		`Delete the product “Coffee Pot” (PR-4, SKU POT-01) for good. Reason given: “Discontinued”`,
	},
	{
		"commerce.create_purchase_order", `{"sku": "TSHIRT-01", "qty": 100}`,
		`Order 100 of “قميص قطني” (SKU TSHIRT-01) from the supplier at SAR 25.00 each, SAR 2,500.00 in all`,
	},
	{
		"commerce.create_coupon", `{"code": "EID25", "discount_type": "fixed", "discount_value": 25, "expiry_date": "2026-03-31", "usage_limit": 40}`,
		`Create the coupon EID25 for SAR 25.00 off, valid through 31 March 2026, for at most 40 uses, SAR 1,000.00 in all`,
	},
	{
		"commerce.create_coupon", `{"code": "HELLO", "discount_type": "percentage", "discount_value": 12.5}`,
		`Create the coupon HELLO for 12.5% off, with no expiry, for any number of uses`,
	},
	{"commerce.record_payment", `{"order_id": "SO-1001", "event": "failed"}`, `Record a failed payment of SAR 1,250.50 by “أحمد” for order SO-1001`},
	{"commerce.record_payment", `{"order_id": "so-1001", "event": "authorized"}`, `Record an authorization of SAR 1,250.50 by “أحمد” for order SO-1001`},
	{"commerce.record_payment", `{"order_id": "SO-1001", "event": "voided"}`, `Record a voided authorization of SAR 1,250.50 by “أحمد” for order SO-1001`},
	{
		"commerce.record_payment", `{"order_number": "1001", "event": "captured", "amount": 999999, "currency": "SAR",
			"method": "mada", "reference": "TX 77", "occurred_at": "2026-01-14T12:30:00+03:00"}`,
		`Record a payment of SAR 1,250.50 from “أحمد” for order SO-1001, by “mada”, reference “TX 77”, on 14 January 2026 at 09:30 UTC`,
	},
	{"commerce.record_payment", `{"order_id": "SO-1001", "event": "refunded"}`, `Record a refund of SAR 1,250.50 to “أحمد” for order SO-1001`},
	{
		"commerce.process_refund", `{"refund_target": {"type": "order", "id": "SO-1002"}, "reason": "Broken"}`,
		`Refund SAR 200.00 to “Acme Trading” for order SO-1002, out of SAR 200.00 refundable. Reason given: “Broken”`,
	},
	{
		"commerce.process_refund", `{"refund_target": {"type": "payment", "id": "PAY-1004"}}`,
		`Refund SAR 85.00 to “نورة” for payment PAY-1004, out of SAR 85.00 refundable`,
	},
	{
		"commerce.record_fulfillment", `{"orderId": "SO-1003", "event": "shipped", "items": [{"sku": "dates-01", "quantity": 3}, {"line_id": "1", "quantity": 2}],
			"carrier": "Swift Camel", "tracking": "SC-9", "occurred_at": "2026-01-14T08:00:00Z"}`,
		`Record as shipped, on order SO-1003 of “İnci Tekstil”: 3 × “تمر سكري”; 2 × “قميص قطني”, carried by “Swift Camel”, tracking “SC-9”, on 14 January 2026 at 08:00 UTC`,
	},
	{"commerce.record_fulfillment", `{"order_id": "SO-1003", "event": "canceled"}`, `Record as canceled, on order SO-1003 of “İnci Tekstil”: 1 × “تمر سكري”`},
}

func TestEveryWritePreviewsItsFactsAndReadsThemBack(t *testing.T) {
	values := regexp.MustCompile(`“[^”]*”|[A-Z]+-[A-Z0-9]+|\d[\d,]*\.\d+|\b\d+\b`)
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		s := open(t, db)
		for _, w := range writes {
			p := s.propose(w.verb, w.args)
			require.Nil(t, p.Refusal, w.args)
			assert.Equal(t, w.preview, english(p.Preview))
			for _, value := range values.FindAllString(w.preview, -1) {
				assert.Contains(t, p.Preview["ar"], strings.Trim(value, "“”"))
			}
			s.finish(p)
		}
	})
}

func TestBadInputIsRefusedAtItsField(t *testing.T) {
	const invalid, unresolved, denied, precondition = nilwire.CodeInvalidArgs, nilwire.CodeUnresolved, nilwire.CodePolicyDenied, nilwire.CodePreconditionFailed
	onSQL(t, func(t *testing.T, s *shop) {
		s.do("commerce.create_product", `{"name": "Thobe", "variants": [{"sku": "THOBE-S", "price": 150}]}`)
		s.do("commerce.create_coupon", `{"code": "EID", "discount_type": "percentage", "discount_value": 5}`)
		s.do("services.draft_proposal", `{"party_id": "Omar", "title": "Menus", "amount": 10, "currency": "SAR"}`)
		s.do("services.draft_proposal", `{"party_id": "CL-2", "title": "Signs", "amount": 10, "currency": "SAR"}`)
		s.do("services.create_client", `{"name": "Omar again", "phone": "0500000109"}`)
		for _, c := range []struct {
			verb, args string
			code       nilwire.Code
			field      string
		}{
			{"services.create_client", `{"name": "A", "phone": "call me"}`, invalid, "phone"},
			{"services.create_client", `{"name": "  ", "phone": "0500000110"}`, invalid, "name"},
			{"services.create_client", `{"name": "` + strings.Repeat("a ", 200) + `", "phone": "0500000110"}`, invalid, "name"},
			{"services.create_invoice", `{"party_id": "CL-3", "amount": 700.5, "currency": "JPY"}`, invalid, "amount"},
			{"services.create_invoice", `{"party_id": "CL-3", "amount": 9e16, "currency": "SAR"}`, invalid, "amount"},
			{"services.create_invoice", `{"party_id": "CL-3", "amount": 7, "currency": "ZZZ"}`, invalid, "currency"},
			{"services.create_invoice", `{"party_id": "CL-3", "amount": 7, "currency": "SAR", "vat": 0}`, invalid, "vat"},
			{"services.create_invoice", `{"party_id": "", "amount": 7, "currency": "SAR"}`, unresolved, "party_id"},
			{"services.create_invoice", `{"party_id": "CL-3\u0000", "amount": 7, "currency": "SAR"}`, invalid, ""},
			{"services.create_invoice", `{"party_id": "' OR 1=1 --", "amount": 7, "currency": "SAR"}`, unresolved, "party_id"},
			{"services.create_payment_link", `{"invoice_id": "INV-9"}`, unresolved, "invoice_id"},
			{"services.send_followup", `{"party_id": "Omar", "message": "Hi"}`, denied, "party_id"},
			{"services.send_followup", `{"party_id": "Omar again", "message": "Hi"}`, denied, "party_id"},
			{"services.send_proposal", `{"biz_proposal_id": "Menus"}`, denied, "biz_proposal_id"},
			{"services.send_proposal", `{"biz_proposal_id": "Signs", "channel": "email"}`, precondition, "channel"},
			{"commerce.send_message", `{"phone": "0500000109", "text": "Hi"}`, denied, "phone"},
			{"commerce.send_message", `{"phone": "0500000199", "text": "Hi"}`, unresolved, "phone"},
			{"commerce.create_product", `{"name": "A", "price": 1.999}`, invalid, "price"},
			{"commerce.create_product", `{"name": "A", "price": 5, "sale_price": 6}`, invalid, "sale_price"},
			{"commerce.create_product", `{"name": "A", "variants": [{"price": 1}, {"price": 1.001}]}`, invalid, "variants[1].price"},
			{"commerce.create_product", `{"name": "A", "price": 1, "options": [{"name": "o", "display_type": "text", "values": [{"name": "v", "price": 0.001}]}]}`, invalid, "options[0].values[0].price"},
			{"commerce.create_product", `{"name": "A", "price": 5, "sku": "thobe-s"}`, precondition, "sku"},
			{"commerce.create_product", `{"name": "A", "variants": [{"price": 1, "sku": "X"}, {"price": 1, "sku": "x"}]}`, precondition, "variants[1].sku"},
			{"commerce.create_product", `{"name": "A", "price": 5, "category": "Garden"}`, unresolved, "category"},
			{"commerce.update_product", `{"product_id": "PR-2", "updates": {"price": 41, "description": null}}`, invalid, "updates.description"},
			{"commerce.update_product", `{"product_id": "PR-2", "updates": {"price": 41.001}}`, invalid, "updates.price"},
			{"commerce.update_product", `{"product_id": "PR-2", "updates": {"sale_price": 41}}`, invalid, "updates.sale_price"},
			{"commerce.update_product", `{"product_id": "PR-2", "updates": {"name": ""}}`, invalid, "updates.name"},
			{"commerce.update_product", `{"product_id": "Thobe", "updates": {"price": 41}}`, precondition, "updates.price"},
			{"commerce.update_product_quantity", `{"product_id": "PR-1", "quantity": 5, "mode": "decrement"}`, precondition, "quantity"},
			{"commerce.update_product_quantity", `{"product_id": "PR-1", "quantity": 9223372036854775807, "mode": "increment"}`, invalid, "quantity"},
			{"commerce.update_product_quantity", `{"product_id": "THOBE-S", "quantity": 5}`, precondition, "product_id"},
			{"commerce.delete_product", `{"product_id": "Unicorn"}`, unresolved, "product_id"},
			{"commerce.delete_product", `{"product_id": "mug"}`, unresolved, "product_id"},
			{"commerce.create_purchase_order", `{"sku": "TSHIRT-01", "qty": 0}`, invalid, "qty"},
			{"commerce.create_purchase_order", `{"sku": "TSHIRT-01", "qty": 9223372036854775807}`, invalid, "qty"},
			{"commerce.create_purchase_order", `{"sku": "THOBE-S", "qty": 1}`, precondition, "sku"},
			{"commerce.create_coupon", `{"code": "eid", "discount_type": "percentage", "discount_value": 5}`, precondition, "code"},
			{"commerce.create_coupon", `{"code": "AB", "discount_type": "percentage", "discount_value": 50.1}`, denied, "discount_value"},
			{"commerce.create_coupon", `{"code": "AB", "discount_type": "percentage", "discount_value": 101}`, invalid, "discount_value"},
			{"commerce.create_coupon", `{"code": "AB", "discount_type": "fixed", "discount_value": 500.01}`, denied, "discount_value"},
			{"commerce.create_coupon", `{"code": "AB", "discount_type": "fixed", "discount_value": 5.005}`, invalid, "discount_value"},
			{"commerce.create_coupon", `{"code": "AB", "discount_type": "fixed", "discount_value": 5, "expiry_date": "2026-01-14"}`, invalid, "expiry_date"},
			{"commerce.record_payment", `{"order_id": "SO-1001", "event": "captured", "currency": "USD"}`, invalid, "currency"},
			{"commerce.record_payment", `{"order_id": "SO-1001", "event": "captured", "occurred_at": "2026-01-16T00:00:00Z"}`, invalid, "occurred_at"},
			{"commerce.record_payment", `{"order_id": "SO-1001", "event": "captured", "occurred_at": "0001-01-01T00:00:00Z"}`, invalid, "occurred_at"},
			{"commerce.record_payment", `{"order_id": "SO-1002", "event": "captured"}`, precondition, "order_id"},
			{"commerce.record_payment", `{"order_id": "SO-1001", "event": "voided"}`, precondition, "order_id"},
			{"commerce.process_refund", `{"refund_target": {"type": "order", "id": "SO-1001"}}`, precondition, "refund_target.id"},
			{"commerce.process_refund", `{"refund_target": {"type": "invoice", "id": "INV-1001"}}`, invalid, "refund_target.type"},
			{"commerce.process_refund", `{"refund_target": {"type": "order", "id": "SO-1002"}, "amount": 5}`, invalid, "amount"},
			{"commerce.record_fulfillment", `{"order_id": "SO-1003", "event": "returned"}`, precondition, "order_id"},
			{"commerce.record_fulfillment", `{"order_id": "SO-1003", "event": "shipped", "items": []}`, invalid, "items"},
			{"commerce.record_fulfillment", `{"order_id": "SO-1003", "event": "shipped", "items": [{"quantity": 1}]}`, invalid, "items[0]"},
			{"commerce.record_fulfillment", `{"order_id": "SO-1003", "event": "shipped", "items": [{"line_id": "1", "sku": "DATES-01", "quantity": 1}]}`, unresolved, "items[0]"},
			{"commerce.record_fulfillment", `{"order_id": "SO-1003", "event": "shipped", "items": [{"line_id": "1", "quantity": 2}, {"sku": "TSHIRT-01", "quantity": 1}]}`, precondition, "items[1].quantity"},
		} {
			t.Run(c.verb, func(t *testing.T) {
				t.Log(c.args)
				assertRefused(t, s.propose(c.verb, c.args).Refusal, c.code, c.field)
			})
		}
	})
}

func BenchmarkCreateAClient(b *testing.B) {
	s := open(b, testdb.SQLite(b))
	for b.Loop() {
		s.commit(s.propose("services.create_client", `{"name": "Layla Hassan", "phone": "0500000110"}`))
	}
}
