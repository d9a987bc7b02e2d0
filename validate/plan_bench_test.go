package validate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/standard"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

// chain returns so many actions, each of which reads the one before.
func chain(nodes int) []byte {
	steps := []string{`{"id":"step_1","type":"action","skill":"product","verb":"commerce.create_product","args":{"name":"first","price":"10"}`}
	for i := 2; i <= nodes; i++ {
		steps = append(steps, fmt.Sprintf(`,"next":"step_%d"},{"id":"step_%[1]d","type":"action","skill":"product",`+
			`"verb":"commerce.create_product","args":{"name":"$.step_%d.output.id","price":"10"}`, i, i-1))
	}
	return planOf(strings.Join(steps, "") + "}")
}

// diamonds returns a plan that forks and joins every four nodes, and so has 2^(nodes/4) paths.
func diamonds(nodes int) []byte {
	var steps []string
	for i := 1; i < nodes; i += 4 {
		next := fmt.Sprintf(`"step_%d"`, i+4)
		if i+4 > nodes {
			next = "null"
		}
		steps = append(steps,
			fmt.Sprintf(`{"id":"step_%d","type":"query","verb":"services.list_clients","next":"step_%d"}`, i, i+1),
			fmt.Sprintf(`{"id":"step_%d","type":"condition","expression":"size($.step_%d.output.clients) > 1","on_true":"step_%d","on_false":"step_%d"}`, i+1, i, i+2, i+3),
			fmt.Sprintf(`{"id":"step_%d","type":"notify","message":{"ar":"$.step_1.output.clients[0].name"},"next":%s}`, i+2, next),
			fmt.Sprintf(`{"id":"step_%d","type":"wait","seconds":5,"next":%s}`, i+3, next))
	}
	return planOf(steps...)
}

func planOf(steps ...string) []byte {
	return []byte(`{"wosool":"0.1","workspace":"ws_demo","entry":"step_1","pipeline":[` + strings.Join(steps, ",\n") + `]}`)
}

func TestTheWorkOfCheckingGrowsInStepWithThePlan(t *testing.T) {
	var plans validate.Plans
	catalogs := standardCatalogs(t)
	for name, shape := range map[string]func(int) []byte{"chain": chain, "diamonds": diamonds} {
		perNode := func(nodes int) float64 {
			plan := shape(nodes)
			return testing.AllocsPerRun(3, func() { require.NoError(t, plans.Check(plan, nil, catalogs...).Err()) }) / float64(nodes)
		}
		assert.LessOrEqual(t, perNode(256), 1.1*perNode(32), name)
	}
}

func BenchmarkPlan(b *testing.B) {
	catalogs := standardCatalogs(b)
	run := func(name string, plan []byte) {
		b.Run(name, func(b *testing.B) {
			var plans validate.Plans
			require.NoError(b, plans.Check(plan, nil, catalogs...).Err())
			b.ReportAllocs()
			for b.Loop() {
				plans.Check(plan, nil, catalogs...)
			}
		})
	}
	run("valid-03", standard.Read(b, "standard/dsl/valid/03-condition-dataflow.json"))
	for _, nodes := range []int{16, 64, 256} {
		run(fmt.Sprint("chain-", nodes), chain(nodes))
		run(fmt.Sprint("diamonds-", nodes), diamonds(nodes))
	}
}

// BenchmarkPlanNearItsSizeLimit has plans of almost 1 MiB that are as costly to check as they can be made.
func BenchmarkPlanNearItsSizeLimit(b *testing.B) {
	many := func(count int, format string) string {
		parts := make([]string, count)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i+2)
		}
		return strings.Join(parts, ",")
	}
	guards := func(expression string) string {
		return "1 list 'next':'#2'\n" + strings.ReplaceAll(many(250, "%d condition 'expression':'"+expression+"';'on_true':'#1%[1]d'"), ",", "\n")
	}
	catalog := planCatalog
	catalog.Verbs = append([]nilwire.VerbInfo{{Name: "a.map", Read: true, Granted: true, Args: []byte(`{"additionalProperties":{"type":"integer"}}`)}}, catalog.Verbs...)
	for i := range 1000 {
		catalog.Verbs = append(catalog.Verbs, nilwire.VerbInfo{Name: fmt.Sprint("erp.read_record_", i), Read: true, Granted: true})
	}
	for name, steps := range map[string]string{
		"lines":         "1 order 'args':{'sku':'ab','lines':[" + many(35_000, "{'qty':'$.input.a%d'}") + "]}",
		"bad-members":   "1 query 'verb':'a.map','args':{'a':'$.input.a'," + many(70_000, "'m%d':'x'") + "}",
		"bad-refs":      "1 notify 'message':{'ar':'" + many(100_000, "$.a%d") + "'}\n" + strings.ReplaceAll(many(255, "%d rest"), ",", "\n"),
		"guards":        strings.ReplaceAll(guards(strings.Repeat("has($.#9.output.a)&&", 165)+"true"), ";", ","),
		"unknown-verbs": "1 rest\n" + strings.ReplaceAll(many(255, "%d query 'verb':'erp.read_record_x'"), ",", "\n"),
	} {
		b.Run(name, func(b *testing.B) {
			var plans validate.Plans
			plan := terse(steps)
			require.NotContains(b, fmt.Sprint(plans.Check(plan, nil, catalog).Err()), "size limit")
			b.ReportAllocs()
			for b.Loop() {
				plans.Check(plan, nil, catalog)
			}
		})
	}
}
