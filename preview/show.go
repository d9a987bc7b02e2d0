package preview

import (
	"strconv"
	"time"
	"unicode/utf8"
)

// value writes a fact as a bare placeholder shows it.
func (w *writer) value(f *Fact, v *value) {
	if !v.set {
		w.put(w.words.None)
		return
	}
	v.used = true
	switch f.Kind {
	case KindText:
		w.quoted(v.text)
	case KindID, KindNumericID:
		w.id(v.text)
	case KindEnum:
		w.word(v.text)
	case KindBool:
		w.yesOrNo(v.text == "true")
	case KindInteger, KindDecimal, KindMoney:
		w.number(v.text, v)
	case KindDate:
		date, _ := ParseDate(v.text) // checked when it was read
		w.date(date)
	case KindTime:
		w.time(v.instant().In(w.zone))
	case KindList:
		w.items(v, func(item *value) { w.value(f.Of, item) })
	case KindChange:
		w.change(f.Of, &v.parts[0], &v.parts[1])
	}
}

func (w *writer) id(id string) {
	if isPlainID(id) {
		w.word(id)
	} else {
		w.quoted(id)
	}
}

// word writes text that needs no quotes.
func (w *writer) word(text string) {
	w.isolate(mixes(text, w.rightToLeft), func() { w.text = appendVisible(w.text, text, w.words) })
}

func (w *writer) quoted(text string) {
	w.text = utf8.AppendRune(w.text, w.words.Open)
	w.word(text)
	w.text = utf8.AppendRune(w.text, w.words.Close)
}

func (w *writer) isolate(needed bool, write func()) {
	if !needed {
		write()
		return
	}
	w.put(isolateFirstStrong)
	write()
	w.put(popIsolate)
}

func (w *writer) yesOrNo(yes bool) {
	if yes {
		w.put(w.words.Yes)
	} else {
		w.put(w.words.No)
	}
}

// number writes the digits of v, or of its magnitude or length.
func (w *writer) number(digits string, v *value) {
	w.shown(v)
	code := v.money.Currency()
	w.isolate(w.rightToLeft && (code != "" || digits[0] == '-'), func() {
		w.text = w.numbers.appendNumber(w.text, digits, code)
	})
}

// shown counts this locale for an amount, if no earlier one has left it out.
func (w *writer) shown(v *value) {
	if v.shownIn == w.turn {
		v.shownIn++
	}
}

// change points the arrow the way that the language reads. Arrows are not
// mirrored, so the isolate holds the two sides in that order whatever is around them.
func (w *writer) change(f *Fact, before, after *value) {
	start, arrow, end := "", " → ", ""
	if w.rightToLeft {
		start, arrow, end = isolateRightToLeft, " ← ", popIsolate
	}
	w.put(start)
	w.value(f, before)
	w.put(arrow)
	w.value(f, after)
	w.put(end)
}

func (w *writer) date(d Date) {
	w.fill(w.words.Date, func(name string) {
		switch name {
		case "day":
			w.text = w.numbers.appendDigits(w.text, strconv.Itoa(d.Day))
		case "month":
			w.put(w.words.Months[d.Month-1])
		default:
			w.text = w.numbers.appendDigits(w.text, strconv.Itoa(d.Year))
		}
	})
}

// time names the zone by its offset, which no reader can mistake.
func (w *writer) time(t time.Time) {
	clock, zone := "15:04", "UTC"
	if t.Second() != 0 || t.Nanosecond() != 0 {
		clock = "15:04:05.999999999"
	}
	if _, offset := t.Zone(); offset != 0 {
		zone += t.Format("-07:00")
	}
	w.fill(w.words.Time, func(name string) {
		switch name {
		case "date":
			w.date(DateOf(t))
		case "clock":
			w.text = w.numbers.appendDigits(w.text, t.Format(clock))
		default:
			w.word(zone)
		}
	})
}
