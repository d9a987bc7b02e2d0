package memstore_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
)

func ExampleOnRollback() {
	stock := 10
	err := memstore.New().Update(context.Background(), store.Scope{Workspace: "acme"}, func(ctx context.Context, _ store.Tx) error {
		stock -= 3
		memstore.OnRollback(ctx, func() { stock += 3 })
		return errors.New("the card was declined")
	})
	fmt.Println(err, stock)
	// Output: the card was declined 10
}
