package guard_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/nilscript-go/nilscript/dsl/guard"
)

func Example() {
	g, err := guard.Parse(`$.amount <= 500 && $.warehouse in ["north", "south"]`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.Eval(map[string]any{"amount": "499.99", "warehouse": "north"}))
	fmt.Println(g.Eval(map[string]any{"amount": json.Number("500.01"), "warehouse": "north"}))
	fmt.Println(g.Eval(map[string]any{"amount": "plenty", "warehouse": "north"}))
	// Output:
	// true <nil>
	// false <nil>
	// false "$.amount <= 500" compares a string with a number, which <= cannot do
}

func ExampleGuard_Check() {
	facts := &guard.Type{Kind: guard.Object, Members: map[string]*guard.Type{
		"paid": {Kind: guard.Bool},
	}}
	g, err := guard.Parse(`$.paid > 0 || $.total > 0`)
	if err != nil {
		log.Fatal(err)
	}
	for _, fault := range g.Check(facts) {
		fmt.Println(fault)
	}
	// Output:
	// $ has no member "total"
	// "$.paid > 0" compares true or false with a number, which > cannot do
}
