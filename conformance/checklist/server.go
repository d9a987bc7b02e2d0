package checklist

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A Server is a system at a URL, written in any language. The kit holds only an
// agent's credential for it, and so checks what an agent can see.
type Server struct {
	URL              string
	Credential       system.Secret
	Grant, Workspace string

	// AllowWrites must be set: the checks commit the samples, many times over.
	AllowWrites bool

	// AllowPlainHTTP lets the credential travel unencrypted to another machine.
	AllowPlainHTTP bool

	// MCPPath is where MCP is served under URL, if it is.
	MCPPath string

	// Samples should be repeatable, since all the checks share one workspace.
	Samples []Sample

	// Observe are queries that list the records which the samples write.
	Observe []nilwire.Query
}

// ErrWrites is what [Dial] returns unless [Server.AllowWrites] is set.
var ErrWrites = errors.New("conformance: the checks make real writes, which have not been allowed")

// Dial reaches a server, and proposes each sample once.
func Dial(ctx context.Context, s Server) (*Target, error) {
	if !s.AllowWrites {
		return nil, ErrWrites
	}
	samples, err := samplesOf(s.Samples)
	if err != nil {
		return nil, err
	}
	target := &Target{url: strings.TrimSuffix(s.URL, "/"), samples: samples, transport: http.DefaultTransport.(*http.Transport).Clone()}
	if s.MCPPath != "" {
		target.mcpURL = target.url + "/" + strings.TrimPrefix(s.MCPPath, "/")
	}
	client, err := nilhttp.NewClient(nilhttp.ClientConfig{
		URL: s.URL, Credential: s.Credential, Grant: s.Grant, Workspace: s.Workspace, AllowPlainHTTP: s.AllowPlainHTTP,
		Transport: target.transport, Timeout: patience, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	target.remote = &remote{s, client}
	if _, err := target.remote.observe(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("conformance: %w", err), target.Close(ctx))
	}
	if err := target.survey(ctx); err != nil {
		return nil, err
	}
	return target, nil
}

type remote struct {
	Server
	speaker nilwire.Speaker
}

func (r *remote) agent(t *trial) *agent {
	a := &agent{trial: t, speaker: r.speaker, secret: r.Credential, who: nilwire.Header{Grant: r.Grant, Workspace: r.Workspace}}
	if len(r.Observe) > 0 {
		a.view = r.observe
	}
	return a
}

// observe makes a record of each item of each list that the queries answer, and
// of each other member. An item is known by its content, as it need have no id.
func (r *remote) observe(ctx context.Context) (found []Record, _ error) {
	for i, q := range r.Observe {
		answer, err := r.speaker.Query(ctx, q)
		if err == nil && answer.Refusal != nil {
			err = answer.Refusal
		}
		if err != nil {
			return nil, fmt.Errorf("the query %s: %w", q.Verb, err)
		}
		if answer.Partial {
			return nil, fmt.Errorf("the query %s lists only some of its records; give it args that list them all", q.Verb)
		}
		tree, err := jsonx.Tree(answer.Data)
		if err != nil {
			return nil, err
		}
		members, _ := tree.(map[string]any)
		for name, member := range members {
			found = append(found, recordsIn(q.Verb, fmt.Sprint(i, name), member)...)
		}
	}
	return found, nil
}

func recordsIn(kind, name string, member any) (found []Record) {
	items, isList := member.([]any)
	if !isList {
		return []Record{{Kind: kind, ID: name, Value: string(encode(member))}}
	}
	seen := map[string]int{}
	for _, item := range items {
		text := string(encode(item))
		seen[text]++
		found = append(found, Record{Kind: kind, ID: fmt.Sprint(name, text, seen[text])})
	}
	return found
}
