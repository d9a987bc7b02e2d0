package declare

import (
	"fmt"
	"slices"

	"github.com/nilscript-go/nilscript/profile"
)

// How a preview words its channel fact.
const (
	ByChannelEnglish = "{channel, select, whatsapp {on WhatsApp} sms {by SMS} email {by email}}"
	ByChannelArabic  = "{channel, select, whatsapp {عبر واتساب} sms {عبر الرسائل النصية} email {عبر البريد الإلكتروني}}"
)

// Channel returns an error unless a binding's channel is one that its verb can use.
func Channel(binding any, channel profile.Channel, usable ...profile.Channel) error {
	if !slices.Contains(usable, channel) {
		return fmt.Errorf("%T has the Channel %q; give one of %q", binding, channel, usable)
	}
	return nil
}
