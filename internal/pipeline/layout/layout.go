// Package layout decides the tables of a run from its profile: which there are,
// and the names, types and order of their columns. It reads no rows itself.
//
// Take these records, with lists as child tables:
//
//	{"user": {"id": 1}, "user_id": 2, "tags": ["a"]}
//	{"user": {"id": 1.5}}
//
// [New] goes through five steps.
//
//  1. Tables. Each path whose values are rows is a table: here the root, data,
//     and data__tags.
//  2. Columns. Each path that has held a value gets a column, which spellings of
//     one path may share. A schema adds columns, leaves some out and orders them.
//     Generated columns such as _id go first.
//  3. Names. A column that an earlier run stored keeps its name. The others ask
//     for one, and a clash is settled with a suffix: user_id stays, and user.id,
//     which is deeper, becomes user_id_2.
//  4. Types. Each column gets the narrowest type that holds all its values
//     unchanged, so user_id_2 is float64. [Evolve] decides that, and with it all
//     that becomes of a stored table. What a stored column cannot take goes to a
//     text column beside it; see package drift.
//  5. Notes. Whatever may surprise the user, such as that clash, is noted on the
//     way. Hints on how to open what stayed closed come on top.
//
// The rows were kept before any of this was known, with each cell under the slot
// of its path. So beside each table stands a [Mapping] from slots to columns.
package layout

import (
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// Layout is the tables of a run, and the way from its kept rows to them.
type Layout struct {
	// Tables has parents before their children.
	Tables []table.Table
	// Mappings has an entry for each of Tables.
	Mappings []*Mapping
	// Notes tell of the names and types that were decided.
	Notes []table.Note
	// Rounded counts the stored values that lose digits as the sink converts them.
	Rounded *int64
}

// Mapping says how the kept rows of one table fill its columns.
type Mapping struct {
	// Source is the table of the profile that the rows were kept under.
	Source *profile.Table
	// Parent and Root are indexes in [Layout.Tables]. Both are -1 for a root.
	Parent, Root int
	// Slots gives the column of each slot, or -1, as [row.Batch] wants it.
	Slots []int32
	// Rewrites has an entry for each column, or is nil if none needs one.
	Rewrites []Rewrite
	// Splits has an entry for each column whose rewrite is [BySplit], by its index.
	Splits []*Split
	// Empties lists the slots of {} and [] at opened paths, and Undeclared those
	// of columns that the schema lacks. Their cells have no column, and are
	// counted for the report.
	Empties, Undeclared []uint32
	// Partitioning is nil but for a root that is partitioned.
	Partitioning *Partitioning
}

// builder holds what the steps of one layout share.
type builder struct {
	profile *profile.Profile
	limits  table.Limits
	stored  []table.Table
	sift    Sift
	// rounded becomes [Layout.Rounded].
	rounded *int64

	// partitionBy is that of the plan, or else that of the stored tables.
	partitionBy []plan.Partitioner

	tables   []*outline
	patterns patterns
	commas   decimalCommas
	// notes tell of tables, columns and names. The report has typeNotes after them.
	notes, typeNotes notes
	driftNotes       []table.Note
}

// New lays out p for a destination with those limits and stored tables. The
// nodes of p must already say which spellings overlap; see [SpellingGroups].
// sift may be nil if nothing is stored.
//
// It adds three things to p: a root table if there were no records, slots for
// declared columns that the data lacks, and which paths earlier runs have opened.
func New(p *profile.Profile, limits table.Limits, stored []table.Table, sift Sift) (*Layout, error) {
	b := &builder{profile: p, limits: limits, stored: withPolicy(stored, p.Plan), sift: sift, rounded: new(int64), patterns: newPatterns(p)}
	b.commas.certain, b.commas.likely = p.Looks.DecimalCommas()

	if err := b.choosePartitions(); err != nil {
		return nil, err
	}
	if err := b.listTables(); err != nil {
		return nil, err
	}
	b.nameTables()

	for _, t := range b.tables {
		b.startNames(t)
		b.recallOpened(t)
		b.gatherColumns(t)
	}
	b.declareUnmatchedTypes()
	b.noteUnmatched()
	b.noteAmbiguousNames()
	b.noteMissingTables()

	// A child copies the key columns of its root, so each table is finished
	// before the next one starts.
	l := &Layout{Tables: make([]table.Table, len(b.tables)), Mappings: make([]*Mapping, len(b.tables)), Rounded: b.rounded}
	for i, t := range b.tables {
		finished, err := b.finish(t)
		if err != nil {
			return nil, err
		}
		t.finished = &l.Tables[i]
		l.Tables[i] = finished
		l.Mappings[i] = t.Mapping
	}
	if err := b.checkKeyExists(); err != nil {
		return nil, err
	}
	if err := b.addChildrenWithoutRows(l); err != nil {
		return nil, err
	}

	l.Notes = slices.Concat(b.notes.list(), b.hints(), b.typeNotes.list(), b.driftNotes)
	return l, nil
}

// finish names and types the columns of t, and fills in its mapping.
func (b *builder) finish(t *outline) (table.Table, error) {
	if err := b.addGeneratedColumns(t); err != nil {
		return table.Table{}, err
	}
	b.startPartitioners(t)
	b.nameColumns(t)
	if err := b.findPartitionSources(t); err != nil {
		return table.Table{}, err
	}
	key, err := b.keyNames(t)
	if err != nil {
		return table.Table{}, err
	}
	if err := b.siftColumns(t); err != nil {
		return table.Table{}, err
	}
	finished, err := b.typeColumns(t, b.head(t, key))
	if err != nil {
		return table.Table{}, err
	}
	if err := b.checkSize(t, &finished); err != nil {
		return table.Table{}, err
	}
	t.mapSlots()
	b.mapPartitions(t, &finished)
	b.noteSharedColumns(t, &finished)
	b.noteLateColumns(t, &finished)
	return finished, nil
}

// checkSize refuses a table that is too wide or too long, before a row is written.
func (b *builder) checkSize(t *outline, finished *table.Table) error {
	width := len(finished.Columns)
	limits := &b.limits
	switch {
	case width > b.profile.MaxColumns:
		return b.profile.TooManyColumns(t.Source)
	case limits.MaxColumns > 0 && width > limits.MaxColumns:
		return t.Source.TooWide(fmt.Sprintf("the %d columns that %s takes, with %d", limits.MaxColumns, limits.Name, width))
	case limits.MaxRows > 0 && finished.Rows > limits.MaxRows:
		return fmt.Errorf("table %s has %d rows, past the %d that %s takes; write Parquet, CSV or a database instead",
			t.name, finished.Rows, limits.MaxRows, limits.Name)
	default:
		return nil
	}
}
