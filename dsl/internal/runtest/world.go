// Package runtest is what the tests of both runners share: a real engine over a
// small backend, a short way to write plans, and the outcomes that any runner must give.
package runtest

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
)

// The workspace and the grant of a [World].
const (
	Workspace = "ws_demo"
	Grant     = "g_plans"
)

// A World is an engine, its backend, and the person who gets notices.
type World struct {
	*systemtest.Engine

	// Authority is the grant, which a test may change and load again.
	Authority grant.Grant

	mu      sync.Mutex
	writes  []string
	tries   map[string]int
	notices []run.Notice
}

// NewWorld starts an engine on the store, or in memory if that is nil.
func NewWorld(t testing.TB, s store.Store) *World {
	t.Helper()
	w := &World{tries: map[string]int{}, Authority: grant.Grant{
		ID: Grant, Workspace: Workspace, Scopes: []string{"commerce.*", "services.*"},
		Budgets:        []grant.Budget{grant.Actions(1e9, grant.Month), grant.Money(nilwire.MustMoney("100000", "SAR"), grant.Month)},
		AutoCompensate: []string{"commerce.create_product", "services.create_invoice"},
	}}
	w.Engine = systemtest.New(t, system.Config{Store: s, Verbs: w.verbs(), Logger: slog.New(slog.DiscardHandler)})
	w.Owner = w.System.Owner(Workspace, "test")
	w.Grant(w.Authority)
	return w
}

// Speakers is a [run.Speakers].
func (w *World) Speakers(_ context.Context, workspace, grant string) (nilwire.Speaker, error) {
	return w.Speaker(workspace, grant), nil
}

// Notify is a [run.Notifier], which takes a notice once however often it comes.
func (w *World) Notify(_ context.Context, n run.Notice) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.ContainsFunc(w.notices, func(had run.Notice) bool { return had.Key == n.Key }) {
		w.notices = append(w.notices, n)
	}
	return nil
}

// Notices returns the text of each notice so far.
func (w *World) Notices() (texts []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, n := range w.notices {
		texts = append(texts, n.Text)
	}
	return texts
}

// Writes returns every write that has reached the backend, such as "create a".
// The backend knows no keys, so a repeated effect shows.
func (w *World) Writes() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.writes)
}

// shorthands are the starts of common steps. Each but the last two is followed by a word.
var shorthands = map[string]string{
	"create":  `'action','skill':'product','verb':'commerce.create_product','args':{'price':'10','name':'%s'}`,
	"invoice": `'action','skill':'invoice','verb':'services.create_invoice','args':{'amount':'100','customer':'%s'}`,
	"refund":  `'action','skill':'refund','verb':'commerce.process_refund','args':{'order':'%s'}`,
	"wipe":    `'action','skill':'admin','verb':'commerce.wipe','args':{'name':'%s'}`,
	"await":   `'await_approval','proposal':'$.%s.output.proposal_id'`,
	"say":     `'notify','message':{'ar':'-','en':'%s'}`,
	"sleep":   `'wait','seconds':%s`,
	"coupon":  `'action','skill':'coupon','verb':'commerce.create_coupon','args':{'percent':'10'}`,
	"clients": `'query','verb':'services.list_clients'`,
}

// Plan expands a plan that has one step a line, as "NUMBER TYPE MEMBERS", with a
// shorthand in place of a type if it likes. In it, 'x' stands for "x", #2 for
// step_2, and a last word such as >3 for "next": "step_3".
func Plan(onError, steps string) []byte {
	var nodes []string
	for line := range strings.Lines(strings.TrimSpace(steps)) {
		words := strings.Fields(line)
		start, rest := "'"+words[1]+"'", words[2:]
		if short, ok := shorthands[words[1]]; ok && strings.Contains(short, "%s") {
			start, rest = fmt.Sprintf(short, rest[0]), rest[1:]
		} else if ok {
			start = short
		}
		members := []string{"'id':'#" + words[0] + "'", "'type':" + start}
		if last := len(rest) - 1; last >= 0 && strings.HasPrefix(rest[last], ">") {
			members, rest = append(members, "'next':'#"+rest[last][1:]+"'"), rest[:last]
		}
		if len(rest) > 0 {
			members = append(members, strings.Join(rest, " "))
		}
		nodes = append(nodes, "{"+strings.Join(members, ",")+"}")
	}
	text := fmt.Sprintf("{'wosool':'0.1','workspace':'%s','locale':'en','on_error':'%s','entry':'#1','pipeline':[\n%s]}",
		Workspace, onError, strings.Join(nodes, ",\n"))
	return []byte(strings.NewReplacer("'", `"`, "#", "step_").Replace(text))
}

// Request returns the request for a run of a plan under the world's grant.
func Request(id string, plan []byte) run.Request {
	return run.Request{Workspace: Workspace, Grant: Grant, ID: id, Plan: plan}
}

// Trace returns each step in a few words, such as "step_3[1] undo failed IRREVERSIBLE".
func Trace(steps []run.Step) (lines []string) {
	for _, step := range steps {
		line := step.Node
		if step.Loop != nil {
			line += fmt.Sprint(step.Loop)
		}
		if step.Undo {
			line += " undo"
		}
		if step.Outcome != run.StepDone {
			line += " " + string(step.Outcome)
		}
		if step.Error != nil {
			line += " " + string(step.Error.Code)
		}
		lines = append(lines, strings.TrimSpace(line+" "+string(step.Took)))
	}
	return lines
}
