package match

import (
	"context"
	"database/sql"

	"github.com/nilscript-go/nilscript/store"
)

// Select returns the records that an SQL query finds. Its three columns are each
// record's ID, Name and Subject, which may be NULL.
func Select(ctx context.Context, db store.Conn, query string, args ...any) ([]Record, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var (
		records []Record
		r       Record
		subject sql.NullString
	)
	for rows.Next() {
		if err := rows.Scan(&r.ID, &r.Name, &subject); err != nil {
			return nil, err
		}
		r.Subject = subject.String
		records = append(records, r)
	}
	return records, rows.Err()
}
