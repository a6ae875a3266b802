package shred

import (
	"slices"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// columnReader takes records straight from the columns of a [columnar.Block],
// which spares writing and reading their keys and quotes. It gives up at
// anything that needs a whole record, such as a condition or a fault to report.
type columnReader struct {
	builder *Builder
	parser  *parser
	// columns is empty unless a block is being read.
	columns []column
	// values is the room for the values of all columns.
	values [][]byte
	// quoted is a buffer for a text as JSON.
	quoted []byte
}

// column is a column of the block, with its node and the values of some rows.
type column struct {
	node *node
	// depth counts the objects around it in a record.
	depth  int
	isText bool
	values [][]byte
}

func (r *columnReader) active() bool { return len(r.columns) > 0 }

func needsWholeRecords(p *plan.Plan) bool {
	return p.Wrapped || looksIntoRecords(p) || p.Rewrites || p.Unfilled
}

// looksIntoRecords reports whether anything reads a record's text before it is parsed.
func looksIntoRecords(p *plan.Plan) bool {
	hasConditions := len(p.Where) > 0 || len(p.DeleteWhen) > 0
	return hasConditions || p.SplitBy != nil || p.HasTrees || p.Step != nil
}

func (r *columnReader) read(block columnar.Block) (taken int, all bool, err error) {
	p := r.parser
	if needsWholeRecords(p.plan) {
		return 0, false, nil
	}
	r.builder.chunks.open = openChunk{}
	defer func() {
		// A refused record is parsed again once it is rendered, and is reported then.
		r.columns = r.columns[:0]
		p.out.fault = fault{}
		p.in.reset()
	}()
	rows, sources := block.Columns()
	if len(sources) == 0 || !r.findNodes(sources) {
		p.out.abort(p.out.cells.end, p.out.counts)
		return 0, false, nil
	}
	// The rows are taken so many at a time that their values stay in the cache.
	const fewestRows, cachedValues = 8, 2048
	atOnce := max(fewestRows, cachedValues/len(sources))
	r.values = slices.Grow(r.values[:0], atOnce*len(sources))
	for taken < rows {
		count := min(atOnce, rows-taken)
		for i, from := range sources {
			r.columns[i].values = r.values[i*atOnce : i*atOnce+count]
			if err := from.Next(r.columns[i].values); err != nil {
				return 0, false, &InputError{err}
			}
		}
		committed, err := r.commitRows(count)
		if err != nil {
			return 0, false, err
		}
		taken += committed
		if committed < count {
			return taken, false, nil
		}
	}
	return taken, true, nil
}

// commitRows makes records of the columns' values, up to the first that is refused.
func (r *columnReader) commitRows(count int) (committed int, err error) {
	b, out := r.builder, &r.parser.out
	for i := range count {
		cellsBefore, countsBefore := out.cells.end, out.counts
		out.counts.Records++
		refused := b.records.rootRow(r.parser.nodes.root, i) == scan.Refused
		size := out.cells.end - cellsBefore + len(out.rows.held)
		if refused || int64(size) > b.task.MaxRecord {
			out.abort(cellsBefore, countsBefore)
			return i, nil
		}
		if err := b.commit(cellsBefore); err != nil {
			return i, err
		}
	}
	return count, nil
}

// findNodes fills r.columns, and reports whether all of them can be read that way.
func (r *columnReader) findNodes(sources []columnar.Column) bool {
	root := r.parser.nodes.rootNode()
	if root == nil || root.site.Table.Conform == spec.ConformStrict {
		return false
	}
	for _, from := range sources {
		if r.builder.records.additions.needsRecords(from.Path[0]) {
			return false // The two must be compared record by record.
		}
		n := r.findNode(root, from.Path)
		// Rules count the nulls that they drop, which columns pass over.
		if n == nil || n.dropped || n.place.OnTheWay() || !r.parser.out.markSeen(n, 0) {
			return false
		}
		r.columns = append(r.columns, column{node: n, depth: len(from.Path), isText: from.Text})
	}
	return true
}

// findNode returns the node at path, or nil unless all objects above it are simply opened.
func (r *columnReader) findNode(n *node, path []string) *node {
	for _, key := range path {
		if n == nil || n.ruled || !n.site.OpenObject || !utf8.ValidString(key) {
			return nil
		}
		r.parser.out.markOpened(n)
		n = r.parser.nodes.member(n, scan.Terminate([]byte(key)))
	}
	return n
}

// row writes the cells of the record with that index in the columns' values. It
// returns the index, or [scan.Refused].
func (r *columnReader) row(index int) int {
	p := r.parser
	cells := &p.out.cells
	for i := range r.columns {
		c := &r.columns[i]
		n, value := c.node, c.values[index]
		if value == nil {
			continue
		}
		if !c.isText {
			p.setText(scan.Of(value), len(value))
			p.in.depth = c.depth
			// A value that starts with a digit is a number, and so ASCII.
			if p.value(n, 0) != len(value) || !scan.IsDigit(value[0]) && !utf8.Valid(value) {
				return scan.Refused
			}
			continue
		}
		// A short text that tells nothing new is copied as the parser copies numbers.
		head, from := cells.end, scan.Of(value)
		if isShort(value) && cap(cells.buffer)-head >= margin && n.passes&literal.Text != 0 && !n.ruled && startsWithASCII(from) {
			cells.unchecked.Set32(head, n.slotBits|tagBits(table.TagText)|uint32(len(value)))
			cells.unchecked.Copy16(head+row.Head, from, 0)
			cells.unchecked.Copy16(head+row.Head+16, from, 16)
			cells.end = head + row.Head + len(value)
		} else if !r.text(c, value, index) {
			return scan.Refused
		}
	}
	return index
}

// shortText is how many bytes two wide copies take.
const shortText = 32

// isShort reports whether a text is not empty, and lies within shortText bytes that may all be read.
func isShort(text []byte) bool { return between(len(text), 1, shortText) && cap(text) >= shortText }

// startsWithASCII reports whether the first shortText bytes are ASCII.
func startsWithASCII(text scan.Text) bool {
	const highBits = 0x8080808080808080
	return (text.Word(0)|text.Word(8)|text.Word(16)|text.Word(24))&highBits == 0
}

// text takes any value of a column of text.
func (r *columnReader) text(c *column, text []byte, index int) bool {
	p := r.parser
	if !utf8.Valid(text) {
		return false
	}
	if !c.node.ruled {
		return p.out.closeText(c.node, p.out.cells.beginWith(text), table.TagText, index)
	}
	// Rules work on JSON.
	r.quoted = scan.AppendQuoted(r.quoted[:0], text)
	p.in.depth = c.depth
	return p.valueFrom(c.node, r.quoted, index)
}
