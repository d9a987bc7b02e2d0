package backend

import (
	"database/sql"
	"encoding/json"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A column reads a value that database/sql does not know.
type column func(value any) error

// Scan implements [sql.Scanner].
func (c column) Scan(value any) error { return c(value) }

// columnOf hands a column's value to read, unless it is NULL.
func columnOf[T any](read func(T) error) column {
	return func(value any) error {
		var v sql.Null[T]
		if err := v.Scan(value); err != nil || !v.Valid {
			return err
		}
		return read(v.V)
	}
}

// A currency is the column that a row's amounts are in. Select it before them.
type currency string

// amount reads minor units, such as halalas.
func (c *currency) amount(into *nilwire.Money) column {
	return columnOf(func(minor int64) (err error) {
		*into, err = nilwire.MinorUnits(minor, string(*c))
		return err
	})
}

// minor writes an amount, or NULL for none.
func minor(m nilwire.Money) sql.NullInt64 {
	return sql.NullInt64{Int64: m.Minor(), Valid: m != nilwire.Money{}}
}

func fromJSON[T any](into *T) column {
	return columnOf(func(text string) error { return json.Unmarshal([]byte(text), into) })
}

func toJSON[T any](list []T) string { return string(nilwire.Args(list)) }

func fromUnix(into *time.Time) column {
	return columnOf(func(seconds int64) error {
		*into = time.Unix(seconds, 0).UTC()
		return nil
	})
}

// fromTime reads a moment that an agent gave, which is kept to its last digit.
func fromTime(into *time.Time) column {
	return columnOf(func(text string) error { return into.UnmarshalText([]byte(text)) })
}

func toTime(t time.Time) sql.NullString {
	return sql.NullString{String: t.Format(time.RFC3339Nano), Valid: !t.IsZero()}
}
