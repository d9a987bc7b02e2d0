package records

import (
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/tier"
)

// A Workspace is a tenant's settings. It is cached and shared between
// transactions, so modify only a copy.
type Workspace struct {
	Locales   []string    `json:"locales,omitempty"`
	TimeZone  string      `json:"time_zone,omitempty"`
	Policy    tier.Policy `json:"policy"`
	Suspended bool        `json:"suspended"`
	Endpoints []Endpoint  `json:"endpoints,omitempty"`
	DeleteAt  time.Time   `json:"delete_at,omitzero"`

	// AuditedPolicy is the version of the policy whose text the audit trail last stored.
	AuditedPolicy string `json:"kept_policy,omitempty"`

	Encoded   []byte            `json:"-"` // the value that it was decoded from
	Effective EffectiveSettings `json:"-"`
}

// An Endpoint is a receiver of events.
type Endpoint struct {
	ID    string `json:"id"`
	URL   string `json:"url"`
	Grant string `json:"grant,omitempty"`
}

// EffectiveSettings combine a workspace's settings with the deployment's.
type EffectiveSettings struct {
	Locales       []string
	Zone          *time.Location
	Policy        tier.Policy
	PolicyJSON    []byte
	PolicyVersion string
}

// DeriveSettings sets w.Effective, given the deployment's locales and policy.
func (w *Workspace) DeriveSettings(defaultLocales []string, basePolicy *tier.Policy) (err error) {
	e := &w.Effective
	if e.Locales = w.Locales; len(e.Locales) == 0 {
		e.Locales = defaultLocales
	}
	if e.Zone, err = time.LoadLocation(w.TimeZone); err != nil || e.Zone == time.Local {
		return fmt.Errorf("time zone %q is unknown; give an IANA name such as Asia/Riyadh, and import time/tzdata if the host has no zone files", w.TimeZone)
	}
	if e.Policy, err = basePolicy.With(w.Policy); err != nil {
		return err
	}
	e.PolicyJSON, err = e.Policy.MarshalJSON()
	e.PolicyVersion = digest.Of(e.PolicyJSON)
	return err
}
