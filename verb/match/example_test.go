package match_test

import (
	"errors"
	"fmt"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/verb/match"
)

func ExampleOne() {
	customers := []match.Record{
		{ID: "c1", Name: "İnci Tekstil"},
		{ID: "c2", Name: "Acme Trading"},
		{ID: "c3", Name: "Acme Foods"},
	}
	var call everyone // in a verb, pass its Call

	record, _ := match.One(call, "customer", "inci tekstil", customers)
	fmt.Println(record.ID, record.Name)

	_, err := match.One(call, "customer", "acme", customers)
	if refusal, ok := errors.AsType[*nilwire.Refusal](err); ok {
		fmt.Println(refusal, refusal.Candidates)
	}
	// Output:
	// c1 İnci Tekstil
	// AMBIGUOUS: customer "acme" matches 2 records; send the id of the one meant [{c3 Acme Foods partial} {c2 Acme Trading partial}]
}

func ExampleFold() {
	fmt.Println(match.Fold("  Café  MÜLLER-Straße ٤٢"))
	// Output: cafe muller strasse 42
}
