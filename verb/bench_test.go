package verb_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/outline"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/validate"
	"github.com/nilscript-go/nilscript/verb"
)

// doctypes returns so many verbs, each with a schema and templates of its own, as an ERP's have.
// No two calls give the same schema, so none has been compiled before.
func doctypes(n int) (verbs []verb.Verb, names []string) {
	edition := rand.Text()
	for i := range n {
		word := strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(i))
		w := pay(new(payFacts))
		w.Name = "erp.post_" + word
		w.Args = fmt.Appendf(nil, `{"title": %q, "type": "object", "required": ["invoice"], "properties": {
			"invoice": {"type": "string", "minLength": 1}, "copies": {"type": "integer", "minimum": 1},
			"%s": {"type": "array", "items": {"type": "object", "properties": {"item": {"type": "string"}, "rate": {"type": "number"}}}}}}`, edition, word)
		w.Preview = preview.Templates{"en": "Post " + word + " of {Amount} from {Customer}", "ar": "ترحيل " + word + " بمبلغ {Amount} من {Customer}"}
		verbs, names = append(verbs, w), append(names, w.Name)
	}
	return verbs, names
}

// planOver returns a plan of twenty steps, each with another of the verbs.
func planOver(names []string) []byte {
	var steps []string
	for i := 1; i <= 20; i++ {
		steps = append(steps, fmt.Sprintf(`{"id": "step_%d", "type": "action", "skill": "erp", "verb": %q, "args": {"invoice": "7"}, "next": "step_%d"}`,
			i, names[i*len(names)/20-1], i+1))
	}
	return fmt.Appendf(nil, `{"wosool": "0.1", "workspace": "ws_test", "locale": "en", "entry": "step_1",
		"pipeline": [%s, {"id": "step_21", "type": "wait", "seconds": 1}]}`, strings.Join(steps, ","))
}

func BenchmarkManyVerbs(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		verbs, names := doctypes(n)
		plan := planOver(names)
		agent := systemtest.New(b, system.Config{Verbs: verbs}).Grant(grant.Grant{Scopes: []string{"erp.*"}})
		catalog, err := agent.Catalog(b.Context())
		require.NoError(b, err)
		run := func(name string, work func(context.Context) error) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					require.NoError(b, work(b.Context()))
				}
			})
		}

		run("start", func(ctx context.Context) error {
			fresh, _ := doctypes(n)
			sys, err := system.New(system.Config{Store: memstore.New(), Verbs: fresh})
			if err != nil {
				return err
			}
			return sys.Close(ctx)
		})
		run("catalog", func(ctx context.Context) error { _, err := agent.Catalog(ctx); return err })
		var plans validate.Plans
		run("check-plan", func(context.Context) error { return plans.Check(plan, nil, catalog).Err() })
		run("outline", func(context.Context) error { _, err := outline.Of(plan, nil, catalog); return err })
		run("brief", func(context.Context) error { validate.PlanBrief(catalog); return nil })
		run("plan-schema", func(context.Context) error { _, err := validate.PlanSchema(catalog); return err })
	}
}
