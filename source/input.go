// Package source turns files, streams and stores into inputs for a normalizer.
//
// [Options.List] turns names into objects: it walks directories, globs and archives,
// locally or in a [Store], and picks the files that hold records. [Options.Input]
// then gives each object its [Format]. No file of records is read until the run
// asks, and a [File] then undoes compression and turns text into UTF-8.
//
// JSON is read as it is. Every other format renders its records as JSON text,
// a block at a time and on all cores, so that one parser applies every rule.
package source

import (
	"context"
	"io"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/table"
)

// Input is one file or stream of records. It has either Text or Blocks.
type Input struct {
	// Name is how messages call the input.
	Name string
	// Table is the name of the root table where this input is the first and no
	// name is given; empty for "data".
	Table string
	// Archive is [Object.Archive].
	Archive string
	// Size is the number of bytes as stored, or 0 where that is not known.
	Size int64
	// Waits says that it may fall silent for any time, as a pipe may. Its context
	// then also ends when the run has failed at an earlier place.
	Waits bool
	// Partition lists the NAME=VALUE folders that the input lies in, outermost
	// first. Each of its records gets them as columns.
	Partition []Folder
	// Notes tell what was noticed while the input was found, such as files that
	// were passed over. They go into the report of the run.
	Notes []table.Note
	// File is what the input is read from. It is nil for a stream, which cannot be
	// read a second time.
	File *File

	// Text opens JSON text, in UTF-8 and without a byte-order mark. A reader
	// that is also an [io.ReaderAt] must count offsets from its first byte.
	Text func(ctx context.Context) (io.ReadCloser, error)
	// Lines says that the input's name or format calls Text NDJSON.
	Lines bool
	// Framing is set where Text goes on from earlier text, which has shown how it
	// sets its records apart. An input that starts at the beginning leaves it zero.
	Framing framing.Kind
	// LinesBefore counts the lines of the file that come before Text.
	LinesBefore int64
	// Header is the header row as JSON, where the earlier text has had one.
	Header []byte

	// Blocks opens records in any other form.
	Blocks func(ctx context.Context) (Blocks, error)
	// Resume, if set, lets a run that loads only what is new go on from a checkpoint.
	// It is for an input without a File.
	Resume func(stored table.Stored) Rest
}

// Folder is a folder whose name holds a column and its value, as Hive and Spark
// write them: day=2031-01-01.
type Folder struct {
	// Name and Value are unescaped. Value is empty for null, and is otherwise
	// typed as a cell of CSV would be.
	Name, Value string
	// IsText is set where Value is known to be text, even if it is empty or looks like a number.
	IsText bool `json:",omitzero"`
	// WholeIn names the member in which records have the value, where Value may be shortened.
	WholeIn string `json:",omitzero"`
}

// Blocks cuts an input into blocks.
type Blocks interface {
	// Next returns the next block, or [io.EOF]. Calls do not overlap, so it
	// should leave all work that it can to [Block.Render].
	Next() (Block, error)
	// Close is called once every block has been dealt with.
	Close() error
}

// Block is a run of records, best about 1 MiB when rendered. Blocks are
// rendered side by side, each once. If a block has a method Release(), that is
// called once its buffers may be used again.
type Block interface {
	// Render appends the records to out.Text.
	Render(out *Records) error
	// Origin tells where line i (from 0) of the rendered text came from: its
	// line in the input, or its number from 1, and its original text if it has
	// one. It is called only for records that a message names, mostly with i rising.
	Origin(i int) (line int64, text []byte)
}

// Records is a rendered block.
type Records struct {
	// Text holds one JSON value on each line, and each line ends in '\n'. The
	// functions of package mark add what JSON cannot say.
	Text []byte
	// Typed says that the source has types of its own, so that text is never
	// taken for a date.
	Typed bool
	// Untyped says that the members of a record were all text at the source.
	// A column that mixes them with numbers or booleans is then plain text.
	Untyped bool
}
