// Package report holds what a run counts along the way, and turns it into the
// [table.Report] that the user gets.
//
// Three things are counted. [Counts] tells what the rules did to records and
// values, [Outside] what lay around the records, and [Tally] what writing found
// out. Each has an Add method, since threads and processes count on their own.
// At the end a [Run] puts them together with the tables: if a rule has dropped
// three values, Counts.Dropped is 3 and the report has the note "values left out
// by drop and select: 3".
package report

import (
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

// Run is all that the report of a run is made from.
type Run struct {
	// Tables and Notes are those of the layout.
	Tables []table.Table
	Notes  []table.Note

	Counts   Counts
	Outside  Outside
	Messages Messages
	Tally    Tally

	// Records is the path to the records in a document, if there is one.
	Records jq.Path
	// Rejects names the place where bad records went, if it has a name.
	Rejects string
}

// Report returns the report. It changes nothing in r.
func (r Run) Report() *table.Report {
	// Sorted, the destination's notes do not depend on which part of a run was
	// the first to tell them.
	destinationNotes := slices.Clone(r.Tally.Notes)
	slices.SortFunc(destinationNotes, func(a, b table.Note) int { return strings.Compare(a.Message, b.Message) })

	notes := slices.Concat(r.Notes, r.countedNotes(), r.Outside.notes(r.Records), r.Messages.notes(), destinationNotes)
	if notes == nil {
		notes = []table.Note{} // Scripts expect a list in the JSON, and not null.
	}
	return &table.Report{
		Records:     r.Counts.Records,
		Rejected:    r.Counts.Rejected,
		Filtered:    r.Counts.Filtered,
		NullRecords: r.Counts.NullRecords,
		Merged:      r.Tally.Merged,
		Tables:      r.tableReports(),
		Notes:       notes,
	}
}

func (r *Run) tableReports() []table.TableReport {
	tables := make([]table.TableReport, len(r.Tables))
	for i, t := range r.Tables {
		columns := make([]table.ColumnReport, len(t.Columns))
		for j, c := range t.Columns {
			columns[j] = table.ColumnReport{Name: c.Name, Type: c.Type, Paths: c.Paths}
			if r.Tally.Filled != nil {
				columns[j].Nulls = t.Rows - r.Tally.Filled[i][j]
			}
		}
		tables[i] = table.TableReport{Name: t.Name, Rows: t.Rows, Columns: columns}
	}
	return tables
}

// countedNotes returns a note for each count that is not zero.
func (r *Run) countedNotes() []table.Note {
	var notes []table.Note
	note := func(kind string, count int64, subject string) {
		if count > 0 {
			notes = append(notes, table.Counted(kind, subject, count))
		}
	}
	setAside := "bad records set aside"
	if r.Rejects != "" {
		setAside += " to " + Printable(r.Rejects)
	}
	counts := &r.Counts
	note("rejected", counts.Rejected, setAside)
	note("filtered", counts.Filtered, "records filtered out")
	note("null_records", counts.NullRecords, "null records, which give no row")
	note("dropped_values", counts.Dropped, "values left out by drop and select")
	note("extra_values", r.Tally.Undeclared, "values dropped with columns that the schema lacks")
	note("pivot_members", counts.Unpivoted, "members of pivoted items dropped for being neither key nor value")
	note("join_members", counts.Unjoined, "members of joined items dropped for not being the joined one")
	note("closed_texts", counts.Unopened, "texts left as they came by parse and base64, as they hold no JSON object or list")
	note("empty_exploded", counts.Childless, "rows left out because their exploded list was empty")
	note("empty_containers", r.Tally.Empties, "empty objects and lists at opened paths, which have no column")
	note("empty_objects", counts.EmptyObjects, "empty objects replaced with null")
	note("empty_strings", counts.EmptyTexts, "empty strings replaced with null")
	note("blank_values", counts.BlankTexts, "blank texts read as null in typed columns")
	note("null_words", counts.NullWords, "words read as null")
	note("rounded_values", counts.Rounded, "values that lost digits to fit their type")

	note("times_as_text", counts.FineTimes, "times with nanoseconds or outside the years 1 to 9999, which make their column string")
	note("half_surrogates", counts.LoneSurrogates, "halves of surrogate pairs replaced with U+FFFD")
	note("unwrapped", counts.Unwrapped.Values, "values taken out of their wrappers")
	note("wrapper_details", counts.Unwrapped.Details, "subtypes of bytes and times of setting that were dropped with their wrappers")
	for i, count := range counts.Mended {
		if count > 0 { // Joining the names of all kinds would be a large part of a small run.
			kind := mend.Kind(i)
			note("lenient_"+kind.Name(), count, kind.Subject())
		}
	}
	return notes
}

// Printable makes text from the data safe and short enough for a message.
func Printable(text string) string {
	const longest = 300
	return scan.Printable([]byte(text), longest)
}

// List is [Printable] for several texts, with commas between them.
func List(texts []string) string { return Printable(strings.Join(texts, ", ")) }
