package shred

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// columnReader takes records straight from the columns of a [columnar.Block],
// which spares writing and reading their keys and quotes. It gives up at
// anything that needs a whole record, such as a condition or a fault to report.
type columnReader struct {
	builder *Builder
	parser  *parser
	// nodes has those of the block's columns. It is empty unless a block is being read.
	nodes []*node
	room  columnar.Room
	// known has the columns whose values tell nothing new, and joiner makes their cells.
	known  []columnar.Slotted
	joiner columnar.Joiner
	// parsed has the other columns, whose values are parsed one by one, and index has those by rows.
	parsed []parsedColumn
	index  columnar.Index
	// rendered is a buffer for a value as JSON.
	rendered []byte
	large    largeBlock
}

type parsedColumn struct {
	columnar.Values
	node *node
	// depth counts the objects around it in a record.
	depth int
}

func (r *columnReader) active() bool { return len(r.nodes) > 0 }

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
	if needsWholeRecords(p.plan) || r.builder.task.Screen != nil {
		return 0, false, nil
	}
	r.builder.chunks.open = openChunk{}
	defer func() {
		// A refused record is parsed again once it is rendered, and is reported then.
		r.release()
		p.out.fault = fault{}
		p.in.reset()
	}()
	rows, columns := block.Columns()
	sources, dropped := r.withoutDropped(columns)
	if len(sources) == 0 || !r.findNodes(sources) {
		p.out.abort(p.out.cells.end, p.out.counts)
		return 0, false, nil
	}
	fits, err := r.load(rows, sources)
	if err != nil || !fits {
		p.out.abort(p.out.cells.end, p.out.counts)
		return 0, false, err
	}
	taken, err = r.commitRows(rows)
	for _, from := range dropped {
		count, _ := slices.BinarySearch(from.MemberRows, uint32(taken))
		p.out.counts.Dropped += int64(count)
	}
	if err == nil && r.large.output != nil {
		err = r.builder.flush() // Packed columns need the block.
	}
	return taken, taken == rows, err
}

// withoutDropped sets apart the columns of those of the record's own members that are left out.
func (r *columnReader) withoutDropped(columns []columnar.Column) (kept, dropped []columnar.Column) {
	root := r.parser.nodes.rootNode()
	if root == nil || !root.partsFilter().filters {
		return columns, nil
	}
	for _, from := range columns {
		_, isDropped := root.site.Drops(from.Path[0])
		// A folder of the same name must be compared with the member all the same.
		if isDropped && !r.builder.records.additions.needsRecords(from.Path[0]) {
			dropped = append(dropped, from)
		} else {
			kept = append(kept, from)
		}
	}
	return kept, dropped
}

// release lets go of the block.
func (r *columnReader) release() {
	clear(r.known)
	clear(r.parsed)
	r.nodes, r.known, r.parsed, r.rendered = r.nodes[:0], r.known[:0], r.parsed[:0], nil
	r.room.Empty()
	r.large = largeBlock{}
}

// load sorts the columns into known and parsed ones. It reports false if their values
// are too large to be read this way.
func (r *columnReader) load(rows int, sources []columnar.Column) (fits bool, err error) {
	weight := 0
	for i, from := range sources {
		v, err := from.Load(&r.room)
		if err != nil {
			return false, &InputError{err}
		}
		if len(v.Data) > math.MaxUint32 {
			return false, nil
		}
		weight += v.Weight()
		// Only a record that is rendered can commit the rows of its items in parts.
		if weight > 4*flushAt && (r.parser.plan.Explodes || r.parser.plan.ManyTables()) {
			return false, nil
		}
		n := r.nodes[i]
		switch {
		case len(v.Rows) == 0:
		case n.knowsAll(&v, r.parser.plan):
			r.known = append(r.known, columnar.Slotted{Slot: n.slotBits >> row.SlotShift, Values: v})
		default:
			r.parsed = append(r.parsed, parsedColumn{Values: v, node: n, depth: len(from.Path)})
		}
	}
	r.large = r.largeBlock(rows, weight)
	if !r.large.packs {
		r.joiner.Start(rows, r.known)
	}
	r.index.Build(rows, len(r.parsed), func(i int) []uint32 { return r.parsed[i].Rows })
	return true, nil
}

// knowsAll reports whether none of the values of a column would tell n anything new, or
// be changed by a rule. It answers as [node.hasHad] would for the text of each.
func (n *node) knowsAll(v *columnar.Values, p *plan.Plan) bool {
	if n.ruled {
		return false
	}
	if v.Type.Kind != table.String {
		return profile.Values{Classes: n.passes, Digits: n.digits, Scale: n.scale}.CoversWords(v)
	}
	isEmpty := func(span uint64) bool { return vector.SpanLength(span) == 0 }
	return n.passes&literal.Text != 0 && (!p.NullEmptyTexts || !slices.ContainsFunc(v.Values, isEmpty))
}

// commitRows makes records of the columns' values, up to the first that is refused.
func (r *columnReader) commitRows(count int) (committed int, err error) {
	if r.hasBareRows() {
		return count, r.commitBareRows(count)
	}
	b, out := r.builder, &r.parser.out
	for i := range count {
		cellsBefore, countsBefore := out.cells.end, out.counts
		out.counts.Records++
		refused := b.records.rootRow(r.parser.nodes.root, i) == scan.Refused
		size := out.cells.end - cellsBefore + len(out.rows.held)
		// A second path to a declared column starts checks, which need all cells of a row.
		lacksCells := r.large.packs && r.parser.nodes.root.table.checks.wanted
		if refused || lacksCells || int64(size) > b.task.MaxRecord {
			out.abort(cellsBefore, countsBefore)
			return i, nil
		}
		if err := b.commit(cellsBefore); err != nil {
			return i, err
		}
	}
	return count, nil
}

// findNodes fills r.nodes, and reports whether all of them can be read that way.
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
		// Rules count the nulls that they drop inside an object, which columns pass over.
		if n == nil || n.dropped || n.place.OnTheWay() || !r.parser.out.markSeen(n, 0) {
			return false
		}
		r.nodes = append(r.nodes, n)
	}
	return true
}

// findNode returns the node at path, or nil unless all objects above it are simply opened.
func (r *columnReader) findNode(n *node, path []string) *node {
	for depth, key := range path {
		// No rule sees the record itself, unless it makes rows of its members.
		if n == nil || n.ruled && depth > 0 || n.site.Members || !n.site.OpenObject || !utf8.ValidString(key) {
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
	if !r.large.packs {
		cells := &r.parser.out.cells
		cells.extendTo(r.joiner.AppendCells(cells.since(0), index))
	}
	for _, entry := range r.index.Row(index) {
		if !r.parse(&r.parsed[entry.Column], int(entry.Index), index) {
			return scan.Refused
		}
	}
	return index
}

// parse takes the value with that index in a column. A fault is placed at pos.
func (r *columnReader) parse(c *parsedColumn, index, pos int) bool {
	p := r.parser
	var text []byte
	switch {
	case c.Type.Kind == table.String && !c.node.ruled:
		return p.out.closeText(c.node, p.out.cells.beginWith(c.Text(index)), table.TagText, pos)
	case c.Type.Kind == table.JSON:
		text = c.Text(index)
		if !utf8.Valid(text) {
			return false
		}
	default:
		r.rendered = scan.Terminate(c.AppendJSON(r.rendered[:0], index))
		text = r.rendered
	}
	p.setText(scan.Of(text), len(text))
	p.in.depth = c.depth
	return p.value(c.node, 0) == len(text)
}
