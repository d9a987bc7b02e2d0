package overlay

import (
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/store"
)

// With the longest id, these still fit in one entry of a PostgreSQL index.
const (
	maxWorkspaceBytes = 1024
	maxKindBytes      = 64
)

// checkWorkspace rejects a name that some store could not index.
func checkWorkspace(name string) error {
	if len(name) > maxWorkspaceBytes {
		return fmt.Errorf("store: the workspace's name has %d bytes; use at most %d", len(name), maxWorkspaceBytes)
	}
	return nil
}

// CheckLimit rejects a limit that is not positive, which databases interpret
// differently.
func CheckLimit(limit int) error {
	if limit <= 0 {
		return fmt.Errorf("store: the limit is %d; pass a positive one", limit)
	}
	return nil
}

// NewDuplicateIndexError returns the error for an append to an index that has an entry already.
func NewDuplicateIndexError(index int64) error {
	return fmt.Errorf("store: log index %d already exists, and an entry is never replaced; append after the last one", index)
}

func checkRecord(r store.Record) error {
	switch {
	case !isValidKind(r.Kind):
		return fmt.Errorf("store: the kind %.80q is not 1 to %d printable ASCII characters", r.Kind, maxKindBytes)
	case len(r.ID) > store.MaxIDBytes:
		return fmt.Errorf("store: the id of a %s record has %d bytes; use at most %d", r.Kind, len(r.ID), store.MaxIDBytes)
	case len(r.Value) == 0:
		return fmt.Errorf("store: the %s record %q has an empty value; to remove a record, call Delete", r.Kind, r.ID)
	case !r.Due.IsZero() && (r.Due.Before(minDue) || !r.Due.Before(dueUpperBound)):
		return fmt.Errorf("store: the %s record %q is due in %d; use a time from 1971 to 2261", r.Kind, r.ID, r.Due.UTC().Year())
	}
	return nil
}

func isValidKind(kind string) bool {
	for i := range len(kind) {
		if kind[i] <= ' ' || kind[i] > '~' {
			return false
		}
	}
	return kind != "" && len(kind) <= maxKindBytes
}

var (
	minDue        = time.Date(1971, 1, 1, 0, 0, 0, 0, time.UTC)
	dueUpperBound = time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC)
)

// EncodeTime returns t as Unix nanoseconds, or 0 if t is zero or comes before every
// due time. A time after every due time gives a number greater than theirs.
func EncodeTime(t time.Time) int64 {
	switch {
	case t.Before(minDue):
		return 0
	case t.After(dueUpperBound):
		return dueUpperBound.UnixNano()
	}
	return t.UnixNano()
}

// DecodeTime is the inverse of [EncodeTime].
func DecodeTime(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}
