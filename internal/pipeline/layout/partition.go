package layout

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// This file gives each table its partition columns. In a root, such a column is one
// of the data, or a generated one with the year, month, day or hour of another. In a
// child it is generated, and has the value of the root.

// partitioner is one partition column of a table while it is laid out.
type partitioner struct {
	plan.Partitioner
	// stored is its entry in the stored table, or the zero value.
	stored table.PartitionColumn
	column *column
	// source is the column of a root that gives the values. It is nil if the run lacks that.
	source *column
}

// CheckPartitions refuses a plan that partitions the stored tables otherwise than they are.
func CheckPartitions(p *plan.Plan, stored []table.Table) error {
	root := firstRecordTable(stored)
	if len(p.PartitionBy) == 0 || root == nil {
		return nil
	}
	if len(root.PartitionBy) == 0 {
		return table.Usagef("table %s has no partitions, and option `partition_by` cannot add them; write another table, or use option `if_exists` replace", root.Name)
	}
	// Of the tables of a split, only some may have seen the column under all its names.
	for i := range stored {
		isSame := func(by plan.Partitioner, c table.PartitionColumn) bool { return describes(p, by, c, &stored[i]) }
		if stored[i].Parent == "" && slices.EqualFunc(p.PartitionBy, stored[i].PartitionBy, isSame) {
			return nil
		}
	}
	return table.Usagef("table %s is partitioned by (%s), which cannot change to (%s); leave option `partition_by` out, or use option `if_exists` replace",
		root.Name, spellPartitioners(storedPartitioners(root)), spellPartitioners(p.PartitionBy))
}

// firstRecordTable returns the first stored root whose rows are records, or nil.
func firstRecordTable(stored []table.Table) *table.Table {
	for i := range stored {
		if stored[i].Parent == "" && stored[i].Path != plan.OutsidePath {
			return &stored[i]
		}
	}
	return nil
}

// describes reports whether an entry of the plan means the partition column c of a stored root.
func describes(p *plan.Plan, by plan.Partitioner, c table.PartitionColumn, root *table.Table) bool {
	if string(by.Unit) != c.Unit || by.Unit != "" && by.Name != c.Name {
		return false
	}
	source := cmp.Or(c.Of, c.Name)
	ofData := slices.DeleteFunc(slices.Clone(root.Columns), func(c table.Column) bool { return isMadeForPartitions(root, c.Name) })
	if found := p.FindColumn(by.Column, ofData); found != nil {
		return found.Name == source
	}
	return by.Column == source || p.LikelyName(by.Column) == source
}

// isMadeForPartitions reports whether a column of t is there only for its partitions.
// No path of the data can then have it.
func isMadeForPartitions(t *table.Table, name string) bool {
	return slices.ContainsFunc(t.PartitionBy, func(c table.PartitionColumn) bool {
		isGenerated := c.Unit != "" || t.Parent != ""
		return isGenerated && c.Name == name || c.Text != "" && c.Text == name
	})
}

func storedPartitioners(root *table.Table) []plan.Partitioner {
	var entries []plan.Partitioner
	for _, c := range root.PartitionBy {
		if c.Unit == "" {
			entries = append(entries, plan.Partitioner{Column: c.Name})
		} else {
			entries = append(entries, plan.Partitioner{Column: c.Of, Name: c.Name, Unit: plan.Unit(c.Unit)})
		}
	}
	return entries
}

func spellPartitioners(entries []plan.Partitioner) string {
	var texts []string
	for _, by := range entries {
		texts = append(texts, by.String())
	}
	return strings.Join(texts, ", ")
}

// choosePartitions decides what the tables are partitioned by. A run that does not
// say so goes on as the stored tables have it.
func (b *builder) choosePartitions() error {
	if !b.limits.Partitions {
		return nil
	}
	b.partitionBy = b.profile.Plan.PartitionBy
	if root := firstRecordTable(b.stored); root != nil && len(b.partitionBy) == 0 {
		b.partitionBy = storedPartitioners(root)
	}
	return CheckPartitions(b.profile.Plan, b.stored)
}

// startPartitioners adds the partition columns that t does not get from the data.
// It comes before the columns are named.
func (b *builder) startPartitioners(t *outline) {
	root := b.rootOf(t)
	if root.Source.IsOutside() {
		return // Its rows belong to no record.
	}
	for i, by := range b.partitionBy {
		p := &partitioner{Partitioner: by}
		if t.stored != nil && i < len(t.stored.PartitionBy) {
			p.stored = t.stored.PartitionBy[i]
		}
		switch {
		case !t.isRoot():
			original := root.finished.Columns[root.partitioners[i].column.place]
			p.generate(t, original.Name, original.Type.Kind)
		case by.Unit != "":
			p.generate(t, by.Name, partition.KindOf(by.Unit))
		case t.stored != nil:
			// A column that only kept the place has no path by which it could be recognised.
			stored := storedColumn(t.stored, p.stored.Name)
			if c := t.columnReadBy(by); c != nil && stored != nil && stored.Paths == nil {
				t.matcher.pair(c, stored)
			}
		}
		t.partitioners = append(t.partitioners, p)
	}
}

// generate adds to t a column for p that has no cells.
func (p *partitioner) generate(t *outline, name string, kind table.Kind) {
	p.column = &column{
		claim:     claim{wanted: name, owner: "the partition column", rank: rankGenerated},
		generated: kind,
		mayBeNull: true,
	}
	t.columns = append(t.columns, p.column)
	if t.stored != nil {
		t.matcher.pair(p.column, storedColumn(t.stored, p.stored.Name))
	}
}

func storedColumn(t *table.Table, name string) *table.Column {
	i := slices.IndexFunc(t.Columns, func(c table.Column) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	return &t.Columns[i]
}

// columnReadBy returns the column of t with a path that an entry names, or nil. Of
// several it returns the one that would win their name.
func (t *outline) columnReadBy(by plan.Partitioner) *column {
	var found *column
	for _, c := range t.columns {
		isRead := slices.ContainsFunc(c.nodes, func(n *profile.Node) bool { return by.Reads(n.Site) })
		if isRead && (found == nil || strongestFirst(&c.claim, &found.claim) < 0) {
			found = c
		}
	}
	return found
}

// dataColumn returns the column of t with that name, unless it is generated. It is nil if there is none.
func (t *outline) dataColumn(name string) *column {
	for _, c := range t.columns {
		if c.name == name && c.generated == 0 {
			return c
		}
	}
	return nil
}

// findPartitionSources finds the columns of a root that its partitions come from. It
// comes after the columns are named.
func (b *builder) findPartitionSources(t *outline) error {
	if !t.isRoot() {
		return nil
	}
	for _, p := range t.partitioners {
		name := cmp.Or(p.stored.Of, p.stored.Name, p.Column)
		p.source = t.dataColumn(name)
		mayBeAnother := p.stored.Name == "" || p.Unit != ""
		if p.source == nil && mayBeAnother {
			p.source = t.columnReadBy(p.Partitioner)
		}
		if p.source == nil && t.Source.Rows > 0 {
			b.notes.add(kindNoPartitionColumn, b.prefix(t)+name)
		}
		if p.Unit != "" {
			continue
		}
		c := p.source
		if c == nil {
			c = b.keepPlace(t, p)
		}
		if c.isPartition {
			return table.Usagef("option `partition_by` names column %s twice", c.name)
		}
		p.column = c
		if err := b.fitToPartition(t, c); err != nil {
			return err
		}
	}
	return nil
}

// keepPlace adds a column of nulls in the place of a partition column that the run lacks.
func (b *builder) keepPlace(t *outline, p *partitioner) *column {
	c := &column{claim: claim{wanted: b.profile.Plan.LikelyName(p.Column), owner: "the partition column"}}
	if t.stored != nil {
		t.matcher.pair(c, storedColumn(t.stored, p.stored.Name))
	}
	if c.stored == nil {
		t.names.assign([]*claim{&c.claim})
	}
	t.columns = append(t.columns, c)
	return c
}

// suitsPartitions reports whether each value of a kind has one spelling, which all
// readers know. Widening such a column to string then changes no folder.
func suitsPartitions(kind table.Kind) bool {
	return kind == table.Bool || kind == table.Int64 || kind == table.Date || kind == table.String
}

// fitToPartition sees to it that a column of the data gets a type that suits partitions.
func (b *builder) fitToPartition(t *outline, c *column) error {
	c.isPartition = true
	c.chosen = table.Type{}
	stored := c.storedType()
	switch {
	case stored.Kind != 0 && !suitsPartitions(stored.Kind):
		return table.Usagef("table %s is partitioned by column %s, which is %s; unnest writes only partitions of bool, int64, date or string", t.name, c.name, stored)
	case c.declared != nil && !suitsPartitions(c.declared.Type.Kind):
		return table.Usagef("partition column %s is declared %s, but must be bool, int64, date or string; a time needs NAME=COLUMN:UNIT in option `partition_by`",
			c.name, c.declared.Type)
	case c.declared != nil && stored.Kind != 0 && stored != c.declared.Type && c.declared.Type.Kind != table.String:
		return table.Usagef("partition column %s is %s, and cannot be declared %s, as that would move its rows to other partitions", c.name, stored, c.declared.Type)
	case c.declared != nil:
	case stored.Kind != 0:
		c.stored.Fixed = true // What would widen it makes it string, as a misfit does.
	case !suitsPartitions(drift.Narrowest(b.valuesOf(c, c.state())).Kind):
		c.becomesString = true
		b.typeNotes.add(kindPartitionAsText, b.prefix(t)+c.name)
	case c.stored != nil:
		c.stored.Fixed = false // It has nowhere else to put its first values.
	}
	return nil
}

// partitionColumns returns [table.Table.PartitionBy].
func (b *builder) partitionColumns(t *outline) []table.PartitionColumn {
	var columns []table.PartitionColumn
	for _, p := range t.partitioners {
		c := p.stored
		c.Name = p.column.name
		if p.Unit != "" && t.isRoot() {
			c.Unit = string(p.Unit)
			c.Of = cmp.Or(c.Of, b.profile.Plan.LikelyName(p.Column))
			if p.source != nil {
				c.Of = p.source.name
			}
		}
		columns = append(columns, c)
	}
	return columns
}

// unfilledPartitions returns the partition columns of a stored child of root, for a run
// that gives it no rows. They must follow the types of the root's all the same.
func unfilledPartitions(child *table.Table, root *outline) []Incoming {
	var incoming []Incoming
	for i, c := range child.PartitionBy {
		original := root.finished.Columns[root.partitioners[i].column.place]
		incoming = append(incoming, Incoming{Name: c.Name, Given: &Given{Type: original.Type}})
	}
	return incoming
}
