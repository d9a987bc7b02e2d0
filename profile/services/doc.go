// Package services declares the standard's services-v1 verbs: clients, priced
// proposals, invoices, payment links and follow-ups. See package profile for how
// to bind one.
//
// An action that carries more than 1,000 SAR is at least HIGH, and one above
// 5,000 SAR is CRITICAL. So is one in any other currency, until the backend adds
// Thresholds for it.
package services

import (
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

const version = "1.0.0"

func thresholds() []tier.Threshold {
	return []tier.Threshold{
		{Above: nilwire.MustMoney("1000", "SAR"), Tier: tier.High},
		{Above: nilwire.MustMoney("5000", "SAR"), Tier: tier.Critical},
	}
}
