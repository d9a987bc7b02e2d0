package nilhttp

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/nilscript-go/nilscript/bind/internal/gate"
	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// sentence serves the route of one performative.
func sentence(want nilwire.Performative, step gate.Step) func(*exchange) error {
	return func(x *exchange) error {
		data, problem := web.ReadBody(x.r)
		if problem != nil {
			return x.decline(want, problem)
		}
		e, refusal := nilwire.Decode[nilwire.Envelope](data)
		e.Trace = cmp.Or(e.Trace, x.header.Trace)
		x.header = e.Header
		switch {
		case refusal != nil && (e.Performative == nilwire.DECIDE || isBareDecision(data)):
			return x.forbidDecide()
		case refusal != nil:
			return x.decline(want, web.Refused(http.StatusBadRequest, withinBody(refusal)))
		case e.Performative != want:
			return x.decline(want, web.Malformed("performative", "performative is %s, but this route takes %s", e.Performative, want))
		}
		return x.reply(step(x.context(), x.caller, e.Body))
	}
}

func isBareDecision(data []byte) bool { return jsonx.Parse(data).Object().Get("approved").Present() }

// withinBody names a fault in the body as it would be named without an envelope.
func withinBody(r *nilwire.Refusal) *nilwire.Refusal {
	return &nilwire.Refusal{Code: r.Code, Message: strings.TrimPrefix(r.Message, "body."), Field: strings.TrimPrefix(r.Field, "body.")}
}

func (x *exchange) forbidDecide() error {
	refusal := nilwire.Refuse(nilwire.CodeUnknownPerformative, "DECIDE is the owner's alone; no speaker can send it").At("performative")
	return x.decline(nilwire.DECIDE, web.Refused(http.StatusForbidden, refusal))
}

// decline puts a sentence that cannot be said on record, and returns its problem.
// Of the header only the id and the trace are kept, so that the record has the
// same refusal as the caller gets.
func (x *exchange) decline(p nilwire.Performative, problem *web.Problem) error {
	if x.header = (nilwire.Header{ID: x.header.ID, Trace: x.header.Trace}); x.header.Check() != nil {
		x.header = nilwire.Header{}
	}
	if _, err := gate.Decline(x.context(), x.caller, p, problem.Refusal()); err != nil {
		return err
	}
	return problem
}

// headerOf reads what a request says of its sentence outside any envelope. A GET
// has none, so the members of its header travel in the query.
func headerOf(r *http.Request) nilwire.Header {
	var q url.Values
	if r.URL.RawQuery != "" {
		q = r.URL.Query()
	}
	return nilwire.Header{ID: q.Get("id"), Grant: q.Get("grant"), Workspace: q.Get("workspace"), Trace: cmp.Or(q.Get("trace"), gate.TraceOf(r))}
}

// queryOf writes a header as headerOf reads it.
func queryOf(h nilwire.Header) url.Values {
	q := url.Values{}
	for name, value := range map[string]string{"id": h.ID, "grant": h.Grant, "workspace": h.Workspace, "trace": h.Trace} {
		if value != "" {
			q.Set(name, value)
		}
	}
	return q
}
