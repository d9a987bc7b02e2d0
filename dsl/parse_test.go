package dsl_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// planOf wraps steps in which 'x' stands for "x", and #2 for step_2.
func planOf(steps ...string) []byte {
	text := `{'wosool':'0.1','workspace':'w','entry':'#1','pipeline':[` + strings.Join(steps, ",") + `]}`
	return []byte(strings.NewReplacer("'", `"`, "#", "step_").Replace(text))
}

func wait(id int, more string) string {
	return fmt.Sprintf(`{'id':'#%d','type':'wait','seconds':1%s}`, id, more)
}

func loop(id, items int) string {
	return fmt.Sprintf(`{'id':'#%d','type':'foreach','items':'$.input.a','as':'a','max_items':%d,'body':'#%d'}`, id, items, id+1)
}

func TestInlineStepsRunInTurnAndThenGoOn(t *testing.T) {
	plan, faults := dsl.Parse(planOf(
		`{'id':'#1','type':'condition','expression':'true','next':'#5','on_true':[`+wait(2, "")+`,`+wait(3, "")+`],'on_false':[`+wait(4, `,'next':null`)+`]}`,
		wait(5, "")))
	require.Empty(t, faults)
	var routes []string
	for _, n := range plan.Nodes {
		for _, exit := range n.Exits {
			if exit.To != nil {
				routes = append(routes, fmt.Sprint(n.ID, " ", exit.Way, " ", exit.To.ID))
			}
		}
	}
	assert.Equal(t, []string{"step_1 on_true step_2", "step_1 on_false step_4", "step_2 next step_3", "step_3 next step_5"}, routes)
}

func TestFaultsOfFormNameTheirCause(t *testing.T) {
	const fork = `{'id':'#1','type':'parallel','branches':['#2','#3'],'next':'#4'}`
	for want, file := range map[string][]byte{
		"the text is empty":                        nil,
		"is cut short":                             []byte(`{"wosool":`),
		"goes on after the end":                    append(planOf(wait(1, "")), '}'),
		"a plan must be an object":                 []byte(`[]`),
		"pipeline[0].seconds is given twice":       planOf(wait(1, `,'seconds':2`)),
		"next must be a string, not a number":      planOf(wait(1, `,'next':2`)),
		`"two" is not a step's id`:                 planOf(wait(1, `,'next':'two'`)),
		`a wait needs the member "seconds"`:        planOf(`{'id':'#1','type':'wait'}`),
		"from 1 to the limit of 2592000, not 1.5":  planOf(`{'id':'#1','type':'wait','seconds':1.5}`),
		`a message needs the member "ar"`:          planOf(`{'id':'#1','type':'notify','message':{'en':'x'}}`),
		"items must be a reference":                planOf(strings.Replace(loop(1, 1), "$.input.", "", 1), wait(2, "")),
		`"to" would never be followed`:             planOf(`{'id':'#1','type':'query','verb':'a.b','on_error':{'action':'halt','to':'#1'}}`),
		`cannot be shown in the locale "fr"`:       []byte(strings.Replace(string(planOf(wait(1, ""))), "{", `{"locale":"fr",`, 1)),
		"step_1 → step_2 → step_1 make a cycle":    planOf(loop(1, 1), wait(2, `,'next':'#1'`)),
		"step_4 is reached both from inside":       planOf(fork, wait(2, `,'next':'#4'`), wait(3, ""), wait(4, "")),
		"step_3 is reached both from inside":       planOf(`{'id':'#1','type':'condition','expression':'true','on_true':'#2','on_false':'#3'}`, loop(2, 1), wait(3, "")),
		"step_2 cannot be reached from the entry;": planOf(wait(1, ""), wait(3, `,'next':'#1'`), wait(2, `,'next':'#3'`)),
	} {
		_, faults := dsl.Parse(file)
		if assert.Len(t, faults, 1, want) {
			assert.Contains(t, faults[0].Message, want)
		}
	}
}

func TestAPlanPastALimitIsRefusedByTheLimitsName(t *testing.T) {
	waits := func(first, last int) string {
		var steps []string
		for id := first; id <= last; id++ {
			steps = append(steps, wait(id, ""))
		}
		return strings.Join(steps, ",")
	}
	inline := func(last int) []byte {
		return planOf(`{'id':'#1','type':'condition','expression':'true','on_true':[` + waits(2, last) + `]}`)
	}
	for _, file := range [][]byte{inline(256), planOf(loop(1, 1000), loop(2, 98), wait(3, ""))} {
		_, faults := dsl.Parse(file)
		assert.Empty(t, faults)
	}
	for limit, file := range map[string][]byte{
		"limit of 256 nodes":    inline(257),
		"limit of 256 nodes,":   planOf(waits(1, 10_000)),
		"limit of 100000 steps": planOf(loop(1, 1000), loop(2, 99), wait(3, "")),
		"of 100000 steps":       planOf(loop(1, 1000), loop(2, 1000), loop(3, 1000), loop(4, 1000), loop(5, 1000), loop(6, 1000), loop(7, 1000), wait(8, "")),
		"limit of 1000":         planOf(loop(1, 1001), wait(2, "")),
		"limit of 4 KiB":        planOf(`{'id':'#1','type':'condition','expression':'`+strings.Repeat("!", 4096)+`true','on_true':'#2'}`, wait(2, "")),
		"limit of 1 MiB":        planOf(wait(1, strings.Repeat(" ", 1<<20))),
		"limit of 32 levels":    []byte(strings.Repeat("[", 100_000)),
		"limit of ±64":          planOf(`{'id':'#1','type':'wait','seconds':1e99999999}`),
	} {
		_, faults := dsl.Parse(file)
		if assert.Len(t, faults, 1, limit) {
			assert.Contains(t, faults[0].Message, limit)
		}
	}
}

func TestRetriesBackOff(t *testing.T) {
	plan, faults := dsl.Parse(planOf(`{'id':'#1','type':'query','verb':'a.b','retry_policy':{'max_attempts':10,'initial_seconds':0.25}}`))
	require.Empty(t, faults)
	assert.Equal(t, time.Second, plan.Entry.Retry.Pause(3))
	assert.Equal(t, time.Minute, dsl.Retry{First: time.Minute, Fixed: true}.Pause(3))
}

// The parser has a JSON reader of its own, which must refuse what the shared one does.
func FuzzParse(f *testing.F) {
	f.Add(planOf(loop(1, 3), `{'id':'#2','type':'condition','expression':'\u0627\ud83d\ude00 ==','on_true':[`+wait(3, "")+`]}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		plan, faults := dsl.Parse(file)
		assert.Len(t, plan.Locate(faults), len(faults))
		if strings.HasPrefix(string(file), "{") && jsonx.Check(file, 0) != nil {
			require.Len(t, faults, 1)
			require.Empty(t, plan.Nodes)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	file := planOf(loop(1, 3), wait(2, `,'next':'#3'`), wait(3, ""))
	b.ReportAllocs()
	for b.Loop() {
		dsl.Parse(file)
	}
}

func ExampleParse() {
	plan, faults := dsl.Parse([]byte(`{
  "wosool": "0.1", "workspace": "shop", "entry": "step_1",
  "pipeline": [{"id": "step_1", "type": "wait", "seconds": 60, "next": "step_2"}]
}`))
	for i, at := range plan.Locate(faults) {
		fmt.Printf("%d:%d %s: %v\n", at.Line, at.Column, at.Path, faults[i])
	}
	// Output:
	// 3:72 pipeline[0].next: V2_DANGLING_REF: there is no step "step_2"; add it, or name another
}
