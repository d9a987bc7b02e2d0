package profile

import "github.com/nilscript-go/nilscript/verb"

// A Ref names a record in facts and answers, in the records' own spelling.
type Ref struct {
	ID   string `json:"id" nil:"id"`
	Name string `json:"name"`
}

// A Contact is a client or a customer. Their ID is what a grant's subject names.
type Contact struct {
	Ref

	// Phone is in E.164, as in +966500000101.
	Phone string `json:"phone,omitempty"`
	Email string `json:"email,omitempty"`

	// Consent says that they agree to be sent messages.
	Consent bool `json:"consent"`
}

// Subject implements [Record].
func (c Contact) Subject() string { return c.ID }

// Address returns where a message on a channel reaches the contact. It refuses,
// at field, if they have not consented or have no such address.
func (c Contact) Address(field string, channel Channel) (string, error) {
	address, kind := c.Phone, "phone number"
	if channel == Email {
		address, kind = c.Email, "email address"
	}
	switch {
	case !c.Consent:
		return "", verb.Denied(field, "%s has not consented to messages", c.ID)
	case address == "":
		return "", verb.Precondition(field, "%s has no %s on record", c.ID, kind)
	}
	return address, nil
}

// A Channel is a way to reach a contact.
type Channel string

// The channels.
const (
	WhatsApp Channel = "whatsapp"
	SMS      Channel = "sms"
	Email    Channel = "email"
)

// A Message is what a gateway is asked to send, and what it reports as sent.
type Message struct {
	Channel Channel
	To      string
	Text    string

	// Document is the id of a record to send, such as a drafted proposal.
	Document string
}
