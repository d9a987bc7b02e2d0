package profile

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
)

// A Dialing turns a phone number, as a person writes it, into E.164. Its error
// tells the agent what is wrong with the number.
type Dialing func(number string) (string, error)

var e164 = regexp.MustCompile(`^\+[1-9][0-9]{6,14}$`)

// DialingFrom is the [Dialing] of a country, given by its calling code, where a
// national number starts with 0 and an international one with + or 00.
//
// It reads Arabic and Persian digits, and drops spaces, hyphens, dots and
// brackets. It checks the form of a number, not any country's numbering plan.
func DialingFrom(code string) Dialing {
	const shortestInternational = 11 // any shorter could be a national number that lacks its 0
	return func(number string) (string, error) {
		number = strings.Map(dialed, strings.Replace(number, "(0)", "", 1))
		switch {
		case strings.HasPrefix(number, "+"):
		case strings.HasPrefix(number, "00"):
			number = "+" + number[2:]
		case strings.HasPrefix(number, "0"):
			number = "+" + code + number[1:]
		case strings.HasPrefix(number, code) && len(number) >= shortestInternational:
			number = "+" + number
		}
		if national, ok := strings.CutPrefix(number, "+"+code+"0"); ok {
			number = "+" + code + national
		}
		if !e164.MatchString(number) {
			return "", errors.New("is not a phone number that can be dialed; write +, the country code and the rest, 7 to 15 digits in all")
		}
		return number, nil
	}
}

// dialed returns the key that a character stands for, or -1 if it is only layout.
func dialed(r rune) rune {
	switch {
	case '٠' <= r && r <= '٩':
		return '0' + r - '٠'
	case '۰' <= r && r <= '۹':
		return '0' + r - '۰'
	case strings.ContainsRune(".()", r) || unicode.In(r, unicode.White_Space, unicode.Pd, unicode.Cf):
		return -1
	}
	return r
}
