package parquet

import (
	"context"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

// NewDraft lets a run encode a large table while it reads it. It is of no use to callers.
func (f Format) NewDraft(ctx context.Context, o draft.Options) draft.Draft {
	codec, err := f.Compression.codec()
	if _, isOwn := o.Format.(Format); err != nil || !isOwn {
		return nil // NewWriter reports a wrong setting.
	}
	return newDraft(ctx, o, codec, defaultSizes.within(o.Memory))
}

// drafter is the [draft.Draft] of Parquet. It makes row groups as a writer does, and
// keeps what the footer must know of their chunks.
type drafter struct {
	// groups is nil once the draft is finished.
	*groups
	options draft.Options
	codec   format.CompressionCodec
	// flushing is held by the one encoder that writes the backlog.
	flushing sync.Mutex

	// The rest grows at the end of each row group.
	finished []*draftGroup
	heads    []draftColumn
	// files has those that may become a table's. aside takes the chunks that have no place there.
	files []*draftFile
	aside *draftFile
}

// draftColumn is what is kept of a [column].
type draftColumn struct {
	typ      table.Type
	physical format.Type
	optional bool
	values   int64
}

// draftGroup is one finished row group of a draft.
type draftGroup struct {
	draft *drafter
	rows  int
	// chunks has those with values, in the order of their columns.
	chunks []draftChunk
	// file is the one that it belongs to, though its chunks may lie aside.
	file *draftFile
	// order is the forecast that it was written to that file in, if it was.
	order []int32
}

// draftChunk is a finished chunk, and where it lies.
type draftChunk struct {
	chunkSummary
	column int32
	values int
	file   *draftFile
	offset int64
}

func newDraft(ctx context.Context, o draft.Options, codec format.CompressionCodec, s sizes) *drafter {
	d := &drafter{groups: newGroups(ctx, codec, s, maxStripes), options: o, codec: codec}
	d.place = d.placeGroup
	return d
}

func (d *drafter) Encoder() draft.Encoder { return draftEncoder{d, d.newBuilder()} }

type draftEncoder struct {
	*drafter
	builder *pageBuilder
}

func (e draftEncoder) Encode(b *table.Batch, columns []table.Column, vectors *vector.Set) error {
	if err := e.turns.wait(admitStep, b.Seq); err != nil {
		return err
	}
	if len(columns) > len(e.columns) {
		if err := e.turns.wait(doneStep, b.Seq); err != nil {
			return err
		}
		e.addColumns(columns[len(e.columns):])
	}
	if err := e.add(e.builder, b, vectors); err != nil {
		return err
	}
	if !e.flushing.TryLock() {
		return nil
	}
	defer e.flushing.Unlock()
	return e.writeBacklog(backlogPace * (*row.Batch)(b).Weight())
}

// placeGroup puts the chunks that the forecast names into the table's file, in its
// order, and all others aside.
func (d *drafter) placeGroup(b *pageBuilder, rows int) (pieces []piece, err error) {
	g := &draftGroup{draft: d, rows: rows}
	g.file, pieces, err = d.fileOfNextGroup()
	if err != nil {
		return nil, err
	}
	g.file.enter(g, d.forecast())
	d.finished = append(d.finished, g)

	isPlaced := make([]bool, len(d.columns))
	var nulls *column
	for _, index := range g.order {
		if index != draft.NoColumn {
			isPlaced[index] = true
			pieces = g.put(pieces, g.file, &d.columns[index], index)
			continue
		}
		if nulls == nil {
			nulls = &column{optional: true}
			nulls.endGroup(b, rows)
			if err := b.buildQueued(); err != nil {
				return nil, err
			}
		}
		pieces = g.put(pieces, g.file, nulls, index)
	}
	for i := range d.columns {
		if isPlaced[i] || d.columns[i].valueCount == 0 {
			continue
		}
		if d.aside == nil {
			d.aside, err = newScratchFile(d.options.TempDir)
			if err != nil {
				return nil, err
			}
		}
		pieces = g.put(pieces, d.aside, &d.columns[i], int32(i))
	}
	slices.SortFunc(g.chunks, func(x, y draftChunk) int { return int(x.column - y.column) })
	return pieces, nil
}

// forecast returns the columns that the table's file is likely to have.
func (d *drafter) forecast() []int32 {
	order := d.options.Forecast()
	if d.options.LeavesOutNulls {
		order = slices.DeleteFunc(order, func(index int32) bool { return index == draft.NoColumn })
	}
	// The forecast may know of columns that only later batches bring.
	for i, index := range order {
		if int(index) >= len(d.columns) {
			order[i] = draft.NoColumn
		}
	}
	return order
}

// fileOfNextGroup starts a file if need be, and then returns its first bytes too.
func (d *drafter) fileOfNextGroup() (*draftFile, []piece, error) {
	if len(d.files) > 0 {
		last := d.files[len(d.files)-1]
		if len(last.groups) != d.options.GroupsPerFile {
			return last, nil, nil
		}
	}
	file := new(draftFile)
	d.files = append(d.files, file)
	start, err := file.create(d.options.Create)
	return file, start, err
}

// put gives the chunk of c the next place in a file, and appends it to pieces.
func (g *draftGroup) put(pieces []piece, file *draftFile, c *column, index int32) []piece {
	if c.valueCount > 0 {
		g.chunks = append(g.chunks, draftChunk{c.chunk.chunkSummary, index, c.valueCount, file, file.size})
	}
	file.size += int64(c.chunk.compressedSize)
	return c.chunk.appendTo(pieces, file.w)
}

// chunkOf returns the chunk of a column, or nil if that has only nulls.
func (g *draftGroup) chunkOf(column int) *draftChunk {
	i, found := slices.BinarySearchFunc(g.chunks, column, func(c draftChunk, column int) int { return int(c.column) - column })
	if !found {
		return nil
	}
	return &g.chunks[i]
}

func (d *drafter) Finish() error {
	if err := d.finish(); err != nil {
		return err
	}
	for i := range d.columns {
		c := &d.columns[i]
		d.heads = append(d.heads, draftColumn{c.typ, c.physical, c.optional, c.totals.values})
	}
	d.groups = nil
	for _, file := range append(d.files, d.aside) {
		if err := file.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (d *drafter) Groups() []draft.Group {
	var groups []draft.Group
	for number, file := range d.files {
		for _, g := range file.groups {
			groups = append(groups, draft.Group{Rows: g.rows, File: number, Encoded: g})
		}
	}
	return groups
}

func (d *drafter) Values(column int) int64 { return d.heads[column].values }

func (d *drafter) Reader(column int) draft.Reader {
	return &draftReader{head: d.heads[column], column: column, codec: d.codec, groups: d.finished}
}

func (d *drafter) Close() {
	for _, file := range append(d.files, d.aside) {
		file.close()
	}
}
