package services

import (
	"context"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/verb"
)

// ListClients binds services.list_clients.
type ListClients struct {
	// Search gives each client their own id as Subject.
	Search profile.Search
	List   profile.List
}

// ListClientsArgs are the args of services.list_clients.
type ListClientsArgs struct {
	Name string `json:"name"`
}

// A ClientList answers services.list_clients.
type ClientList struct {
	verb.Coverage
	Clients []profile.Ref `json:"clients"`
}

// Read returns the verb, for a backend to adjust.
func (b ListClients) Read() (verb.Read[ListClientsArgs, ClientList], error) {
	return verb.Read[ListClientsArgs, ClientList]{
		Name: "services.list_clients", Version: version, Skill: "client",
		Description: "List clients, with their ids. If the answer is partial, narrow it by name.",
		Args:        schema.Args(schema.Optional("name", schema.Text(), "Keep the clients whose names have all of these words.")),
		Run:         b.run,
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b ListClients) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Read, languages)
}

func (b ListClients) run(ctx context.Context, call verb.Call, args ListClientsArgs) (list ClientList, err error) {
	list.Clients, list.Partial, err = declare.Matching(ctx, call, b.List, b.Search, args.Name)
	return list, err
}
