package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/approval"
	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilmcp"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A front is a site behind every interface, on loopback.
type front struct {
	*site
	url     string
	token   system.Secret
	command string // the path of nilscript
	dir     string // where it runs
}

const mcpPath, ownerPath, pagePath = "/mcp", "/owner", "/page"

func buildCommand(b *testing.B) (path string) {
	path = filepath.Join(b.TempDir(), "nilscript")
	said, err := exec.CommandContext(b.Context(), "go", "build", "-C", "..", "-o", path, "./cmd/nilscript").CombinedOutput()
	require.NoError(b, err, "%s", said)
	return path
}

func newFront(b *testing.B, s *site, command string) *front {
	_, token, err := s.owner().IssueCredential(b.Context(), agentID)
	require.NoError(b, err)
	server := s.serve(b)
	b.Cleanup(server.Close)
	return &front{s, server.URL, token, command, b.TempDir()}
}

func (s *site) serve(b *testing.B) *httptest.Server {
	signIn := func(*http.Request) (*system.Owner, error) { return s.owner(), nil }
	owners, err := nilhttp.NewOwnerHandler(signIn, nilhttp.OwnerConfig{})
	require.NoError(b, err)
	page, err := approval.New(signIn, approval.Config{})
	require.NoError(b, err)

	mux := http.NewServeMux()
	mux.Handle(nilhttp.Prefix, nilhttp.NewHandler(s.System, nilhttp.Config{}))
	mux.Handle(mcpPath, nilmcp.NewHandler(s.System, nilmcp.Config{}))
	mux.Handle(ownerPath+"/", http.StripPrefix(ownerPath, owners))
	mux.Handle(pagePath, page)
	return httptest.NewServer(mux)
}

// A job is one use of a feature, through one interface. The client's work is part of it.
type job = func(context.Context) error

// ways are the jobs of one feature. An interface that does not offer it has none.
type ways struct {
	inGo, overHTTP, overMCP, overStdio, onPage, byCommand job

	// reset, if there is one, is not timed.
	reset func(*testing.B)
}

func (w ways) time(b *testing.B, name string) {
	for i, do := range []job{w.inGo, w.overHTTP, w.overMCP, w.overStdio, w.onPage, w.byCommand} {
		if do == nil {
			continue
		}
		b.Run(name+"/"+[]string{"go", "http", "mcp", "stdio", "page", "cli"}[i], func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, do(b.Context()))
				if w.reset != nil {
					b.StopTimer()
					w.reset(b)
					b.StartTimer()
				}
			}
		})
	}
}

// speaking returns a job for each of a grant's speakers.
func (f *front) speaking(b *testing.B, grant string, with func(nilwire.Speaker) job) ways {
	return ways{
		inGo:      with(f.Speaker(workspace, grant)),
		overHTTP:  with(wiretest.HTTP(b, f.System, workspace, grant)),
		overMCP:   with(wiretest.MCP(b, f.System, workspace, grant)),
		overStdio: with(wiretest.Stdio(b, f.command, f.System, workspace, grant)),
	}
}

func (f *front) connect(b *testing.B) *mcp.ClientSession {
	return wiretest.Connect(b, f.url+mcpPath, f.token)
}

func (f *front) launch(b *testing.B) *mcp.ClientSession {
	return wiretest.Launch(b, f.command, f.url, agentID, f.token)
}

func (f *front) request(method, path, contentType, body string) job {
	return func(ctx context.Context) error {
		r, err := http.NewRequestWithContext(ctx, method, f.url+path, strings.NewReader(body))
		if err != nil {
			return err
		}
		r.Header.Set("Content-Type", contentType)
		answer, err := http.DefaultClient.Do(r)
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		if _, err = io.Copy(io.Discard, answer.Body); answer.StatusCode/100 != 2 {
			return fmt.Errorf("%s: %s", path, answer.Status)
		}
		return err
	}
}

func (f *front) get(route string) job {
	return f.request(http.MethodGet, ownerPath+nilhttp.Prefix+route, "", "")
}

func (f *front) post(route, body string) job {
	return f.request(http.MethodPost, ownerPath+nilhttp.Prefix+route, "application/json", body)
}

func (f *front) view(query string) job { return f.request(http.MethodGet, pagePath+"?"+query, "", "") }

// submit follows the page's redirect, as a browser does.
func (f *front) submit(form string) job {
	return f.request(http.MethodPost, pagePath, "application/x-www-form-urlencoded", form)
}

// exec times a whole process.
func (f *front) exec(args ...string) job {
	return func(ctx context.Context) error {
		var said strings.Builder
		cmd := exec.CommandContext(ctx, f.command, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = f.dir, append(os.Environ(), "NIL_TOKEN="+string(f.token)), &said
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("nilscript %s: %w: %.500s", args[0], err, &said)
		}
		return nil
	}
}

func (f *front) execOnServer(args ...string) job {
	return f.exec(append(args, "--url", f.url, "--grant", agentID)...)
}

func (f *front) execOnDatabase(args ...string) job {
	return f.exec(append(args, "--db", f.db.address, "--workspace", workspace)...)
}

// file writes one where the command runs, and returns its name.
func (f *front) file(b *testing.B, text string) string {
	name := f.id()
	require.NoError(b, os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
	return name
}

func (f *front) runPlan(b *testing.B, plan, input string) job {
	return f.execOnServer("run", "--db", "runs.db", "--input", "@"+f.file(b, input), f.file(b, plan))
}
