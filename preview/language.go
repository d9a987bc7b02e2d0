package preview

import (
	"fmt"
	"slices"
	"strings"
)

// A Language holds the words that a preview needs beside its template. Plural
// rules and number formats come from CLDR, and the direction from the script of
// these words. Every field is required.
type Language struct {
	// Tag is a BCP 47 tag, such as "fr" or "ar-SY".
	Tag string

	// Frame says who acts. It holds {actor}, and {action} for the template's text.
	Frame string

	// Open and Close are the quotation marks around free text.
	Open, Close rune

	// Separator stands between the items of a list.
	Separator string

	// Yes and No show a bool. None shows an empty list, or the absent side of a change.
	Yes, No, None string

	// Date holds {day}, {month} and {year}. Time holds {date}, {clock} and {zone}.
	Date, Time string

	// Months are named as they are inside a date, from January on.
	Months [12]string
}

// English returns the built-in words for "en". They suit a template in the
// imperative: "Record {Amount} from {Customer}".
func English() Language {
	return Language{
		Tag:   "en",
		Frame: "Requested by {actor}: {action}",
		Open:  '“', Close: '”',
		Separator: "; ",
		Yes:       "yes", No: "no", None: "none",
		Date: "{day} {month} {year}",
		Time: "{date} at {clock} {zone}",
		Months: [12]string{
			"January", "February", "March", "April", "May", "June",
			"July", "August", "September", "October", "November", "December",
		},
	}
}

// Arabic returns the built-in words for "ar". They suit a template that opens
// with a verbal noun, such as تسجيل.
func Arabic() Language {
	return Language{
		Tag:   "ar",
		Frame: "بطلب من {actor}: {action}",
		Open:  '«', Close: '»',
		Separator: "؛ ",
		Yes:       "نعم",
		No:        "لا",
		None:      "لا يوجد",
		Date:      "{day} {month} {year}",
		Time:      "{date} الساعة {clock} بتوقيت {zone}",
		Months: [12]string{
			"يناير", "فبراير", "مارس", "أبريل", "مايو", "يونيو",
			"يوليو", "أغسطس", "سبتمبر", "أكتوبر", "نوفمبر", "ديسمبر",
		},
	}
}

func (l *Language) validate() error {
	words := append([]string{l.Separator, l.Yes, l.No, l.None}, l.Months[:]...)
	switch {
	case slices.Contains(words, "") || l.Open == 0 || l.Close == 0:
		return fmt.Errorf("language %q has an empty field; fill in every one", l.Tag)
	case !holdsOnly(l.Frame, "{actor}", "{action}"):
		return fmt.Errorf("language %q: Frame must hold {actor} and {action}, once each, and no other brace", l.Tag)
	case !holdsOnly(l.Date, "{day}", "{month}", "{year}"):
		return fmt.Errorf("language %q: Date must hold {day}, {month} and {year}, once each, and no other brace", l.Tag)
	case !holdsOnly(l.Time, "{date}", "{clock}", "{zone}"):
		return fmt.Errorf("language %q: Time must hold {date}, {clock} and {zone}, once each, and no other brace", l.Tag)
	}
	return nil
}

func holdsOnly(pattern string, slots ...string) bool {
	return strings.Count(pattern, "{") == len(slots) && strings.Count(pattern, "}") == len(slots) &&
		!slices.ContainsFunc(slots, func(slot string) bool { return !strings.Contains(pattern, slot) })
}

func (l *Language) rightToLeft() bool { return strings.ContainsFunc(l.Yes, isRightToLeft) }
