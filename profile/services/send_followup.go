package services

import (
	"cmp"
	"context"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// SendFollowup binds services.send_followup. It is MEDIUM, needs the client's
// consent, and cannot be undone.
type SendFollowup struct {
	Clients profile.Lookup[profile.Contact]
	Channel profile.Channel
	Execute verb.Effect[Followup]
	Sent    profile.Get[profile.Message]
}

// SendFollowupArgs are the args of services.send_followup.
type SendFollowupArgs struct {
	Party   string `json:"party_id"`
	Message string `json:"message"`
}

// A Followup is the facts of services.send_followup.
type Followup struct {
	Party   profile.Ref     `json:"party"`
	Channel profile.Channel `json:"channel" nil:"enum=whatsapp|sms|email"`
	To      string          `json:"to"`
	Message string          `json:"message"`
}

// Outgoing returns what to hand to the gateway.
func (f Followup) Outgoing() profile.Message {
	return profile.Message{Channel: f.Channel, To: f.To, Text: f.Message}
}

// Outcome reports that the gateway took the message under an id.
func (Followup) Outcome(id string) verb.Outcome { return declare.Outcome("message", id, "") }

// Write returns the verb, for a backend to adjust.
func (b SendFollowup) Write() (verb.Write[SendFollowupArgs, Followup], error) {
	return declare.Sending("message", b.Sent, verb.Write[SendFollowupArgs, Followup]{
		Name: "services.send_followup", Version: version, Skill: "followup",
		Description: "Send a message to a client who has consented to messages. It cannot be unsent.",
		Args:        schema.Args(partyArg(), schema.Required("message", schema.TextOfAtLeast(1), "The whole text to send.")),
		Tier:        tier.Medium,
		Resolve:     b.resolve,
		Preview: preview.Templates{
			"en": "Send {party.name} ({party.id}) a follow-up " + declare.ByChannelEnglish + " at {to}: {message}",
			"ar": "إرسال رسالة متابعة إلى {party.name} ({party.id}) " + declare.ByChannelArabic + " على {to}، ونصها: {message}",
		},
		Concerns: func(f Followup) []string { return []string{f.Party.ID} },
		Execute:  b.Execute,
	}), cmp.Or(declare.Complete(b), declare.Channel(b, b.Channel, profile.WhatsApp, profile.SMS, profile.Email))
}

// Compile implements [verb.Verb].
func (b SendFollowup) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

func (b SendFollowup) resolve(ctx context.Context, call verb.Call, args SendFollowupArgs) (Followup, error) {
	client, err := b.Clients.Find(ctx, call, "party_id", args.Party)
	if err := cmp.Or(declare.NotBlank("message", args.Message), err); err != nil {
		return Followup{}, err
	}
	to, err := client.Address("party_id", b.Channel)
	return Followup{Party: client.Ref, Channel: b.Channel, To: to, Message: args.Message}, err
}
