package postgres

import (
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// The SQLSTATE codes that the store handles.
const (
	divisionByZero       = "22012"
	uniqueViolation      = "23505"
	readOnlyTransaction  = "25006"
	invalidCursorName    = "34000"
	serializationFailure = "40001"
	completionUnknown    = "40003"
	deadlockDetected     = "40P01"
	lockNotAvailable     = "55P03"

	connectionExceptionClass = "08"
)

// getSQLState returns the SQLSTATE of err, or "" if it is not from the server.
func getSQLState(err error) string {
	if serverErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return serverErr.Code
	}
	return ""
}

// isStatementError reports whether the server rejected a statement for what it is, as opposed
// to failing: by its connection, a rollback, its resources, an operator or an internal error.
func isStatementError(err error) bool {
	state := getSQLState(err)
	return state != "" && !slices.Contains([]string{connectionExceptionClass, "40", "53", "57", "58", "XX"}, state[:2])
}

// isConflict reports whether a transaction was aborted in favour of a concurrent one.
func isConflict(err error) bool {
	state := getSQLState(err)
	return state == serializationFailure || state == deadlockDetected || errors.Is(err, errStaleSnapshot) || errors.Is(err, errNoSecondConn)
}
