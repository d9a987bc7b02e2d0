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

// SendProposal binds services.send_proposal. It is HIGH, takes its amount from
// the stored draft, needs the client's consent, and cannot be undone.
type SendProposal struct {
	Drafts  profile.Lookup[Draft]
	Client  profile.Get[profile.Contact]
	Execute verb.Effect[Offer]
	Sent    profile.Get[profile.Message]
}

// SendProposalArgs are the args of services.send_proposal.
type SendProposalArgs struct {
	Draft   string          `json:"biz_proposal_id"`
	Channel profile.Channel `json:"channel"`
}

// An Offer is the facts of services.send_proposal.
type Offer struct {
	Draft
	Channel profile.Channel `json:"channel" nil:"enum=whatsapp|email"`
	To      string          `json:"to"`
}

// Outgoing returns what to hand to the gateway: the draft, under its title.
func (o Offer) Outgoing() profile.Message {
	return profile.Message{Channel: o.Channel, To: o.To, Text: o.Title, Document: o.ID}
}

// Outcome reports that the gateway took the message under an id.
func (o Offer) Outcome(id string) verb.Outcome {
	return declare.OutcomeOfAmount("message", id, o.Amount)
}

// Write returns the verb, for a backend to adjust.
func (b SendProposal) Write() (verb.Write[SendProposalArgs, Offer], error) {
	return verb.Write[SendProposalArgs, Offer]{
		Name: "services.send_proposal", Version: version, Skill: "proposal", Outbound: true,
		Description: "Send a drafted offer to its client. It cannot be unsent.",
		Args: schema.Args(
			schema.Required("biz_proposal_id", schema.Text(), "The draft's id or full title."),
			schema.Optional("channel", schema.OneOf("whatsapp", "email"), "How to send it; whatsapp if left out."),
		),
		Tier: tier.High, Thresholds: thresholds(), ExplicitRequest: true,
		Resolve: b.resolve,
		Preview: preview.Templates{
			"en": "Send {party.name} ({party.id}) the proposal {title} ({biz_proposal}) for {amount}, " +
				"{channel, select, whatsapp {on WhatsApp} email {by email}} at {to}" + bodyEnglish,
			"ar": "إرسال العرض {title} ({biz_proposal}) بمبلغ {amount} إلى {party.name} ({party.id}) " +
				"{channel, select, whatsapp {عبر واتساب} email {عبر البريد الإلكتروني}} على {to}" + bodyArabic,
		},
		Exposure:   func(o Offer) nilwire.Money { return o.Amount },
		Notional:   true,
		Concerns:   func(o Offer) []string { return []string{o.Party.ID} },
		Modifiable: []string{"channel"},
		Modify: func(ctx context.Context, call verb.Call, _, wanted Offer) (Offer, error) {
			return b.addressed(ctx, call, wanted)
		},
		Execute: b.Execute,
		Verify:  declare.Delivered[Offer](b.Sent),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b SendProposal) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

func (b SendProposal) resolve(ctx context.Context, call verb.Call, args SendProposalArgs) (Offer, error) {
	draft, err := b.Drafts.Find(ctx, call, "biz_proposal_id", args.Draft)
	if err != nil {
		return Offer{}, err
	}
	return b.addressed(ctx, call, Offer{Draft: draft, Channel: cmp.Or(args.Channel, profile.WhatsApp)})
}

// addressed works out where the offer's channel reaches its client.
func (b SendProposal) addressed(ctx context.Context, call verb.Call, o Offer) (Offer, error) {
	client, err := profile.Lookup[profile.Contact]{ByID: b.Client}.Find(ctx, call, "party_id", o.Party.ID)
	if err != nil {
		return o, err
	}
	field := "channel" // another may reach them
	if !client.Consent {
		field = "biz_proposal_id"
	}
	o.To, err = client.Address(field, o.Channel)
	return o, err
}
