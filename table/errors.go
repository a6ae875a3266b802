package table

import (
	"errors"
	"fmt"
	"strings"
)

// RecordError is input that cannot be read, or that does not fit its schema.
type RecordError struct {
	File string
	// Line counts from 1. For input without lines it is the record's number.
	Line int64
	// Column counts the bytes of the line from 1; 0 where it is not known.
	Column int64
	// Path is the place inside the record, as in jq; empty for the record itself.
	Path string
	// Excerpt is the input around the fault, with control characters escaped.
	Excerpt string
	Err     error
}

// Error returns FILE:LINE:COLUMN: at PATH: MESSAGE; near: EXCERPT, without the parts
// that are not known.
func (e *RecordError) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s:%d:", e.File, e.Line)
	if e.Column > 0 {
		fmt.Fprintf(&b, "%d:", e.Column)
	}
	if e.Path != "" {
		fmt.Fprintf(&b, " at %s:", e.Path)
	}
	fmt.Fprintf(&b, " %v", e.Err)
	if e.Excerpt != "" {
		fmt.Fprintf(&b, "; near: %s", e.Excerpt)
	}
	return b.String()
}

func (e *RecordError) Unwrap() error { return e.Err }

// UsageError is a fault in a spec, a schema or the way a run was asked for, as
// opposed to one in the data.
type UsageError struct{ Err error }

// Usagef formats a [UsageError].
func Usagef(format string, args ...any) error {
	return &UsageError{fmt.Errorf(format, args...)}
}

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

// ConflictError says that another run got to the destination first. The run that
// gets it has committed nothing. It can be tried again from the start, with the
// checkpoint and the tables that are stored by then.
type ConflictError struct{ Err error }

func (e *ConflictError) Error() string { return e.Err.Error() }
func (e *ConflictError) Unwrap() error { return e.Err }

// ErrUnavailable matches a failure that may pass, such as a lost connection, a server
// that is starting or one that is out of room. A live feed waits and tries again.
var ErrUnavailable = errors.New("the service is unavailable")

// Unavailable returns an error that reads as err does, and matches [ErrUnavailable] too.
func Unavailable(err error) error { return unavailableError{err} }

type unavailableError struct{ error }

func (e unavailableError) Unwrap() []error { return []error{e.error, ErrUnavailable} }

// OversizeError says that the destination has refused some row for its size, and does
// not tell which. A feed looks for that one, to set it aside.
type OversizeError struct{ Err error }

func (e *OversizeError) Error() string { return e.Err.Error() }
func (e *OversizeError) Unwrap() error { return e.Err }

// RefusedError says that [Sink.Begin] could not change or drop a stored column,
// and has undone all its changes. It still has the lock. The run takes the column
// as Fixed or Needed, lays out its tables again and calls Begin again.
type RefusedError struct {
	// Table and Column are the names at the destination. Where a text column could
	// not be dropped after a fold, Column is that one and Kind is DropColumn.
	Table, Column string
	// Kind is ChangeType or DropColumn.
	Kind ChangeKind
	// Stored is the column as it stays. A run that replaces the rows has not been
	// told of it by Lock.
	Stored Column
	Err    error
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("column %s of table %s cannot be changed: %v", e.Column, e.Table, e.Err)
}

func (e *RefusedError) Unwrap() error { return e.Err }
