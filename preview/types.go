package preview

import (
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Change is a fact that an action alters. A preview shows it as before → after.
// Use a pointer for T if either side may be absent.
type Change[T any] struct {
	Before T `json:"before"`
	After  T `json:"after"`
}

// A Date is a day of the calendar, the same in every time zone.
// In JSON it is "2027-01-31". The zero Date is null, and counts as absent.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf returns the day on which t falls, in t's own zone.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{year, month, day}
}

// ParseDate reads a date such as "2027-01-31".
func ParseDate(text string) (Date, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return Date{}, fmt.Errorf("%s is not a date such as 2027-01-31", jsonx.Quote(text))
	}
	return DateOf(t), nil
}

// String returns the date as year-month-day.
func (d Date) String() string { return fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day) }

// MarshalJSON writes the date as a string, or null if it is zero.
func (d Date) MarshalJSON() ([]byte, error) {
	if d == (Date{}) {
		return []byte("null"), nil
	}
	return []byte(`"` + d.String() + `"`), nil
}

// UnmarshalText reads what [ParseDate] does.
func (d *Date) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDate(string(text))
	return err
}
