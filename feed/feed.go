// Package feed is the contract between a live run and what it follows: a broker,
// a pipe or growing files. Each broker has a package of its own below this one,
// so that a program links only the clients that it imports.
//
// A feed's position is a few entries of the destination's checkpoint. They commit
// with the rows, so the destination alone says how far a feed has been written:
//
//	Start ─▶ Resume ─▶ Take ─▶ read ─▶ Position ─▶ commit ─▶ Ack
//	           ▲         ▲                           │        │
//	           │         └───────────────────────────│────────┘
//	           └─── the stored checkpoint ◀─── it failed
package feed

import (
	"context"
	"time"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Feed is a source of messages that need never end. It serves one run, which calls
// its methods and those of its batches from one goroutine. Only Status may be
// called from any.
type Feed interface {
	// Start begins to gather messages in the background, until ctx ends. It does
	// not wait for a broker, and it comes before the destination has been reached.
	// A broker that is away is no error: the feed tells notify, from any goroutine,
	// and keeps trying. One that refuses the feed ends it through Take.
	Start(ctx context.Context, notify func(table.Note)) error

	// Resume makes the next Take go on from the position in a stored checkpoint,
	// which the feed must neither change nor keep. Where that has no position, the
	// feed goes on from its first message that was not acknowledged.
	//
	// It is called before the first Take. It is called again, and the last batch is
	// dropped, whenever the run cannot be sure of the position: the destination was
	// away, the outcome of a commit is unknown, or another process has committed.
	// The position may then lie before, inside or after that batch.
	Resume(ctx context.Context, stored table.Stored) error

	// Urgent has a signal when Take should not wait for the next tick, because a
	// full batch is waiting or the feed has ended.
	Urgent() <-chan struct{}

	// Take returns the next messages, about [BatchBytes] at most, and does not wait
	// for more. The batch before it is no longer used.
	//
	// An error says that no more will follow, and is [io.EOF] at a regular end. The
	// batch that comes with it is still written. If that takes a Resume, Take is
	// called again, and must come to the same end.
	Take(ctx context.Context) (Batch, error)

	// Stop ends the gathering, and may wait briefly for what is on its way. The run
	// then calls Take, without waiting, until that returns an error. So a feed hands
	// over what it alone holds, and then [io.EOF].
	Stop()

	// Status tells how far the feed is behind. It does not wait.
	Status() Status

	// Close frees what the feed holds. It is called once if Start has succeeded.
	Close() error
}

// BatchBytes is the size at which a batch is written ahead of its tick.
const BatchBytes = 4 << 20

// Batch is what a feed hands over at one tick. It has Messages or Stretches, and
// counts below are of those.
//
// Each of them commits whole or not at all, and they commit in their order. A batch
// takes one commit, unless it has a bad record that ends the run. Those before the
// one with that record are then still committed.
type Batch struct {
	Messages  []Message
	Stretches []Stretch
	// Notes tell what the feed has noticed. They go into the report.
	Notes []table.Note

	// Position puts into change the entries which say that the first count have been
	// written. It is called after they have been read, and maybe more than once. A
	// batch that is empty is asked too, and commits if it makes a change.
	//
	// It is nil where the feed has no position that could outlast its process. The
	// run then ends at a commit whose outcome is unknown.
	Position func(count int, change *table.CheckpointChange) error

	// Ack, if set, is told that the first count have been committed. It may never
	// hear of a commit, since the process may die in between, or the outcome may show
	// only in the next Resume. An error ends the run, and does not undo the commit.
	Ack func(count int) error

	// Split, if set, returns stretch i as a batch of smaller ones, or of itself if it
	// has only one record. The run asks for that, once all before i have committed, to
	// commit what comes before a bad record in it.
	Split func(i int) Batch

	// WayOn, if set, tells the user how to get past a bad record that the next run
	// would meet again. It is added to the error.
	WayOn string
}

// Len returns the number of messages or stretches.
func (b *Batch) Len() int { return len(b.Messages) + len(b.Stretches) }

// Stretch is a part of a stream or a file that holds whole records. Finding a bad
// record opens its input more than once.
type Stretch struct {
	source.Input
	// Line is that of its first record, counted from 1.
	Line int64
	// ColumnsBefore counts the bytes of its first line that come before it.
	ColumnsBefore int64
	// SetAside, if set, is told that the file is broken as a whole, and that one bad
	// record has been read in its place.
	SetAside func()
}

// Spool says where a feed keeps what it cannot read again, until that is committed.
type Spool struct {
	// Dir is a folder that serves one destination and table. It is made if it is missing.
	Dir string
	// Max is the size at which the feed stops taking messages; 1 GiB by default.
	Max int64
	// Numbered has a feed take Dir-2, Dir-3 and so on while others are in use.
	// Without it, a folder that another process has open is an error.
	Numbered bool
}

// Status is how far a feed is behind.
type Status struct {
	// Lag counts the messages that are known to wait, at the broker or in the spool.
	// It is zero for a feed of text, which knows only its bytes.
	Lag int64
	// LagBytes is the size of what waits, where the feed knows it.
	LagBytes int64
	// SpoolBytes is the room that the spool takes on disk.
	SpoolBytes int64
	// Away is set while the broker cannot be reached.
	Away bool
}

// Progress is what a run has committed so far.
type Progress struct {
	Records, Rejected int64
	// Commits counts those that had rows, and LastCommit is the time of the last.
	Commits    int64
	LastCommit time.Time
	// Away is set while the run waits for its destination.
	Away bool
}
