package approval

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/nilscript-go/nilscript/system"
)

// Config adjusts the page. The zero value is right for most.
type Config struct {
	// Title heads every page. The default is "Approvals", in the reader's language.
	Title string

	// Labels name the facts that an owner may modify, by fact and then by locale:
	// {"amount": {"en": "Amount", "ar": "المبلغ"}}. The default is the fact's own name.
	Labels map[string]map[string]string

	// SignIn answers a request that the authenticator has turned down, as with a
	// redirect to the host's login. The default is a page with status 401.
	SignIn http.Handler

	// TrustedOrigins, such as "https://erp.example.com", may submit the page's
	// forms as well as its own. Name the public origin here if a proxy changes
	// the Host header.
	TrustedOrigins []string

	// Logger gets the faults of which the owner is told no detail.
	// The default is [slog.Default].
	Logger *slog.Logger
}

type handler struct {
	Config
	authenticate func(*http.Request) (*system.Owner, error)
	origins      *http.CrossOriginProtection
}

// New returns the page. For every request, authenticate returns the handle of the
// person who is signed in, from [system.System.Owner], or else an error. It must
// accept nothing that an agent holds.
func New(authenticate func(*http.Request) (*system.Owner, error), c Config) (http.Handler, error) {
	if authenticate == nil {
		return nil, errors.New("approval: there is no authenticator; pass a function that returns the signed-in person's *system.Owner")
	}
	c.Logger = cmp.Or(c.Logger, slog.Default())

	origins := http.NewCrossOriginProtection()
	for _, origin := range c.TrustedOrigins {
		if err := origins.AddTrustedOrigin(origin); err != nil {
			return nil, fmt.Errorf("approval: Config.TrustedOrigins: %w", err)
		}
	}
	return &handler{c, authenticate, origins}, nil
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	v := h.newVisit(r)
	if h.origins.Check(r) != nil {
		v.write(w, problem(http.StatusForbidden, "problem.origin"))
		return
	}

	owner, err := h.authenticate(r) // its error may quote a credential, so it is neither shown nor logged
	switch {
	case err == nil && owner != nil:
		v.write(w, v.answer(w, owner))
	case h.SignIn != nil:
		h.SignIn.ServeHTTP(w, r)
	default:
		v.write(w, problem(http.StatusUnauthorized, "problem.sign_in"))
	}
}
