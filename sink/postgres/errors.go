package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/unnest/unnest/internal/plumbing/backoff"
	"github.com/unnest/unnest/table"
)

// These are the server's codes for the errors that get advice of their own.
const (
	programLimitExceeded  = "54000"
	tooManyColumns        = "54011"
	dependentObjectsExist = "2BP01"
	insufficientPrivilege = "42501"
)

// isObjection reports whether the server has refused a statement for what it says,
// and would do so again. The classes are those of unsupported features, data,
// constraints, dependents, and syntax or access.
func isObjection(err error) bool {
	serverErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{"0A", "22", "23", "2B", "42"}, serverErr.Code[:2])
}

// explain adds what the server said beside its message, and what to do about it.
func (d *database) explain(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if d.conn.IsClosed() {
		return table.Unavailable(fmt.Errorf("PostgreSQL: the connection was lost: %w", err))
	}
	serverErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return fmt.Errorf("PostgreSQL: %w", err)
	}
	var more strings.Builder
	for _, text := range []string{serverErr.Detail, advice(serverErr)} {
		if text != "" {
			more.WriteString("; " + strings.ReplaceAll(text, "\n", "; "))
		}
	}
	err = fmt.Errorf("PostgreSQL: %w%s", err, more.String())
	if serverErr.Code == programLimitExceeded {
		return &table.OversizeError{Err: err}
	}
	return markIfPassing(err)
}

// passingCodes start the server's codes for what may be over at the next try: trouble
// with the connection, a deadlock, a lack of room or of connections, a timeout while
// waiting for a lock, and a server that is stopping or starting.
var passingCodes = []string{"08", "40001", "40P01", "53", "55P03", "57014", "57P01", "57P02", "57P03"}

// markIfPassing has err match [table.ErrUnavailable] if waiting can mend it.
func markIfPassing(err error) error {
	if mayPass(err) {
		return table.Unavailable(err)
	}
	return err
}

func mayPass(err error) bool {
	// Where several addresses were tried, the one that has answered counts.
	if serverErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.ContainsFunc(passingCodes, func(code string) bool { return strings.HasPrefix(serverErr.Code, code) })
	}
	return backoff.IsNetworkDown(err)
}

// advice returns the server's hint, unless unnest has one in terms of its own flags.
func advice(err *pgconn.PgError) string {
	// Many limits share one code, and messages may be translated, so the server's
	// function tells this one apart.
	rowTooBig := err.Code == programLimitExceeded && err.Routine == "RelationGetBufferForTuple"
	switch {
	case err.Code == tooManyColumns, rowTooBig:
		return "a row must fit into one page; make fewer columns with rule `child` 'PATH.*', rule `keep` PATH, rule `drop` PATH or option `flatten_max_level`, or try option `auto`"
	case err.Code == insufficientPrivilege && err.Routine == "aclcheck_error":
		return "load as a member of the role that owns the tables, or with SELECT, INSERT, UPDATE, DELETE and TRUNCATE on them and on _unnest"
	case err.Code == dependentObjectsExist:
		return "" // The server's hint is to cascade, which would drop what the user has made.
	default:
		return err.Hint
	}
}
