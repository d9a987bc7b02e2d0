package sqlite_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/sqlite"
)

// The host's row and the store's record commit together.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "shop")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	s, err := sqlite.Open(ctx, filepath.Join(dir, "shop.db"), sqlite.Config{})
	if err != nil {
		panic(err)
	}
	defer s.Close()
	if _, err := s.DB().ExecContext(ctx, `CREATE TABLE payments (invoice TEXT)`); err != nil {
		panic(err)
	}

	err = s.Update(ctx, store.Scope{Workspace: "acme"}, func(ctx context.Context, tx store.Tx) error {
		tx.Put(store.Record{Key: store.Key{Kind: "receipt", ID: "INV-7"}, Value: []byte("paid")})
		_, err := tx.Conn().ExecContext(ctx, `INSERT INTO payments VALUES (?)`, "INV-7")
		return err
	})
	if err != nil {
		panic(err)
	}

	var invoice string
	err = s.DB().QueryRowContext(ctx, `SELECT invoice FROM payments`).Scan(&invoice)
	fmt.Println(invoice, err)
	// Output: INV-7 <nil>
}
