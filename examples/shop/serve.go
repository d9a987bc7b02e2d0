package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/nilscript-go/nilscript/bind/approval"
	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilhttp/ratelimit"
	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/bind/nilmcp"
	"github.com/nilscript-go/nilscript/grant"
)

// ready is the first line on standard output. Scripts depend on it.
type ready struct {
	SpeakerURL string            `json:"speaker_url"`
	MCPURL     string            `json:"mcp_url"`
	OwnerURL   string            `json:"owner_url"`
	OwnerToken string            `json:"owner_token"`
	Tokens     map[string]string `json:"tokens"`
}

const mcpPath = "/mcp"

// serve runs the shop until ctx ends.
func serve(ctx context.Context, o options, stdout, stderr io.Writer) (err error) {
	// A bad file or a busy port stops the start before any credential has changed.
	grants, err := readGrants(o.grantFiles)
	if err != nil {
		return err
	}
	agents, err := listen(ctx, "--addr", o.addr)
	if err != nil {
		return err
	}
	defer agents.Close()
	owners, err := listen(ctx, "--owner-addr", o.ownerAddr)
	if err != nil {
		return err
	}
	defer owners.Close()

	log := slog.New(slog.NewTextHandler(stderr, nil))
	e, err := start(ctx, o, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.stop(ctx)) }()

	limiter, err := ratelimit.New(e.System, ratelimit.Limits{Grant: ratelimit.Rate{PerSecond: float64(o.rate)}, Logger: log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, limiter.Flush(context.WithoutCancel(ctx))) }()
	agents.Handle(nilhttp.Prefix, nilhttp.NewHandler(e.System, nilhttp.Config{Limiter: limiter, Logger: log}))
	agents.Handle(mcpPath, nilmcp.NewHandler(e.System, nilmcp.Config{Limiter: limiter, Logger: log}))

	door := newDoor(e.System, grants[0].Workspace, owners.port())
	if err := mountOwner(owners.ServeMux, door, e.webhooks, log); err != nil {
		return err
	}

	r := ready{SpeakerURL: agents.url(), MCPURL: agents.url() + mcpPath, OwnerURL: owners.url(), OwnerToken: door.token}
	if r.Tokens, err = e.admit(ctx, grants); err != nil {
		return err
	}
	if err := json.NewEncoder(stdout).Encode(r); err != nil {
		return err
	}
	welcome(stderr, r, door, grants)
	return serveUntilDone(ctx, log, agents, owners)
}

// mountOwner serves the owner's API and page, on a port that no agent is given.
func mountOwner(mux *http.ServeMux, door *door, webhooks *webhook.Sender, log *slog.Logger) error {
	api, err := nilhttp.NewOwnerHandler(door.owner, nilhttp.OwnerConfig{Webhooks: webhooks, Logger: log})
	if err != nil {
		return err
	}
	page, err := approval.New(door.owner, approval.Config{Logger: log})
	if err != nil {
		return err
	}
	mux.Handle(nilhttp.Prefix, api)
	mux.Handle("/{$}", page)
	mux.HandleFunc("GET /sign-in", door.signIn)
	return nil
}

// welcome tells a person what to do next. Standard error may be a log, so it
// holds no lasting credential.
func welcome(stderr io.Writer, r ready, door *door, grants []grant.Grant) {
	fmt.Fprintf(stderr, `The shop is open. Press Ctrl-C to close it.

To approve what agents ask for in %s, open this link, which works once:
  %s

To connect an MCP client, give it this server, over streamable HTTP:
  %s
with the header "Authorization: Bearer TOKEN", where TOKEN is what "tokens" has
for %s on standard output. Tokens are new at each start.
`, door.workspace, r.OwnerURL+door.link(), r.MCPURL, grants[0].ID)
	for _, g := range grants {
		if refusal := g.Live(time.Now()); refusal != nil {
			fmt.Fprintf(stderr, "\nNote: %s.\n", refusal.Message)
		}
	}
}
