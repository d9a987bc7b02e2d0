package store_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
)

func Example() {
	ctx := context.Background()
	var s store.Store = memstore.New()
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	reminder := store.Key{Kind: "reminder", ID: "INV-7"}

	// The update is idempotent, so it is safe to retry after ErrInDoubt.
	for range 2 {
		scope := store.Scope{Workspace: "acme", Reads: []store.Key{reminder}}
		err := s.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error {
			records, err := tx.Get(ctx, reminder)
			if err != nil || records[0].Value != nil {
				return err
			}
			tx.Put(store.Record{Key: reminder, Value: []byte("call the customer"), Due: noon})
			tx.Append(store.Entry{Index: 0, Data: []byte("reminder set")})
			return nil
		})
		if err != nil {
			log.Fatal(err)
		}
	}

	for _, now := range []time.Time{noon.Add(-time.Minute), noon} {
		due, err := s.Due(ctx, store.DueQuery{Kind: "reminder", Now: now, Limit: 10})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(now.Format(time.Kitchen), due)
	}
	// Output:
	// 11:59AM []
	// 12:00PM [{acme {reminder INV-7}}]
}
