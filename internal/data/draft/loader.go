package draft

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

// Loader turns batches into vectors, and notes what those do not hold. It serves one goroutine.
type Loader struct {
	Vectors vector.Set
	noted   spellings
	// given has the packed columns of the next batch that the draft takes as they are.
	given []columnar.Slotted
	// joiner makes cells of the others, and joined is a buffer for the rows with those.
	joiner columnar.Joiner
	joined []byte
}

// Unpack takes so many rows, which are followed by packed columns of that size. It keeps
// those that have the type of their column in the draft for the next Load, and returns the
// rows with the cells of all others.
func (l *Loader) Unpack(data []byte, rows, packed int, columns *Columns) []byte {
	var others []columnar.Slotted
	rowsSize := len(data) - packed
	l.given = slices.DeleteFunc(columnar.Unpack(l.given[:0], data, rowsSize), func(c columnar.Slotted) bool {
		index, ok := columns.Of(c.Slot)
		// A decimal is packed as a word, whatever its precision.
		fits := ok && columns.List[index].Type == c.Type && vector.UsesSpans(c.Type) == (c.Type.Kind == table.String)
		if !fits {
			others = append(others, c)
		}
		return !fits
	})
	if len(others) == 0 {
		return data[:rowsSize]
	}
	l.joiner.Start(rows, others)
	l.joined = l.joiner.AppendRows(l.joined[:0], data[:rowsSize])
	return l.joined
}

// loadGiven adds the columns that Unpack has kept, and appends their spellings.
func (l *Loader) loadGiven(dst []byte, columns *Columns) []byte {
	for _, given := range l.given {
		index, _ := columns.Of(given.Slot)
		l.Vectors.Give(int(index), given.Vector)
		if columns.List[index].Spelled {
			l.noted.noteUsual(given.Type.Kind)
			dst = l.noted.appendTo(dst, int(index))
		}
	}
	l.given = l.given[:0]
	return dst
}

// Load loads b, whose slots are those of columns, and appends its spellings to dst.
// They are an entry for each column that has any: its index, and then its codes and
// its extra bytes, each behind their length.
func (l *Loader) Load(dst []byte, b *table.Batch, columns *Columns) ([]byte, error) {
	l.Vectors.SetColumns(columns.typed)
	if err := l.Vectors.Scatter(b); err != nil {
		return nil, err
	}
	if len(l.Vectors.Vector(b, len(columns.List)).Values) > 0 {
		return nil, errors.New("a value has no column in the draft of its table")
	}
	for i, c := range columns.List {
		spans := l.Vectors.Vector(b, i).Values
		if len(spans) == 0 {
			continue
		}
		if !c.Spelled {
			l.Vectors.Parse(b, i)
			continue
		}
		l.noted.codes = slices.Grow(l.noted.codes[:0], len(spans))[:len(spans)]
		l.noted.extra = l.noted.extra[:0]
		isParsed := l.noted.note(c, (*row.Batch)(b).Data(), spans)
		if !isParsed {
			l.Vectors.Parse(b, i)
		}
		dst = l.noted.appendTo(dst, i)
	}
	return l.loadGiven(dst, columns), nil
}

// appendTo appends the entry of a column. Codes that are all the same stand once,
// and no entry means that they are all zero.
func (s *spellings) appendTo(dst []byte, column int) []byte {
	codes := s.codes
	if len(codes) > 0 && bytes.Equal(codes[1:], codes[:len(codes)-1]) {
		codes = codes[:1]
	}
	if len(codes) == 0 || len(codes) == 1 && codes[0] == 0 {
		return dst
	}
	dst = binary.AppendUvarint(dst, uint64(column))
	return appendSized(appendSized(dst, codes), s.extra)
}

// readSpellings returns the entries that [Loader.Load] has appended, by their columns.
func readSpellings(data []byte) map[int]spellings {
	entries := map[int]spellings{}
	for len(data) > 0 {
		column, size := binary.Uvarint(data)
		var s spellings
		s.codes, data = cutSized(data[size:])
		s.extra, data = cutSized(data)
		entries[int(column)] = s
	}
	return entries
}

func appendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

func cutSized(data []byte) (first, rest []byte) {
	length, size := binary.Uvarint(data)
	return data[size:][:length], data[size:][length:]
}
