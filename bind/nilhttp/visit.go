package nilhttp

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/nilscript-go/nilscript/bind/internal/gate"
	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A visit is one request of an owner who has been let in.
type visit struct {
	ctx      context.Context
	w        http.ResponseWriter
	r        *http.Request
	owner    *system.Owner
	webhooks *webhook.Sender // or nil
}

func newVisit(w http.ResponseWriter, r *http.Request, owner *system.Owner, webhooks *webhook.Sender) visit {
	return visit{nilwire.WithHeader(r.Context(), nilwire.Header{Trace: gate.TraceOf(r)}), w, r, owner, webhooks}
}

func (v visit) id() string { return v.r.PathValue("id") }

// number reads a parameter of the query, which is zero if absent.
func (v visit) number(name string) (int, error) {
	text := v.r.URL.Query().Get(name)
	n, err := strconv.Atoi(text)
	if text != "" && (err != nil || n < 0) {
		return 0, web.Malformed(name, "%s %s must be a whole number, zero or more", name, jsonx.Quote(text))
	}
	return n, nil
}

func (v visit) page() (system.Page, error) {
	limit, err := v.number("limit")
	return system.Page{After: v.r.URL.Query().Get("after"), Limit: limit}, err
}

// parseBody reads the body with a parser of its own type.
func parseBody[T any](v visit, parse func([]byte) (T, error)) (value T, err error) {
	data, problem := web.ReadBody(v.r)
	if problem != nil {
		return value, problem
	}
	if value, err = parse(data); err != nil {
		return value, web.Malformed("", "%v", err)
	}
	return value, nil
}

// readBody strictly reads a body that is an object with no other members than those named.
func readBody[T any](v visit, members []string, read func(jsonx.Object) T) (value T, err error) {
	data, problem := web.ReadBody(v.r)
	if problem != nil {
		return value, problem
	}
	root := jsonx.Parse(data)
	value = read(root.Object().Only(members...))
	if fault := root.Fault(); fault != nil {
		return value, web.Malformed(fault.Path, "%v", fault)
	}
	return value, nil
}

// seconds reads a body whose one member is a duration.
func (v visit) seconds(member string) (time.Duration, error) {
	return readBody(v, []string{member}, func(o jsonx.Object) time.Duration {
		n := o.Need(member)
		if n.Int() < 0 || n.Int() > math.MaxInt32 {
			n.Fail("must be from 0 to %d", math.MaxInt32)
		}
		return time.Duration(n.Int()) * time.Second
	})
}
