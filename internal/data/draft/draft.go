// Package draft lets a columnar format encode the rows of a large table while they are
// read, before the table has its columns. The rows are then still in the processor's
// cache, and need not wait in a scratch file.
//
// A draft has a [Column] for each path, of the type that the path's values have had so
// far. When a value comes that does not fit, the path gets another column, and the old
// one has nulls from there on. So a draft only ever gains columns.
//
// Once the table is laid out, most of its columns are just what one column of the
// draft holds, and take that as it is. The values of the others are turned back into
// the cells that they came from, and go the way of all rows. A typed value does not
// say how it was spelled, so a [Loader] notes that beside it: 1.50 must come back as
// 1.50 if a later record makes its column text.
//
//	rows ─▶ Loader ─▶ vectors ─▶ Draft ─▶ chunks ────────────────▶ the table's writer
//	          │                    │                                   ▲
//	          └──▶ spellings ──────┴─▶ Restorer ─▶ rows with some cells ┘
//
// The chunks reach the writer with its batches; see [row.Drafted].
package draft

import (
	"context"

	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
	"github.com/unnest/unnest/table"
)

// Maker is a sink or a format that can take drafted batches.
type Maker interface {
	// NewDraft starts the draft of one table, or returns nil if that would be of no
	// use. A sink is open, and not yet locked. The end of ctx wakes encoders that wait.
	NewDraft(ctx context.Context, o Options) Draft
}

// Of returns a draft in that format, or nil if it makes none.
func Of(ctx context.Context, format table.Format, o Options) Draft {
	maker, ok := format.(Maker)
	if !ok {
		return nil
	}
	o.Format = format
	return maker.NewDraft(ctx, o)
}

// Disk is a store whose objects are files.
type Disk interface {
	// DraftPath returns the path of an object, and whether an unseen file can be started for it.
	DraftPath(name string) (path string, ok bool)
}

// CreateIn returns [Options.Create] for an object of a store. It is nil unless that is a [Disk].
func CreateIn(store any, name string) func() (*tempfile.Output, error) {
	disk, onDisk := store.(Disk)
	if !onDisk {
		return nil
	}
	path, ok := disk.DraftPath(name)
	if !ok {
		return nil
	}
	return func() (*tempfile.Output, error) { return tempfile.Create(path) }
}

// NoColumn stands for a column that has only been null, and for a slot that fills none.
const NoColumn = -1

// Options describe a draft. The engine sets the first four, and the sink the rest.
type Options struct {
	// Table is the name that the table will have, unless another takes it.
	Table string
	// Memory is about the most bytes that the draft may take.
	Memory int64
	// TempDir is the folder for scratch files.
	TempDir string
	// Forecast returns the columns that the table would have if the input ended now.
	// Each is an index of the draft's columns, or [NoColumn].
	Forecast func() []int32

	// Create, if set, starts a file in the place where the table will be written. A
	// draft that is written in the order of the forecast, which then comes true,
	// becomes the table's file without being copied.
	Create func() (*tempfile.Output, error)
	// LeavesOutNulls is set where that file has no column that has only been null.
	LeavesOutNulls bool
	// GroupsPerFile, if set, divides the table among files of so many row groups.
	GroupsPerFile int
	// Format is the one that the sink writes with. One that only embeds a maker may
	// look at the rows of its batches, and gets no draft.
	Format table.Format
}

// Draft is the encoded columns of one table's rows.
type Draft interface {
	// Encoder returns an encoder for one goroutine.
	Encoder() Encoder
	// Finish ends the draft after its last batch. The methods below serve only then.
	Finish() error
	// Groups lists the row groups, each of which ends where a batch does.
	Groups() []Group
	// Values counts those of a column that are not null.
	Values(column int) int64
	// Reader returns a reader that starts at the first row of a column.
	Reader(column int) Reader
	// Close frees the draft's files, but for one that a writer has taken over.
	Close()
}

// Encoder adds batches to a draft.
type Encoder interface {
	// Encode adds the vectors that were loaded from b. columns starts with those of the
	// batch before. It waits for earlier batches, so their Seq must have no gaps.
	Encode(b *table.Batch, columns []table.Column, vectors *vector.Set) error
}

// Group is one row group of a draft.
type Group struct {
	Rows int
	// File counts from 0; see [Options.GroupsPerFile].
	File int
	// Encoded is for [row.Drafted.Group].
	Encoded any
}

// Reader decodes one column of a draft.
type Reader interface {
	// Read sets v to the values of the next so many rows, which lie in one row group.
	// It reuses the memory of v.
	Read(v *vector.Vector, rows int) error
}
