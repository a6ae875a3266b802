package spark

import (
	"slices"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/table"
)

// whole is what the driver knows of all splits together. Its methods stand in
// the order in which a run calls them.
type whole struct {
	options engine.Options
	profile *profile.Profile
	parts   []addedPart
	// firstReject is that of the first split which has one.
	firstReject *engine.Reject

	// sent is the profile as the tasks get it, once all splits have been added.
	sent   *profile.Snapshot
	layout *layout.Layout
	// tableIndex gives the place of each table in the layout.
	tableIndex map[*profile.Table]int
	tally      report.Tally
}

// addedPart is what is left of a summary once it has been added.
type addedPart struct {
	digest       string
	hasSpellings bool
	starts       []tableStart
}

// tableStart counts the rows that a table had before a split gave it more.
type tableStart struct {
	table *profile.Table
	rows  int64
}

// newWhole starts a run with complete options and the notes of its inputs.
func newWhole(p *plan.Plan, o engine.Options, notes []table.Note) *whole {
	return &whole{
		options: o,
		profile: profile.New(p, o.Table, o.MaxColumns),
		tally:   report.Tally{Notes: slices.Clone(notes)},
	}
}

// add adds the summary of the next split in the order of the input.
func (w *whole) add(s *summary) error {
	w.tally.Notes = table.AddNotes(w.tally.Notes, s.Notes...)
	p := w.profile
	rowsBefore := make(map[*profile.Table]int64, len(p.Tables))
	for _, t := range p.Tables {
		rowsBefore[t] = t.Rows
	}
	if err := p.Merge(s.Profile, len(w.parts)); err != nil {
		return err
	}
	limit := w.options.MaxRejects
	if limit > 0 && p.Counts.Rejected > limit {
		return &engine.TooManyRejectsError{Limit: limit, Example: *s.FirstReject}
	}
	if w.firstReject == nil {
		w.firstReject = s.FirstReject
	}

	added := addedPart{digest: s.Digest, hasSpellings: s.HasSpellings}
	for _, t := range p.Tables {
		if t.Rows > rowsBefore[t] {
			added.starts = append(added.starts, tableStart{t, rowsBefore[t]})
		}
	}
	w.parts = append(w.parts, added)
	return nil
}

// snapshot returns the profile of all splits, as plain data.
func (w *whole) snapshot() *profile.Snapshot {
	if w.sent == nil {
		w.sent = w.profile.Snapshot()
	}
	return w.sent
}

// partsWithSpellings returns the indexes of the splits that may have overlaps.
func (w *whole) partsWithSpellings() []int {
	if !engine.HasSpellings(w.profile) {
		return nil
	}
	var indexes []int
	for i, part := range w.parts {
		if part.hasSpellings {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// markOverlaps takes the indexes of the nodes that overlap in some split.
func (w *whole) markOverlaps(nodes []int) {
	for _, i := range nodes {
		w.snapshot().Nodes[i].Overlaps = true
	}
}

// layOut checks the whole input and decides the tables. It works from the
// snapshot, as the tasks will, so that they all get this same layout.
func (w *whole) layOut(limits table.Limits, stored []table.Table, sift layout.Sift) ([]table.Table, error) {
	var firstReject engine.Reject
	if w.firstReject != nil {
		firstReject = *w.firstReject
	}
	if err := engine.CheckInput(w.profile, firstReject, limits); err != nil {
		return nil, err
	}
	if err := adopt(w.profile, w.snapshot()); err != nil {
		return nil, err
	}
	l, err := layout.New(w.profile, limits, stored, sift)
	if err != nil {
		return nil, err
	}
	w.layout = l
	w.tableIndex = map[*profile.Table]int{}
	for i, mapping := range l.Mappings {
		w.tableIndex[mapping.Source] = i
	}
	return l.Tables, nil
}

// adopt gives the nodes of p the states that they have in the whole. They keep
// their slots, so rows that were read under p stay valid.
func adopt(p *profile.Profile, whole *profile.Snapshot) error {
	p.Reset()
	return p.Merge(whole, 0)
}

// part returns the place of a split, which includes its rows once there is a layout.
func (w *whole) part(index int) part {
	added := w.parts[index]
	rowsBefore := map[int]int64{}
	for _, start := range added.starts {
		if i, ok := w.tableIndex[start.table]; ok {
			rowsBefore[i] = start.rows
		}
	}
	return part{Digest: added.digest, RowsBefore: rowsBefore}
}

func (w *whole) report() *table.Report {
	return engine.Report(w.profile, w.layout, &w.tally, w.options.RejectsName)
}
