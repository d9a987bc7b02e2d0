package declare

import (
	"strings"
	"unicode/utf8"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/verb"
)

// PhoneAliases are the registry's other names for a phone arg.
func PhoneAliases() map[string]string {
	return map[string]string{"mobile": "phone", "msisdn": "phone", "to": "phone"}
}

// Phone returns the phone arg in E.164.
func Phone(dialing profile.Dialing, number string) (string, error) {
	phone, err := dialing(number)
	if err != nil {
		return "", verb.Invalid("phone", "phone %v", err)
	}
	return phone, nil
}

// Money returns a number as an amount, and refuses one that would need rounding.
func Money(field string, amount nilwire.Decimal, currency string) (nilwire.Money, error) {
	money, err := nilwire.NewMoney(amount, currency)
	if err != nil {
		return money, verb.Invalid(field, "%s: %v", field, err)
	}
	return money, nil
}

// Amount is [Money] for the amount and currency args.
func Amount(amount nilwire.Decimal, currency string) (nilwire.Money, error) {
	if zero, err := Money("currency", nilwire.Decimal{}, currency); err != nil {
		return zero, err
	}
	return Money("amount", amount, currency)
}

// Positive refuses an amount of zero or less.
func Positive(field string, amount nilwire.Money) error {
	if amount.Minor() <= 0 {
		return verb.Invalid(field, "%s is %v; it must be above zero", field, amount)
	}
	return nil
}

// Name refuses a name, a title or a code that is blank or too long to index.
func Name(field, name string) error {
	if length := utf8.RuneCountInString(name); length > profile.MaxName {
		return verb.Invalid(field, "%s has %d characters; the limit is %d", field, length, profile.MaxName)
	}
	return NotBlank(field, name)
}

// NotBlank refuses text that has only spaces.
func NotBlank(field, text string) error {
	if strings.TrimSpace(text) == "" {
		return verb.Invalid(field, "%s is blank; write some text", field)
	}
	return nil
}
