// Package parquet writes tables as Parquet files.
//
// A Parquet file is a series of row groups and a footer that describes them. A row
// group holds a chunk for each column, and a chunk is a series of compressed pages.
// This package writes those itself, straight from the rows of a batch, and takes
// only the footer's structures from parquet-go.
//
// The encoders of a writer share one open page and one dictionary for each column.
// An encoder takes a batch through these steps (add.go):
//
//  1. It turns the rows into a vector of values for each column.
//  2. It waits until the batch before has been admitted, and so learns where its
//     own rows lie in the row group.
//  3. It adds each vector to its column (column.go), again after the batch before.
//     The columns are divided into stripes, so that one batch can work on a stripe
//     while the next works on an earlier one. Pages that fill up are copied out.
//  4. It encodes and compresses those pages (page.go), which holds nobody up, and
//     gives them to their chunks.
//
// Now and then a batch also reviews the memory in use, and ends the row group if
// that is full (group.go). Flush writes the finished row groups out (backlog.go).
//
// A column starts each row group with a dictionary, and goes on with plain values
// once the dictionary is full or does not pay (column_dictionary.go).
//
// A large table is encoded while it is read, as a draft (draft.go). The writer then
// takes the chunks that still fit as they are, or even the draft's file (draft_use.go).
//
// Every choice depends on the batches alone, so the bytes of a file do not depend
// on the number of encoders.
package parquet

import (
	"context"
	"io"

	"github.com/unnest/unnest/internal/plumbing/budget"
	"github.com/unnest/unnest/table"
)

// Format is the Parquet [table.Format]. Its zero value compresses with Snappy.
type Format struct {
	Compression Compression
}

// Limits implements [table.Format]. Most readers ignore the case of names.
func (Format) Limits() table.Limits {
	return table.Limits{Name: "Parquet", Streams: true, Column: table.NameLimits{FoldCase: true}}
}

// Extension implements [table.Format].
func (Format) Extension() string { return ".parquet" }

// NewWriter implements [table.Format]. The batches' Seq must count from 0
// without gaps, because Encode waits for the batches before its own. The writer is
// a [table.StatisticsWriter].
func (f Format) NewWriter(ctx context.Context, w io.Writer, t *table.Table) (table.Writer, error) {
	codec, err := f.Compression.codec()
	if err != nil {
		return nil, err
	}
	// With less, the row groups would be so many that their entries in the footer took more.
	const leastMemory, leastPerColumn = 8 << 20, 8 << 10
	memory := max(budget.OfWriter(ctx), leastMemory, leastPerColumn*int64(len(t.Columns)))
	return newWriter(ctx, w, t, codec, defaultSizes.within(memory)), nil
}

// sizes trades the memory of a writer against the size of its file. All but
// groupRows are in bytes. "Input" is the data of the batches.
type sizes struct {
	// page is the size, before compression, at which a page is full.
	page int
	// openPages limits the open pages of all columns together, which makes the
	// pages of a wide table smaller.
	openPages int
	// dictionary limits one dictionary, as it is written.
	dictionary int
	// dictionaries limits the memory of all dictionaries together.
	dictionaries int
	// trial is the input at the start of a row group during which a dictionary
	// need not show repeats. It lets data that comes in cycles reach its second one.
	trial int
	// group limits the memory of a row group, dictionaries included.
	group int
	// groupRows is the number of rows at which a row group ends.
	groupRows int
	// review is the most input between two reviews of that memory.
	review int
	// slab is the unit in which finished pages take memory.
	slab int
}

var defaultSizes = sizes{
	page:         64 << 10,
	openPages:    10 << 20,
	dictionary:   1 << 20,
	dictionaries: 24 << 20,
	trial:        4 << 20,
	group:        52 << 20,
	groupRows:    1 << 20,
	review:       16 << 20,
	slab:         256 << 10,
}

// within returns sizes for a writer that may take about so many bytes of memory.
func (s sizes) within(memory int64) sizes {
	usual := int64(s.group + s.openPages + s.dictionaries/2)
	if memory >= usual {
		return s
	}
	const leastSize = 1 << 10
	for _, size := range []*int{&s.openPages, &s.dictionaries, &s.trial, &s.group, &s.review, &s.slab} {
		*size = max(leastSize, int(int64(*size)*memory/usual))
	}
	return s
}
