package checklist

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// The probe verbs are the kit's own, for what is the engine's work alone. They are
// external and ignore their key, so every call that the engine makes leaves a record.
const (
	probeNote    = "probe.note"    // LOW and REVERSIBLE; its text may ask for a mishap
	probeReport  = "probe.report"  // MEDIUM, with a quota, deprecated, and only on request
	probePay     = "probe.pay"     // HIGH and COMPENSABLE; CRITICAL above 1,000 USD
	probeClose   = "probe.close"   // CRITICAL
	probeRead    = "probe.read"    // lists the records
	probeQuota   = "probe.reports" // the quota class of probeReport
	probeSunset  = "2099-01-01"
	upstreamKey  = "upstream-key-7Q2M9X" // a secret fact of probePay
	accountName  = "Zaynab Qureshi"
	accountID    = "A-1"
	sharedName   = "Lee" // matches
	accountOwing = "250.00"
)

// The mishaps that the text of a note can ask for.
const (
	mishapDown       = "down"       // the backend cannot be reached
	mishapRetryable  = "retryable"  // the effect fails, having changed nothing
	mishapTerminal   = "terminal"   // the effect is refused
	mishapUnverified = "unverified" // the read-back does not find the effect
	mishapGap        = "gap"        // the effect leaves something for a person to supply
)

type note struct {
	Text string `json:"text"`
}

type accountArgs struct {
	Account string `json:"account"`
}

type payment struct {
	ID     string        `json:"id" nil:"id"`
	Name   string        `json:"name"`
	Amount nilwire.Money `json:"amount"`
	Key    string        `json:"key" nil:"secret"`
}

// An erasure is the undo of a note.
type erasure struct {
	ID string `json:"id" nil:"id"`
}

func usd(amount string) nilwire.Money { return nilwire.MustMoney(amount, "USD") }

var (
	aNote     = note{"Count the stock"}
	anAccount = accountArgs{accountID}
)

func probeSamples() []sample {
	return []sample{
		{probe: true, Sample: Sample{Verb: probeNote, Args: string(encode(aNote))}},
		{probe: true, Sample: Sample{Verb: probeReport, Args: string(encode(aNote))}},
		{probe: true, Sample: Sample{Verb: probePay, Args: string(encode(anAccount))}, exposure: usd(accountOwing)},
		{probe: true, Sample: Sample{Verb: probeClose, Args: string(encode(aNote))}},
	}
}

func probeGrant() grant.Grant {
	return grant.Grant{
		ID: agentID, Audience: grant.Owner, Attended: true, Scopes: []string{"probe.*"},
		Budgets: []grant.Budget{grant.Actions(1000, grant.Day), grant.Money(usd("100000"), grant.Day), grant.Quota(probeQuota, 10, grant.Day)},
	}
}

func (r *rig) probeVerbs() []verb.Verb {
	noting := func(name string, floor tier.Tier) verb.Write[note, note] {
		return verb.Write[note, note]{
			Name: name, Floor: floor, Aliases: map[string]string{"body": "text"}, Preview: r.words("Note {text}"),
			Resolve: resolveNote, Execute: verb.External(r.writeNote).Overlapping(),
			Verify: func(_ context.Context, _ verb.Call, n note, _ verb.Outcome) (bool, error) {
				return n.Text != mishapUnverified, nil
			},
		}
	}
	low, medium := noting(probeNote, tier.Low), noting(probeReport, tier.Medium)
	low.Undo = verb.ReverseBy(
		verb.Write[erasure, erasure]{Name: "probe.erase", Preview: r.words("Erase the note {id}"), Execute: verb.External(r.eraseNote)},
		func(_ context.Context, _ verb.Call, done verb.Done[note]) (erasure, error) {
			return erasure{done.Outcome.Entity.ID}, nil
		})
	medium.Quota, medium.ExplicitRequest, medium.Deprecated = probeQuota, true, "use "+probeNote+" by "+probeSunset

	pay := r.paying(probePay, "Take {amount} from {name}", func(m nilwire.Money) nilwire.Money { return m })
	pay.Thresholds = []tier.Threshold{{Above: usd("1000"), Tier: tier.Critical}}
	pay.Modifiable = []string{"amount"}
	pay.Modify = func(_ context.Context, _ verb.Call, _, wanted payment) (payment, error) { return wanted, nil }
	pay.Undo = verb.OffsetBy(r.paying("probe.refund", "Return {amount} to {name}", nilwire.Money.Neg),
		func(_ context.Context, _ verb.Call, done verb.Done[payment]) (payment, error) { return done.Facts, nil })

	type listing struct {
		Values []string `json:"values"`
	}
	read := verb.Read[struct{}, listing]{Name: probeRead, Run: func(_ context.Context, call verb.Call, _ struct{}) (l listing, _ error) {
		for _, record := range r.tenant(call.Workspace).effects.all() {
			l.Values = append(l.Values, record.Value)
		}
		return l, nil
	}}
	return []verb.Verb{low, medium, noting(probeClose, tier.Critical), pay, read}
}

// words serve as the template of the vendor's primary locale, whichever that is.
func (r *rig) words(template string) preview.Templates {
	return preview.Templates{cmp.Or(append(slices.Clone(r.backend.Config.Locales), "en")...): template}
}

func resolveNote(_ context.Context, _ verb.Call, n note) (note, error) {
	if strings.HasPrefix(n.Text, mishapDown) {
		return n, fmt.Errorf("the driver could not look up %q", n.Text)
	}
	return n, nil
}

func (r *rig) writeNote(_ context.Context, call verb.Call, n note) (verb.Outcome, error) {
	switch n.Text {
	case mishapRetryable:
		return verb.Outcome{}, verb.ErrNothingChanged
	case mishapTerminal:
		return verb.Outcome{}, verb.Precondition("text", "the book is closed")
	}
	outcome := r.leave(call, Record{Kind: "notes", Value: n.Text})
	if n.Text == mishapGap {
		outcome.Gaps = []string{"author"}
	}
	return outcome, nil
}

func (r *rig) eraseNote(_ context.Context, call verb.Call, e erasure) (verb.Outcome, error) {
	r.tenant(call.Workspace).effects.edit(func(all []Record) []Record {
		return slices.DeleteFunc(all, func(record Record) bool { return record.ID == e.ID })
	})
	return verb.Outcome{Entity: nilwire.Entity{Type: "notes", ID: e.ID}}, nil
}

func (r *rig) paying(name, template string, signed func(nilwire.Money) nilwire.Money) verb.Write[accountArgs, payment] {
	return verb.Write[accountArgs, payment]{
		Name: name, Floor: tier.High, Preview: r.words(template), Resolve: resolveAccount,
		Exposure: func(p payment) nilwire.Money { return p.Amount },
		Concerns: func(p payment) []string { return []string{p.ID} },
		Execute: verb.External(func(_ context.Context, call verb.Call, p payment) (verb.Outcome, error) {
			if p.Key != upstreamKey {
				return verb.Outcome{}, verb.Denied("", "the upstream key is not the system's own")
			}
			return r.leave(call, Record{Kind: "payments", Value: p.ID, Amount: signed(p.Amount)}), nil
		}).Overlapping(),
	}
}

func resolveAccount(_ context.Context, _ verb.Call, a accountArgs) (payment, error) {
	accounts := []nilwire.Candidate{{ID: accountID, Name: accountName}, {ID: "A-2", Name: "Lee Foods"}, {ID: "A-3", Name: "Lee Trading"}}
	if a.Account == sharedName {
		return payment{}, &nilwire.Refusal{Code: nilwire.CodeAmbiguous, Field: "account", Candidates: accounts[1:]}
	}
	for _, account := range accounts {
		if a.Account == account.ID || a.Account == account.Name {
			return payment{account.ID, account.Name, usd(accountOwing), upstreamKey}, nil
		}
	}
	return payment{}, verb.Unresolved("account", "no account matches")
}

// leave adds a record of an effect.
func (r *rig) leave(call verb.Call, record Record) verb.Outcome {
	record.ID = "R-" + unique()
	r.tenant(call.Workspace).effects.add(record)
	return verb.Outcome{Entity: nilwire.Entity{Type: record.Kind, ID: record.ID}}
}

func (tn *tenant) probeRecords(context.Context) ([]Record, error) { return tn.effects.all(), nil }
