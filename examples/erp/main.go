// Command erp is an existing application that adds agents without changing its
// tables. Its verbs are built at start-up from its own metadata, the approval page
// sits behind its own login, and the engine's records are in a store of its own.
//
// It serves two companies on loopback, from a temporary database, until Ctrl-C.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"time"
	_ "time/tzdata"

	"github.com/nilscript-go/nilscript/system"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := serve(ctx)
	if stop(); err != nil && !errors.Is(err, http.ErrServerClosed) {
		log.Fatal(err)
	}
}

func serve(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "erp-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := openDB(filepath.Join(dir, "erp.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	a, err := newApp(ctx, db)
	if err != nil {
		return err
	}
	config, err := a.engineConfig(ctx)
	if err != nil {
		return err
	}
	sys, err := system.New(config)
	if err != nil {
		return err
	}
	defer sys.Close(context.WithoutCancel(ctx))
	if err := a.mount(sys); err != nil {
		return err
	}
	return listen(ctx, a, sys)
}

func listen(ctx context.Context, a *app, sys *system.System) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	for _, c := range companies {
		if err := a.addCompany(ctx, c); err != nil {
			return err
		}
		secret, err := enrol(ctx, sys, c)
		path, again := a.loginPath(ctx, c.ID+".manager")
		if err := errors.Join(err, again); err != nil {
			return err
		}
		fmt.Printf("%s\n  manager: http://%[2]s%[3]s\n  agent:   NIL_TOKEN=%[4]s nilscript schema --brief --url http://%[2]s --grant %[5]s\n",
			c.ID, listener.Addr(), path, string(secret), agentID)
	}
	server := &http.Server{Handler: a.mux, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.Serve(listener)
}
