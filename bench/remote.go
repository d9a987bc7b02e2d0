package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A remote is any NIL server, and the write with which to load it.
type remote struct {
	client     nilhttp.ClientConfig
	verb, args string
	callers    int
}

func (r *remote) addFlags() {
	flag.StringVar(&r.client.URL, "url", "", "load this NIL server instead, with real writes; the credential is in NIL_TOKEN")
	flag.StringVar(&r.client.Grant, "grant", "", "with --url: the grant, if the server needs it named")
	flag.StringVar(&r.client.Workspace, "workspace", "", "with --url: the workspace, likewise")
	flag.StringVar(&r.verb, "verb", "services.create_client", "with --url: a verb that needs no approval")
	flag.StringVar(&r.args, "args", `{"name": "Client {n}", "phone": "+96655{n}"}`, "with --url: its args, in which {n} becomes seven digits")
	flag.IntVar(&r.callers, "callers", 64, "with --url: how many call at once")
}

func (r *remote) measure(ctx context.Context, p pace) ([]result, error) {
	r.client.Credential = system.Secret(os.Getenv("NIL_TOKEN"))
	idle := make(chan *caller, r.callers)
	for range r.callers {
		c, err := dial(ctx, r.client)
		if err != nil {
			return nil, err
		}
		defer c.conn.Close()
		idle <- c
	}
	var (
		s       samples
		done    atomic.Int64
		session = rand.Text() // so that no key was used by an earlier run
		write   = fmt.Sprintf(`{"verb":%s,"args":%s}`, nilwire.Args(r.verb), r.args)
		err     error
	)
	server := side{do: func(ctx context.Context, id string) error {
		c := <-idle
		defer func() { idle <- c }()
		return cmp.Or(c.act(strings.ReplaceAll(write, "{n}", id[len(id)-7:]), session+id), ctx.Err())
	}}
	for i := 0; i < p.rounds && err == nil; i++ {
		err = s.time(ctx, server, r.callers, p.each, &done)
	}
	return []result{{Name: fmt.Sprint("http/", r.callers), Ours: s.rate(), Median: s.latency(0.5), P99: s.latency(0.99)}}, err
}
