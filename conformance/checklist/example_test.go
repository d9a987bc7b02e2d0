package checklist_test

import (
	"fmt"

	"github.com/nilscript-go/nilscript/conformance/checklist"
)

func ExampleAssertions() {
	for _, a := range checklist.Assertions()[:2] {
		fmt.Println(a.ID, a.Clause, a.Claim)
	}
	// Output:
	// ENV-1 §5 An envelope with a member too many is turned away
	// ENV-2 §5 Naming another grant or workspace gets a refusal
}
