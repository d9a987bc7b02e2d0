package backend_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func TestAGrantWithOnlyAMoneyBudgetCanRestockUpToIt(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		buyer := s.as(func(g *grant.Grant) {
			*g = grant.Grant{
				ID: "buyer", Audience: grant.ThirdParty, Scopes: []string{"commerce.product", "commerce.create_purchase_order"},
				Budgets: []grant.Budget{grant.Money(nilwire.MustMoney("4000", "SAR"), grant.Lifetime)},
			}
		})
		assert.JSONEq(t, `{"id": "PR-1", "sku": "TSHIRT-01", "name": "قميص قطني", "stock": 4}`, buyer.read("commerce.product", `{"sku": "TSHIRT-01"}`))

		const order = `{"sku": "TSHIRT-01", "qty": 100}`
		assert.Equal(t, nilwire.StateExecuted, buyer.commit(buyer.propose("commerce.create_purchase_order", order)).State)
		assert.Equal(t, nilwire.CodeBudgetExhausted, buyer.propose("commerce.create_purchase_order", order).Refusal.Code)
		assert.EqualValues(t, 250000, s.number(`SELECT SUM(total) FROM shop_purchase_orders`))
	})
}

func TestAVariantsSKUCountsThatVariant(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		s.do("commerce.create_product", `{"name": "Thobe", "variants": [{"sku": "T-S", "price": 9, "quantity": 3}, {"sku": "T-M", "price": 9, "quantity": 5}]}`)
		assert.Contains(t, s.read("commerce.product", `{"sku": "t-m"}`), `"stock":5`)
		assert.Contains(t, s.read("commerce.product", `{"sku": "Thobe"}`), `"stock":8`)
	})
}

func TestFiftyBuyersOnTwoNodesStayWithinOneBudget(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		hundredLeft := func(g *grant.Grant) {
			g.ID, g.Budgets = "buyer", []grant.Budget{grant.Money(nilwire.MustMoney("100", "SAR"), grant.Lifetime)}
		}
		nodes := []*shop{s.as(hundredLeft), open(t, s.db).as(hundredLeft)}
		proposals := make([]nilwire.Proposal, 50)
		for i := range proposals {
			proposals[i] = nodes[0].propose("commerce.create_purchase_order", `{"sku": "DATES-01", "qty": 1}`) // 30.00
		}
		var buyers sync.WaitGroup
		var exhausted atomic.Int64
		for i, p := range proposals {
			buyers.Go(func() {
				if refusal := nodes[i%2].commit(p).Refusal; refusal != nil && refusal.Code == nilwire.CodeBudgetExhausted {
					exhausted.Add(1)
				}
			})
		}
		buyers.Wait()
		assert.EqualValues(t, 47, exhausted.Load())
		assert.EqualValues(t, 9000, s.number(`SELECT SUM(total) FROM shop_purchase_orders`))
	})
}
