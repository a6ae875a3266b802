package table

import (
	"context"
	"errors"
	"fmt"
)

// Sink is a destination for the tables of one run. A run calls it from one
// goroutine at a time, in this order:
//
//	Limits, Open
//	Stored          only if the run needs it
//	                (the input is read here)
//	Lock
//	Advance         only if the run keeps a checkpoint
//	Begin
//	Write           for each table in turn; in a merge, Merge goes before a root
//	Commit
//	Close           always, even if Open failed or was never called
//
// After an error the only call left is Close. A run that has advanced the
// checkpoint and has no rows may go straight to Commit, which then changes no
// table.
//
// Only a stream, or an [Amender], may get those calls before the input has been read.
//
// Nothing shows at the destination before Commit, unless it is a stream, which
// cannot take back what it was given. A sink that keeps nothing from run to run
// embeds [Stateless] for Stored, Lock, Advance and Merge.
type Sink interface {
	// Limits says what the destination can take. It does not reach out to it.
	Limits() Limits

	// Open fails where the destination cannot be reached or must not be
	// overwritten, so that the input is not read in vain. It changes nothing and
	// takes no lock, so later calls may still fail for the same reasons. root is
	// the name that the run's table names start with.
	Open(ctx context.Context, root string) error

	// Stored returns what earlier runs have committed, or nothing unless the sink
	// appends or merges. It changes nothing and takes no lock, so another run may
	// outdate the result at any moment. Lock gives the tables that count, and
	// Advance notices a checkpoint that has moved on.
	Stored(ctx context.Context) (Stored, error)

	// Lock returns the stored tables that this run adds to, with LastID set, and
	// keeps other runs from changing them until Commit or Close. It returns none
	// unless the sink appends or merges.
	//
	// While another run has the lock it waits, until ctx ends or the sink gives
	// up with a [*ConflictError]. Where there is nothing to lock, as in a
	// directory that is still empty, two runs may both go on. The Commit of the
	// slower one then fails with that error.
	Lock(ctx context.Context) ([]Table, error)

	// Advance makes a change of the checkpoint part of this run's commit. A run
	// that does not call it leaves the checkpoint as it is, unless it replaces the
	// tables, which always starts from an empty one.
	//
	//   - A [*ConflictError] means that the checkpoint is no longer at
	//     change.From. Of all runs that append from one revision, at most one commits.
	//   - An error that matches [errors.ErrUnsupported] means that the sink keeps
	//     no checkpoint, as [Limits] tells beforehand.
	Advance(ctx context.Context, change CheckpointChange) error

	// Begin announces the run's tables, parents before their children. One that
	// was stored starts with the stored columns that it keeps, in their order, and
	// its Changes say what must be done to it. A stored table without new rows may
	// be missing.
	//
	// It fails where a table has no room, where a name is taken by something that
	// unnest did not write, or where a stored value does not survive a new type.
	// After a [*RefusedError], and only then, it may be called again.
	Begin(ctx context.Context, tables []Table) error

	// Merge decides which of a root's records win, and counts them. It is called
	// only if [Limits] has Merges, once for each root that has records. If Begin has
	// announced the root, the next calls of Write are for it and its descendants.
	Merge(ctx context.Context, m *Merge) (Merged, []Note, error)

	// Write returns the writer for one of those tables. The writer of the table
	// before has been closed. ctx also governs the writer and its encoders.
	//
	// For a table with PartitionBy it is called once for each of its Partitions, and
	// so never if there are no rows. t is then as [Table.InFiles] returns it, with
	// Partition set and that partition's Rows, and the batches have just those
	// columns. The writers of a few small partitions may be open at once, each on a
	// goroutine of its own. Calls of Write still do not overlap, but a writer's Close
	// may run beside one, and beside the Close of another.
	Write(ctx context.Context, t *Table) (Writer, error)

	// Commit makes the tables and the checkpoint appear together. Once it has
	// returned without an error, they outlast a kill and a power cut.
	//
	//   - If ctx has ended before the call, it returns that error and commits
	//     nothing. A later end may come too late to stop it.
	//   - After a [*ConflictError] nothing was committed, and a new run may succeed.
	//   - After any other error the outcome may be unknown, as when a connection
	//     breaks. A run with a checkpoint finds out from a later Stored, whose
	//     revision is that of its change only if the rows arrived too.
	//
	// A directory cannot show several files at once. What it has committed is what
	// its manifest lists, and the next run clears the rest away. The exception is
	// a file that replaces one of the same name, which cannot be taken back.
	Commit(ctx context.Context) error

	// Close discards whatever was not committed and frees the lock, even if the
	// run's context has ended. An error from it does not undo a commit. Calling it
	// again does nothing.
	Close() error
}

// Amender is a [Sink] that stores what it is told of its tables, and can yet take the rows of
// one while they are read. A run does that with a large table that a schema fixes. Lock, Begin
// and Write then come early, and the table tells only of the records so far.
type Amender interface {
	// CanAmend reports whether the sink allows that with its settings.
	CanAmend() bool
	// Amend gives the table as the whole input has left it, before Commit. It has the columns
	// that Begin was given, but more rows, and may know more paths.
	Amend(t Table)
}

// FeedAware is a [Sink] that wants to know when its runs are the ticks of a live
// feed. The calls come before the first Open and after the last Close, and each may
// come twice.
type FeedAware interface {
	BeginFeed()
	EndFeed() error
}

// Stored is what a destination holds from earlier runs under one root.
type Stored struct {
	// Tables has parents before their children. Their Rows and LastID are zero.
	Tables     []Table
	Checkpoint Checkpoint
	// Dropped names the tables that earlier runs wrote and that are gone.
	Dropped []string
	// Unfinished is set where a run may have been killed in its commit. Lock then
	// completes or undoes that, so even a run with nothing to write must call it.
	Unfinished bool
}

// Stateless gives the methods Stored, Lock, Advance and Merge to a [Sink] that keeps
// nothing from one run to the next.
type Stateless struct{}

// Stored returns nothing.
func (Stateless) Stored(context.Context) (Stored, error) { return Stored{}, nil }

// Lock returns no tables.
func (Stateless) Lock(context.Context) ([]Table, error) { return nil, nil }

// Advance fails with an error that matches [errors.ErrUnsupported].
func (Stateless) Advance(context.Context, CheckpointChange) error {
	return fmt.Errorf("only a database or a directory keeps a checkpoint: %w", errors.ErrUnsupported)
}

// Merge fails with an error that matches [errors.ErrUnsupported].
func (Stateless) Merge(context.Context, *Merge) (Merged, []Note, error) {
	return Merged{}, nil, fmt.Errorf("this destination does not merge: %w", errors.ErrUnsupported)
}

// Limits is what a destination can take. Zero values set no limit. The engine
// fits names to them and refuses what does not fit before it writes.
type Limits struct {
	// Name is how messages call the destination, such as "PostgreSQL".
	Name string
	// ManyTables is set where child and split tables have room.
	ManyTables bool
	// Merges is set where records replace stored ones by key, so that each needs one.
	Merges bool
	// Replaces is set where the run's tables take the place of stored ones.
	Replaces bool
	// Streams is set where Lock, Begin and Write may come before the input has been read
	// to its end. That is so only for a table that a schema fixes, and its Rows is then 0.
	Streams bool
	// Checkpoints is set where [Sink.Advance] can keep a checkpoint.
	Checkpoints bool
	// Partitions is set where tables may have a PartitionBy. PartitionsInLog is set too
	// where readers get the values from a Delta log, and not from the names of folders.
	Partitions, PartitionsInLog bool
	// MaxColumns and MaxRows apply to each table.
	MaxColumns int
	MaxRows    int64
	// MaxText is the most characters in one cell.
	MaxText int
	// Column and Table apply to the names of columns and of tables.
	Column NameLimits
	Table  NameLimits
	// BatchBytes is the size of batch that suits the destination. Zero means 1 MiB.
	BatchBytes int
}

// NameLimits is what a destination asks of the names of columns or tables.
type NameLimits struct {
	MaxBytes int
	// FoldCase is set where names that differ only in case collide.
	FoldCase bool
	// Clean, if set, rewrites a name that the destination would refuse.
	Clean func(name string) string
}
