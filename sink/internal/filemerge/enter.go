package filemerge

import (
	"context"
	"slices"

	"github.com/unnest/unnest/internal/data/mergekey"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// This file enters the records and their rivals in the contest.

func text(value []byte) table.Cell { return table.Cell{Tag: table.TagText, Text: value} }

// enterRecords also tells the sieve of their keys.
func (m *merging) enterRecords(ctx context.Context, keys *sieve) error {
	var identity []byte
	var number, firstRow int64
	for record, err := range m.Records {
		if err != nil {
			return err
		}
		if number%checkEvery == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		identity = append(identity[:0], record.Identity...)
		keys.add(record.Key)

		number++
		c := contender{kind: newRecord, number: number, position: firstRow, rows: record.Rows}
		if record.Rows == 0 && !record.Version.IsNull() {
			c.kind = versionedDeletion
			c.data = record.Version.Text
		}
		if err := m.contest.enter(identity, record.Version, &c); err != nil {
			return err
		}
		firstRow += record.Rows
	}
	return nil
}

// checkEvery is how many records may pass between two looks at the context.
const checkEvery = 1 << 14

// rootReader reads what the contest needs of the stored root rows.
type rootReader struct {
	// columns has the key, then the user's own columns, and then those that are there
	// of the three below, whose indexes are otherwise -1.
	columns                     []table.Column
	idAt, versionAt, spellingAt int

	kinds   []table.Kind
	speller *mergekey.Speller
}

func (m *merging) newRootReader() *rootReader {
	r := &rootReader{columns: slices.Concat(m.Key, m.Own)}
	var names []string
	for _, c := range m.Key {
		names = append(names, c.Name)
		r.kinds = append(r.kinds, c.Type.Kind)
	}
	r.speller = mergekey.NewSpeller(names)
	r.idAt = r.add(m.Root.Table, generatedAt(m.Root.Table, table.ID))
	r.versionAt = r.add(m.Root.Table, columnAt(m.Root.Table, m.Newest.Name))
	r.spellingAt = r.add(m.Root.Table, columnAt(m.Root.Table, m.Spelling))
	return r
}

// add adds the column of t with that index, unless it is -1, and returns its new index.
func (r *rootReader) add(t *table.Table, index int) int {
	if index < 0 {
		return -1
	}
	r.columns = append(r.columns, t.Columns[index])
	return len(r.columns) - 1
}

func (r *rootReader) version(cells []table.Cell) table.Cell {
	if r.versionAt < 0 || cells[r.versionAt].IsNull() {
		return table.Cell{}
	}
	if r.spellingAt >= 0 && !cells[r.spellingAt].IsNull() {
		return cells[r.spellingAt]
	}
	return cells[r.versionAt]
}

func (m *merging) enterStoredRows(ctx context.Context, files []int) error {
	if len(files) == 0 {
		return nil
	}
	r := m.newRootReader()
	var own []byte
	for _, file := range files {
		for cells, err := range m.replaced.read(ctx, file, r.columns) {
			if err != nil {
				return err
			}
			key := cells[:len(m.Key)]
			if slices.ContainsFunc(key, table.Cell.IsNull) {
				continue // An append has left it, and no record has such a key.
			}
			identity := r.speller.Identity(key, r.kinds)
			if !m.contest.mayHaveRecord(identity) {
				continue
			}
			own = packCells(own[:0], cells[len(m.Key):][:len(m.Own)])
			c := contender{kind: storedRow, position: m.replaced.position(), data: own}
			if r.idAt >= 0 && !cells[r.idAt].IsNull() {
				c.id = cells[r.idAt].Int64()
			}
			if err := m.contest.enter(identity, r.version(cells), &c); err != nil {
				return err
			}
		}
	}
	return nil
}

// packCells appends the cells that are not null, each in the slot of its index.
func packCells(dst []byte, cells []table.Cell) []byte {
	for i, cell := range cells {
		if !cell.IsNull() {
			dst = row.AppendCell(dst, uint32(i), uint8(cell.Tag), cell.Text)
		}
	}
	return dst
}

// unpackCells undoes packCells. places has the index in cells for each slot.
func unpackCells(cells []table.Cell, places []int, packed []byte) {
	for at := 0; at < len(packed); {
		slot, tag, start, end := row.Cell(packed, at)
		cells[places[slot]] = table.Cell{Tag: table.Tag(tag), Text: packed[start:end]}
		at = end
	}
}

func (m *merging) enterDeletions(ctx context.Context) error {
	for file := range m.Deleted.Len() {
		for cells, err := range m.forgotten.read(ctx, file, DeletedColumns()) {
			if err != nil {
				return err
			}
			identity := cells[identityColumn].Text
			if !m.contest.mayHaveRecord(identity) {
				continue
			}
			c := contender{kind: storedDeletion, position: m.forgotten.position()}
			if err := m.contest.enter(identity, cells[versionColumn], &c); err != nil {
				return err
			}
		}
	}
	return nil
}
