package services_test

import (
	"context"
	"fmt"
	"log"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/services"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// drafts stands for a backend with one client, that keeps one draft.
type drafts struct{ saved services.NewDraft }

func (d *drafts) binding() services.DraftProposal {
	return services.DraftProposal{
		Clients: profile.Lookup[profile.Contact]{ByID: func(_ context.Context, _ verb.Call, id string) (profile.Contact, error) {
			if id != "c1" {
				return profile.Contact{}, verb.ErrNotFound
			}
			return profile.Contact{Ref: profile.Ref{ID: id, Name: "Acme"}}, nil
		}},
		Execute: verb.External(func(_ context.Context, _ verb.Call, draft services.NewDraft) (verb.Outcome, error) {
			d.saved = draft
			return draft.Outcome("d1"), nil
		}),
		Draft: func(_ context.Context, _ verb.Call, id string) (services.Draft, error) {
			return services.Draft{ID: id, NewDraft: d.saved}, nil
		},
	}
}

// A backend that bills in dollars adds thresholds for them, and rewords a preview.
func ExampleDraftProposal_Write() {
	draft, err := new(drafts).binding().Write()
	if err != nil {
		log.Fatal(err)
	}
	draft.Thresholds = append(draft.Thresholds, tier.Threshold{Above: nilwire.MustMoney("300", "USD"), Tier: tier.High})
	draft.Preview["en"] = "Quote {party.name} {amount} for {title}{body, optional, present {: {body}} absent {}}"

	// Pass draft to the engine in place of the binding.
	_, err = draft.Compile()
	fmt.Println(draft.Name, draft.Thresholds, err)
	// Output: services.draft_proposal [{1000.00 SAR HIGH} {5000.00 SAR CRITICAL} {300.00 USD HIGH}] <nil>
}
