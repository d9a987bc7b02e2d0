package conformance_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/conformance"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A listener hears a helper's failure, in place of a test.
type listener struct {
	testing.TB
	said string
}

func (*listener) Helper()                             {}
func (l *listener) Fatalf(format string, args ...any) { l.said = fmt.Sprintf(format, args...) }

func TestHelpersSayWhatWasWantedAndWhatCame(t *testing.T) {
	refusal := nilwire.Refuse(nilwire.CodeUnresolved, "no invoice matches").At("invoice")
	refused := nilwire.Proposal{Refusal: refusal}
	p := nilwire.Proposal{Verb: "billing.pay", Tier: nilwire.Medium, Preview: nilwire.Preview{
		"en": "Record SAR\u00a01,250.50 from “\u2068أحمد\u2069”", "ar": "تسجيل دفعة",
	}}
	rows := 3
	count := func() int { return rows }

	for _, c := range []struct {
		call func(testing.TB)
		says string
	}{
		{func(t testing.TB) { assert.Equal(t, *refusal, conformance.Refused(t, refused, nilwire.CodeUnresolved)) }, ""},
		{func(t testing.TB) { conformance.Refused(t, nilwire.Status{Refusal: refusal}, nilwire.CodeUnresolved) }, ""},
		{
			func(t testing.TB) { conformance.Refused(t, refused, nilwire.CodeAmbiguous) },
			"want the refusal AMBIGUOUS, got the refusal UNRESOLVED at invoice: no invoice matches",
		},
		{
			func(t testing.TB) { conformance.Refused(t, p, nilwire.CodeAmbiguous) },
			"want the refusal AMBIGUOUS, got a MEDIUM proposal of billing.pay",
		},
		{
			func(t testing.TB) {
				conformance.Refused(t, nilwire.Status{State: nilwire.StateExecuted}, nilwire.CodeSuspended)
			},
			"want the refusal SUSPENDED, got the status executed",
		},
		{
			func(t testing.TB) {
				conformance.Refused(t, nilwire.Answer{Data: []byte(`{"n":1}`)}, nilwire.CodePolicyDenied)
			},
			`want the refusal POLICY_DENIED, got the answer {"n":1}`,
		},

		{func(t testing.TB) { conformance.Tiered(t, p, nilwire.Medium) }, ""},
		{func(t testing.TB) { conformance.Tiered(t, p, nilwire.High) }, "want a HIGH proposal, got a MEDIUM proposal of billing.pay"},
		{
			func(t testing.TB) { conformance.Tiered(t, refused, nilwire.High) },
			"want a HIGH proposal, got the refusal UNRESOLVED at invoice: no invoice matches",
		},

		{func(t testing.TB) { conformance.Previewed(t, p, "en", "SAR 1,250.50", "from “أحمد”") }, ""},
		{
			func(t testing.TB) { conformance.Previewed(t, p, "en", "SAR 900.00", "Record", "INV-7") },
			"the preview in en lacks \"SAR 900.00\" \"INV-7\"; it reads:\n\tRecord SAR 1,250.50 from “أحمد”",
		},
		{func(t testing.TB) { conformance.Previewed(t, p, "fr") }, "want a preview in fr, got one in ar and en"},
		{
			func(t testing.TB) { conformance.Previewed(t, refused, "en") },
			"want a preview, got the refusal UNRESOLVED at invoice: no invoice matches",
		},

		{func(t testing.TB) { conformance.Once(t, count, func() { rows++ }) }, ""},
		{func(t testing.TB) { conformance.Once(t, count, func() {}) }, "want exactly one effect, got 0: the count went from 4 to 4"},
		{func(t testing.TB) { conformance.Once(t, count, func() { rows += 2 }) }, "want exactly one effect, got 2: the count went from 4 to 6"},
	} {
		var heard listener
		c.call(&heard)
		assert.Equal(t, c.says, heard.said)
	}
}
