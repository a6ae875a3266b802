package table

import "slices"

// Names of the generated columns.
const (
	ID       = "_id"
	ParentID = "_parent_id"
	RootID   = "_root_id"
	Depth    = "_depth"
	Index    = "_index"
	Key      = "_key"
)

// Table describes one output table. Its JSON form is what databases and
// manifests store, so its fields keep their names and meaning.
type Table struct {
	Name string `json:"name"`
	// Path says where the rows come from. It identifies the table from one
	// run to the next and is empty for an unsplit root.
	Path string `json:"path,omitempty"`
	// Parent names the table that _parent_id refers to; empty for a root.
	Parent string `json:"parent,omitempty"`
	// Root names the root that a child descends from; empty for a root.
	Root    string   `json:"root,omitempty"`
	Columns []Column `json:"columns"`
	// Key names the columns that identify a row of a root.
	Key []string `json:"key,omitempty"`
	// Opened lists the paths that have been opened without a column below them to
	// show it, as all their members were dropped.
	Opened []string `json:"opened,omitempty"`
	// PartitionBy lists the columns that divide the rows into partitions, from the
	// outermost folder inwards. A sink stores it, and returns it from Stored and Lock.
	// The run refuses to change it, unless it replaces the tables.
	PartitionBy []PartitionColumn `json:"partition_by,omitempty"`
	// Partitions lists those that get rows in this run, in the order of [Sink.Write].
	Partitions []Partition `json:"-"`
	// Partition is set only in what [Sink.Write] gets, and tells which one is written.
	Partition *Partition `json:"-"`
	// Rows counts the rows of this run.
	Rows int64 `json:"rows"`
	// LastID is the highest _id taken before this run, whose ids follow it.
	LastID int64 `json:"-"`
	// Unfilled asks JSON outputs to leave out the cells that a row lacks.
	Unfilled bool `json:"-"`
	// Changes lists the steps that lead from the stored table to this one, in the
	// order of the columns. It is empty for a table that the run does not add to.
	Changes []Change `json:"-"`
}

// IsTree reports whether _parent_id refers to rows of t itself, and not to those of
// Parent. It is null at the top of a tree. A tree in a child table has _root_id.
func (t *Table) IsTree() bool {
	isDepth := func(c Column) bool { return c.Name == Depth && len(c.Paths) == 0 }
	return slices.ContainsFunc(t.Columns, isDepth)
}

// Column describes one column of a [Table].
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Paths lists the places in the input that fill the column. Generated
	// columns have none.
	Paths []string `json:"paths,omitempty"`
	// NotNull is set for ids and where a schema forbids nulls.
	NotNull     bool   `json:"not_null,omitempty"`
	Description string `json:"description,omitempty"`
	// Held lets a later run widen the type without loss. A sink only stores it.
	Held Held `json:"held,omitzero"`
	// Declared is set where the user has given the type, in this run or an earlier
	// one. Only another declaration changes such a type.
	Declared bool `json:"declared,omitempty"`
	// TextOf names the column whose misfits this one holds, as they were spelled.
	TextOf string `json:"text_of,omitempty"`
	// CopyOf names the key column of the root that this column of a child repeats.
	CopyOf string `json:"copy_of,omitempty"`

	// Fixed and Needed are facts that only a sink knows. It sets them on the tables
	// that [Sink.Lock] returns, and they are never stored.
	//
	// Fixed says that the type cannot be changed, so what would widen it goes aside.
	Fixed bool `json:"-"`
	// Needed says that something of the user's depends on the column, so it stays.
	Needed bool `json:"-"`
}

// Held sums up the values that a column has held.
type Held struct {
	// Classes has a bit for each class of value; zero means only nulls.
	Classes uint32 `json:"classes,omitempty"`
	// Digits and Scale are the most digits seen before and after the point.
	Digits int32 `json:"digits,omitempty"`
	Scale  int32 `json:"scale,omitempty"`
	// OnlyEmpties is set where there were values, and each was {} or [].
	OnlyEmpties bool `json:"only_empties,omitempty"`
}
