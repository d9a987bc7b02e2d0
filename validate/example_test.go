package validate_test

import (
	"fmt"
	"log"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

func ExampleSchemaOf() {
	type StayArgs struct {
		Nights int    `json:"nights" nil:"min=1,max=30"`
		Board  string `json:"board,omitzero" nil:"enum=half|full" jsonschema:"Meals, if any"`
	}
	schema, err := validate.SchemaOf[StayArgs]()
	fmt.Println(string(schema), err)
	// Output:
	// {"type":"object","properties":{"nights":{"type":"integer","minimum":1,"maximum":30},"board":{"type":"string","description":"Meals, if any","enum":["half","full"]}},"required":["nights"],"additionalProperties":false} <nil>
}

// hotel stands for the catalog that a speaker returns.
var hotel = nilwire.Catalog{Workspace: "hotel", Verbs: []nilwire.VerbInfo{{
	Name: "rooms.book", Granted: true, Tier: nilwire.High, Reversibility: nilwire.Reversible,
	Args: []byte(`{"type": "object", "required": ["from"], "properties": {"from": {"type": "string", "format": "date"}}}`),
}}}

func ExamplePlans_Check() {
	var plans validate.Plans
	verdict := plans.Check([]byte(`{"wosool": "0.1", "workspace": "hotel", "entry": "step_1", "pipeline": [
		{"id": "step_1", "type": "action", "skill": "rooms", "verb": "rooms.book", "args": {"from": "1 May"}, "next": "step_2"}
	]}`), nil, hotel)
	for _, d := range verdict.Diagnostics {
		fmt.Println(d.Code, d.Location)
	}
	// Output:
	// V5_ARG_TYPE pipeline[0].args.from
	// V2_DANGLING_REF pipeline[0].next
}

func ExamplePlanBrief() {
	_, verbs, _ := strings.Cut(validate.PlanBrief(hotel), "\n- ")
	fmt.Print(verbs)
	// Output: rooms.book {from: date}, skill "rooms", HIGH, REVERSIBLE
}

func ExampleArgs_Check() {
	type OrderArgs struct {
		Item     string          `json:"item"`
		Quantity int             `json:"quantity"`
		Price    nilwire.Decimal `json:"price,omitzero"`
	}
	schema, err := validate.SchemaOf[OrderArgs]()
	if err != nil {
		log.Fatal(err)
	}
	args, err := validate.NewArgs(schema, map[string]string{"qty": "quantity"})
	if err != nil {
		log.Fatal(err)
	}

	checked, _ := args.Check([]byte(`{"item": "tea", "qty": 12.0, "price": 1.50}`))
	fmt.Println(string(checked))

	_, refusal := args.Check([]byte(`{"item": "tea", "quantity": "12"}`))
	fmt.Println(refusal.Field, "|", refusal.Message)
	// Output:
	// {"item":"tea","price":1.50,"quantity":12}
	// quantity | quantity must be an integer, not the string "12"; send it without the quotes
}
