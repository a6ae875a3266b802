package columnar

import "slices"

// Index lists the values of some columns by their rows. It costs what the columns
// hold, and not rows times columns.
type Index struct {
	// The entries of row i are entries[ends[i]:ends[i+1]].
	entries []Entry
	ends    []uint32
}

// Entry is one value, by the number of its column and its place among the values of that.
type Entry struct{ Column, Index uint32 }

// Build replaces the contents. rowsOf gives the rising rows in which a column has values.
func (x *Index) Build(rows, columns int, rowsOf func(column int) []uint32) {
	x.ends = slices.Grow(x.ends[:0], rows+1)[:rows+1]
	clear(x.ends)
	// Each of these is first the size of a row, then its start, and at last its end.
	next := x.ends[1:]
	var fullColumns, total uint32
	for column := range columns {
		filled := rowsOf(column)
		if len(filled) == rows {
			fullColumns++
			continue
		}
		for _, row := range filled {
			next[row]++
		}
	}
	for row, size := range next {
		next[row] = total
		total += size + fullColumns
	}

	entries := slices.Grow(x.entries[:0], int(total))[:total]
	for column := range columns {
		for i, row := range rowsOf(column) {
			entries[next[row]] = Entry{Column: uint32(column), Index: uint32(i)}
			next[row]++
		}
	}
	x.entries = entries
}

// Row returns the values of a row, in the order of their columns.
func (x *Index) Row(row int) []Entry { return x.entries[x.ends[row]:x.ends[row+1]] }
