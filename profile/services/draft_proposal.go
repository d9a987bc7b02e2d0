package services

import (
	"cmp"
	"context"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// DraftProposal binds services.draft_proposal, which prices some work for a
// client and sends nothing. It is LOW until its amount raises it, and cannot be undone.
type DraftProposal struct {
	Clients profile.Lookup[profile.Contact]
	Execute verb.Effect[NewDraft]
	Draft   profile.Get[Draft]
}

// DraftProposalArgs are the args of services.draft_proposal.
type DraftProposalArgs struct {
	Party    string          `json:"party_id"`
	Title    string          `json:"title"`
	Amount   nilwire.Decimal `json:"amount"`
	Currency string          `json:"currency"`
	Body     string          `json:"body"`
}

// A NewDraft is the facts of services.draft_proposal.
type NewDraft struct {
	Party  profile.Ref   `json:"party"`
	Title  string        `json:"title"`
	Amount nilwire.Money `json:"amount"`
	Body   string        `json:"body,omitempty"`
}

// Outcome reports that the draft was saved under an id.
func (d NewDraft) Outcome(id string) verb.Outcome {
	outcome := declare.OutcomeOfAmount("biz_proposal", id, d.Amount)
	outcome.Entity.Name = d.Title
	return outcome
}

// A Draft is one that has been saved.
type Draft struct {
	ID string `json:"biz_proposal" nil:"id"`
	NewDraft
}

// Subject implements [profile.Record].
func (d Draft) Subject() string { return d.Party.ID }

// Write returns the verb, for a backend to adjust.
func (b DraftProposal) Write() (verb.Write[DraftProposalArgs, NewDraft], error) {
	return verb.Write[DraftProposalArgs, NewDraft]{
		Name: "services.draft_proposal", Version: version, Skill: "proposal",
		Description: "Save a priced offer for a client, without sending it.",
		Args: schema.Args(
			partyArg(),
			schema.Required("title", schema.TextOfAtLeast(1), "What is offered."),
			schema.Required("amount", schema.Positive(), "Its price."),
			schema.Required("currency", schema.Currency(), "An ISO 4217 code, such as SAR."),
			schema.Optional("body", schema.Text(), "The offer's text."),
		),
		Tier: tier.Low, Thresholds: thresholds(),
		Resolve: b.resolve,
		Preview: preview.Templates{
			"en": "Draft, without sending, the proposal {title} to {party.name} ({party.id}) for {amount}" + bodyEnglish,
			"ar": "حفظ مسودة العرض {title} للعميل {party.name} ({party.id}) بمبلغ {amount} دون إرسالها" + bodyArabic,
		},
		Exposure:   func(d NewDraft) nilwire.Money { return d.Amount },
		Notional:   true,
		Concerns:   func(d NewDraft) []string { return []string{d.Party.ID} },
		Modifiable: []string{"amount"},
		Modify: func(_ context.Context, _ verb.Call, _, wanted NewDraft) (NewDraft, error) {
			return wanted, declare.Positive("amount", wanted.Amount)
		},
		Execute: b.Execute,
		Verify:  declare.Holds(b.Draft, func(d Draft, saved NewDraft) bool { return d.NewDraft == saved }),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b DraftProposal) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

const (
	bodyEnglish = "{body, optional, present {. It reads: {body}} absent {}}"
	bodyArabic  = "{body, optional, present {. نص العرض: {body}} absent {}}"
)

func (b DraftProposal) resolve(ctx context.Context, call verb.Call, args DraftProposalArgs) (NewDraft, error) {
	amount, invalid := declare.Amount(args.Amount, args.Currency)
	client, err := b.Clients.Find(ctx, call, "party_id", args.Party)
	return NewDraft{Party: client.Ref, Title: args.Title, Amount: amount, Body: args.Body},
		cmp.Or(declare.Name("title", args.Title), invalid, err)
}
