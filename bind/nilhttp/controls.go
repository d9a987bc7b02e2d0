package nilhttp

import (
	"context"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

// A control serves one of the owner's routes. It returns what to answer with
// as JSON, or nil if there is nothing to say.
type control func(visit) (any, error)

type owner = system.Owner

func controls() map[string]control {
	return map[string]control{
		"POST decide":        visit.decide,
		"POST owner/settle":  visit.settle,
		"POST owner/confirm": visit.confirm,

		"GET owner/queues/{id}":                visit.waiting,
		"GET owner/proposals":                  list((*owner).History),
		"GET owner/proposals/{id}":             visit.proposal,
		"GET owner/proposals/{id}/explanation": func(v visit) (any, error) { return v.owner.Explain(v.ctx, v.id()) },
		"GET owner/inbox":                      list((*owner).Inbox),
		"DELETE owner/inbox/{id}":              actOn((*owner).Dismiss),

		"GET owner/workspace":                func(v visit) (any, error) { return v.owner.Workspace(v.ctx) },
		"PUT owner/workspace/settings":       visit.configure,
		"PUT owner/workspace/policy":         visit.setPolicy,
		"POST owner/workspace/policy/replay": visit.replay,
		"POST owner/workspace/suspend":       act((*owner).SuspendWorkspace),
		"POST owner/workspace/resume":        act((*owner).ResumeWorkspace),
		"POST owner/workspace/accept-clock":  act((*owner).AcceptClock),
		"POST owner/workspace/offboard":      visit.offboard,

		"GET owner/grants":                                  list((*owner).Grants),
		"POST owner/grants":                                 visit.load,
		"GET owner/grants/{id}":                             func(v visit) (any, error) { return v.owner.Grant(v.ctx, v.id()) },
		"PUT owner/grants/{id}/budgets":                     visit.setBudgets,
		"POST owner/grants/{id}/suspend":                    actOn((*owner).Suspend),
		"POST owner/grants/{id}/resume":                     actOn((*owner).Resume),
		"POST owner/grants/{id}/revoke":                     actOn((*owner).Revoke),
		"POST owner/grants/{id}/credentials":                visit.issueCredential,
		"POST owner/grants/{id}/rotate":                     visit.rotateCredentials,
		"DELETE owner/grants/{id}/credentials/{credential}": visit.revokeCredential,

		"POST owner/endpoints":           visit.addEndpoint,
		"GET owner/endpoints/{id}":       visit.endpoint,
		"DELETE owner/endpoints/{id}":    actOn((*owner).RemoveEndpoint),
		"GET owner/dead-letters":         list((*owner).DeadLetters),
		"DELETE owner/dead-letters/{id}": actOn((*owner).Discard),
		"POST owner/redeliver":           visit.redeliver,

		"GET owner/trail":            visit.trail,
		"POST owner/trail/verify":    visit.verify,
		"GET owner/trail/checkpoint": func(v visit) (any, error) { return v.owner.Checkpoint(v.ctx) },
		"POST owner/trail/export":    visit.export,
		"POST owner/erase":           visit.erase,
	}
}

func act(do func(*owner, context.Context) error) control {
	return func(v visit) (any, error) { return nil, do(v.owner, v.ctx) }
}

func actOn(do func(*owner, context.Context, string) error) control {
	return func(v visit) (any, error) { return nil, do(v.owner, v.ctx, v.id()) }
}

func list[T any](read func(*owner, context.Context, system.Page) (system.List[T], error)) control {
	return func(v visit) (any, error) {
		page, err := v.page()
		if err != nil {
			return nil, err
		}
		return read(v.owner, v.ctx, page)
	}
}

func (v visit) configure() (any, error) {
	settings, err := readBody(v, []string{"locales", "time_zone"}, func(o jsonx.Object) system.Settings {
		return system.Settings{Locales: jsonx.List(o.Get("locales"), jsonx.Node.Text), TimeZone: o.Get("time_zone").Text()}
	})
	if err != nil {
		return nil, err
	}
	return nil, v.owner.Configure(v.ctx, settings)
}

func (v visit) replay() (any, error) {
	policy, err := parseBody(v, tier.ParsePolicy)
	if err != nil {
		return nil, err
	}
	return v.owner.ReplayPolicy(v.ctx, policy)
}

func (v visit) setPolicy() (any, error) {
	policy, err := parseBody(v, tier.ParsePolicy)
	if err != nil {
		return nil, err
	}
	return nil, v.owner.SetPolicy(v.ctx, policy)
}
