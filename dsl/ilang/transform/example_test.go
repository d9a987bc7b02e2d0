package transform_test

import (
	"context"
	"os"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/transform"
)

// A host's own tests can call a verb with no engine.
func ExampleFuncs() {
	for _, f := range transform.Funcs() {
		if f.Verb == "RANK" {
			rank, _ := f.Prepare(ilang.Modifiers{"srt": "total", "top": "1"})
			top, _ := rank(context.Background(), ilang.Of("id,total\n1,9.50\n2,120\n").As(ilang.CSV, 0))
			_ = top.Write(os.Stdout)
		}
	}
	// Output:
	// id,total
	// 2,120
}
