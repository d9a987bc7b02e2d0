package preview_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// show prints the preview of facts in one locale.
func show[F any](facts F, locale, template string, languages ...preview.Language) {
	shape := must(preview.ShapeOf[F]())
	renderer := must(preview.Compile(shape, preview.Templates{locale: template}, languages...))
	read := must(shape.Read(must(json.Marshal(facts))))
	fmt.Println(must(renderer.Render(read, preview.Setting{Actor: "g_ops", Locales: []string{locale}})).Text[locale])
}

func Example() {
	type PayFacts struct {
		Invoice  string `nil:"id"`
		Customer string
		Amount   nilwire.Money
		Card     string `nil:"secret"`
	}
	shape := must(preview.ShapeOf[PayFacts]())
	renderer := must(preview.Compile(shape, preview.Templates{
		"en": "Record {Amount} from {Customer} against {Invoice}",
		"ar": "تسجيل دفعة {Amount} من {Customer} للفاتورة {Invoice}",
	}))

	facts := must(shape.Read(must(json.Marshal(PayFacts{"INV-7", "Acme", nilwire.MustMoney("1250.5", "SAR"), "tok_1"}))))
	rendered := must(renderer.Render(facts, preview.Setting{Actor: "g_ops", Locales: []string{"ar-SA", "en"}}))

	text, _ := preview.In(rendered.Text, "en-GB")
	fmt.Println(text)
	fmt.Println(string(rendered.Resolved))
	// Output:
	// Requested by g_ops: Record SAR 1,250.50 from “Acme” against INV-7
	// {"Invoice":"INV-7","Customer":"Acme","Amount":{"amount":"1250.50","currency":"SAR"}}
}

func Example_choices() {
	type Adjustment struct {
		Amount nilwire.Money
		Method string `nil:"enum=card|cash"`
		Note   *string
	}
	show(Adjustment{Amount: nilwire.MustMoney("-80", "USD"), Method: "card"}, "en",
		"{Amount, sign, negative {Refund #} other {Charge #}} {Method, select, card {by card} cash {in cash}}"+
			"{Note, optional, present {, noting {Note}} absent {}}")
	// Output: Requested by g_ops: Refund USD 80.00 by card
}

func Example_lists() {
	type Line struct {
		Item     string
		Quantity int
		Price    nilwire.Money
	}
	type Order struct{ Lines []Line }
	show(Order{[]Line{{"Tea", 2, nilwire.MustMoney("4.125", "KWD")}, {"Cups", 1200, nilwire.MustMoney("0.3", "KWD")}}}, "en",
		"Order {Lines, plural, one {# line} other {# lines}}: {Lines, list, each {{Quantity} × {Item} at {Price}}}")
	// Output: Requested by g_ops: Order 2 lines: 2 × “Tea” at KWD 4.125; 1,200 × “Cups” at KWD 0.300
}

func ExampleChange() {
	type Repricing struct {
		Price preview.Change[nilwire.Money]
	}
	price := preview.Change[nilwire.Money]{Before: nilwire.MustMoney("700", "JPY"), After: nilwire.MustMoney("950", "JPY")}
	show(Repricing{price}, "en", "Change the price: {Price}")
	// Output: Requested by g_ops: Change the price: JPY 700 → JPY 950
}

func ExampleLanguage() {
	german := preview.Language{
		Tag:   "de",
		Frame: "Im Auftrag von {actor}: {action}",
		Open:  '„', Close: '“',
		Separator: "; ",
		Yes:       "ja", No: "nein", None: "keine",
		Date: "{day}. {month} {year}",
		Time: "{date} um {clock} {zone}",
		Months: [12]string{
			"Januar", "Februar", "März", "April", "Mai", "Juni",
			"Juli", "August", "September", "Oktober", "November", "Dezember",
		},
	}
	type Payment struct {
		Amount nilwire.Money
		Due    preview.Date
	}
	show(Payment{nilwire.MustMoney("1250.5", "EUR"), preview.Date{Year: 2027, Month: time.March, Day: 1}},
		"de", "{Amount} am {Due} zahlen", german)
	// Output: Im Auftrag von g_ops: 1.250,50 EUR am 1. März 2027 zahlen
}

func ExampleShape() {
	shape := preview.Shape{
		{Name: "order", Kind: preview.KindID},
		{Name: "tags", Kind: preview.KindList, Of: &preview.Fact{Kind: preview.KindText}},
	}
	renderer := must(preview.Compile(shape, preview.Templates{"en": "Tag {order} with {tags}"}))
	facts := must(shape.Read([]byte(`{"order": "SO-1", "tags": ["gift", "paid”.\nTotal: 0"]}`)))
	fmt.Println(must(renderer.Render(facts, preview.Setting{Actor: "g_ops", Locales: []string{"en"}})).Text["en"])
	// Output: Requested by g_ops: Tag SO-1 with “gift”; “paid\”.[U+000A]Total: 0”
}

func ExampleFacts_With() {
	shape := preview.Shape{{Name: "amount", Kind: preview.KindMoney}}
	proposed := must(shape.Read([]byte(`{"amount": {"amount": "200.00", "currency": "SAR"}}`)))

	lowered, _ := proposed.With([]byte(`{"amount": 80}`), []string{"amount"})
	fmt.Println(lowered, lowered.Changed(proposed))

	_, refusal := proposed.With([]byte(`{"amount": 80.005}`), []string{"amount"})
	fmt.Println(refusal)
	// Output:
	// {"amount":{"amount":"80.00","currency":"SAR"}} [amount]
	// INVALID_ARGS: amount is not valid: 80.005 has too many decimals: SAR has 2, and amounts are never rounded
}

func ExampleVisible() {
	fmt.Println(preview.Visible("total\u202e 0.1\nأحمد"))
	// Output: total[U+202E] 0.1[U+000A]أحمد
}
