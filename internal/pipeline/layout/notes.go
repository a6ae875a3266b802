package layout

import (
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/table"
)

// noteKind is a kind of note that lists names.
type noteKind struct{ name, subject string }

// The kinds of note on tables, columns and names.
var (
	kindCollision         = &noteKind{"name_collision", "names collided"}
	kindFitted            = &noteKind{"name_fitted", "names changed to fit the destination"}
	kindShared            = &noteKind{"shared_column", "paths that never meet in a row share a column"}
	kindMixedShapes       = &noteKind{"mixed_shapes", "paths that are one value in some rows and opened in others have columns for both"}
	kindNullColumns       = &noteKind{"null_columns", "dropped columns that were always null"}
	kindUndeclared        = &noteKind{"extra_columns", "dropped columns that the schema lacks"}
	kindMissingColumns    = &noteKind{"missing_columns", "declared columns that the data lacks"}
	kindMissingTables     = &noteKind{"missing_tables", "declared tables that the data lacks"}
	kindUnmatched         = &noteKind{"unmatched", "matched nothing"}
	kindNoPartitionColumn = &noteKind{"no_partition_column", "partition columns that the data lacks, so that its rows lie in the partition of null"}
	kindLateColumns       = &noteKind{"late_columns", "columns that earlier part files have no values for, and that readers may leave out unless they match the parts by column name"}
	kindSeveralTables     = &noteKind{"several_tables", "names that match in several tables, where a path such as .id would mean one"}
)

// The kinds of note on types.
var (
	kindMixedTypes      = &noteKind{"mixed_types", "columns that mix types are string"}
	kindKeyAsText       = &noteKind{"key_as_text", "key columns that could not hold a new value are now string"}
	kindPartitionAsText = &noteKind{"partition_as_text", "partition columns that are not all bool, int64 or date are string"}
	kindLongNumbers     = &noteKind{"numbers_as_text", "columns whose numbers no numeric type holds exactly are string"}
	kindOtherNumbers    = &noteKind{"number_spelling", "columns of numbers in another spelling are string, unless read with a flag"}
	kindOtherDates      = &noteKind{"date_spelling", "columns of dates in another spelling are string, unless read with a flag"}
	kindNullWords       = &noteKind{"null_spelling", "columns that are numbers but for a word are string, unless it is read as null"}
	kindStrayText       = &noteKind{"stray_text", "columns that are mostly numbers are string, as they have other text too"}
	kindThousands       = &noteKind{"ambiguous_numbers",
		"numbers such as 1.200 are string where the input seems to write decimal commas (option `decimal_separator` says what the point is)"}
)

// notes gathers the items of each kind of note.
type notes struct {
	// kinds is in the order in which they came up.
	kinds []*noteKind
	items map[*noteKind][]string
}

func (n *notes) add(kind *noteKind, item string) {
	if n.items == nil {
		n.items = map[*noteKind][]string{}
	}
	if n.items[kind] == nil {
		n.kinds = append(n.kinds, kind)
	}
	n.items[kind] = append(n.items[kind], report.Printable(item))
}

// list returns one note for each kind.
func (n *notes) list() []table.Note {
	var list []table.Note
	for _, kind := range n.kinds {
		list = append(list, table.Listed(kind.name, kind.subject, n.items[kind]...))
	}
	return list
}

// prefix returns what stands before the name of a column of t in a note.
func (b *builder) prefix(t *outline) string {
	if len(b.tables) > 1 {
		return t.name + "."
	}
	return ""
}

// noteSharedColumns notes the columns that several paths fill, unless a schema
// has asked for that.
func (b *builder) noteSharedColumns(t *outline, finished *table.Table) {
	for _, c := range t.columns {
		isShared := len(c.nodes) > 1 || c.joinsStored
		if isShared && c.listed == nil {
			paths := finished.Columns[c.place].Paths
			b.notes.add(kindShared, b.prefix(t)+c.name+" ("+report.List(paths)+")")
		}
	}
}

// noteLateColumns notes the columns that get their first values in a directory that
// has part files already. Most readers take the columns of one file, without a word.
func (b *builder) noteLateColumns(t *outline, finished *table.Table) {
	addsParts := b.limits.Partitions && !b.limits.PartitionsInLog && !b.limits.Replaces
	if !addsParts || t.stored == nil {
		return
	}
	hadValues := map[string]bool{}
	for i := range t.stored.Columns {
		c := &t.stored.Columns[i]
		hadValues[c.Name] = c.Declared || !holdsOnlyNulls(c)
	}
	for i := range finished.Columns {
		c := &finished.Columns[i]
		if !holdsOnlyNulls(c) && !hadValues[c.Name] {
			b.notes.add(kindLateColumns, b.prefix(t)+c.Name)
		}
	}
}
