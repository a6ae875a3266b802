package report

import (
	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/unwrap"
	"github.com/unnest/unnest/table"
)

// Counts tells what became of records and values while they were read.
type Counts struct {
	// Records counts all records, with those that gave no row.
	Records int64
	// Rejected counts the bad records, and Filtered those that failed a condition.
	Rejected, Filtered int64
	// NullRecords counts the records that were null.
	NullRecords int64
	// Dropped counts the values that rules left out.
	Dropped int64
	// Unpivoted counts the members that pivoted items had beside key and value.
	Unpivoted int64
	// Unjoined counts the parts of items that lay beside a joined member.
	Unjoined int64
	// Unopened counts the texts that were named to be opened, but hold no JSON.
	Unopened int64
	// Childless counts the rows left out because their exploded list was empty.
	Childless int64
	// FineTimes counts the times from typed sources that no timestamp holds.
	FineTimes int64
	// LoneSurrogates counts the escapes that were replaced with U+FFFD.
	LoneSurrogates int64
	// Rounded counts the values that lost digits.
	Rounded int64
	// These count the values that were read as null.
	EmptyObjects, EmptyTexts, BlankTexts, NullWords int64
	// Mended counts what lenient reading changed, and Unwrapped the wrappers.
	Mended    mend.Counts
	Unwrapped unwrap.Counts
}

// Add adds more to c.
func (c *Counts) Add(more Counts) {
	c.Records += more.Records
	c.Rejected += more.Rejected
	c.Filtered += more.Filtered
	c.NullRecords += more.NullRecords
	c.Dropped += more.Dropped
	c.Unpivoted += more.Unpivoted
	c.Unjoined += more.Unjoined
	c.Unopened += more.Unopened
	c.Childless += more.Childless
	c.FineTimes += more.FineTimes
	c.LoneSurrogates += more.LoneSurrogates
	c.EmptyObjects += more.EmptyObjects
	c.EmptyTexts += more.EmptyTexts
	c.BlankTexts += more.BlankTexts
	c.NullWords += more.NullWords
	c.Rounded += more.Rounded
	c.Mended.Add(more.Mended)
	c.Unwrapped.Add(more.Unwrapped)
}

// Tally is what writing found out. Only the layout says which cells have a
// column, so these things cannot be counted while reading.
type Tally struct {
	// Filled counts the values in each column of each table. It is nil unless
	// the run was asked to count nulls.
	Filled [][]int64
	// Empties counts the {} and [] at opened paths, which have no column.
	Empties int64
	// Undeclared counts the values of the columns that the schema lacks.
	Undeclared int64
	// Merged is nil unless the run is a merge.
	Merged *table.Merged
	// Notes come from the destination.
	Notes []table.Note
}

// Add adds the tally of another part of the same layout.
func (t *Tally) Add(other *Tally) {
	t.Empties += other.Empties
	t.Undeclared += other.Undeclared
	for i, columns := range other.Filled {
		if i == len(t.Filled) {
			t.Filled = append(t.Filled, make([]int64, len(columns)))
		}
		for j, count := range columns {
			t.Filled[i][j] += count
		}
	}
	t.Notes = table.AddNotes(t.Notes, other.Notes...)
}
