package backend_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

func TestAnAmountHasTheSameDigitsInPreviewTierBudgetAndWrite(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		for _, c := range []struct{ currency, amount, total string }{{"JPY", "700", "805"}, {"KWD", "4.125", "4.744"}, {"USD", "19.99", "22.99"}} {
			total := nilwire.MustMoney(c.total, c.currency)
			p := s.propose("services.create_invoice", fmt.Sprintf(`{"party_id": "CL-3", "amount": %s, "currency": %q}`, c.amount, c.currency))
			assert.Regexp(t, fmt.Sprintf("for %s %s plus .* %[1]s %[3]s in all", c.currency, c.amount, c.total), english(p.Preview))
			assert.Equal(t, tier.Critical, p.Tier, "the profile has no threshold in %s", c.currency)
			s.finish(p)

			explained, err := s.Owner.Explain(t.Context(), p.ID)
			require.NoError(t, err)
			assert.Equal(t, total, explained.Judgment.Action.Exposure)
			catalog, err := s.agent.Catalog(t.Context())
			require.NoError(t, err)
			assert.Regexp(t, `"name":"`+c.currency+`"[^}]*"used":`+c.total+`,`, string(nilwire.Args(catalog.Budgets)))
			assert.Equal(t, nilwire.MustMoney(c.amount, c.currency).Minor(), s.number(`SELECT amount FROM shop_invoices WHERE currency = '`+c.currency+`'`))
		}
	})
}

func TestAServicesAmountRaisesItsTier(t *testing.T) {
	s := open(t, testdb.Memory(t))
	for amount, want := range map[string]tier.Tier{"1000": tier.Low, "1000.01": tier.High, "5000": tier.High, "5000.01": tier.Critical} {
		p := s.propose("services.draft_proposal", `{"party_id": "CL-3", "title": "Menus", "currency": "SAR", "amount": `+amount+`}`)
		assert.Equal(t, want, p.Tier, amount)
	}
}
