package wiretest

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// HTTP returns the grant's speaker by way of a loopback server and the HTTP
// client, until the test ends. The grant must be loaded: a credential is issued
// for it, which leaves one record in the trail. The client makes no retry, so
// the test sees each fault.
func HTTP(t testing.TB, sys *system.System, workspace, grantID string) nilwire.Speaker {
	t.Helper()
	client, err := nilhttp.NewClient(nilhttp.ClientConfig{
		URL:        serve(t, nilhttp.NewHandler(sys, nilhttp.Config{Logger: logger(t)})),
		Credential: issue(t, sys, workspace, grantID),
		Grant:      grantID, Workspace: workspace, Attempts: 1,
	})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func serve(t testing.TB, h http.Handler) (url string) {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func issue(t testing.TB, sys *system.System, workspace, grantID string) system.Secret {
	t.Helper()
	_, secret, err := sys.Owner(workspace, "wiretest").IssueCredential(t.Context(), grantID)
	require.NoError(t, err)
	return secret
}

func logger(t testing.TB) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }
