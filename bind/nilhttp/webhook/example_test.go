package webhook_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
)

func ExampleNewSender() {
	ctx := context.Background()
	sender := must(webhook.NewSender(webhook.Config{Key: key})) // 32 random bytes, the same on every node
	defer sender.Close()
	sys := must(system.New(system.Config{Store: memstore.New(), Webhook: sender.Send}))
	defer sys.Close(ctx)

	endpoint := must(sys.Owner("ws_shop", "setup").AddEndpoint(ctx, "https://hooks.example/nil", ""))
	fmt.Println(strings.HasPrefix(sender.Secret(endpoint), "whsec_")) // give the secret to the receiver
	// Output: true
}

func ExampleVerifier() {
	sender := must(webhook.NewSender(webhook.Config{Key: key, AllowPrivateAddresses: true}))
	endpoint := system.Endpoint{ID: "ep_1"} // as Owner.AddEndpoint returns it

	verifier := must(webhook.NewVerifier(sender.Secret(endpoint)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d, err := verifier.Verify(r)
		if err != nil {
			http.Error(w, "not verified", http.StatusUnauthorized)
			return
		}
		fmt.Println(d.Envelope.ID, d.Sequence, d.Event.Kind)
	}))
	defer server.Close()

	endpoint.URL = server.URL
	fmt.Println(sender.Send(context.Background(), endpoint, event)) // the engine's outbox does this
	// Output:
	// e_12345678 41 suspended
	// <nil>
}
