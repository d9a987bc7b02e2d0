package preview_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

func factsOf[F any](t testing.TB, facts F) (preview.Shape, preview.Facts) {
	t.Helper()
	shape, err := preview.ShapeOf[F]()
	require.NoError(t, err)
	data, err := jsonx.Marshal(facts)
	require.NoError(t, err)
	read, err := shape.Read(data)
	require.NoError(t, err)
	return shape, read
}

func render[F any](t testing.TB, facts F, templates preview.Templates, locales ...string) preview.Rendered {
	t.Helper()
	shape, read := factsOf(t, facts)
	renderer, err := preview.Compile(shape, templates)
	require.NoError(t, err)
	rendered, err := renderer.Render(read, preview.Setting{Actor: "g", Locales: locales, Zone: time.FixedZone("AST", 3*3600)})
	require.NoError(t, err)
	return rendered
}

type one[T any] struct{ V T }

// say renders a template about the single fact V, and returns it without its frame.
func say[T any](t testing.TB, locale, template string, v T) string {
	t.Helper()
	_, action, _ := strings.Cut(render(t, one[T]{v}, preview.Templates{locale[:2]: template}, locale).Text[locale], ": ")
	return action
}

func sar(amount string) nilwire.Money { return nilwire.MustMoney(amount, "SAR") }

func TestPluralsFollowCLDR(t *testing.T) {
	const forms = "{V, plural, zero {zero} one {one} two {two} few {few} many {many} other {other}}"
	for n, want := range map[string]string{
		"0": "zero", "1": "one", "2": "two", "3": "few", "10": "few", "11": "many", "99": "many", "100": "other",
		"103": "few", "1.5": "other", "-2": "other", "10000001": "other", "100000000000000000011": "many",
	} {
		assert.Equal(t, want, say(t, "ar", forms, nilwire.MustDecimal(n)), n)
		assert.Equal(t, want, say(t, "ar-SA", forms, nilwire.MustDecimal(n)), n)
	}
	const hours = "{V, plural, =0 {no time} one {# hour} other {# hours}}"
	for n, want := range map[string]string{"0.00": "no time", "1": "1 hour", "1.0": "1.0 hours", "1000": "1,000 hours", "-1": "-1 hours"} {
		assert.Equal(t, want, say(t, "en", hours, nilwire.MustDecimal(n)))
	}
	assert.Equal(t, "22nd", say(t, "en", "{V, selectordinal, one {#st} two {#nd} few {#rd} other {#th}}", 22))
}

func TestASignChoiceShowsTheMagnitudeAndReportsTheSignedAmount(t *testing.T) {
	const template = "{V, sign, negative {Refund #} zero {Waive} positive {Charge #}}"
	for amount, want := range map[string]string{"-5": "Refund SAR 5.00", "0": "Waive", "0.01": "Charge SAR 0.01"} {
		rendered := render(t, one[nilwire.Money]{sar(amount)}, preview.Templates{"en": template}, "en")
		assert.Equal(t, "Requested by g: "+want, rendered.Text["en"])
		assert.Equal(t, []nilwire.Money{sar(amount)}, rendered.Amounts)
	}
	assert.Equal(t, "Remove 1 unit (-1)", say(t, "en", "{V, sign, negative {Remove {V, plural, one {# unit} other {# units}} ({V})} other {Add #}}", -1))
}

func TestEachKindOfFactIsShown(t *testing.T) {
	at := time.Date(2027, 1, 31, 22, 30, 0, 0, time.UTC)
	assert.Equal(t, "1 February 2027 at 01:30 UTC+03:00", say(t, "en", "{V}", at))
	assert.Equal(t, "1 February 2027 at 01:30:05 UTC+03:00", say(t, "en", "{V}", at.Add(5*time.Second)))
	assert.Equal(t, "1 February 2027", say(t, "en", "{V, date}", at))
	assert.Equal(t, "31 January 2027", say(t, "en", "{V}", preview.DateOf(at)))
	assert.Equal(t, "٣١ يناير ٢٠٢٧", say(t, "ar-SA", "{V}", preview.DateOf(at)))
	assert.Equal(t, "yes, on", say(t, "en", "{V}, {V, select, true {on} false {off}}", true))
	assert.Equal(t, "none → “b”", say(t, "en", "{V}", preview.Change[*string]{After: new("b")}))
	assert.Equal(t, "from 1 to 2", say(t, "en", "from {V.before} to {V.after, number}", preview.Change[int]{Before: 1, After: 2}))
	assert.Equal(t, "none", say(t, "en", "{V}", []string{}))
	assert.Equal(t, "nobody", say(t, "en", "{V, list, each {{.}} empty {nobody}}", []string{}))
	assert.Equal(t, "(1; 2); (none)", say(t, "en", "{V, list, each {({., list, each {{.}}})}}", [][]int{{1, 2}, {}}))
}

func TestApostrophesAndHashesFollowICU(t *testing.T) {
	assert.Equal(t, "Ann's order #7 {x} it's", say(t, "en", "Ann's order #{V} '{x}' it''s", 7))
	assert.Equal(t, "#7", say(t, "en", "{V, plural, other {'#'#}}", 7))
}

type line struct {
	SKU   string `nil:"id"`
	Item  string
	Price nilwire.Money
	Bin   string
	Cost  nilwire.Money `nil:"secret"`
}

type invoice struct {
	Number   int64 `nil:"id"`
	Customer struct{ Name, Phone string }
	Status   string `nil:"enum=draft|To Bill"`
	Note     *string
	Tags     []string
	Lines    []line
	Total    nilwire.Money
	Token    string `nil:"secret,id"`
}

func anInvoice(lines int) invoice {
	v := invoice{Number: 9007199254740995, Status: "To Bill", Note: new("private"), Tags: []string{"vip"}, Total: sar("30"), Token: "tok"}
	v.Customer.Name, v.Customer.Phone = "Acme", "0500"
	for i := range lines {
		v.Lines = append(v.Lines, line{fmt.Sprint("S", i), "Tea", sar("15"), "B4", sar("9")})
	}
	return v
}

var invoiceTemplates = preview.Templates{
	"en": "{Status, select, draft {Draft} To Bill {Bill}} {Total}{Note, optional, present { with a note} absent {}}, " +
		"{Tags, plural, one {# tag} other {# tags}}: {Lines, list, each {{Item} for {Customer.Name} at {Price}}}",
	"ar": "إصدار فاتورة بمبلغ {Total}: {Lines, list, each {{Item} بسعر {Price}}}",
}

func TestResolvedHoldsOnlyWhatWasShownAndTheIDs(t *testing.T) {
	rendered := render(t, anInvoice(1), invoiceTemplates, "en", "ar")
	assert.Equal(t, "Requested by g: Bill SAR 30.00 with a note, 1 tag: “Tea” for “Acme” at SAR 15.00", rendered.Text["en"])
	assert.JSONEq(t, `{"Number":9007199254740995,"Customer":{"Name":"Acme"},"Status":"To Bill",
		"Lines":[{"SKU":"S0","Item":"Tea","Price":{"amount":"15.00","currency":"SAR"}}],
		"Total":{"amount":"30.00","currency":"SAR"}}`, string(rendered.Resolved))
	assert.Contains(t, string(rendered.Resolved), "9007199254740995")
	assert.Equal(t, []nilwire.Money{sar("15"), sar("30")}, rendered.Amounts)

	assert.NotContains(t, string(render(t, anInvoice(1), invoiceTemplates, "ar").Resolved), "Acme")
}

func TestALongInvoiceIsNotCutShort(t *testing.T) {
	rendered := render(t, anInvoice(10_000), invoiceTemplates, "en")
	assert.Equal(t, 10_000, strings.Count(rendered.Text["en"], "SAR 15.00"))
	assert.Len(t, rendered.Amounts, 10_001)
}

func TestRenderFailsRatherThanSayLess(t *testing.T) {
	shape, facts := factsOf(t, one[int]{1})
	_, foreign := factsOf(t, one[string]{"1"})
	renderer, err := preview.Compile(shape, preview.Templates{"en": "{V}"})
	require.NoError(t, err)
	english := preview.Setting{Actor: "g", Locales: []string{"en"}}

	_, err = renderer.Render(facts, preview.Setting{Actor: "g", Locales: []string{"ar", "en"}})
	assert.ErrorContains(t, err, `primary locale "ar"`)
	_, err = renderer.Render(facts, preview.Setting{Locales: []string{"en"}})
	assert.ErrorContains(t, err, "needs an actor")
	_, err = renderer.Render(foreign, english)
	assert.ErrorContains(t, err, "not read by the shape")
	_, err = renderer.Render(preview.Facts{}, english)
	assert.ErrorContains(t, err, "not read by the shape")
}

func TestRenderingsAtOnceDoNotAffectEachOther(t *testing.T) {
	shape, facts := factsOf(t, anInvoice(2))
	renderer, err := preview.Compile(shape, invoiceTemplates)
	require.NoError(t, err)
	var group sync.WaitGroup
	for _, locale := range []string{"en", "ar", "en", "ar", "ar-SA", "ar-SA"} {
		want := render(t, anInvoice(2), invoiceTemplates, locale)
		group.Go(func() {
			for range 50 {
				got, err := renderer.Render(facts, preview.Setting{Actor: "g", Locales: []string{locale}})
				assert.NoError(t, err)
				assert.Equal(t, want, got)
			}
		})
	}
	group.Wait()
}

func benchmark[F any](b *testing.B, facts F, templates preview.Templates) {
	shape, read := factsOf(b, facts)
	renderer, err := preview.Compile(shape, templates)
	require.NoError(b, err)
	data, audience := read.JSON(), preview.Setting{Actor: "g_ops", Locales: []string{"ar", "en"}}
	b.ReportAllocs()
	for b.Loop() {
		if read, err = shape.Read(data); err == nil {
			_, err = renderer.Render(read, audience)
		}
	}
	require.NoError(b, err)
}

func BenchmarkReadAndRender(b *testing.B) {
	type payment struct {
		Invoice, Customer string
		Amount            nilwire.Money
	}
	b.Run("payment", func(b *testing.B) {
		benchmark(b, payment{"INV-2041", "مؤسسة النور", sar("1250.50")}, preview.Templates{
			"en": "Record {Amount} from {Customer} against {Invoice}",
			"ar": "تسجيل دفعة {Amount} من {Customer} للفاتورة {Invoice}",
		})
	})
	for _, lines := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("invoice/", lines), func(b *testing.B) { benchmark(b, anInvoice(lines), invoiceTemplates) })
	}
}
