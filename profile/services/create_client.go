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

// CreateClient binds services.create_client. It is LOW, and REVERSIBLE while the
// client is unchanged and unused.
type CreateClient struct {
	Dialing profile.Dialing
	Execute verb.Effect[NewClient]
	Client  profile.Get[profile.Contact]

	// InUse says whether other records refer to a client. Delete is the undo.
	InUse  profile.Get[bool]
	Delete verb.Effect[ClientRemoval]
}

// A NewClient is the args of services.create_client and, with the phone in E.164, its facts.
type NewClient struct {
	Name  string `json:"name"`
	Phone string `json:"phone"`
	Email string `json:"email,omitempty"`
}

// Outcome reports that the client was added under an id.
func (c NewClient) Outcome(id string) verb.Outcome {
	outcome := declare.Outcome("client", id, c.Name)
	outcome.Concerns = []string{id}
	return outcome
}

// A ClientRemoval is the facts of undoing services.create_client.
type ClientRemoval struct {
	Client profile.Ref `json:"client"`
}

// Outcome reports that the client was removed.
func (r ClientRemoval) Outcome() verb.Outcome {
	return declare.Outcome("client", r.Client.ID, r.Client.Name)
}

// Write returns the verb, for a backend to adjust.
func (b CreateClient) Write() (verb.Write[NewClient, NewClient], error) {
	return verb.Write[NewClient, NewClient]{
		Name: "services.create_client", Version: version, Skill: "client",
		Description: "Add a client.",
		Args: schema.Args(
			schema.Required("name", schema.TextOfAtLeast(1), "The client's full name."),
			schema.Required("phone", schema.Text(), "Their phone number, best with its country code."),
			schema.Optional("email", schema.Format("email"), "Their email address."),
		),
		Aliases: declare.PhoneAliases(),
		Tier:    tier.Low,
		Resolve: b.resolve,
		Preview: preview.Templates{
			"en": "Add the client {name}, phone {phone}{email, optional, present {, email {email}} absent {}}",
			"ar": "إضافة العميل {name}، ورقم هاتفه {phone}{email, optional, present {، وبريده {email}} absent {}}",
		},
		Execute: b.Execute,
		Verify:  declare.Holds(b.Client, isAsCreated),
		Undo:    verb.ReverseBy(b.removal(), b.resolveRemoval),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b CreateClient) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

func (b CreateClient) resolve(_ context.Context, _ verb.Call, client NewClient) (_ NewClient, err error) {
	client.Phone, err = declare.Phone(b.Dialing, client.Phone)
	return client, cmp.Or(declare.Name("name", client.Name), err)
}

func isAsCreated(c profile.Contact, created NewClient) bool {
	return created == NewClient{Name: c.Name, Phone: c.Phone, Email: c.Email}
}

func (b CreateClient) removal() verb.Write[struct{}, ClientRemoval] {
	return verb.Write[struct{}, ClientRemoval]{
		Name: "services.delete_client",
		Preview: preview.Templates{
			"en": "Delete the client {client.name} ({client.id})",
			"ar": "حذف العميل {client.name} ({client.id})",
		},
		Concerns: func(r ClientRemoval) []string { return []string{r.Client.ID} },
		Execute:  b.Delete,
		Verify:   declare.Gone(b.Client, func(r ClientRemoval) string { return r.Client.ID }),
	}
}

func (b CreateClient) resolveRemoval(ctx context.Context, call verb.Call, done verb.Done[NewClient]) (ClientRemoval, error) {
	client, err := declare.Removable(ctx, call, "client", b.Client, b.InUse, isAsCreated, done)
	return ClientRemoval{Client: client.Ref}, err
}
