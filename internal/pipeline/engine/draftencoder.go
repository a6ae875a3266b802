package engine

import (
	"encoding/binary"

	"github.com/unnest/unnest/internal/data/draft"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/rowstore"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/table"
)

// draftEncoder adds the batches of one goroutine to the draft of one table.
type draftEncoder struct {
	dataset *Dataset
	source  *profile.Table
	encoder draft.Encoder
	loader  draft.Loader
	noted   []byte
}

// encode drafts a batch, and returns the place of what it has noted beside that.
func (e *draftEncoder) encode(b batch, columns *draft.Columns) (_ rowstore.Ref, err error) {
	k := &e.dataset.kept
	var rows []byte
	if len(b.segments) == 1 {
		rows = k.store.View(b.segments[0].Ref)
	}
	if rows == nil {
		b.buffers.loaded, err = k.read(b.buffers.loaded, b.segments)
		if err != nil {
			return rowstore.Ref{}, err
		}
		rows = b.buffers.loaded
	}
	defer k.release(b.segments)
	first := b.segments[0]
	if first.Packed > 0 {
		rows = e.loader.Unpack(rows, first.rows, first.Packed, columns)
	}
	e.noted = e.noted[:0]
	if e.source.HasLinks() {
		e.noted = appendPackedLinks(e.noted, rows)
	}
	if e.dataset.plan.HasIDs {
		rows = b.rewrite(rows, func(s segment) segmentIDs { return k.idsOf(e.source, s) }, nil)
	}

	packed := table.Batch(row.NewBatch(b.seq, int(countRows(b.segments)), rows, columns.OfSlot))
	(*row.Batch)(&packed).SetWeight(first.Weight)
	e.noted, err = e.loader.Load(e.noted, &packed, columns)
	if err != nil {
		return rowstore.Ref{}, err
	}
	if err := e.encoder.Encode(&packed, columns.Typed(), &e.loader.Vectors); err != nil {
		return rowstore.Ref{}, err
	}
	return k.store.Put(e.noted)
}

// appendPackedLinks appends the links of some rows as the steps from those of the row
// before, which mostly take one byte each.
func appendPackedLinks(dst, rows []byte) []byte {
	var before [2]uint32
	for next := 0; next < len(rows); {
		start, end := row.Next(rows, next)
		for i := range before {
			link := binary.LittleEndian.Uint32(rows[start+i*shred.Links/2:])
			dst = binary.AppendVarint(dst, int64(int32(link-before[i])))
			before[i] = link
		}
		next = end
	}
	return dst
}

// appendUnpackedLinks appends the links of so many rows, and returns what follows them in packed.
func appendUnpackedLinks(dst, packed []byte, rows int) (links, rest []byte) {
	var before [2]uint32
	for range rows {
		for i := range before {
			step, size := binary.Varint(packed)
			packed = packed[size:]
			before[i] += uint32(step)
			dst = binary.LittleEndian.AppendUint32(dst, before[i])
		}
	}
	return dst, packed
}
