package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/nilscript-go/nilscript/bind/approval"
	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/examples/erp/sqlstore"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

const agentID = "sales_agent"

func (a *app) engineConfig(ctx context.Context) (system.Config, error) {
	records, err := sqlstore.New(ctx, a.db)
	if err != nil {
		return system.Config{}, err
	}
	verbs, err := verbsOf(ctx, a.db)
	return system.Config{Name: "erp", Store: records, Verbs: verbs}, err
}

// mount adds the agents' routes and the approval page to the application's server.
func (a *app) mount(sys *system.System) error {
	page, err := approval.New(func(r *http.Request) (*system.Owner, error) {
		u, err := a.userOf(r)
		if err != nil || u.Role != "manager" {
			return nil, errors.New("not signed in as a manager")
		}
		return sys.Owner(u.Company, "erp:"+u.ID).As(u.ID, u.Role), nil
	}, approval.Config{Title: "ERP"})
	if err != nil {
		return err
	}
	a.mux.Handle("/approvals", page)
	a.mux.Handle(nilhttp.Prefix, nilhttp.NewHandler(sys, nilhttp.Config{}))
	return nil
}

// enrol makes a company a workspace with one agent, and returns the agent's credential.
func enrol(ctx context.Context, sys *system.System, c company) (system.Secret, error) {
	limit, err := nilwire.MinorUnits(10_000_000, c.Currency)
	if err != nil {
		return "", err
	}
	owner := sys.Owner(c.ID, "setup")
	if err := errors.Join(
		owner.Configure(ctx, system.Settings{Locales: []string{c.Locale}, TimeZone: c.TimeZone}),
		owner.LoadGrant(ctx, grant.Grant{ID: agentID, Audience: grant.Automation, Scopes: []string{"erp.*"}, Budgets: []grant.Budget{grant.Money(limit, grant.Day)}}),
	); err != nil {
		return "", err
	}
	_, secret, err := owner.IssueCredential(ctx, agentID)
	return secret, err
}
