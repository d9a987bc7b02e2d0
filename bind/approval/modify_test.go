package approval_test

import (
	"html"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdesk"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// modify submits the whole form of a refund of 100 SAR, with some fields typed over.
func (d desk) modify(id string, typed map[string]string) reply {
	fields := []string{"revision", "1"}
	for name, value := range map[string]string{"amount": "100.00", "items": "2", "due": "2026-01-18", "restock": "true", "note": "Wrong size"} {
		if other, ok := typed[name]; ok {
			value = other
		}
		fields = append(fields, "fact."+name, value)
	}
	return d.post("modify", id, fields...)
}

// modification is what the engine was sent.
func (d desk) modification(id string) (sent string) {
	e, err := d.Owner.Explain(d.t.Context(), id)
	require.NoError(d.t, err)
	for _, entry := range e.Entries {
		if entry.Detail != nil {
			sent += string(entry.Detail.Modification)
		}
	}
	return sent
}

func TestAModificationSendsOnlyWhatWasChanged(t *testing.T) {
	for want, typed := range map[string]map[string]string{
		`{"amount":80.5}`:                 {"amount": "٨٠٫٥"},
		`{"items":3}`:                     {"items": "۳", "amount": " 100 "},
		`{"due":"2026-02-01"}`:            {"due": "٢٠٢٦-٠٢-٠١"},
		`{"note":"١٢,5","restock":false}`: {"note": "١٢,5", "restock": "false"},
	} {
		d := newDesk(t)
		id := d.Park("100")
		d.follow(d.modify(id, typed))
		assert.JSONEq(t, want, d.modification(id))
		assert.Len(t, d.Paid(), 1)
	}
}

func TestTextThatAFormCannotHoldIsNotTakenForAChange(t *testing.T) {
	d := newDesk(t)
	refund := testdesk.RefundOf("100")
	refund.Note = "\nfirst\r\nsecond\u202e"
	id := d.Do(d.Agent, "shop.refund", refund).Proposal
	assert.Contains(t, d.get("?view=modify&id="+id).html(), ">\n\nfirst\nsecond[U&#43;202E]</textarea>")

	d.follow(d.modify(id, map[string]string{"amount": "90", "note": "\r\nfirst\r\nsecond[U+202E]"}))
	require.Len(t, d.Paid(), 1)
	assert.Equal(t, refund.Note, d.Paid()[0].Note)
}

func TestEditingTextKeepsTheRestOfIt(t *testing.T) {
	d := newDesk(t)
	refund := testdesk.RefundOf("100")
	refund.Note = `"A"   C:\b`
	id := d.Do(d.Agent, "shop.refund", refund).Proposal
	const shown = `"A"  [U+0020]C:\b`
	assert.Contains(t, html.UnescapeString(d.get("?view=modify&id="+id).html()), `value="`+shown+`"`)

	d.follow(d.modify(id, map[string]string{"note": shown + " [U+202E]"}))
	require.Len(t, d.Paid(), 1)
	assert.Equal(t, refund.Note+" [U+202E]", d.Paid()[0].Note)
}

func TestARefusalStandsBesideItsFieldAndKeepsWhatWasTyped(t *testing.T) {
	for _, c := range []struct{ field, typed, says string }{
		{"amount", "1,250", "could mean thousands or decimals"},
		{"amount", "1.250", "more decimals than this currency has"},
		{"amount", "", "Type a number"},
		{"items", "1.000", "Type a whole number"},
		{"items", "6", "the order has only 5 items"},
		{"due", "2026-02-30", "That value cannot be used."},
	} {
		d := newDesk(t)
		id := d.Park("100")
		r := d.modify(id, map[string]string{c.field: c.typed, "note": "Kept"})
		assert.Equal(t, http.StatusUnprocessableEntity, r.Code)
		assert.Contains(t, r.html(), `value="Kept"`)

		_, field, _ := strings.Cut(r.html(), `name="fact.`+c.field+`" aria-invalid="true"`)
		field, _, _ = strings.Cut(field, "<label")
		assert.Contains(t, field, `value="`+c.typed+`"`)
		assert.Contains(t, field, c.says)
		assert.Equal(t, nilwire.StatePendingApproval, d.State(id))
	}
}

func TestARefusalOfNoOneFieldIsShownOnTheForm(t *testing.T) {
	d := newDesk(t)
	r := d.modify(d.Park("100"), map[string]string{"amount": "20000.01"})
	assert.Equal(t, http.StatusUnprocessableEntity, r.Code)
	assert.Contains(t, r.text(), "The agent's budget has no room for it.")
}

func TestAFieldHasTheHostsLabelOrElseTheFactsName(t *testing.T) {
	d := newDesk(t)
	text := d.get("?lang=ar&view=modify&id=" + d.Park("100")).text()
	assert.Contains(t, text, "المبلغ (SAR) عدد الأصناف")
	assert.Contains(t, text, " note ")
}

func TestAFormWithNoChangeApprovesNothing(t *testing.T) {
	d := newDesk(t)
	assert.Contains(t, d.modify(d.Park("100"), map[string]string{"amount": "١٠٠"}).text(), "You changed no value")
	assert.Empty(t, d.Paid())
}

func TestAModificationThatRaisesTheTierAsksAgain(t *testing.T) {
	d := newDesk(t)
	page := d.follow(d.modify(d.Park("100"), map[string]string{"amount": "6000"}))
	assert.Contains(t, page.text(), "This is revision 2.")
	assert.Contains(t, page.text(), "Critical because of the amount")
	assert.Contains(t, page.text(), "Refund SAR 100.00", "the story keeps the first preview")
	assert.Contains(t, page.html(), `name="revision" value="2"`)
	assert.Empty(t, d.Paid())
}
