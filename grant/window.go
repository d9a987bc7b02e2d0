package grant

import (
	"fmt"
	"math"
	"time"
)

// A Window is the period that a budget covers. Hours, days and months are the
// calendar's, in the workspace's time zone.
type Window uint8

// The windows.
const (
	Hour Window = iota + 1
	Day
	Month
	Lifetime
)

const windowCount = 4

var windowNames = []string{"hour", "day", "month", "lifetime"}

func (w Window) valid() bool { return Hour <= w && w <= Lifetime }

func (w Window) String() string {
	if !w.valid() {
		return fmt.Sprintf("Window(%d)", uint8(w))
	}
	return windowNames[w-Hour]
}

// end returns the Unix time at which the window that contains now ends,
// by the calendar of now's location.
func (w Window) end(now time.Time) int64 {
	year, month, day := now.Date()
	switch w {
	case Hour:
		return now.Unix() - int64(now.Minute()*60+now.Second()) + 3600
	case Day:
		return startOfDay(year, month, day+1, now.Location())
	case Month:
		return startOfDay(year, month+1, 1, now.Location())
	default:
		return math.MaxInt64
	}
}

// startOfDay allows for zones whose clocks skip midnight, where time.Date may
// answer with the evening before.
func startOfDay(year int, month time.Month, day int, zone *time.Location) int64 {
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if start.Hour() > 12 {
		_, start = start.ZoneBounds()
	}
	return start.Unix()
}
