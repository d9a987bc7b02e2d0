package main

import (
	"context"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
	"github.com/nilscript-go/nilscript/store/sqlite"
)

type closingStore interface {
	store.Store
	Close() error
}

func openStore(ctx context.Context, db *database) (s closingStore, err error) {
	if db.schema == "" {
		s, err = sqlite.Open(ctx, db.address, sqlite.Config{ExclusiveFile: true}) // the peer's driver has other files
	} else {
		s, err = postgres.Open(ctx, db.address, postgres.Config{})
	}
	if err != nil {
		return nil, err
	}
	db.onClose(s.Close)
	_, err = s.Read(workspace).Conn().ExecContext(ctx, createTable)
	return s, err
}

func checkRows(ctx context.Context, s store.Store, want int) error {
	var got int
	if err := s.Read(workspace).Conn().QueryRowContext(ctx, countRows).Scan(&got); err != nil {
		return err
	}
	return expect("rows", got, want)
}
