package commerce

import (
	"cmp"
	"context"
	"errors"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// SendMessage binds commerce.send_message. It is never below HIGH, reaches only
// a customer on record who has consented, and cannot be undone.
type SendMessage struct {
	Dialing profile.Dialing

	// ByPhone takes a number in E.164. If customers share it, it prefers the call's Subject.
	ByPhone profile.Get[profile.Contact]

	// Channel is WhatsApp or SMS.
	Channel profile.Channel
	Execute verb.Effect[Message]
	Sent    profile.Get[profile.Message]
}

// SendMessageArgs are the args of commerce.send_message.
type SendMessageArgs struct {
	Phone string `json:"phone"`
	Text  string `json:"text"`
}

// A Message is the facts of commerce.send_message.
type Message struct {
	Recipient profile.Ref     `json:"recipient"`
	Channel   profile.Channel `json:"channel" nil:"enum=whatsapp|sms|email"`
	Phone     string          `json:"phone"`
	Text      string          `json:"text"`
}

// Outgoing returns what to hand to the gateway.
func (m Message) Outgoing() profile.Message {
	return profile.Message{Channel: m.Channel, To: m.Phone, Text: m.Text}
}

// Outcome reports that the gateway took the message under an id.
func (Message) Outcome(id string) verb.Outcome { return declare.Outcome("message", id, "") }

// Write returns the verb, for a backend to adjust.
func (b SendMessage) Write() (verb.Write[SendMessageArgs, Message], error) {
	return declare.Sending("text", b.Sent, verb.Write[SendMessageArgs, Message]{
		Name: "commerce.send_message", Version: "1.0.0", Skill: "message",
		Description: "Send a message to a customer who has consented to messages. It cannot be unsent.",
		Args: schema.Args(
			schema.Required("phone", schema.Text(), "The customer's phone number, best with its country code."),
			schema.Required("text", schema.TextOfAtLeast(1), "The whole text to send."),
		),
		Aliases: declare.PhoneAliases(),
		Floor:   tier.High, ExplicitRequest: true,
		Resolve: b.resolve,
		Preview: preview.Templates{
			"en": "Send {recipient.name} ({recipient.id}) a message " + declare.ByChannelEnglish + " at {phone}: {text}",
			"ar": "إرسال رسالة إلى {recipient.name} ({recipient.id}) " + declare.ByChannelArabic + " على {phone}، ونصها: {text}",
		},
		Concerns: func(m Message) []string { return []string{m.Recipient.ID} },
		Execute:  b.Execute,
	}), cmp.Or(declare.Complete(b), declare.Channel(b, b.Channel, profile.WhatsApp, profile.SMS))
}

// Compile implements [verb.Verb].
func (b SendMessage) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

func (b SendMessage) resolve(ctx context.Context, call verb.Call, args SendMessageArgs) (none Message, _ error) {
	phone, err := declare.Phone(b.Dialing, args.Phone)
	if err := cmp.Or(err, declare.NotBlank("text", args.Text)); err != nil {
		return none, err
	}
	customer, err := b.ByPhone(ctx, call, phone)
	switch {
	case errors.Is(err, verb.ErrNotFound) || err == nil && !call.Reaches(customer.ID):
		return none, verb.Unresolved("phone", "no customer has this phone number, so there is no consent to message it")
	case err != nil:
		return none, err
	}
	_, err = customer.Address("phone", b.Channel)
	return Message{Recipient: customer.Ref, Channel: b.Channel, Phone: phone, Text: args.Text}, err
}
