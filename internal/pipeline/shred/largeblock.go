package shred

import (
	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/profile"
)

// largeBlock is the state of a block whose rows go to a [BlockOutput].
type largeBlock struct {
	// output is nil for any other block.
	output BlockOutput
	// rows counts those of the block, weight is that of them all, and so many have been handed over.
	rows, weight, given int
	// packs says that the known columns become no cells, and are packed behind the rows.
	packs bool
}

// largeBlock returns the zero value unless a block is worth a batch of its own, and its
// rows need none of their cells before they are handed over.
func (r *columnReader) largeBlock(rows, weight int) largeBlock {
	const leastWeight, leastPerColumn = 64 << 10, 256
	b, t := r.builder, r.parser.nodes.root.table
	output, ok := b.task.Output.(BlockOutput)
	isLarge := weight >= max(leastWeight, leastPerColumn*len(r.nodes))
	// The size of a record would lack its packed values, so none must be near the limit.
	hasSmallRecords := int64(weight) <= min(2*flushAt, b.task.MaxRecord/8)
	if !ok || !isLarge || !hasSmallRecords || !b.records.direct || t.checks.wanted {
		return largeBlock{}
	}
	return largeBlock{output: output, rows: rows, weight: weight, packs: output.TakesPacked(t.shared)}
}

// handOver gives the output the next rows of a large block, which are in the cell writer.
func (r *columnReader) handOver(t *profile.Table, rows int) error {
	cells, large := &r.parser.out.cells, &r.large
	rowsEnd := cells.end
	if large.packs {
		cells.extendTo(columnar.Pack(cells.since(0), r.known, large.given, large.given+rows))
	}
	large.given += rows
	part := BlockPart{Weight: 1 + large.weight*rows/large.rows, Packed: cells.end - rowsEnd}
	return large.output.BlockRows(t, cells.since(0), rows, part)
}

// hasBareRows reports whether all values of the block are packed, and its rows get no others.
func (r *columnReader) hasBareRows() bool {
	hasAdditions := len(r.parser.plan.Additions) > 0 || len(r.builder.records.additions.folders) > 0
	return r.large.packs && len(r.parsed) == 0 && !hasAdditions
}

// commitBareRows commits so many rows without cells at once.
func (r *columnReader) commitBareRows(count int) error {
	out, t := &r.parser.out, r.parser.nodes.root.table
	out.cells.extendTo(append(out.cells.since(0), make([]byte, count*row.Head)...))
	out.counts.Records += int64(count)
	out.rows.touch(t)
	t.rows += uint32(count)
	r.builder.directRows += count
	return r.builder.commit(out.cells.end)
}
