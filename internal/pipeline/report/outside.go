package report

import (
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/table"
)

// Outside sums up what lay around the records, where a path says which values
// of a document are the records.
type Outside struct {
	// Documents counts the documents, and Found the times that the path matched.
	Documents, Found int64
	// Null counts those matches at which the value was null.
	Null int64
	// Left counts the members that were left outside the records.
	Left int64
	// Members names the first of those, and Lists the first that were lists.
	Members, Lists []string
	// Lacking counts the documents, and the items on the way to the records, in
	// which the path breaks off or ends in null. FirstLacking is the first.
	Lacking      int64
	FirstLacking Location
}

// Location is a line of an input, counted from 1.
type Location struct {
	File string
	Line int64
}

// MaxNamed is how many names of each kind an [Outside] keeps.
const MaxNamed = 20

// AddNames appends the names that list lacks, until it has [MaxNamed].
func AddNames(list []string, names ...string) []string {
	for _, name := range names {
		if len(list) < MaxNamed && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

// Add adds to o what came later in the input.
func (o *Outside) Add(later Outside) {
	if o.Lacking == 0 {
		o.FirstLacking = later.FirstLacking
	}
	o.Lacking += later.Lacking
	o.Documents += later.Documents
	o.Found += later.Found
	o.Null += later.Null
	o.Left += later.Left
	o.Members = AddNames(o.Members, later.Members...)
	o.Lists = AddNames(o.Lists, later.Lists...)
}

// CheckFound fails where the path to the records matched in no document. The
// error names what the documents have instead, since the path is likely misspelt.
//
// Some APIs send null for an empty list, and others for a request that has failed.
// So null alone is no reason to empty the tables of a destination that is replaced.
func (o *Outside) CheckFound(records jq.Path, limits table.Limits) error {
	switch {
	case limits.Replaces && o.Null > 0 && o.Null == o.Found:
		return fmt.Errorf("%s:%d: records %s: there is only null at that path, as in the response to a request that failed, so nothing was replaced; "+
			"an empty list or an empty input empties the tables", Printable(o.FirstLacking.File), o.FirstLacking.Line, records)
	case o.Documents == 0 || o.Found > 0:
		return nil
	case len(o.Lists) == 0:
		return fmt.Errorf("records %s: no document has that path, nor any list; their members are: %s; without option `records`, option `auto` would look for them", records, List(o.Members))
	default:
		return fmt.Errorf("records %s: no document has that path; the lists in them are: %s; without option `records`, option `auto` would choose", records, List(o.Lists))
	}
}

func (o *Outside) notes(records jq.Path) []table.Note {
	var notes []table.Note
	if o.Left > 0 {
		members := make([]string, len(o.Members))
		for i, member := range o.Members {
			members[i] = Printable(member)
		}
		note := table.Counted("outside_records", "left outside the records (keep with option `carry`)", o.Left)
		notes = append(notes, note.WithItems(members...))
	}
	if o.Lacking > 0 {
		subject := "documents or pages without records at " + Printable(records.String())
		first := fmt.Sprint(Printable(o.FirstLacking.File), ":", o.FirstLacking.Line)
		notes = append(notes, table.Counted("without_records", subject, o.Lacking).WithFirst(first))
	}
	return notes
}
