package web

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
)

// A Route answers a request, or returns an error before it has written anything.
// The caller gets a [Problem] as it is, and any other error as [Explain] words it.
type Route func(w http.ResponseWriter, r *http.Request) error

// Handler serves one route. A nil log is [slog.Default].
func Handler(log *slog.Logger, route Route) http.Handler {
	log = cmp.Or(log, slog.Default())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limitReadTime(w, r)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		err := route(w, r)
		if err == nil {
			return
		}
		problem, ok := errors.AsType[*Problem](err)
		if !ok {
			problem = Explain(r.Context(), log, r.Pattern, err)
		}
		switch problem.Status {
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.Header().Set("Connection", "close") // answer a stranger without waiting for their body
		case http.StatusRequestEntityTooLarge, http.StatusRequestTimeout:
			w.Header().Set("Connection", "close")
		case http.StatusServiceUnavailable:
			w.Header().Set("Retry-After", "1")
		}
		_ = write(w, r, problem.Status, ProblemType, problem) // a Problem always has a JSON form
	})
}

// Mux serves routes by their patterns, each a method and a path under prefix.
// Any other request gets a problem.
func Mux(log *slog.Logger, prefix string, routes map[string]Route) *http.ServeMux {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for pattern, route := range routes {
		method, path, _ := strings.Cut(pattern, " ")
		mux.Handle(method+" "+prefix+path, Handler(log, route))
		methods[path] = append(methods[path], method)
	}
	for path, allowed := range methods {
		slices.Sort(allowed)
		mux.Handle(prefix+path, Handler(log, func(w http.ResponseWriter, _ *http.Request) error {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			return Fail(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, " or "))
		}))
	}
	mux.Handle("/", Handler(log, func(http.ResponseWriter, *http.Request) error {
		return Fail(http.StatusNotFound, "there is no such route; this handler's are under %s", prefix)
	}))
	return mux
}

// Bearer returns the request's bearer token, or nothing.
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
