package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/internal/plumbing/shell"
	"github.com/unnest/unnest/table"
)

// A layout does not know the partitions themselves, as only the rows tell them. This
// file adds them afterwards, with what depends on their values.

// Partitioning says how the rows of a root find their partitions.
type Partitioning struct {
	// Sources has an entry for each partition column.
	Sources []partition.Source

	// lacking tells for each of those whether the run has no column to read it from.
	lacking []bool
	// times tells what the rows have had for each.
	times []partition.Times
	// textNames has a free name for the text column of each. Their slots follow each
	// other from firstTextSlot on.
	textNames     []string
	firstTextSlot uint32
	// isStored is set where the table was there before, and inLog is [table.Limits.PartitionsInLog].
	isStored, inLog bool
}

// mapPartitions fills in the partitioning of a root, once its slots are mapped.
func (b *builder) mapPartitions(t *outline, finished *table.Table) {
	if !t.isRoot() || len(t.partitioners) == 0 {
		return
	}
	m := &Partitioning{firstTextSlot: uint32(len(t.Slots)), isStored: t.stored != nil, inLog: b.limits.PartitionsInLog}
	for _, p := range t.partitioners {
		source := partition.Source{Unit: p.Unit}
		if p.source != nil {
			source.Slots = slices.Clone(p.source.slots)
			source.IsInteger = p.Unit == "" && finished.Columns[p.source.place].Type.Kind == table.Int64
			if p.source.textSlot != 0 {
				source.Slots = append(source.Slots, p.source.textSlot) // A time that has drifted is still a time.
			}
		}
		m.Sources = append(m.Sources, source)
		m.lacking = append(m.lacking, p.source == nil)

		wanted := t.names.fitBefore(p.column.name, textSuffix)
		name := wanted
		for suffix := firstSuffix; !t.names.isFree(name); suffix++ {
			name = withSuffix(wanted, suffix)
		}
		m.textNames = append(m.textNames, name)
		t.Slots = append(t.Slots, noColumn)
	}
	t.Partitioning = m
}

// SetPartitions gives the table at index its partitions. To a root it adds the text
// columns and the notes that they call for.
func (l *Layout) SetPartitions(index int, found partition.Found) {
	t := &l.Tables[index]
	var kinds []table.Kind
	for _, c := range t.PartitionBy {
		kinds = append(kinds, storedColumn(t, c.Name).Type.Kind)
	}
	t.Partitions = make([]table.Partition, len(found.Counts))
	for i, count := range found.Counts {
		t.Partitions[i] = table.Partition{Values: count.Key.Values(kinds), Rows: count.Rows}
	}

	m := l.Mappings[index].Partitioning
	if m == nil {
		return
	}
	m.times = found.Times
	for i := range t.PartitionBy {
		l.noteTimes(t, t.PartitionBy[i], found.Times[i])
		if t.PartitionBy[i].Unit == "" {
			l.reviewValues(t, m, i)
		}
	}
	// A file must have a column, if only to tell how many rows it holds.
	if t.Rows > 0 && len(t.InFiles().Columns) == 0 {
		m.addText(t, len(t.PartitionBy)-1)
	}
}

// AwaitsPartitions reports whether [Layout.SetPartitions] may add a column.
func (l *Layout) AwaitsPartitions() bool {
	for index, mapping := range l.Mappings {
		t := &l.Tables[index]
		takesAnyText := func(c table.PartitionColumn) bool {
			return c.Unit == "" && c.Text == "" && storedColumn(t, c.Name).Type.Kind == table.String
		}
		if mapping.Partitioning != nil && (slices.ContainsFunc(t.PartitionBy, takesAnyText) || len(t.InFiles().Columns) == 0) {
			return true
		}
	}
	return false
}

// AddTextColumns gives the table at index the text columns that it has got in another
// layout of the same profile, where it is partitioned by those columns.
func (l *Layout) AddTextColumns(index int, partitionBy []table.PartitionColumn) {
	for i, c := range partitionBy {
		if c.Text != "" {
			l.Mappings[index].Partitioning.addText(&l.Tables[index], i)
		}
	}
}

func (l *Layout) noteTimes(t *table.Table, c table.PartitionColumn, times partition.Times) {
	if times.Others == 0 {
		return
	}
	subject := report.Printable(fmt.Sprintf("table %s: values of column %s that are no times, whose %s is null", t.Name, c.Of, c.Name))
	l.Notes = table.AddNotes(l.Notes, table.Counted("partition_no_time", subject, times.Others).WithFirst(times.FirstOther))
}

// reviewValues looks for the values of partition column i that not all readers get back.
func (l *Layout) reviewValues(t *table.Table, m *Partitioning, i int) {
	name := t.PartitionBy[i].Name
	note := func(kind, what string, p table.Partition) {
		subject := report.Printable(fmt.Sprintf("table %s: rows whose partition column %s %s", t.Name, name, what))
		l.Notes = table.AddNotes(l.Notes, table.Counted(kind, subject, p.Rows).WithFirst(drift.Spell(p.Values[i])))
	}
	for _, p := range t.Partitions {
		value := p.Values[i]
		switch {
		case m.needsText(name, value):
			m.addText(t, i)
			note("partition_text", "has a value that some readers would change, kept in "+t.PartitionBy[i].Text+" too", p)
		case m.inLog || value.Tag != table.TagText:
		case len(value.Text) == 0:
			note("partition_empty", "is empty text, whose folder Spark cannot read (option `replace_empty_strings` makes it null)", p)
		case hasLeadingZero(value.Text):
			note("partition_digits", "has zeros in front, which most readers drop unless they are told that it is text", p)
		}
	}
}

func hasLeadingZero(text []byte) bool {
	_, err := strconv.ParseUint(string(text), 10, 64)
	return err == nil && len(text) > 1 && text[0] == '0'
}

// needsText reports whether the files must hold a partition's value too, since some
// readers would not get it back from a folder's name or from a log.
func (m *Partitioning) needsText(name string, value table.Cell) bool {
	switch {
	case value.IsNull():
		return false
	case string(value.Text) == table.NullFolder:
		return true
	case len(value.Text) == 0:
		return m.inLog // The protocol of Delta takes this for null.
	case m.inLog:
		// Polars goes by the names of the folders even in Delta.
		return !table.LoggedFolders.Fits(name, value)
	default:
		return !table.HiveFolders.Fits(name, value)
	}
}

// addText gives partition column i of t a text column, unless it has one.
func (m *Partitioning) addText(t *table.Table, i int) {
	if t.PartitionBy[i].Text != "" {
		return
	}
	c := table.Column{Name: m.textNames[i], Type: table.Type{Kind: table.String}, Held: table.Held{Classes: uint32(literal.Text)}}
	t.PartitionBy[i].Text = c.Name
	t.Columns = append(t.Columns, c)
	if m.isStored {
		t.Changes = append(t.Changes, table.Change{Kind: table.AddColumn, Column: c.Name, To: c.Type})
	}
}

// TextCells returns the cells that each row of a partition of the table at index gains
// for its text columns. It is nil for nearly all partitions.
func (l *Layout) TextCells(index int, p *table.Partition) []byte {
	t, m := &l.Tables[index], l.Mappings[index].Partitioning
	var cells []byte
	for i, c := range t.PartitionBy {
		if c.Text == "" || p.Values[i].IsNull() {
			continue
		}
		isOnlyColumn := len(t.Columns) == len(t.PartitionBy)+1
		if isOnlyColumn || m.needsText(c.Name, p.Values[i]) {
			cells = row.AppendCell(cells, m.firstTextSlot+uint32(i), uint8(table.TagText), p.Values[i].Text)
		}
	}
	return cells
}

// SlotsIn is [Mapping.Slots] for the table at index, but leads to the columns of view.
// That is the table itself, or what its files hold. It includes the slots of [Layout.TextCells].
func (l *Layout) SlotsIn(index int, view *table.Table) []int32 {
	t, mapping := &l.Tables[index], l.Mappings[index]
	places := make(map[string]int32, len(view.Columns))
	for i, c := range view.Columns {
		places[c.Name] = int32(i)
	}
	slots := slices.Repeat([]int32{noColumn}, len(mapping.Slots))
	for slot, column := range mapping.Slots {
		if column == noColumn {
			continue
		}
		if place, ok := places[t.Columns[column].Name]; ok {
			slots[slot] = place
		}
	}
	for i, c := range t.PartitionBy {
		if c.Text != "" {
			slots[mapping.Partitioning.firstTextSlot+uint32(i)] = places[c.Text]
		}
	}
	return slots
}

// CheckFirstPartitions refuses to make new tables whose rows would all lie in the
// partition of null, since that shows a mistake which no later run could mend. It
// only makes sense for a whole input, and where nothing is stored.
func (l *Layout) CheckFirstPartitions() error {
	var sums []partition.Times
	var columns []table.PartitionColumn
	isFound := map[int]bool{}
	for index, mapping := range l.Mappings {
		m := mapping.Partitioning
		if m == nil || l.Tables[index].Rows == 0 {
			continue
		}
		if columns == nil {
			columns = l.Tables[index].PartitionBy
			sums = make([]partition.Times, len(columns))
		}
		for i := range columns {
			isFound[i] = isFound[i] || !m.lacking[i]
			sums[i].Add(m.times[i])
		}
	}
	for i, c := range columns {
		name := report.Printable(cmp.Or(c.Of, c.Name))
		switch {
		case !isFound[i]:
			return table.Usagef("option `partition_by`: the root table has no column %s; if later records will have it, declare it with option `types`", name)
		case sums[i].Read == 0 && sums[i].Others > 0:
			return table.Usagef("option `partition_by`: column %s holds no times, but values such as %s; declare their format, as in option `types` %s",
				name, sums[i].FirstOther, shell.Quote(name+"=timestamptz:epoch_ms"))
		}
	}
	return nil
}
