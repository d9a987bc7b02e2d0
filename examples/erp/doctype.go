package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// A doctype is a kind of document, as the application's metadata describes it.
type doctype struct {
	label
	NeedsApproval bool
	Fields        []label
}

type label struct{ Name, English, Arabic string }

// verbsOf declares one verb for each kind of document that the database has.
func verbsOf(ctx context.Context, db *sql.DB) (verbs []verb.Verb, err error) {
	shape, err := preview.ShapeOf[common]()
	if err != nil {
		return nil, err
	}
	rows, err := db.QueryContext(ctx, `
		SELECT name, english, arabic, needs_approval, (
			SELECT json_group_array(json_object('Name', f.name, 'English', f.english, 'Arabic', f.arabic))
			FROM doctype_fields AS f WHERE f.doctype = doctypes.name)
		FROM doctypes`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var (
			d      doctype
			fields []byte
		)
		if err := rows.Scan(&d.Name, &d.English, &d.Arabic, &d.NeedsApproval, &fields); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(fields, &d.Fields); err != nil {
			return nil, err
		}
		verbs = append(verbs, d.verb(shape))
	}
	return verbs, rows.Err()
}

func (d doctype) verb(shape preview.Shape) verb.Write[documentArgs, document] {
	floor := tier.Low
	if d.NeedsApproval {
		floor = tier.High
	}
	return verb.Write[documentArgs, document]{
		Name: "erp.create_" + d.Name, Description: "Creates " + d.English + ".", Floor: floor,
		Args: d.args(), Facts: d.facts(shape), Preview: d.preview(),
		Resolve:  resolve,
		Exposure: func(doc document) nilwire.Money { return doc.Total },
		Concerns: func(doc document) []string { return []string{doc.Party.ID} },
		Execute:  verb.InTx(d.insert),
		Verify:   isStored,
		Undo:     verb.ReverseBy(cancel, findStored),
	}
}

// args is the JSON Schema.
func (d doctype) args() json.RawMessage {
	fields := map[string]any{}
	for _, f := range d.Fields {
		fields[f.Name] = map[string]any{"type": "string", "description": f.English}
	}
	return fmt.Appendf(nil, `{"type": "object", "required": ["party", "lines"], "additionalProperties": false, "properties": {
		"party": {"type": "string", "description": "An id or a name"},
		"total": {"type": "number", "description": "Only a hint: prices come from the items"},
		"fields": {"type": "object", "additionalProperties": false, "properties": %s},
		"lines": {"type": "array", "minItems": 1, "maxItems": 1000, "items": {
			"type": "object", "required": ["item", "quantity"], "additionalProperties": false,
			"properties": {"item": {"type": "string"}, "quantity": {"type": "integer", "minimum": 1}}}}}}`, nilwire.Args(fields))
}

// facts adds the doctype's own fields to those of every document.
func (d doctype) facts(shape preview.Shape) preview.Shape {
	fields := preview.Fact{Name: "fields", Kind: preview.KindObject}
	for _, f := range d.Fields {
		fields.Facts = append(fields.Facts, preview.Fact{Name: f.Name, Kind: preview.KindText, Optional: true})
	}
	return append(slices.Clip(shape), fields)
}

func (d doctype) preview() preview.Templates {
	english := fmt.Appendf(nil, "Create %s of {total} for {party.name}: {lines, list, each {{quantity} × {item.name} at {price}} empty {nothing}}",
		preview.Literal(d.English))
	arabic := fmt.Appendf(nil, "إنشاء %s بمبلغ {total} للعميل {party.name}: {lines, list, each {{quantity} × {item.name} بسعر {price}} empty {لا شيء}}",
		preview.Literal(d.Arabic))
	for _, f := range d.Fields {
		const ifGiven = "{fields.%s, optional, present { (%s: {fields.%[1]s})} absent {}}"
		english = fmt.Appendf(english, ifGiven, f.Name, preview.Literal(f.English))
		arabic = fmt.Appendf(arabic, ifGiven, f.Name, preview.Literal(f.Arabic))
	}
	return preview.Templates{"en": string(english), "ar": string(arabic)}
}
