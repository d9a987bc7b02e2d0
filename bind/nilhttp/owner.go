package nilhttp

import (
	"cmp"
	"errors"
	"log/slog"
	"mime"
	"net/http"
	"strings"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/system"
)

// OwnerConfig adjusts the owners' handler. The zero value will do.
type OwnerConfig struct {
	// Webhooks is the system's sender, if it has one. An owner is then shown the
	// secrets of their endpoints.
	Webhooks *webhook.Sender

	// CrossOrigin says which other sites' pages may make changes. By default none may.
	CrossOrigin *http.CrossOriginProtection

	// Logger gets the failures of the infrastructure, of which a caller is told
	// no detail. The default is [slog.Default].
	Logger *slog.Logger
}

// NewOwnerHandler returns the handler for the people who decide. It serves
// [Prefix]+"decide", and the rest of their controls under [Prefix]+"owner/".
//
// The host says who a request is from, by its own sessions: authenticate returns
// their handle, from [system.System.Owner], or an error, which is answered with
// 401 and no detail. It never sees a request that bears a speaker's credential.
func NewOwnerHandler(authenticate func(*http.Request) (*system.Owner, error), o OwnerConfig) (http.Handler, error) {
	if authenticate == nil {
		return nil, errors.New("nilhttp: the owner's handler needs a function that authenticates each request")
	}
	h := ownerHandler{authenticate, cmp.Or(o.CrossOrigin, http.NewCrossOriginProtection()), o.Webhooks}
	routes := map[string]web.Route{}
	for pattern, c := range controls() {
		routes[pattern] = h.serve(c)
	}
	return web.Mux(o.Logger, Prefix, routes), nil
}

type ownerHandler struct {
	authenticate func(*http.Request) (*system.Owner, error)
	crossOrigin  *http.CrossOriginProtection
	webhooks     *webhook.Sender
}

func (h ownerHandler) serve(c control) web.Route {
	return func(w http.ResponseWriter, r *http.Request) error {
		owner, err := h.admit(r)
		if err != nil {
			return err
		}
		answer, err := c(newVisit(w, r, owner, h.webhooks))
		switch {
		case errors.Is(err, system.ErrNotFound):
			return web.Fail(http.StatusNotFound, "%v", err)
		case errors.Is(err, system.ErrInvalid):
			return web.Fail(http.StatusBadRequest, "%v", err)
		case err != nil || answer == streamed{}:
			return err
		case answer == nil:
			w.WriteHeader(http.StatusNoContent)
			return nil
		default:
			return web.WriteJSON(w, r, http.StatusOK, answer)
		}
	}
}

func (h ownerHandler) admit(r *http.Request) (*system.Owner, error) {
	switch {
	case bearsSpeakerCredential(r):
		return nil, web.Fail(http.StatusForbidden, "a speaker's credential cannot act for the owner")
	case h.crossOrigin.Check(r) != nil:
		return nil, web.Fail(http.StatusForbidden, "the request comes from another site's page")
	}
	owner, err := h.authenticate(r)
	switch {
	case err != nil || owner == nil:
		return nil, system.ErrUnauthenticated
	case couldBeAForm(r):
		return nil, web.Fail(http.StatusUnsupportedMediaType, "a POST with no bearer token needs Content-Type: application/json")
	}
	return owner, nil
}

func bearsSpeakerCredential(r *http.Request) bool {
	return strings.Contains(strings.Join(r.Header.Values("Authorization"), " "), "nil_sk_")
}

// couldBeAForm reports whether any page could have had a browser send the
// request, cookies and all. It guards the browsers that do not say where a
// request comes from.
func couldBeAForm(r *http.Request) bool {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return r.Method == http.MethodPost && web.Bearer(r) == "" && mediaType != "application/json"
}
