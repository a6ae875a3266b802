package parquet

import (
	"fmt"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/value"
)

// block holds the levels and values of some rows.
type block struct {
	name   string
	root   *node
	before int64 // the rows of the file that come before it
	rows   int
	strips *[]strip

	part value.Part
	// records is where the last part has ended. It is nil before the first.
	records *records
}

// Resume implements [columnar.Block].
func (b *block) Resume(row int) bool {
	b.part.Start(row)
	return row < b.rows
}

func (b *block) Render(out *source.Records) (err error) {
	defer value.Recover(&err, b.name, formatName)
	if b.records == nil || b.records.row > b.part.From {
		b.records = &records{assembler: b.assembler(), root: b.root}
		members := b.root.children
		b.records.members.Build(b.rows, len(members), func(i int) []uint32 { return (*b.strips)[members[i].first].rows })
	}
	r, text, start := b.records, out.Text, len(out.Text)
	for r.row < b.part.From {
		text = r.appendNext(text)[:start]
	}
	for r.row < b.rows && !b.part.IsFull(len(text)-start) {
		text = append(r.appendNext(text), '\n')
	}
	if r.row == b.rows {
		r.checkEnds(r.strips)
	}
	out.Text, out.Typed = text, true
	return b.corrupt(r.err)
}

// assembler returns one that stands at the block's first row.
func (b *block) assembler() *assembler {
	for i := range *b.strips {
		(*b.strips)[i].rewind()
	}
	return &assembler{strips: *b.strips}
}

// Release hands the block's buffers to a later one.
func (b *block) Release() {
	for i := range *b.strips {
		(*b.strips)[i].empty()
	}
	stripPool.Put(b.strips)
}

func (b *block) Origin(i int) (int64, []byte) { return b.before + int64(b.part.From+i) + 1, nil }

// corrupt gives its place to an error of the assembler, which may be nil.
func (b *block) corrupt(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: corrupt Parquet data after row %d: %w", b.name, b.before, err)
}

// records renders the rows of a block in turn. It leaves out the members that are null, as
// the shape line has named them. Nulls deeper down stay, since they may be part of a JSON cell.
type records struct {
	*assembler
	root *node
	// members has those of the root that each row has.
	members columnar.Index
	row     int
}

func (r *records) appendNext(dst []byte) []byte {
	dst = append(dst, '{')
	for _, entry := range r.members.Row(r.row) {
		dst = r.appendMember(dst, r.root.children[entry.Column])
	}
	r.row++
	return value.End(dst, '}')
}

// appendMember appends a member of the record or of a split struct, with a comma after it.
func (r *records) appendMember(dst []byte, n *node) []byte {
	dst = value.Append(dst, n.key)
	s := &r.strips[n.first]
	switch {
	case s.row == len(s.rows) || int(s.rows[s.row]) != r.row:
		return append(dst, "null,"...)
	case n.isSplit && s.defs[s.level] >= n.defined:
		dst = append(dst, '{')
		for _, member := range n.children {
			dst = r.appendMember(dst, member)
		}
		return append(value.End(dst, '}'), ',')
	}
	// Of a split struct that is null, only the first member has levels.
	for n.isSplit {
		n = n.children[0]
	}
	s.row++
	return append(r.appendNullable(dst, n), ',')
}

// shapeBlock states the columns and their types.
type shapeBlock struct{ root *node }

func (b shapeBlock) Render(out *source.Records) error {
	out.Text = mark.AppendTemplate(out.Text)
	out.Text = append(b.root.appendSample(out.Text), '\n')
	out.Typed = true
	return nil
}

func (shapeBlock) Origin(int) (int64, []byte) { return 0, nil }
