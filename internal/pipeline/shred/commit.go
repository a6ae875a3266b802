package shred

import (
	"github.com/unnest/unnest/table"
)

// flushAt bounds what a builder holds where rows are far larger than their text.
const flushAt = 2 << 20

// commit makes the open record count. Its cells began at start.
func (b *Builder) commit(start int) error {
	out := &b.parser.out
	if b.records.direct && out.cells.end > start {
		b.directRows++
		b.parser.nodes.root.table.rows++
	}
	if len(out.journal.changes) > 0 {
		if err := out.journal.publish(b.profile, &b.task); err != nil {
			return err
		}
	}
	if len(out.rows.staged) > 0 {
		if err := b.writeStaged(); err != nil {
			return err
		}
	}
	out.rows.clear()
	if out.cells.end > flushAt {
		return b.flush()
	}
	return nil
}

// writeStaged turns the staged rows into those of their tables.
func (b *Builder) writeStaged() error {
	rows := &b.parser.out.rows
	for i := range rows.staged {
		if len(rows.large) > 0 {
			isWritten, err := b.writeLarge(&rows.staged[i])
			if err != nil {
				return err
			}
			if isWritten {
				continue
			}
		}
		b.buffered += rows.write(&rows.staged[i])
		if b.buffered > flushAt {
			if err := b.flushWritten(); err != nil {
				return err
			}
		}
	}
	return nil
}

// reject sets a bad record aside.
func (b *Builder) reject(cause *table.RecordError, line int64, original []byte) error {
	b.rejects.add(cause, line, original, &b.records.message)
	b.parser.out.counts.Records++
	b.parser.out.counts.Rejected++
	if len(b.rejects.text) > flushAt {
		return b.flush()
	}
	return nil
}

// flush hands over the committed rows and the rejects.
func (b *Builder) flush() error {
	output := b.task.Output
	if b.directRows > 0 {
		if err := b.flushDirect(); err != nil {
			return err
		}
		b.parser.out.cells.end = 0
		b.directRows = 0
	}
	if err := b.flushWritten(); err != nil {
		return err
	}
	return b.rejects.flush(output)
}

// flushWritten hands over the rows that were staged. It leaves the cell writer alone,
// so it may be called inside a record.
func (b *Builder) flushWritten() error {
	// Of a thousand tables, each may have its turn to be the large one, so with
	// many tables no large buffer is kept.
	const fewTables, smallBuffer = 16, 16 << 10
	touched := b.parser.out.rows.touched
	manyTables := len(b.parser.nodes.splits)+len(touched) > fewTables
	for _, t := range touched {
		if t.unflushed > 0 {
			if err := b.task.Output.Rows(t.shared, t.data, t.unflushed); err != nil {
				return err
			}
		}
		t.data = t.data[:0]
		t.unflushed = 0
		if manyTables && cap(t.data) > smallBuffer {
			t.data = nil
		}
	}
	b.buffered = 0
	return nil
}

// flushDirect hands over the rows that are in the cell writer.
func (b *Builder) flushDirect() error {
	t := b.parser.nodes.root.table.shared
	if b.columns.large.output != nil {
		return b.columns.handOver(t, b.directRows)
	}
	return b.task.Output.Rows(t, b.parser.out.cells.since(0), b.directRows)
}
