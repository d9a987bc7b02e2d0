package audit_test

import (
	"context"
	"fmt"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
)

// The engine appends for you. This is how an engine of your own would.
func Example() {
	ctx, s := context.Background(), memstore.New()
	err := s.Update(ctx, store.Scope{Workspace: "acme"}, func(ctx context.Context, tx store.Tx) error {
		trail, err := audit.Open(ctx, tx)
		if err != nil {
			return err
		}
		return trail.Append(audit.Entry{
			Record: audit.Record{Proposal: "p_1", Verb: "billing.refund", State: nilwire.StateProposed, Policy: trail.Keep([]byte(`{}`))},
			Detail: &audit.Detail{Preview: nilwire.Preview{"en": "Refund SAR 80.00"}},
		})
	})
	if err != nil {
		panic(err)
	}

	checkpoint, _ := audit.Verify(ctx, s.Read("acme"))
	story, _ := audit.Explain(ctx, s.Read("acme"), "p_1")
	fmt.Println(checkpoint.Size, story.State, story.Preview["en"])
	// Output: 1 proposed Refund SAR 80.00
}
