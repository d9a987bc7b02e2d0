package postgres_test

import (
	"context"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
)

// The store joins the host's pgx pool, and the host's SQL joins the update.
func Example() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		panic(err)
	}
	defer pool.Close()
	s, err := postgres.NewFromPool(ctx, pool, postgres.Config{})
	if err != nil {
		panic(err)
	}
	defer s.Close()

	err = s.Update(ctx, store.Scope{Workspace: "acme"}, func(ctx context.Context, tx store.Tx) error {
		tx.Put(store.Record{Key: store.Key{Kind: "receipt", ID: "INV-7"}, Value: []byte("paid")})
		// With sqlc, this is db.New(postgres.Pgx(tx.Conn())).InsertPayment(ctx, "INV-7").
		_, err := postgres.Pgx(tx.Conn()).Exec(ctx, `INSERT INTO payments (invoice) VALUES ($1)`, "INV-7")
		return err
	})
	if err != nil {
		panic(err)
	}
}
