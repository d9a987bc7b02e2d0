package commerce

import (
	"fmt"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// open returns how many of a line an event can still happen to.
func (l Line) open(event FulfillmentEvent) int64 {
	left := max(l.Shipped, l.Delivered) // goods that are collected are never shipped
	switch event {
	case Delivered:
		return l.Quantity - l.Canceled - max(l.Delivered, l.Returned)
	case Returned:
		return left - l.Returned
	default:
		return l.Quantity - l.Canceled - left
	}
}

func (o Order) remaining(event FulfillmentEvent) (items []Item, _ error) {
	for _, l := range o.Lines {
		if open := l.open(event); open > 0 {
			items = append(items, Item{Line: l.ID, Name: l.Name, Quantity: open})
		}
	}
	if len(items) == 0 {
		return nil, verb.Precondition("order_id", "order %s has nothing left that can be %s", o.ID, event)
	}
	return items, nil
}

func (o Order) chosen(event FulfillmentEvent, wanted []ItemArgs) (items []Item, _ error) {
	if len(wanted) == 0 {
		return nil, verb.Invalid("items", "items is empty; name some, or leave it out for all that remains")
	}
	lines, taken := o.linesByName(), map[string]int64{}
	for i, item := range wanted {
		field := fmt.Sprintf("items[%d]", i)
		switch found := lines[lineName{item.Line, match.Fold(item.SKU)}]; {
		case item.Line == "" && match.Fold(item.SKU) == "":
			return nil, verb.Invalid(field, "%s names no line; send line_id or sku", field)
		case len(found) == 0:
			return nil, verb.Unresolved(field, "%s matches no line of order %s", field, o.ID)
		case len(found) > 1:
			return nil, ambiguousLine(field, found)
		case item.Quantity > found[0].open(event)-taken[found[0].ID]:
			return nil, verb.Precondition(field+".quantity", "only %d of line %s can be %s", max(0, found[0].open(event)), found[0].ID, event)
		default:
			taken[found[0].ID] += item.Quantity
			items = append(items, Item{Line: found[0].ID, Name: found[0].Name, Quantity: item.Quantity})
		}
	}
	return items, nil
}

// A lineName is a line's id, its folded SKU, or both.
type lineName struct{ id, sku string }

func (o Order) linesByName() map[lineName][]Line {
	lines := map[lineName][]Line{}
	for _, l := range o.Lines {
		sku := match.Fold(l.SKU)
		lines[lineName{id: l.ID}], lines[lineName{l.ID, sku}] = []Line{l}, []Line{l}
		lines[lineName{sku: sku}] = append(lines[lineName{sku: sku}], l)
	}
	return lines
}

func ambiguousLine(field string, lines []Line) error {
	refusal := nilwire.Refuse(nilwire.CodeAmbiguous, "%s matches %d lines; send the line_id of the one meant", field, len(lines)).At(field)
	for _, l := range lines[:min(len(lines), nilwire.MaxCandidates)] {
		refusal.Candidates = append(refusal.Candidates, nilwire.Candidate{ID: l.ID, Name: l.Name})
	}
	return refusal
}
