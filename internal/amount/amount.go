// Package amount reads money from a file that a person wrote.
package amount

import (
	"regexp"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// dottedThousands is how much of the world writes 10000. Read as a decimal it
// is a valid amount too, a thousand times smaller.
var dottedThousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d\d0$`)

// Read returns one member of an object as an amount of the object's currency.
// An absent member gives the zero Money.
func Read(o jsonx.Object, member string) nilwire.Money {
	n, currency := o.Get(member), o.Need("currency")
	if _, err := nilwire.MinorUnits(0, currency.Text()); err != nil {
		currency.Fail("%v", err)
	}
	if !n.Present() {
		return nilwire.Money{}
	}
	m, err := nilwire.ParseMoney(n.Digits(), currency.Text())
	switch {
	case err != nil:
		n.Fail("%v", err)
	case dottedThousands.MatchString(n.Digits()) && len(m.Amount().String()) < len(n.Digits()):
		n.Fail("%q could be read as thousands; write no separator, and at most the decimals of %s", n.Digits(), m.Currency())
	}
	return m
}
