// Package plans_test runs each example plan against the shop.
package plans_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/outline"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	"github.com/nilscript-go/nilscript/examples/shop/backend"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/standard"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/validate"
)

const workspace = "ws_demo"

type shop struct {
	*systemtest.Engine
	t       *testing.T
	speaker nilwire.Speaker
	runner  *runner.Runner
}

func openShop(t *testing.T) shop {
	db := testdb.SQLite(t).Open(t)
	records, err := backend.Open(t.Context(), db)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, records.Close()) })
	require.NoError(t, records.Seed(t.Context(), workspace))

	s := shop{Engine: systemtest.New(t, records.Config()), t: t}
	s.Owner = s.System.Owner(workspace, "test")
	s.speaker = s.Grant(grant.Grant{
		Workspace: workspace, Audience: grant.Owner, Attended: true, Scopes: []string{"commerce.*", "services.*"},
		AutoCompensate: []string{"services.create_client"},
		Budgets:        []grant.Budget{grant.Actions(100, grant.Day), grant.Money(nilwire.MustMoney("50000", "SAR"), grant.Day)},
	})
	s.runner, err = runner.New(runner.Config{
		Store: db, Now: s.Clock.Settled, Speakers: func(context.Context, string, string) (nilwire.Speaker, error) { return s.speaker, nil },
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.runner.Close(context.WithoutCancel(t.Context()))) })
	return s
}

// finish runs a plan to its end, with an owner who decides each proposal within the hour.
func (s shop) finish(plan []byte, input string, approve bool) run.Report {
	id, err := s.runner.Start(s.t.Context(), run.Request{Workspace: workspace, Grant: "test_agent", Plan: plan, Input: []byte(input)})
	require.NoError(s.t, err)
	for ; ; s.Advance(time.Hour) {
		require.NoError(s.t, s.runner.RunDue(s.t.Context()))
		report, err := s.runner.Report(s.t.Context(), workspace, id)
		if require.NoError(s.t, err); report.Status.Final() {
			return report
		}
		for _, wait := range report.Waiting {
			if wait.State == nilwire.StatePendingApproval && approve {
				s.Approve(wait.Proposal)
			} else if wait.State == nilwire.StatePendingApproval {
				s.Reject(wait.Proposal)
			}
		}
	}
}

func read(t *testing.T, name string) []byte {
	plan, err := os.ReadFile(name)
	require.NoError(t, err)
	return plan
}

func TestEachPlanDoesWhatItSays(t *testing.T) {
	const client = `{"name":"Layla Catering","phone":"+966500000199","amount":"400"}`
	untried, err := filepath.Glob("*.json")
	require.NoError(t, err)
	for _, c := range []struct {
		file, input      string
		approve          bool
		status           run.Status
		effects, notices string
	}{
		{"restock.json", "", true, run.Completed, "commerce.create_purchase_order", "T-shirts were down to 4, so 100 more are on order."},
		{
			"restock-all.json", "", true, run.Completed,
			"commerce.create_purchase_order commerce.create_purchase_order", "طلبنا خمسًا من Coffee Pot. طلبنا خمسًا من قميص قطني.",
		},
		{"refund.json", `{"order":"SO-1002"}`, true, run.Completed, "commerce.process_refund", "Order SO-1002 is refunded."},
		{"refund.json", `{"order":"SO-1002"}`, false, run.Completed, "", "Order SO-1002 is not refunded: the proposal is rejected."},
		{"new-client.json", client, true, run.Completed, "services.create_client services.create_invoice services.send_followup", ""},
		{"new-client.json", client, false, run.Compensated, "", ""},
		{"close-order.json", "", true, run.Completed, "commerce.record_fulfillment commerce.record_payment", "SO-1006 is paid and shipped."},
	} {
		untried = slices.DeleteFunc(untried, func(file string) bool { return file == c.file })
		t.Run(c.file, func(t *testing.T) {
			report := openShop(t).finish(read(t, c.file), c.input, c.approve)
			require.Equal(t, c.status, report.Status, "%+v", report.Steps)
			var effects, notices []string
			for _, step := range report.Effects {
				effects = append(effects, step.Verb)
			}
			for _, step := range report.Steps {
				if step.Type == dsl.Notify {
					notices = append(notices, step.Text)
				}
			}
			slices.Sort(notices)
			assert.Equal(t, c.effects, strings.Join(effects, " "))
			assert.Equal(t, c.notices, strings.Join(notices, " "))
		})
	}
	assert.Empty(t, untried)
}

func TestADryRunOfRestockingShowsItsCost(t *testing.T) {
	o, err := outline.DryRun(t.Context(), openShop(t).speaker, read(t, "restock.json"), nil)
	require.NoError(t, err)
	assert.Equal(t, []nilwire.Money{nilwire.MustMoney("2500", "SAR")}, o.Money)
	assert.Equal(t, "step_3", o.FirstIrreversible)
}

func TestTheStandardsRestockingPlanRunsOnceItHasItsLastStep(t *testing.T) {
	excerpt := regexp.MustCompile(`(?s)\{\s*"wosool".*"next": "step_4" \}`).Find(standard.Read(t, "seeds/001_0fb19352a8b03379.txt"))
	report := openShop(t).finish(slices.Concat(excerpt, []byte(`,{"id":"step_4","type":"notify","message":{"ar":"تم"}}]}`)), "", true)
	assert.Equal(t, run.Completed, report.Status)
	assert.Len(t, report.Effects, 1)
}

func TestTheManualsPlansRunAndItsContextAdmitsRestocking(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```json\n.*?```")
	plans := blocks.FindAll(read(t, "../../../docs/plans.md"), -1)
	require.NotEmpty(t, plans)
	for _, plan := range plans {
		report := openShop(t).finish(plan, "", true)
		assert.Equal(t, run.Completed, report.Status)
		assert.Len(t, report.Effects, 1)
	}

	catalogs, err := validate.ReadCatalogs(bytes.Trim(blocks.Find(read(t, "../../../docs/cli.md")), "`json"))
	require.NoError(t, err)
	assert.NoError(t, new(validate.Plans).Check(read(t, "restock.json"), nil, catalogs...).Err())
}
