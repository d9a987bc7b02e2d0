package conformance

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
)

// Tables returns [Backend].Records for a backend in SQL. It has a query for each
// kind of record, whose one parameter is the workspace and whose first column is
// the id. A query that has a column named booked, in minor units, and one named
// currency gives each record's Amount.
func Tables(db store.Conn, queries map[string]string) func(context.Context, string) ([]Record, error) {
	return func(ctx context.Context, workspace string) (all []Record, _ error) {
		for kind, query := range queries {
			records, err := readTable(ctx, db, kind, query, workspace)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", kind, err)
			}
			all = append(all, records...)
		}
		return all, nil
	}
}

func readTable(ctx context.Context, db store.Conn, kind, query, workspace string) (records []Record, _ error) {
	rows, err := db.QueryContext(ctx, query, workspace)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	booked, currency := slices.Index(columns, "booked"), slices.Index(columns, "currency")
	if booked >= 0 && currency < 0 {
		return nil, errors.New("the query has a column named booked, but none named currency")
	}
	row, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range row {
		into[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		r := Record{Kind: kind, ID: row[0].String, Value: fmt.Sprintf("%#v", row)}
		if booked >= 0 && row[booked].Valid {
			if r.Amount, err = amountOf(row[booked].String, row[currency].String); err != nil {
				return nil, err
			}
		}
		records = append(records, r)
	}
	return records, rows.Err()
}

func amountOf(booked, currency string) (nilwire.Money, error) {
	minor, err := strconv.ParseInt(booked, 10, 64)
	if err != nil {
		return nilwire.Money{}, fmt.Errorf("booked is %q; give a whole number of minor units, such as cents", booked)
	}
	return nilwire.MinorUnits(minor, currency)
}
