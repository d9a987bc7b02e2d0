package verb_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

type (
	payArgs struct {
		Invoice string `json:"invoice"`
		Copies  int8   `json:"copies,omitzero"`
	}
	payFacts struct {
		Invoice  string `nil:"id"`
		Customer string
		Amount   nilwire.Money
		Rate     nilwire.Decimal
		Token    string `nil:"secret"`
	}
	payVerb = verb.Write[payArgs, payFacts]
)

func record(context.Context, verb.Call, payFacts) (verb.Outcome, error) { return verb.Outcome{}, nil }

func same(_ context.Context, _ verb.Call, done verb.Done[payFacts]) (payFacts, error) {
	return done.Facts, nil
}

// pay resolves to whatever the facts hold at the time.
func pay(facts *payFacts) payVerb {
	*facts = payFacts{"INV-7", "c_1", nilwire.MustMoney("80", "SAR"), nilwire.MustDecimal("3.75"), "tok_1"}
	return payVerb{
		Name: "billing.pay", Floor: tier.High,
		Resolve:  func(context.Context, verb.Call, payArgs) (payFacts, error) { return *facts, nil },
		Preview:  preview.Templates{"en": "Record {Amount} from {Customer} against {Invoice}"},
		Exposure: func(f payFacts) nilwire.Money { return f.Amount },
		Execute:  verb.InTx(record),
	}
}

var args = json.RawMessage(`{"invoice": "7"}`)

func action(t testing.TB, w verb.Verb) *verb.Action {
	compiled, err := w.Compile()
	require.NoError(t, err)
	return compiled.Action
}

func TestAMistakeInADeclarationIsNamed(t *testing.T) {
	for problem, spoil := range map[string]func(*payVerb){
		"in the form profile.action":      func(w *payVerb) { w.Name = "pay" },
		"no Resolve":                      func(w *payVerb) { w.Resolve = nil },
		"no Execute":                      func(w *payVerb) { w.Execute = verb.Effect[payFacts]{} },
		"no template":                     func(w *payVerb) { w.Preview = nil },
		"no tier":                         func(w *payVerb) { w.Floor = 0 },
		"LOW is below its floor of HIGH":  func(w *payVerb) { w.Tier = tier.Low },
		"MEDIUM is below its floor of HI": func(w *payVerb) { w.Floor, w.Tier, w.Destructive = 0, tier.Medium, true },
		"{Total} is not a fact":           func(w *payVerb) { w.Preview["en"] = "{Amount} {Total}" },
		"the amount Amount is left out":   func(w *payVerb) { w.Preview["ar"] = "تسجيل دفعة" },
		"Token is secret":                 func(w *payVerb) { w.Preview["en"] = "{Amount} {Token}" },
		"no Exposure to compare":          func(w *payVerb) { w.Exposure, w.Thresholds = nil, []tier.Threshold{{}} },
		"Thresholds[0] needs an amount":   func(w *payVerb) { w.Thresholds = []tier.Threshold{{Tier: tier.High}} },
		"both Modifiable and Modify":      func(w *payVerb) { w.Modifiable = []string{"Amount"} },
		`"admin" is not one of`:           func(w *payVerb) { w.Audiences = []grant.Audience{"admin"} },
		"only an InTx effect":             func(w *payVerb) { w.Execute = verb.External(record).Alone() },
		"only an External effect":         func(w *payVerb) { w.Execute = w.Execute.Repeatable() },
		"could still be running":          func(w *payVerb) { w.Execute = verb.External(record).LookUp(record, time.Second) },
		"its Undo: its Name":              func(w *payVerb) { w.Undo = verb.OffsetBy(payVerb{}, same) },
		"give a positive window":          func(w *payVerb) { w.Undo = verb.OffsetBy(*w, same).Within(-1) },
		"no budget would count":           func(w *payVerb) { w.Exposure = nil },
		"its preview shows no amount": func(w *payVerb) {
			w.Facts, w.Preview = preview.Shape{{Name: "Amount", Kind: preview.KindMoney, Secret: true}}, preview.Templates{"en": "Pay"}
		},
	} {
		w := pay(new(payFacts))
		spoil(&w)
		_, err := w.Compile()
		assert.ErrorContains(t, err, problem)
		assert.ErrorContains(t, err, `verb "`+w.Name+`"`)
	}
	_, err := verb.DynamicWrite{Name: "erp.post"}.Compile()
	assert.ErrorContains(t, err, "no Args")
	_, err = verb.Read[payArgs, payArgs]{Name: "erp.get"}.Compile()
	assert.ErrorContains(t, err, "no Run")
}

func TestEveryMistakeInADeclarationIsReportedAtOnce(t *testing.T) {
	_, err := payVerb{Name: "tax.file_1099", Undo: verb.OffsetBy(payVerb{Name: "tax.withdraw"}, same)}.Compile()
	lines := strings.Split(err.Error(), "\n")
	wanted := []string{"no digit", "no Resolve", "no Execute", "no template", "no tier", "Undo: it has no Execute", "Undo: .*no template"}
	require.Len(t, lines, len(wanted))
	for i, want := range wanted {
		assert.Regexp(t, `^verb "tax.file_1099": .*`+want, lines[i])
	}
}

func TestASchemaFromAFileReachesTheCatalogAsJSON(t *testing.T) {
	const schema = `{"type": "object"}`
	read := verb.DynamicRead{
		Name: "erp.get", Args: []byte("\ufeff" + schema), Answer: []byte("\ufeff" + schema + "\r\n"),
		Run: func(_ context.Context, _ verb.Call, a json.RawMessage) (json.RawMessage, error) { return a, nil },
	}
	compiled, err := read.Compile()
	require.NoError(t, err)
	assert.JSONEq(t, schema, string(compiled.Info.Args))
	assert.JSONEq(t, schema, string(compiled.Info.Answer))

	read.Answer = []byte(`{"type": "object",}`)
	_, err = read.Compile()
	assert.ErrorContains(t, err, "its Answer")
}

func TestARecordThatIsNotFoundIsUnresolvedAndNoFaultOfTheBackend(t *testing.T) {
	find := func(context.Context, verb.Call, payArgs) (payFacts, error) {
		return payFacts{}, fmt.Errorf("table invoices: %w", verb.ErrNotFound)
	}
	w := pay(new(payFacts))
	w.Resolve = find
	_, err := action(t, w).Resolve(t.Context(), verb.Call{}, args, nil)
	require.EqualError(t, err, "UNRESOLVED: no record matches")

	read, err := verb.Read[payArgs, payFacts]{Name: "billing.get", Run: find}.Compile()
	require.NoError(t, err)
	_, err = read.Query(t.Context(), verb.Call{}, args)
	assert.EqualError(t, err, "UNRESOLVED: no record matches")
}

func TestArgsThatFitTheSchemaButNotTheTypeAreInvalid(t *testing.T) {
	_, err := action(t, pay(new(payFacts))).Resolve(t.Context(), verb.Call{}, json.RawMessage(`{"invoice": "7", "copies": 300}`), nil)
	var refusal *nilwire.Refusal
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, []any{nilwire.CodeInvalidArgs, "copies"}, []any{refusal.Code, refusal.Field})
}

func TestTheRecheckComparesByValueAndNamesWhatChanged(t *testing.T) {
	var facts payFacts
	w := pay(&facts)
	a := action(t, w)
	previewed, err := a.Resolve(t.Context(), verb.Call{}, args, nil)
	require.NoError(t, err)
	recheck := func() error { return a.Recheck(t.Context(), verb.Call{}, args, nil, previewed.Facts.JSON()) }

	facts.Rate = nilwire.MustDecimal("3.7500")
	require.NoError(t, recheck())
	facts.Rate, facts.Token = nilwire.MustDecimal("3.76"), "tok_2"
	require.EqualError(t, recheck(), "PRECONDITION_FAILED: the facts have changed since the preview (Rate, a secret fact); propose again")

	w.Recheck = func(_ context.Context, _ verb.Call, previewed, fresh payFacts) error {
		if previewed.Amount != fresh.Amount {
			return verb.Precondition("invoice", "the amount has changed")
		}
		return nil
	}
	w.Execute = verb.InTx(func(_ context.Context, _ verb.Call, f payFacts) (verb.Outcome, error) {
		return verb.Outcome{Entity: nilwire.Entity{Name: f.Rate.String()}}, nil
	})
	a = action(t, w)
	require.NoError(t, recheck())
	outcome, err := a.Execute(t.Context(), verb.Call{}, previewed.Facts.JSON())
	require.NoError(t, err)
	assert.Equal(t, "3.75", outcome.Entity.Name, "the previewed facts are what run")
	facts.Amount = facts.Amount.Neg()
	assert.ErrorContains(t, recheck(), "the amount has changed")
}

func TestFactsAboutAnotherSubjectAreRefusedEvenIfResolveForgets(t *testing.T) {
	w := pay(new(payFacts))
	w.Concerns = func(f payFacts) []string { return []string{f.Customer} }
	a := action(t, w)
	_, err := a.Resolve(t.Context(), verb.Call{Audience: grant.Customer, Subject: "c_2"}, args, nil)
	require.ErrorContains(t, err, "UNRESOLVED")
	_, err = a.Resolve(t.Context(), verb.Call{Audience: grant.Customer, Subject: "c_1"}, args, nil)
	assert.NoError(t, err)
}

func TestNoCallbackCanPanicThroughToTheHost(t *testing.T) {
	for name, spoil := range map[string]func(*payVerb){
		"Exposure": func(w *payVerb) { w.Exposure = func(payFacts) nilwire.Money { panic("no") } },
		"Concerns": func(w *payVerb) { w.Concerns = func(payFacts) []string { panic("no") } },
		"Modify": func(w *payVerb) {
			w.Modify = func(context.Context, verb.Call, payFacts, payFacts) (payFacts, error) { panic("no") }
		},
	} {
		w := pay(new(payFacts))
		w.Modifiable = []string{"Amount"}
		w.Modify = func(_ context.Context, _ verb.Call, _, wanted payFacts) (payFacts, error) { return wanted, nil }
		spoil(&w)
		_, err := action(t, w).Resolve(t.Context(), verb.Call{}, args, json.RawMessage(`{"Amount": 1}`))
		assert.ErrorContains(t, err, "the verb panicked: no", name)
	}
}

func BenchmarkResolveAndRecheck(b *testing.B) {
	a := action(b, pay(new(payFacts)))
	for b.Loop() {
		r, err := a.Resolve(b.Context(), verb.Call{}, args, nil)
		require.NoError(b, err)
		require.NoError(b, a.Recheck(b.Context(), verb.Call{}, args, nil, r.Facts.JSON()))
	}
}

func BenchmarkCompile(b *testing.B) {
	w := pay(new(payFacts))
	for b.Loop() {
		action(b, w)
	}
}
