package rowwise

import (
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// Narrow returns a writer for rows with all the columns. It passes them on to inner,
// which has only the kept ones, and copies no cell.
func Narrow(inner table.Writer, all, kept []table.Column) table.Writer {
	indexes := make(map[string]int32, len(kept))
	for i, c := range kept {
		indexes[c.Name] = int32(i)
	}
	places := make([]int32, len(all))
	for i, c := range all {
		place, isKept := indexes[c.Name]
		if !isKept {
			place = -1
		}
		places[i] = place
	}
	return narrowWriter{inner, places}
}

type narrowWriter struct {
	table.Writer
	// places has the inner column for each outer one, or -1.
	places []int32
}

func (w narrowWriter) Encoder() table.Encoder {
	return &narrowEncoder{Encoder: w.Writer.Encoder(), places: w.places}
}

type narrowEncoder struct {
	table.Encoder
	places []int32
	slots  []int32
	batch  table.Batch
}

func (e *narrowEncoder) Encode(b *table.Batch) error {
	narrow := (*row.Batch)(b).Moved(e.places, e.slots)
	e.slots = narrow.Slots()
	e.batch = table.Batch(narrow)
	return e.Encoder.Encode(&e.batch)
}
