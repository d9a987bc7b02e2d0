package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// readGrants reads grant files. With none, it returns a grant to try the shop with.
func readGrants(files []string) (grants []grant.Grant, _ error) {
	if len(files) == 0 {
		return []grant.Grant{{
			ID: "demo_agent", Workspace: "ws_demo", Audience: grant.Owner, Attended: true,
			Scopes:         []string{"commerce.*", "services.*", "commerce.delete_product"},
			AutoCompensate: []string{"commerce.create_product", "services.create_client"},
			Budgets: []grant.Budget{
				grant.Actions(1000, grant.Day),
				grant.Money(nilwire.MustMoney("50000", "SAR"), grant.Day),
			},
		}}, nil
	}
	fileOf := map[string]string{}
	for _, file := range files {
		g, err := readGrant(file)
		if err != nil {
			return nil, fmt.Errorf("grant file %s: %w", file, err)
		}
		if other, taken := fileOf[g.ID]; taken {
			return nil, fmt.Errorf("grant file %s: the id %q is in %s too; give each grant its own", file, g.ID, other)
		}
		grants, fileOf[g.ID] = append(grants, g), file
	}
	return grants, nil
}

func readGrant(file string) (grant.Grant, error) {
	f, err := os.Open(file)
	if err != nil {
		return grant.Grant{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, 4*nilwire.MaxSentenceBytes)) // enough for Parse to name its limit
	if err != nil {
		return grant.Grant{}, err
	}
	return grant.Parse(data)
}

// admit loads the grants, and returns a new credential for each. Every older
// credential in their workspaces ends, whichever grant it was for.
func (e engine) admit(ctx context.Context, grants []grant.Grant) (map[string]string, error) {
	tokens, opened := map[string]string{}, map[string]bool{}
	for _, g := range grants {
		owner := e.Owner(g.Workspace, "shop:start")
		if !opened[g.Workspace] {
			opened[g.Workspace] = true
			if err := e.shop.Seed(ctx, g.Workspace); err != nil {
				return nil, err
			}
			if err := endCredentials(ctx, owner); err != nil {
				return nil, err
			}
		}
		if err := owner.LoadGrant(ctx, g); err != nil {
			return nil, err
		}
		_, secret, err := owner.RotateCredentials(ctx, g.ID, 0)
		if err != nil {
			return nil, err
		}
		tokens[g.ID] = string(secret)
	}
	return tokens, nil
}

func endCredentials(ctx context.Context, owner *system.Owner) error {
	for page := (system.Page{}); ; {
		grants, err := owner.Grants(ctx, page)
		if err != nil {
			return err
		}
		for _, g := range grants.Items {
			for _, c := range g.Credentials {
				// Another node that is starting may get there first.
				if err := owner.RevokeCredential(ctx, g.Grant.ID, c.ID); err != nil && !errors.Is(err, system.ErrNotFound) {
					return err
				}
			}
		}
		if page.After = grants.Next; page.After == "" {
			return nil
		}
	}
}
