package engine

import (
	"slices"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/rowstore"
)

// tableRows is what a pass over a table goes through: first the batches of its draft, if
// it has one, and then the segments that were kept as rows.
type tableRows struct {
	restoring *restoring
	// shelved has lists of the segments that come before these; see [kept.shelve].
	shelved  []rowstore.Ref
	segments []segment
	// firstSeq counts the batches that a stream has written before them.
	firstSeq int
}

// rowsOf returns the rows of t. Those that were drafted have the cells of the wanted
// slots, and may lack all others.
func (d *Dataset) rowsOf(t *profile.Table, wanted func(slot int32) bool) tableRows {
	td := d.draftOf(t)
	if td == nil {
		return d.kept.undrafted(t)
	}
	var columns []int
	for i, c := range td.columns.List {
		if td.draft.Values(i) > 0 && slices.ContainsFunc(c.Slots(), wanted) {
			columns = append(columns, i)
		}
	}
	return d.restore(td, columns)
}

// draftOf returns nil unless some rows of t have been drafted.
func (d *Dataset) draftOf(t *profile.Table) *tableDraft {
	if d.drafts == nil || d.drafts.tables[t] == nil || d.drafts.tables[t].taken == 0 {
		return nil
	}
	return d.drafts.tables[t]
}

// restoring is one pass that turns some columns of a draft back into rows.
type restoring struct {
	kept *kept
	from *tableDraft
	// columns has their indexes in the draft, and readers a reader for each.
	columns []int
	readers []draft.Reader
	// batches has the segments of each batch, and places its row group.
	batches [][]segment
	places  []row.Drafted
	// isBare is set where the batches are whole row groups, and have no rows.
	isBare bool
}

func (d *Dataset) restore(td *tableDraft, columns []int) tableRows {
	r := &restoring{kept: &d.kept, from: td, columns: columns}
	for _, column := range columns {
		r.readers = append(r.readers, td.draft.Reader(column))
	}
	segments := d.kept.rows[td.source]
	batches := td.batches
	for _, group := range td.draft.Groups() {
		for left := group.Rows; left > 0; batches = batches[1:] {
			own := segments[:batches[0].segments]
			segments = segments[len(own):]
			left -= int(countRows(own))
			r.batches = append(r.batches, own)
			r.places = append(r.places, row.Drafted{Group: group.Encoded, EndsGroup: left == 0, File: group.File})
		}
	}
	return tableRows{restoring: r, segments: segments}
}

// makeBare joins the batches of each row group, for a pass that needs nothing of the rows.
func (r *restoring) makeBare() {
	r.isBare = true
	var batches [][]segment
	var places []row.Drafted
	var ofGroup []segment
	for i, place := range r.places {
		ofGroup = append(ofGroup, r.batches[i]...)
		if place.EndsGroup {
			batches = append(batches, ofGroup)
			places = append(places, place)
			ofGroup = nil
		}
	}
	r.batches, r.places = batches, places
}

// number completes the places for a sink, whose batches have so many slots of their own.
func (r *restoring) number(ownSlots int) {
	for i := range r.places {
		place := &r.places[i]
		place.FirstSlot = ownSlots
		place.Seq = i
		if i > 0 && r.places[i-1].File == place.File {
			place.SeqInFile = r.places[i-1].SeqInFile + 1
		}
	}
}

// decode reads the values of a batch. It is called for one batch after the other.
func (r *restoring) decode(b batch) error {
	restorer := &b.buffers.restorer
	if len(restorer.Vectors) != len(r.readers) {
		restorer.Vectors = make([]vector.Vector, len(r.readers))
	}
	rows := int(countRows(b.segments))
	for i, reader := range r.readers {
		if err := reader.Read(&restorer.Vectors[i], rows); err != nil {
			return err
		}
	}
	return nil
}

// load makes the rows of a batch that has been decoded, side by side with others.
func (r *restoring) load(b batch) (err error) {
	buffers := b.buffers
	if r.isBare {
		buffers.loaded = buffers.loaded[:0]
		return nil
	}
	buffers.noted, err = r.kept.load(buffers.noted, []segment{{Ref: r.from.batches[b.seq].noted}})
	if err != nil {
		return err
	}
	rows := int(countRows(b.segments))
	spellings := buffers.noted
	buffers.links = buffers.links[:0]
	if r.from.source.HasLinks() {
		buffers.links, spellings = appendUnpackedLinks(buffers.links, buffers.noted, rows)
	}
	buffers.loaded = buffers.restorer.Rows(buffers.loaded, rows, r.from.columns.List, r.columns, spellings, buffers.links)
	return nil
}
