package checklist

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
)

// requests rewrites the path and the body of each request.
func requests(old, replacement string) flaw {
	return flaw{handler: func(sound http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(strings.NewReader(strings.Replace(string(body), old, replacement, 1)))
			r.URL.Path, r.ContentLength = strings.Replace(r.URL.Path, old, replacement, 1), -1
			sound.ServeHTTP(w, r)
		})
	}}
}

// responses rewrites the body of each response under a path.
func responses(path, old, replacement string) flaw {
	return flaw{handler: func(sound http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasPrefix(r.URL.Path, path) {
				sound.ServeHTTP(w, r)
				return
			}
			kept := httptest.NewRecorder()
			sound.ServeHTTP(kept, r)
			w.Header().Set("Content-Type", kept.Header().Get("Content-Type"))
			w.WriteHeader(kept.Code)
			_, _ = w.Write(bytes.ReplaceAll(kept.Body.Bytes(), []byte(old), []byte(replacement)))
		})
	}}
}

func brokenHandlers() []breakage {
	obliging := flaw{handler: func(sound http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/nil/v0.1/decide" {
				sound.ServeHTTP(w, r)
			}
		})
	}}
	oneAllowance := flaw{handler: func(sound http.Handler) http.Handler {
		var heard atomic.Int64
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, limitedPath) && heard.Add(1) > grantBurst {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			sound.ServeHTTP(w, r)
		})
	}}
	return []breakage{
		{name: "has one rate limit for all tenants", fails: "H-ISO-4", saying: "throttles another", flaw: oneAllowance},
		{name: "has no health signal", fails: "H-OPS-1", saying: "health", flaw: requests("/health", "/gone")},
		{name: "ignores an unknown member", fails: "ENV-1", saying: "and not turned away", flaw: requests(`"priority":"urgent",`, "")},
		{name: "reads any performative as PROPOSE", fails: "ENV-3", saying: "EXECUTE was answered with 200", flaw: requests("EXECUTE", "PROPOSE")},
		{name: "takes DECIDE from a speaker", fails: "G3-1", saying: "DECIDE from a speaker was answered with 200", flaw: obliging},
		{name: "has no rate limit", fails: "H-RTL-1", saying: "does not give the rate limits", flaw: requests(limitedPath, "")},
		{name: "rewords the preview for the owner", fails: "SRF-1", saying: "as it was stored", flaw: responses(pagePath, "Take", "Accept")},
		{name: "shows a model's confidence", fails: "SRF-3", saying: "the owner is shown", flaw: responses(pagePath, "</main>", "97% sure</main>")},
		{name: "lets a model decide", fails: "BND-1", saying: "offers the tool nil_decide", flaw: responses(mcpPath, `"nil_rollback"`, `"nil_decide"`)},
		{name: "leaks an upstream key", fails: "BND-2", saying: "a secret fact left", flaw: responses(mcpPath, accountName, upstreamKey)},
	}
}
