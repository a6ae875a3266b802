package engine

import (
	"bytes"
	"iter"

	"github.com/unnest/unnest/internal/data/conform"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mergekey"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/table"
)

// records returns the records of a merge, which it makes from their kept summaries.
func (d *Dataset) records(m *table.Merge, summaries []segment) iter.Seq2[*table.Record, error] {
	return func(yield func(*table.Record, error) bool) {
		maker := recordMaker{merge: m, speller: mergekey.NewSpeller(keyNames(d.plan, m)), point: d.plan.DecimalSeparator}
		summary := shred.Summary{Key: make([]table.Cell, len(d.plan.Key))}
		var data []byte
		for i := range summaries {
			var err error
			data, err = d.kept.load(data, summaries[i:i+1])
			if err != nil {
				yield(nil, err)
				return
			}
			d.kept.store.Release(summaries[i].Ref)
			for next := 0; next < len(data); {
				start, end := row.Next(data, next)
				next = end
				summary.Decode(data[start:end])
				if !yield(maker.recordOf(&summary), nil) {
					return
				}
			}
		}
	}
}

// recordMaker gives keys and versions the form that their columns ask for.
type recordMaker struct {
	merge   *table.Merge
	speller *mergekey.Speller
	// point is the plan's decimal separator.
	point byte

	record table.Record
	// kinds has the kind of each part of the record's key, or zero where no column holds it.
	kinds []table.Kind
}

func (r *recordMaker) recordOf(s *shred.Summary) *table.Record {
	m := r.merge
	for i, column := range m.Key {
		s.Key[i] = r.respelled(s.Key[i], column.Type.Kind)
	}
	r.record = table.Record{Key: r.record.Key[:0], Version: r.highest(s.Versions), Rows: s.Rows}
	r.kinds = append(r.kinds[:0], make([]table.Kind, len(s.Key))...)
	for i, column := range m.Key {
		cell := s.Key[i]
		if s.Rows == 0 {
			// Nothing has made room in the column for the key of a deletion.
			cell = heldBy(column.Type, cell)
		}
		r.record.Key = append(r.record.Key, cell)
		if !cell.IsNull() {
			s.Key[i] = cell
			r.kinds[i] = column.Type.Kind
		}
	}
	r.record.Identity = string(r.speller.Identity(s.Key, r.kinds))
	return &r.record
}

// highest returns the highest of a record's versions, or null.
func (r *recordMaker) highest(versions []table.Cell) (highest table.Cell) {
	m := r.merge
	for _, cell := range versions {
		// A time keeps its spelling, since it ranks by the digits that its column cuts off too.
		if kind := m.Newest.Type.Kind; kind != table.Timestamp && kind != table.TimestampTZ {
			cell = r.respelled(cell, kind)
		}
		if highest.IsNull() || bytes.Compare(m.Rank(nil, cell), m.Rank(nil, highest)) > 0 {
			highest = cell
		}
	}
	return highest
}

// respelled returns a cell as a column of that kind spells it. Text that the
// column cannot hold, which only a deletion has, stays as it is.
func (r *recordMaker) respelled(c table.Cell, kind table.Kind) table.Cell {
	holds := kind == table.JSON
	isText := c.Tag == table.TagPlain || c.Tag == table.TagText
	switch {
	case isText && (kind == table.Timestamp || kind == table.TimestampTZ):
		column := drift.Column{Type: table.Type{Kind: kind}}
		if instant, _ := column.Split(nil, c); !instant.IsNull() {
			return instant
		}
	case isText && kind == table.Bool:
		_, holds = untyped.Bool(c.Text)
	case isText && drift.IsNumber(kind) && r.point != 0:
		_, holds = untyped.AppendNumber(nil, c.Text, r.point)
	}
	if !holds {
		return c
	}
	return untyped.Respell(nil, c, kind, r.point)
}

// heldBy returns a cell as a value of type t, or null if that has no such value.
func heldBy(t table.Type, c table.Cell) table.Cell {
	switch {
	case t.Kind == table.String:
		return table.Cell{Tag: table.TagText, Text: c.Text}
	case t.Kind == table.JSON:
		return c
	case drift.IsNumber(t.Kind) && c.Tag != table.TagNonFinite && !literal.IsNumber(c.Text):
		return table.Cell{} // The text "007" could be converted, but is another key than 7.
	}
	converter, err := conform.New(conform.Column{Type: t}, conform.Options{})
	if err != nil {
		return table.Cell{}
	}
	text, tag, err := converter.Convert(nil, c)
	if err != nil {
		return table.Cell{}
	}
	return table.Cell{Tag: tag, Text: text}
}
