package nilhttp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

func Example() {
	ctx := context.Background()
	stock := verb.Read[struct{}, map[string]int]{
		Name: "shop.stock",
		Run: func(context.Context, verb.Call, struct{}) (map[string]int, error) {
			return map[string]int{"cardamom": 12}, nil
		},
	}
	sys := must(system.New(system.Config{Store: memstore.New(), Verbs: []verb.Verb{stock}}))
	defer sys.Close(ctx)

	// The host serves agents, and the owner gives one a credential.
	server := httptest.NewServer(nilhttp.NewHandler(sys, nilhttp.Config{}))
	defer server.Close()
	owner := sys.Owner("ws_shop", "setup")
	if err := owner.LoadGrant(ctx, grant.Grant{ID: "clerk", Audience: grant.Automation, Scopes: []string{"shop.*"}}); err != nil {
		panic(err)
	}
	_, credential, err := owner.IssueCredential(ctx, "clerk")
	if err != nil {
		panic(err)
	}

	// The agent's client is a speaker like any other.
	client := must(nilhttp.NewClient(nilhttp.ClientConfig{URL: server.URL, Credential: credential}))
	fmt.Println(string(must(client.Query(ctx, nilwire.Query{Verb: "shop.stock"})).Data))
	fmt.Println(must(client.Propose(ctx, nilwire.Propose{Verb: "shop.burn"})).Refusal.Code)
	// Output:
	// {"cardamom":12}
	// UNKNOWN_VERB
}

// A remote agent proposes, commits, and waits until the owner has decided.
func ExampleClient_Watch() {
	ctx := context.Background()
	client := must(nilhttp.NewClient(nilhttp.ClientConfig{URL: "https://shop.example", Credential: system.Secret(os.Getenv("NIL_TOKEN"))}))
	defer client.Close()

	p := must(client.Propose(ctx, nilwire.Propose{Verb: "commerce.process_refund", Args: []byte(`{"order_id": "SO-1001"}`)}))
	if p.Refusal != nil {
		fmt.Println(p.Refusal)
		return
	}
	status := must(client.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: p.ID}))
	for status.Refusal == nil && !status.State.Final() {
		status = must(client.Watch(ctx, p.ID, status.State))
	}
	fmt.Println(status.State, status.Refusal)
}

func ExampleNewOwnerHandler() {
	var (
		sys       *system.System
		sessionOf func(*http.Request) (tenant, user string, ok bool) // the host's own sign-in
	)
	handler := must(nilhttp.NewOwnerHandler(func(r *http.Request) (*system.Owner, error) {
		tenant, user, ok := sessionOf(r)
		if !ok {
			return nil, errors.New("not signed in")
		}
		return sys.Owner(tenant, "dashboard:"+user), nil
	}, nilhttp.OwnerConfig{}))

	http.NewServeMux().Handle("/admin/", http.StripPrefix("/admin", handler))
}
