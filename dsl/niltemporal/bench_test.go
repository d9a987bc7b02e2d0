package niltemporal_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/niltemporal"
	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func BenchmarkRun(b *testing.B) {
	loop := func(items int, body string) run.Request {
		request := runtest.Request("", runtest.Plan("halt", fmt.Sprintf(
			"1 foreach 'items':'$.input.all','as':'n','max_items':%d,'body':'#2'\n2 %s", items, body)))
		request.Input = []byte(`{"all":[` + strings.Repeat(`"a",`, items-1) + `"a"]}`)
		return request
	}
	three := runtest.Request("", runtest.Plan("halt", "1 create a >2\n2 create b >3\n3 create c"))
	lines := `{"lines":[` + strings.Repeat(`{"item":"Pallet & crate","quantity":12,"price":"120.25"},`, 999) + `{}]}`

	for _, c := range []struct {
		name    string
		request run.Request
		atOnce  int
	}{
		{"3 actions", three, 1},
		{"64 runs of 3 actions", three, 64},
		{"a loop of 10", loop(10, "create $.item.n"), 1},
		{"a loop of 1000", loop(1000, "create $.item.n"), 1},
		{"an answer of 1000 lines", loop(1, "query 'verb':'commerce.product'"), 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b, answeringQueries([]byte(lines)))
			for b.Loop() {
				var runs errgroup.Group
				for range c.atOnce {
					runs.Go(func() error { return completed(r.run(c.request)) })
				}
				require.NoError(b, runs.Wait())
			}
		})
	}
}

func completed(report run.Report, err error) error {
	if err == nil && report.Status != run.Completed {
		return fmt.Errorf("the run is %s", report.Status)
	}
	return err
}

// A reciting speaker gives the same data in every answer.
type reciting struct {
	nilwire.Speaker
	data []byte
}

func (r reciting) Query(context.Context, nilwire.Query) (nilwire.Answer, error) {
	return nilwire.Answer{Data: r.data}, nil
}

func answeringQueries(data []byte) func(*niltemporal.Config) {
	return wrapping(func(speaker nilwire.Speaker) nilwire.Speaker { return reciting{speaker, data} })
}
