package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/validate"
)

// A server is a live system, as the flags name it.
type server struct {
	url, grant string
	plainHTTP  bool
}

func (s *server) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.url, "url", "", "the `URL` of the system")
	cmd.Flags().StringVar(&s.grant, "grant", "", "the `ID` of the grant that NIL_TOKEN is for")
	cmd.Flags().BoolVar(&s.plainHTTP, "allow-plain-http", false, "send NIL_TOKEN unencrypted to another machine")
}

// A remote is a speaker that says it is in the workspace of a plan.
type remote struct {
	*nilhttp.Client
	config nilhttp.ClientConfig
}

func (s *server) speaker(cmd *cobra.Command, workspace string) (remote, error) {
	c := nilhttp.ClientConfig{
		URL: s.url, Grant: s.grant, Workspace: workspace, Credential: system.Secret(os.Getenv("NIL_TOKEN")),
		AllowPlainHTTP: s.plainHTTP, Logger: logger(cmd),
	}
	switch {
	case s.url == "" || s.grant == "":
		return remote{}, errors.New("give both --url URL and --grant ID")
	case c.Credential == "":
		return remote{}, fmt.Errorf("NIL_TOKEN is not set; set it to the credential of the grant %q", s.grant)
	}
	client, err := nilhttp.NewClient(c)
	return remote{client, c}, err
}

// Catalog gives the grant's own even if the plan names another workspace, so
// that this is reported as a fault of the plan, with its line.
func (r remote) Catalog(ctx context.Context) (nilwire.Catalog, error) {
	catalog, err := r.Client.Catalog(ctx)
	if catalog.Refusal == nil || catalog.Refusal.Field != "workspace" {
		return catalog, err
	}
	r.config.Workspace = ""
	anywhere, err := nilhttp.NewClient(r.config)
	if err != nil {
		return catalog, err
	}
	return anywhere.Catalog(ctx)
}

func logger(cmd *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// A source is where catalogs come from: a file or a live system.
type source struct {
	server
	context string
}

func (s *source) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.context, "context", "", "a `FILE` with the verbs and scopes, in place of a live system")
	s.server.addFlags(cmd)
}

// withPlan reads a plan, and the catalogs to hold it against.
func (s *source) withPlan(cmd *cobra.Command, name, input string) (planFile, []nilwire.Catalog, error) {
	plan, err := readPlan(cmd, name, input)
	if err != nil {
		return plan, nil, err
	}
	catalogs, err := s.catalogs(cmd, plan.workspace())
	return plan, catalogs, err
}

func (s *source) catalogs(cmd *cobra.Command, workspace string) ([]nilwire.Catalog, error) {
	if live := s.url != "" || s.grant != ""; live == (s.context != "") {
		return nil, errors.New("give either --context FILE, or --url URL with --grant ID")
	}
	if s.context != "" {
		return parseFile(cmd, s.context, validate.ReadCatalogs)
	}
	speaker, err := s.speaker(cmd, workspace)
	if err != nil {
		return nil, err
	}
	catalog, err := speaker.Catalog(cmd.Context())
	if err == nil && catalog.Refusal != nil {
		err = catalog.Refusal
	}
	return []nilwire.Catalog{catalog}, err
}
