package approval

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// An edit is the form on which a proposal is approved with other values. It is a
// page apart, so that nobody changes a field and then approves the original.
type edit struct {
	Card   card
	Fields []*field
	Reason string

	// Objection is a refusal that is about no one field.
	Objection *objection
}

func (v *visit) edit(c card, reason string) *edit {
	fields := fieldsOf(c.Proposal)
	for _, f := range fields {
		f.Label = cmp.Or(v.Read(v.Labels[f.Name]).Text, strings.ReplaceAll(f.Name, "_", " "))
	}
	return &edit{Card: c, Fields: fields, Reason: reason}
}

func (v *visit) modifyForm(id string) (*page, error) {
	p, err := v.owner.Proposal(v.ctx, id)
	if err != nil {
		return nil, err
	}
	if c := v.card(p); c.Editable() {
		return show("modify", "", v.edit(c, "")), nil
	}
	return v.proposal(id)
}

// modify sends the engine the fields that differ from what the page showed.
func (v *visit) modify(id string) (*page, error) {
	d, err := v.approval(id)
	if err != nil {
		return nil, err
	}
	e, err := v.editOf(d)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return v.unchanged(id, "alert.stale")
	}

	changes, ok := v.readChanges(e)
	switch {
	case !ok:
		return e.again("alert.mistake"), nil
	case len(changes) == 0:
		return e.again("alert.no_change"), nil
	}
	d.Modification = nilwire.Args(changes)
	status, err := v.owner.Decide(v.ctx, d)
	switch {
	case err != nil:
		return nil, err
	case status.Refusal == nil:
		return v.outcome(id, status)
	default:
		return v.refuse(e, d, status.Refusal)
	}
}

// editOf returns the form that a decision came from, or nil if that is stale.
func (v *visit) editOf(d nilwire.Decide) (*edit, error) {
	p, err := v.owner.Proposal(v.ctx, d.Proposal)
	if c := v.card(p); err == nil && p.Revision == d.Revision && c.Editable() {
		return v.edit(c, d.Reason), nil
	}
	return nil, err
}

func (v *visit) readChanges(e *edit) (changes map[string]json.RawMessage, ok bool) {
	changes, ok = map[string]json.RawMessage{}, true
	for _, f := range e.Fields {
		if !v.form.Has(f.Input()) {
			continue
		}
		f.Typed = lineBreaks(v.form.Get(f.Input()))
		switch value, mistake := f.change(); {
		case mistake != "":
			f.Objection, ok = &objection{reader: v.reader, Phrase: mistake}, false
		case value != nil:
			changes[f.Name] = value
		}
	}
	return changes, ok
}

// refuse puts the engine's refusal beside its field, unless the cause is that the
// proposal has just moved on.
func (v *visit) refuse(e *edit, d nilwire.Decide, refusal *nilwire.Refusal) (*page, error) {
	switch current, err := v.editOf(d); {
	case err != nil:
		return nil, err
	case current == nil:
		return v.unchanged(d.Proposal, "alert.stale")
	}
	if i := slices.IndexFunc(e.Fields, func(f *field) bool { return f.isNamedBy(refusal.Field) }); i >= 0 {
		e.Fields[i].Objection = v.objectionTo(refusal)
	} else {
		e.Objection = v.objectionTo(refusal)
	}
	return e.again("alert.mistake"), nil
}

// again shows the form once more, with all that was typed.
func (e *edit) again(alert string) *page {
	p := show("modify", "", e)
	p.status, p.Alert = http.StatusUnprocessableEntity, alert
	return p
}
