package nilhttp

import (
	"encoding/json"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func (v visit) load() (any, error) {
	g, err := parseBody(v, grant.Parse)
	if err != nil {
		return nil, err
	}
	if err := v.owner.LoadGrant(v.ctx, g); err != nil {
		return nil, err
	}
	return v.owner.Grant(v.ctx, g.ID)
}

func (v visit) setBudgets() (any, error) {
	status, err := v.owner.Grant(v.ctx, v.id())
	if err != nil {
		return nil, err
	}
	g, err := parseBody(v, func(budgets []byte) (grant.Grant, error) { return withBudgets(status.Grant, budgets) })
	if err != nil {
		return nil, err
	}
	return nil, v.owner.SetBudgets(v.ctx, v.id(), g.Budgets...)
}

// withBudgets reads budgets as the member of a grant that they are, so that
// they have one spelling and one parser.
func withBudgets(g grant.Grant, budgets json.RawMessage) (grant.Grant, error) {
	if fault := jsonx.Check(budgets, 1); fault != nil {
		return g, fault
	}
	var members map[string]json.RawMessage
	if err := jsonx.Unmarshal(nilwire.Args(g), &members); err != nil {
		return g, err
	}
	members["budgets"] = budgets
	return grant.Parse(nilwire.Args(members))
}

// An issued credential is the one answer that holds its secret.
type issued struct {
	system.Credential
	Secret string `json:"secret"`
}

func issue(c system.Credential, secret system.Secret, err error) (any, error) {
	return issued{c, string(secret)}, err
}

func (v visit) issueCredential() (any, error) { return issue(v.owner.IssueCredential(v.ctx, v.id())) }

func (v visit) rotateCredentials() (any, error) {
	overlap, err := v.seconds("overlap_seconds")
	if err != nil {
		return nil, err
	}
	return issue(v.owner.RotateCredentials(v.ctx, v.id(), overlap))
}

func (v visit) revokeCredential() (any, error) {
	return nil, v.owner.RevokeCredential(v.ctx, v.id(), v.r.PathValue("credential"))
}
