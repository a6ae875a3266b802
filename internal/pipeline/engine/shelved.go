package engine

import (
	"encoding/binary"
	"slices"

	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/rowstore"
)

// Each task gives each table a segment. With hundreds of tables, the lists of those would
// grow by a tenth of the input, so their older parts go into the row store too.

const (
	manyTables     = 16
	segmentsAtOnce = 128
)

// shelve moves the first segments of t to the store, if it has many that only a pass over
// t will need. It returns the others. The caller holds the lock.
func (k *kept) shelve(t *profile.Table, segments []segment) []segment {
	// The ids of a child's rows are found from the segments of its parent and its root.
	if len(segments) == 1 && t.Parent != nil {
		k.pin(t.Parent)
		k.pin(t.RootTable())
	}
	if len(segments) < segmentsAtOnce || len(k.rows) <= manyTables || t.Tree || t.SummariesOf != nil || k.pinned[t] {
		return segments
	}
	// A child may yet come, and will need the segments of its own task and the one before them.
	count := slices.IndexFunc(segments, func(s segment) bool { return s.order == k.turn }) - 1
	if count < segmentsAtOnce/2 || k.follower != nil && !k.follower.passesOver(t) {
		return segments
	}
	var list []byte
	for _, s := range segments[:count] {
		list = s.AppendTo(list)
		for _, number := range [...]uint64{s.order, uint64(s.rows), uint64(s.rowsBefore)} {
			list = binary.LittleEndian.AppendUint64(list, number)
		}
	}
	ref, err := k.store.Put(list)
	if err != nil {
		return segments // The next rows will meet the same fault, and report it.
	}
	if k.shelved == nil {
		k.shelved = map[*profile.Table][]rowstore.Ref{}
	}
	k.shelved[t] = append(k.shelved[t], ref)
	return slices.Delete(segments, 0, count)
}

func (k *kept) pin(t *profile.Table) {
	if k.pinned == nil {
		k.pinned = map[*profile.Table]bool{}
	}
	k.pinned[t] = true
}

// undrafted returns all the rows of a table that has no draft.
func (k *kept) undrafted(t *profile.Table) tableRows {
	return tableRows{shelved: k.shelved[t], segments: k.rows[t]}
}

// allSegments returns those of some rows, with the ones that were shelved.
func (k *kept) allSegments(rows tableRows) ([]segment, error) {
	if len(rows.shelved) == 0 {
		return rows.segments, nil
	}
	var segments []segment
	for _, ref := range rows.shelved {
		list := make([]byte, ref.Size)
		if err := k.store.Read(list, ref); err != nil {
			return nil, err
		}
		for len(list) > 0 {
			var s segment
			s.Ref, list = rowstore.CutRef(list)
			s.order = binary.LittleEndian.Uint64(list)
			s.rows = int(binary.LittleEndian.Uint64(list[8:]))
			s.rowsBefore = int64(binary.LittleEndian.Uint64(list[16:]))
			list = list[24:]
			segments = append(segments, s)
		}
	}
	return append(segments, rows.segments...), nil
}
