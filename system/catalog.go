package system

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// The protocol's own read verbs.
const (
	verbProfiles     = "nil.profiles"
	verbCapabilities = "nil.capabilities"
)

// Catalog describes the grant, with what is left of its budgets, and the verbs
// that its audience can reach. It works during a suspension too, so that
// an agent can learn why it is refused.
func (sp *Speaker) Catalog(ctx context.Context) (nilwire.Catalog, error) {
	return sp.loadCatalog(ctx, verbCapabilities, nil)
}

// loadCatalog is audited as a query of verbName, which it refuses if invalidArgs is set.
func (sp *Speaker) loadCatalog(ctx context.Context, verbName string, invalidArgs *nilwire.Refusal) (nilwire.Catalog, error) {
	var (
		auth    *authz.Snapshot
		budgets []nilwire.Balance
	)
	r := sp.newRequest(ctx, nilwire.QUERY)
	r.origin.Verb = verbName
	res, err := sp.handleSentence(ctx, r, nil, func(g grantTxn) (result, error) {
		if denial := cmp.Or(g.auth.CheckValidity(), authz.Deny(invalidArgs)); denial != nil {
			return g.refuseRequest(denial)
		}
		ledger, err := records.LoadLedger(g.Context, g.txn, sp.ref.grant)
		if err != nil {
			return result{}, err
		}
		auth, budgets = g.auth, ledger.Balances(g.auth.Grant(), g.Now)
		return result{}, g.recordEntry(audit.Entry{}, nil)
	})
	if err != nil || res.refusal != nil {
		return nilwire.Catalog{Refusal: res.refusal}, err
	}
	g := auth.Grant()
	c := nilwire.Catalog{
		System: sp.system.config.Name, Workspace: auth.WorkspaceID, Grant: g.ID, Locales: slices.Clone(auth.Workspace.Effective.Locales),
		Suspended: auth.IsSuspended(), AutoCompensate: slices.Clone(g.AutoCompensate), Resources: slices.Clone(g.Resources), Budgets: budgets,
	}
	for _, v := range auth.Verbs.Verbs() {
		if v.Access.OpenTo(g.Audience) {
			c.Verbs = append(c.Verbs, describeVerb(auth, v))
		}
	}
	return c, nil
}

func describeVerb(auth *authz.Snapshot, v *verb.Compiled) nilwire.VerbInfo {
	info := v.Info
	if !auth.Grant().Covers(v.Access) || auth.Entitlement.CheckVerb(info.Name) != nil {
		return nilwire.VerbInfo{Name: info.Name, Skill: info.Skill, Read: info.Read}
	}
	info.Granted = true
	info.Args, info.Answer = slices.Clone(info.Args), slices.Clone(info.Answer)
	info.Aliases, info.Modifiable = maps.Clone(info.Aliases), slices.Clone(info.Modifiable)
	if a := v.Action; a != nil {
		info.Tier = auth.Policy().Evaluate(tier.Action{Verb: a.Name, Floor: a.Floor, Tier: a.Tier, Origin: auth.Grant().Origin, Bare: true}).Tier
	}
	return info
}

// queryCatalog handles the protocol's own queries, from the granted part of the catalog.
func (sp *Speaker) queryCatalog(ctx context.Context, q nilwire.Query) (nilwire.Answer, error) {
	var invalidArgs *nilwire.Refusal
	for name := range jsonx.Parse(q.Args).Object().All() {
		invalidArgs = nilwire.Refuse(nilwire.CodeInvalidArgs, "%s takes no args", q.Verb).At(jsonx.Member("", name))
		break
	}
	c, err := sp.loadCatalog(ctx, q.Verb, invalidArgs)
	if err != nil || c.Refusal != nil {
		return nilwire.Answer{Refusal: c.Refusal}, err
	}
	c.Verbs = slices.DeleteFunc(c.Verbs, func(v nilwire.VerbInfo) bool { return !v.Granted })
	if q.Verb == verbProfiles {
		return nilwire.Answer{Data: nilwire.Args(listProfiles(c))}, nil
	}
	return nilwire.Answer{Data: nilwire.Args(capabilities{c, sp.system.config.Retention.toSeconds()})}, nil
}

type capabilities struct {
	nilwire.Catalog

	// Retention is in seconds, by class of record. A class that is kept for good is left out.
	Retention map[string]int64 `json:"retention_seconds"`
}

func (r Retention) toSeconds() map[string]int64 {
	seconds := map[string]int64{}
	for class, d := range map[string]time.Duration{
		"keys": r.Keys, "proposals": r.Proposals, "details": r.Details, "notices": r.Notices, "dead_letters": r.DeadLetters,
	} {
		if d > 0 {
			seconds[class] = int64(d / time.Second)
		}
	}
	return seconds
}

type (
	profiles struct {
		Profiles []profileVerb `json:"profiles"`
	}
	profileVerb struct {
		Spec    string `json:"spec"`
		Profile string `json:"profile"`
		Verb    string `json:"verb"`
		Version string `json:"version,omitempty"`
	}
)

func listProfiles(c nilwire.Catalog) (p profiles) {
	for _, v := range c.Verbs {
		profile, _, _ := strings.Cut(v.Name, ".")
		p.Profiles = append(p.Profiles, profileVerb{nilwire.Version, profile, v.Name, v.Version})
	}
	return p
}
