package store

import "time"

// MaxIDBytes is the longest id, or name of a workspace, that a store must accept.
const MaxIDBytes = 1024

// A Key names a record within its workspace.
// Kind is 1 to 64 printable ASCII characters, with no space.
// ID may hold any bytes, NUL included.
type Key struct {
	Kind, ID string
}

// A Record is an opaque value under a key.
type Record struct {
	Key

	// Value is never empty in a record that exists.
	Value []byte

	// Due, unless it is zero, is when [Store.Due] starts to return the record.
	// It lies between 1971 and 2261, is kept to the nanosecond, and is read back in UTC.
	Due time.Time
}

// A Range selects records of one kind.
type Range struct {
	Kind string

	// Prefix keeps only the ids that start with it.
	Prefix string

	// After, unless it is empty, keeps only the ids that come after it in the
	// direction of the listing. Pass the last id of one page to get the next.
	After string

	// Descending lists from the greatest id down.
	Descending bool

	// Limit is the most records to return. It is positive.
	Limit int
}

// An Entry is one line of a workspace's log.
type Entry struct {
	Index int64
	Data  []byte
}

// A DueQuery selects records of one kind whose due time has come.
type DueQuery struct {
	Kind string

	// Now keeps the records that are due at or before it.
	Now time.Time

	// Except leaves out these workspaces, so that one with a long backlog
	// cannot hide the others' work.
	Except []string

	// Limit is the most records to return. It is positive.
	Limit int
}

// A Due names a record whose time has come.
type Due struct {
	Workspace string
	Key
}
