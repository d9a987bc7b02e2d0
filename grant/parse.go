package grant

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/internal/amount"
	"github.com/nilscript-go/nilscript/internal/identifier"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/internal/pattern"
)

// Parse reads and validates a grant in either of the standard's spellings.
// The short one has one budget, of money, for the grant's lifetime:
//
//	{"grant": "buyer", "budget": {"currency": "SAR", "limit": "900.00", "spent": "0"}, …}
//
// The full one has budgets with windows:
//
//	{"id": "buyer", "budgets": {
//		"actions": {"limit": 50, "window": "day"},
//		"monetary": {"amount": 900, "currency": "SAR", "window": "month"},
//		"quotas": {"reports.sales": {"limit": 10, "window": "month"}}}, …}
//
// In both, money may be a list with one budget for each currency. The text may
// start with a byte-order mark.
func Parse(data []byte) (Grant, error) {
	g, err := jsonx.ReadFile(data, readGrant)
	switch {
	case err != nil && g.ID == "":
		return Grant{}, fmt.Errorf("grant: %w", err)
	case err != nil:
		return Grant{}, fmt.Errorf("grant %s: %w", jsonx.Quote(g.ID), err)
	}
	if err := g.Validate(); err != nil {
		return Grant{}, err
	}
	return g, nil
}

// UnmarshalJSON is [Parse].
func (g *Grant) UnmarshalJSON(data []byte) (err error) {
	*g, err = Parse(data)
	return err
}

func readGrant(n jsonx.Node) Grant {
	o := n.Object().Only("id", "grant", "workspace", "audience", "scopes", "resources", "budgets", "budget",
		"bounds", "confirm", "subject", "principal", "parent", "attended", "auto_compensate", "origin", "expires_at", "revoked")
	return Grant{
		ID:             readID(either(o, "id", "grant").Required()),
		Workspace:      readID(o.Need("workspace")),
		Audience:       readAudience(o.Need("audience")),
		Scopes:         jsonx.List(o.Need("scopes"), checked(pattern.Check)),
		Resources:      jsonx.List(o.Get("resources"), checked(checkResource)),
		Budgets:        readBudgets(o),
		Bounds:         jsonx.List(o.Get("bounds"), readBound),
		Confirm:        jsonx.List(o.Get("confirm"), checked(pattern.Check)),
		Subject:        readName(o.Get("subject"), "the customer"),
		Principal:      readName(o.Get("principal"), "the person"),
		Parent:         readName(o.Get("parent"), "the grant"),
		Attended:       o.Get("attended").Bool(),
		AutoCompensate: jsonx.List(o.Get("auto_compensate"), checked(checkVerb)),
		Origin:         readOptionalID(o.Get("origin")),
		ExpiresAt:      readExpiry(o.Get("expires_at")),
		Revoked:        o.Get("revoked").Bool(),
	}
}

// checked makes the check of [Grant.Validate] where a text is read, so that a fault has its line.
func checked(check func(string) error) func(jsonx.Node) string {
	return func(n jsonx.Node) string {
		text := n.Text()
		if err := check(text); err != nil && n.Present() {
			n.Fail("is wrong: %v", err)
		}
		return text
	}
}

func readID(n jsonx.Node) string {
	return checked(func(id string) error { return identifier.Validate("the name", id) })(n)
}

func readOptionalID(n jsonx.Node) string {
	if n.Text() == "" {
		return ""
	}
	return readID(n)
}

// either returns the one that is present of two spellings of a member.
func either(o jsonx.Object, full, short string) jsonx.Node {
	if !o.Get(short).Present() {
		return o.Get(full)
	}
	o.Get(full).Forbid(fmt.Sprintf("beside %q, which says the same thing; keep one", short))
	return o.Get(short)
}

func readAudience(n jsonx.Node) Audience {
	if n.Text() == "third_party_agent" {
		return ThirdParty
	}
	return jsonx.OneOf(n, audiences...)
}

// readName refuses an empty name, as a template leaves one: it would quietly
// lift a limit, as by opening every customer's records.
func readName(n jsonx.Node, whom string) string {
	name := readOptionalID(n)
	if n.Present() && name == "" {
		n.Fail("is empty; name %s, or leave it out", whom)
	}
	return name
}

func readBound(n jsonx.Node) Bound {
	o := n.Object().Only("verb", "require")
	b := Bound{Verb: o.Need("verb").Text(), Require: o.Need("require").Text()}
	if err := b.validate(); err != nil {
		n.Fail("is wrong: %v", err)
	}
	return b
}

// readExpiry refuses the one instant that a Grant would take for never.
func readExpiry(n jsonx.Node) time.Time {
	expiry := n.Time()
	if n.Present() && expiry.IsZero() {
		n.Fail("is the zero time; give a real one, or leave it out")
	}
	return expiry
}

func readBudgets(grant jsonx.Object) (budgets []Budget) {
	add := func(n jsonx.Node, b Budget) {
		if err := b.validateAfter(budgets); err != nil {
			n.Fail("is wrong: %v", err)
		}
		budgets = append(budgets, b)
	}
	n := either(grant, "budgets", "budget")
	if grant.Get("budget").Present() {
		for _, n := range oneOrMore(n) {
			add(n, readMoney(n.Object().Only("currency", "limit", "spent"), "limit", Lifetime))
		}
		return budgets
	}
	o := n.Object().Only("actions", "monetary", "quotas")
	if n := o.Get("actions"); n.Present() {
		add(n, Actions(readCount(n)))
	}
	for _, n := range oneOrMore(o.Get("monetary")) {
		o := n.Object().Only("amount", "currency", "window", "spent")
		add(n, readMoney(o, "amount", readWindow(o)))
	}
	for name, n := range o.Get("quotas").Object().All() {
		limit, window := readCount(n)
		add(n, Quota(name, limit, window))
	}
	return budgets
}

func oneOrMore(n jsonx.Node) []jsonx.Node {
	if n.Present() && n.Kind() != jsontext.KindBeginArray {
		return []jsonx.Node{n}
	}
	return jsonx.List(n, func(item jsonx.Node) jsonx.Node { return item })
}

func readCount(n jsonx.Node) (int64, Window) {
	o := n.Object().Only("limit", "window")
	return o.Need("limit").Int(), readWindow(o)
}

func readWindow(o jsonx.Object) Window {
	return Window(1 + slices.Index(windowNames, jsonx.OneOf(o.Need("window"), windowNames...)))
}

func readMoney(o jsonx.Object, limit string, w Window) Budget {
	o.Need(limit)
	b := Money(amount.Read(o, limit), w)
	b.spent = amount.Read(o, "spent").Minor()
	if w != Lifetime {
		o.Get("spent").Forbid("unless the window is lifetime")
	}
	return b
}
