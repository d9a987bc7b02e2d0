package approval

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// act does what the form asks.
func (v *visit) act() (*page, error) {
	id := v.form.Get("id")
	switch v.form.Get("do") {
	case "approve":
		return v.approve(id)
	case "modify":
		return v.modify(id)
	case "reject":
		return v.decide(nilwire.Decide{Proposal: id, Reason: v.reason()})
	case "settle":
		return v.settle(id)
	case "dismiss":
		return v.after("inbox", v.owner.Dismiss(v.ctx, id))
	case "suspend":
		return v.after("agents", v.owner.Suspend(v.ctx, id))
	case "resume":
		return v.after("agents", v.owner.Resume(v.ctx, id))
	case "revoke":
		return v.after("agents", v.owner.Revoke(v.ctx, id))
	case "suspend_all":
		return v.after("agents", v.owner.SuspendWorkspace(v.ctx))
	case "resume_all":
		return v.after("agents", v.owner.ResumeWorkspace(v.ctx))
	default:
		return nil, errBadForm
	}
}

func (v *visit) reason() string { return strings.TrimSpace(lineBreaks(v.form.Get("reason"))) }

// seen reads which revision or call the page showed. The engine takes none to mean
// the first; here that is an error.
func (v *visit) seen(name string) (int, error) {
	n, err := strconv.Atoi(v.form.Get(name))
	if err != nil || n < 1 {
		return 0, errBadForm
	}
	return n, nil
}

func (v *visit) approval(id string) (nilwire.Decide, error) {
	revision, err := v.seen("revision")
	return nilwire.Decide{Proposal: id, Approved: true, Revision: revision, Reason: v.reason()}, err
}

func (v *visit) approve(id string) (*page, error) {
	d, err := v.approval(id)
	if err != nil {
		return nil, err
	}
	return v.decide(d)
}

func (v *visit) decide(d nilwire.Decide) (*page, error) {
	status, err := v.owner.Decide(v.ctx, d)
	if err != nil {
		return nil, err
	}
	return v.outcome(d.Proposal, status)
}

func (v *visit) settle(id string) (*page, error) {
	call, err := v.seen("call")
	if err != nil {
		return nil, err
	}
	happened, err := strconv.ParseBool(v.form.Get("happened"))
	if err != nil {
		return nil, errBadForm
	}
	s := system.Settlement{Proposal: id, Call: call, Happened: happened, Reason: v.reason()}
	if record := strings.TrimSpace(v.form.Get("record")); record != "" {
		s.Entity = nilwire.Entity{Type: "record", ID: record}
	}
	status, err := v.owner.Settle(v.ctx, s)
	if err != nil {
		return nil, err
	}
	return v.outcome(id, status)
}

// outcome shows a proposal as a decision has left it. There is no message of
// success that a link could forge: the proposal's own state says what happened.
func (v *visit) outcome(id string, status nilwire.Status) (*page, error) {
	switch {
	case status.Refusal != nil:
		return v.unchanged(id, "alert.stale")
	case status.Replayed:
		return v.unchanged(id, "alert.repeated")
	default:
		return seeOther(v.Link("proposal", "id", id)), nil
	}
}

// unchanged shows a proposal as it now stands, and says why the request did nothing.
func (v *visit) unchanged(id, alert string) (*page, error) {
	p, err := v.proposal(id)
	if err != nil {
		return nil, err
	}
	p.status, p.Alert = http.StatusConflict, alert
	return p, nil
}

// after follows a control. One that the engine finds invalid, such as resuming a
// revoked grant, was offered by a page that is out of date.
func (v *visit) after(view string, err error) (*page, error) {
	if errors.Is(err, system.ErrInvalid) {
		return problem(http.StatusConflict, "alert.stale"), nil
	}
	return seeOther(v.Link(view)), err
}
