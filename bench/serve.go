package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"sync"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/verb"
)

// serve offers the benchmark's verb over HTTP, on loopback and a new database,
// until ctx ends. It prints the command that loads it.
func serve(ctx context.Context, kind string) (err error) {
	var (
		db                  = &database{}
		records store.Store = memstore.New()
		pay                 = payVerb(action)
	)
	if kind == "memory" {
		pay.Execute = verb.InTx(new(paymentsInMemory).insert)
	} else if db, err = newDatabase(ctx, kind); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.close()) }()
	if kind != "memory" {
		if records, err = openStore(ctx, db); err != nil {
			return err
		}
	}
	sys, err := startEngine(ctx, db, records, pay)
	if err != nil {
		return err
	}
	_, secret, err := sys.Owner(workspace, "bench").IssueCredential(ctx, agentID)
	if err != nil {
		return err
	}
	server := httptest.NewServer(nilhttp.NewHandler(sys, nilhttp.Config{}))
	defer server.Close()
	fmt.Printf("NIL_TOKEN=%s go run . --url %s --verb billing.pay --args '{\"invoice\": \"INV-{n}\"}'\n", string(secret), server.URL)
	<-ctx.Done()
	return nil
}

type paymentsInMemory struct{ rows sync.Map }

func (m *paymentsInMemory) insert(ctx context.Context, call verb.Call, p payment) (verb.Outcome, error) {
	m.rows.Store(call.Key, p)
	memstore.OnRollback(ctx, func() { m.rows.Delete(call.Key) })
	return verb.Outcome{Entity: nilwire.Entity{Type: "payment", ID: call.Key}}, nil
}
