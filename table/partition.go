package table

import "slices"

// PartitionColumn is one of the columns that a table is partitioned by. A child
// has those of its root. The tables for what lies outside the records have none.
//
// The column is among [Table.Columns], but no file holds it: a folder's name or a
// log does. Its type is bool, int64, date or string. It may start with only nulls
// and may become string. Neither change touches a file or the text of a value.
type PartitionColumn struct {
	// Name is the column's name.
	Name string `json:"name"`
	// Of and Unit are set where the column is the year, month, day or hour of
	// another column of the root. A sink only stores them.
	Of   string `json:"of,omitempty"`
	Unit string `json:"unit,omitempty"`
	// Text names an ordinary column of a root, which repeats the values that some
	// readers would not get back from a folder's name or a log. It is empty until a
	// value needs it.
	Text string `json:"text,omitempty"`
}

// Partition is the rows of one table that agree in its partition columns.
type Partition struct {
	// Values has a cell for each of [Table.PartitionBy]. Equal values have equal
	// text, such as true, -7 or 2031-03-01, which is also how Delta spells them.
	Values []Cell
	// Rows counts its rows in this run. It is never zero.
	Rows int64
}

// IsPartitionColumn reports whether t is partitioned by the column of that name.
func (t *Table) IsPartitionColumn(name string) bool {
	return slices.ContainsFunc(t.PartitionBy, func(c PartitionColumn) bool { return c.Name == name })
}

// InFiles returns the table as its files hold it: without its partition columns
// and their changes. It returns t itself if that is not partitioned.
func (t *Table) InFiles() *Table {
	if len(t.PartitionBy) == 0 {
		return t
	}
	inFiles := *t
	inFiles.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return t.IsPartitionColumn(c.Name) })
	inFiles.Changes = slices.DeleteFunc(slices.Clone(t.Changes), func(c Change) bool { return t.IsPartitionColumn(c.Column) })
	return &inFiles
}
