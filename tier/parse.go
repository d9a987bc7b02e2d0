package tier

import (
	"fmt"
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/nilscript-go/nilscript/internal/amount"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// ParsePolicy reads and validates a policy. Every member is optional:
//
//	{
//		"tiers": {"commerce.create_product": "MEDIUM"},
//		"rules": [
//			{"name": "large refunds", "verbs": ["commerce.process_refund"],
//			 "above": [{"amount": "2000.00", "currency": "SAR"}], "tier": "CRITICAL"},
//			{"name": "no partner mail", "verbs": ["services.*"], "origins": ["partner"], "deny": true}
//		],
//		"cooling_seconds": 900
//	}
//
// The text may be UTF-8, or UTF-16 with its byte-order mark.
func ParsePolicy(data []byte) (Policy, error) {
	p, err := jsonx.ReadFile(data, readPolicy)
	if err != nil {
		return Policy{}, fmt.Errorf("policy: %w", err)
	}
	if err := p.Validate(); err != nil {
		return Policy{}, err
	}
	return p, nil
}

// UnmarshalJSON is [ParsePolicy].
func (p *Policy) UnmarshalJSON(data []byte) (err error) {
	*p, err = ParsePolicy(data)
	return err
}

// MarshalJSON writes what [ParsePolicy] reads. Equal policies give equal bytes.
func (p Policy) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Tiers     map[string]Tier   `json:"tiers,omitempty"`
		Rules     []Rule            `json:"rules,omitempty"`
		Quorums   map[Tier][]Quorum `json:"quorums,omitempty"`
		Sensitive int64             `json:"sensitive_seconds,omitzero"`
		Cooling   int64             `json:"cooling_seconds,omitzero"`
	}{p.Tiers, p.Rules, p.Quorums, int64(p.Sensitive / time.Second), int64(p.Cooling / time.Second)}, json.Deterministic(true))
}

func readPolicy(n jsonx.Node) (p Policy) {
	o := n.Object().Only("tiers", "rules", "quorums", "sensitive_seconds", "cooling_seconds")
	for verb, n := range o.Get("tiers").Object().All() {
		if p.Tiers == nil {
			p.Tiers = map[string]Tier{}
		}
		if !nilwire.IsVerbName(verb) {
			n.Fail("does not name a verb; give one verb's name in full")
		}
		p.Tiers[verb] = jsonx.Named[Tier](n)
	}
	p.Rules = jsonx.List(o.Get("rules"), readRule)
	p.Quorums = readQuorums(o.Get("quorums").Object().Only(High.String(), Critical.String()))
	p.Sensitive, p.Cooling = readSeconds(o.Get("sensitive_seconds"), DefaultSensitive), readSeconds(o.Get("cooling_seconds"), MinCooling)
	return p
}

func readSeconds(n jsonx.Node, least time.Duration) time.Duration {
	seconds := n.Int()
	d := time.Duration(seconds) * time.Second
	if seconds < 0 || seconds > math.MaxInt32 {
		n.Fail("is out of range")
	} else if seconds != 0 && d < least {
		n.Fail("can only be lengthened; give at least %d", least/time.Second)
	}
	return d
}

func readQuorums(o jsonx.Object) (quorums map[Tier][]Quorum) {
	for _, t := range []Tier{High, Critical} {
		if list := jsonx.List(o.Get(t.String()), readQuorum); len(list) > 0 {
			if quorums == nil {
				quorums = map[Tier][]Quorum{}
			}
			quorums[t] = list
		}
	}
	return quorums
}

func readQuorum(n jsonx.Node) Quorum {
	if !n.Present() {
		return Quorum{}
	}
	o := n.Object().Only("approvers", "role", "independent")
	q := Quorum{Approvers: int(min(max(o.Need("approvers").Int(), 0), MaxApprovers+1)), Role: readText(o.Get("role")), Independent: o.Get("independent").Bool()}
	if err := q.validate(High); err != nil {
		n.Fail("is wrong: %v", err)
	}
	return q
}

func readSum(n jsonx.Node) Sum {
	if !n.Present() {
		return Sum{}
	}
	o := n.Object().Only("per", "seconds")
	return Sum{Per: jsonx.OneOf(o.Need("per"), PerGrant, PerCounterparty), Seconds: o.Need("seconds").Int()}
}

// readText refuses an empty string, as a template leaves one: it would quietly change what a rule means.
func readText(n jsonx.Node) string {
	text := n.Text()
	if n.Present() && text == "" {
		n.Fail("is empty; fill it in, or leave it out")
	}
	return text
}

func readRule(n jsonx.Node) Rule {
	o := n.Object().Only("name", "verbs", "origins", "when", "above", "sum", "deny", "tier", "quorum")
	r := Rule{
		Name:    o.Need("name").Text(),
		Verbs:   jsonx.List(o.Get("verbs"), jsonx.Node.Text),
		Origins: jsonx.List(o.Get("origins"), jsonx.Node.Text),
		When:    readText(o.Get("when")),
		Sum:     readSum(o.Get("sum")),
		Quorum:  readQuorum(o.Get("quorum")),
		Above:   jsonx.List(o.Get("above"), readMoney),
		Deny:    o.Get("deny").Bool(),
		Tier:    jsonx.Named[Tier](o.Get("tier")),
	}
	if err := r.validate(); err != nil {
		n.Fail("%s: %v", jsonx.Quote(r.Name), err)
	}
	return r
}

func readMoney(n jsonx.Node) nilwire.Money {
	o := n.Object().Only("amount", "currency")
	o.Need("amount")
	return amount.Read(o, "amount")
}
