package store

import "context"

// Enqueue runs a statement whose result is not needed, such as a plain INSERT.
//
// In a transaction on PostgreSQL it saves a round trip: the statement is sent with
// the commit, or before the next statement on c. If it fails then, the whole
// transaction fails, so use ExecContext where the caller handles the error.
// Anywhere else it is ExecContext.
func Enqueue(ctx context.Context, c Conn, query string, args ...any) error {
	if queue, ok := c.(interface {
		Enqueue(query string, args []any) (queued bool, err error)
	}); ok {
		if queued, err := queue.Enqueue(query, args); queued || err != nil {
			return err
		}
	}
	_, err := c.ExecContext(ctx, query, args...)
	return err
}
