package approval

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"
	"unicode/utf8"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A visit is one request. Its query says what to show, and its form what to do.
type visit struct {
	*handler
	*reader

	ctx         context.Context
	request     *http.Request
	query, form url.Values

	// These are set once the owner is known.
	owner     *system.Owner
	workspace system.Workspace
}

func (h *handler) newVisit(r *http.Request) *visit {
	v := &visit{handler: h, ctx: r.Context(), request: r, query: r.URL.Query()}
	v.readIn([]string{"en", "ar"}, time.Time{})
	return v
}

func (v *visit) readIn(locales []string, now time.Time) {
	v.reader = newReader(locales, v.query.Get("lang"), v.request.Header.Get("Accept-Language"), now)
}

var errBadForm = errors.New("approval: the form is not one that the page sends")

// answer serves an owner, and turns whatever goes wrong into a page too.
func (v *visit) answer(w http.ResponseWriter, owner *system.Owner) *page {
	p, err := v.route(w, owner)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return p
	case tooLarge:
		return problem(http.StatusRequestEntityTooLarge, "problem.too_large")
	case errors.Is(err, errBadForm):
		return problem(http.StatusBadRequest, "problem.form")
	case errors.Is(err, system.ErrNotFound):
		return problem(http.StatusNotFound, "problem.not_found")
	}
	v.Logger.ErrorContext(v.ctx, "nilscript: the approval page failed", "error", err)
	if v.request.Method == http.MethodPost {
		return problem(http.StatusServiceUnavailable, "problem.in_doubt")
	}
	return problem(http.StatusServiceUnavailable, "problem.unavailable")
}

func (v *visit) route(w http.ResponseWriter, owner *system.Owner) (*page, error) {
	if err := v.enter(owner); err != nil {
		return nil, err
	}
	switch v.request.Method {
	case http.MethodGet, http.MethodHead:
		return v.show()
	case http.MethodPost:
		if err := v.readForm(w); err != nil {
			return nil, err
		}
		return v.act()
	default:
		w.Header().Set("Allow", "GET, HEAD, POST")
		return problem(http.StatusMethodNotAllowed, "problem.form"), nil
	}
}

func (v *visit) enter(owner *system.Owner) error {
	workspace, err := owner.Workspace(v.ctx)
	if err != nil {
		return err
	}
	zone, err := time.LoadLocation(workspace.TimeZone)
	if err != nil {
		return err
	}
	v.owner, v.workspace = owner, workspace
	v.readIn(workspace.Locales, owner.Now().In(zone))
	return nil
}

// readForm takes only the body, so that no link can fill in a decision.
func (v *visit) readForm(w http.ResponseWriter) error {
	r := v.request.WithContext(v.ctx) // a copy, to leave the host's request as it is
	r.Body = http.MaxBytesReader(w, r.Body, nilwire.MaxSentenceBytes)
	if err := r.ParseForm(); err != nil {
		return errors.Join(errBadForm, err)
	}
	for _, values := range r.PostForm {
		if len(values) > 1 || !utf8.ValidString(values[0]) {
			return errBadForm
		}
	}
	v.form = r.PostForm
	return nil
}

// A translation is a link to the present page in another of the workspace's locales.
type translation struct{ Locale, Name, Link string }

func (v *visit) translations() (others []translation) {
	for _, locale := range v.workspace.Locales {
		if locale != v.locale {
			others = append(others, translation{locale, nameOf(locale, v.workspace.Locales), v.with("lang", locale)})
		}
	}
	return others
}

// with links to the present page with one parameter changed.
func (v *visit) with(name, value string) string {
	query := v.request.URL.Query()
	query.Set(name, value)
	return "?" + query.Encode()
}
