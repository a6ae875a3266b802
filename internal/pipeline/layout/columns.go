package layout

import (
	"cmp"
	"slices"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/rule"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// column is a column while it is laid out.
type column struct {
	claim
	// nodes are the paths that fill it in this run, paths their spellings, and
	// slots the slots that their cells were kept under.
	nodes []*profile.Node
	paths []string
	slots []uint32

	// Its type comes from the first of these that is set, or else from its nodes.
	generated table.Kind
	copyOf    *column // a key column of the root, in a child table
	textOf    *column // the column whose misfits it takes
	declared  *spec.Column

	// chosen is the type that an inferred column starts with, or the zero Type.
	chosen table.Type

	// mayBeNull is set for a generated column that some rows lack.
	mayBeNull bool

	// listed is its entry in the schema. A column that only option `types`
	// declares has none.
	listed *plan.Declared
	// keyNumber is its place in the key, counted from 1, or 0 if it has none.
	keyNumber int
	// isPartition is set for a column of the data that the table is partitioned by.
	isPartition bool
	// apart is set where its path has other spellings that cannot share it.
	apart bool

	// stored is the column of an earlier run that it continues, if there is one.
	stored *table.Column
	// joinsStored is set where only other paths have filled that one so far.
	joinsStored bool
	// sieve is set where the stored column could not take the sum of its values.
	// Their misfits then go under textSlot or, in a key, set becomesString.
	sieve         *drift.Sieve
	textSlot      uint32
	becomesString bool
	// place is its index in the finished table.
	place int
}

// add makes n one of the paths that fill c.
func (c *column) add(n *profile.Node) {
	// The column claims its name with the strength of its strongest path.
	stronger := cmp.Or(cmp.Compare(n.Site.Depth, c.depth), n.First.Compare(c.first)) < 0
	if len(c.nodes) == 0 || stronger {
		c.depth = n.Site.Depth
		c.first = n.First
		c.owner = n.Site.Path
	}
	if c.listed == nil {
		c.wanted = n.Site.Name
		c.rank = rankOf(n.Site)
	}
	c.nodes = append(c.nodes, n)
	c.paths = append(c.paths, n.Site.Path)
	c.slots = append(c.slots, ColumnSlots(n)...)
	c.keyNumber = max(c.keyNumber, n.Site.KeyIndex+1)
}

// hasValues reports whether n has held anything but null, {} and [].
func hasValues(n *profile.Node) bool { return n.Classes != 0 }

func wasOpened(n *profile.Node) bool { return n.Flags&profile.Opened != 0 }

// needsColumn reports whether a path gets a column. One that is opened in some
// rows needs none for the null, {} or [] that it is in others.
func needsColumn(n *profile.Node) bool {
	return !n.Site.IsRow() && (hasValues(n) || !wasOpened(n))
}

// keepsEmpties reports whether the {} and [] of a path go to its column.
func keepsEmpties(n *profile.Node) bool {
	hasEmpties := n.Flags&(profile.EmptyObject|profile.EmptyList) != 0
	if !hasEmpties || n.Site.Declared != nil || n.Site.List == rule.ExplodedRows {
		return false
	}
	// At an opened path they only mean that nothing is below, unless the column
	// is there for other closed values anyway.
	return !wasOpened(n) || n.Classes&literal.Closed != 0
}

// ColumnSlots returns the slots of a path that fill its column.
func ColumnSlots(n *profile.Node) []uint32 {
	var slots []uint32
	if n.Slot != 0 {
		slots = append(slots, n.Slot)
	}
	if n.EmptySlot != 0 && keepsEmpties(n) {
		slots = append(slots, n.EmptySlot)
	}
	return slots
}

// gatherColumns makes the columns that the paths and the schema of t ask for.
func (b *builder) gatherColumns(t *outline) {
	spelled := t.spelledColumns()
	listed := b.listedColumns(t)

	t.Source.Node.Walk(func(n *profile.Node) {
		if n.EmptySlot != 0 && !keepsEmpties(n) {
			t.Empties = append(t.Empties, n.EmptySlot)
		}
		if !needsColumn(n) {
			return
		}
		var c *column
		switch {
		case isListed(n):
			c = listed[n.Site.Declared.Index]
		case spelled[n] != nil:
			c = spelled[n]
		default:
			c = &column{}
		}
		b.addPath(t, c, n)
	})
	t.columns = slices.DeleteFunc(t.columns, func(c *column) bool { return b.leaveOut(t, c) })

	for _, c := range listed {
		if c != nil && len(c.nodes) == 0 {
			t.columns = append(t.columns, c)
			b.notes.add(kindMissingColumns, b.prefix(t)+c.wanted)
		}
	}
	if t.Source.Conform != spec.ConformExtend {
		t.orderBySchema()
	}
}

// addPath makes n fill c. A column stands where its first path does.
func (b *builder) addPath(t *outline, c *column, n *profile.Node) {
	if len(c.nodes) == 0 {
		t.columns = append(t.columns, c)
	}
	c.add(n)

	b.patterns.reach(n.Site.Override, n)
	if declared := n.Site.Declared; declared != nil {
		c.declared = &declared.Column
		b.patterns.reach(declared.Pattern, n)
		b.patterns.match(declared.ZonePattern)
	}
	if chosen := n.Site.Chosen; chosen != nil {
		c.chosen = chosen.Type
		b.patterns.reach(chosen.Pattern, n)
	}
	for _, pattern := range n.Site.RoundedBy {
		b.patterns.reach(pattern, n)
	}
	if hasValues(n) && (wasOpened(n) || t.opened[n.Site.Path]) {
		b.notes.add(kindMixedShapes, n.Site.Path)
	}
}

// isListed reports whether n fills a column of the schema.
func isListed(n *profile.Node) bool {
	return n.Site.Declared != nil && n.Site.Declared.Listed
}

// listedColumns returns an empty column for each that the schema of t lists.
// They stand at the indexes of its declarations, with nil for the other ones.
func (b *builder) listedColumns(t *outline) []*column {
	columns := make([]*column, len(t.Source.Declared))
	for i, declared := range t.Source.Declared {
		if !declared.Listed {
			continue
		}
		c := declaredColumn(&declared.Column)
		c.listed = declared
		c.slots = []uint32{t.Source.DeclaredSlot(declared)}
		c.keyNumber = b.keyNumberOf(declared.Name)
		columns[i] = c
		b.patterns.match(declared.Pattern)
		b.patterns.match(declared.ZonePattern)
	}
	return columns
}

func declaredColumn(declared *spec.Column) *column {
	return &column{
		claim:    claim{wanted: declared.Name, owner: "the declared column", rank: rankGiven},
		declared: declared,
	}
}

// leaveOut reports whether c is dropped, for holding only nulls or for not being
// in the schema. If so, it sees to it that the report tells.
func (b *builder) leaveOut(t *outline, c *column) bool {
	if c.declared != nil || c.rank != rankFound {
		return false // The user has asked for it.
	}
	anyValues := slices.ContainsFunc(c.nodes, hasValues)
	onlyNulls := !anyValues && !slices.ContainsFunc(c.nodes, keepsEmpties)
	switch {
	case onlyNulls && b.profile.Plan.DropNullColumns:
		b.notes.add(kindNullColumns, b.prefix(t)+c.wanted)
	case t.Source.Conform == spec.ConformExtend:
		return false
	case !anyValues && c.nodes[0].Site.Around:
		// This is the object or list around declared columns, which happened to be
		// null or empty in every row. The schema does not lack it.
		t.Empties = append(t.Empties, c.slots...)
	default:
		t.Undeclared = append(t.Undeclared, c.slots...)
		b.notes.add(kindUndeclared, b.prefix(t)+c.wanted)
	}
	return true
}

// orderBySchema puts the schema's columns into its order. Outer keys stay before
// them, and all else comes after.
func (t *outline) orderBySchema() {
	position := func(c *column) int {
		switch {
		case c.listed != nil:
			return c.listed.Index
		case c.rank == rankGenerated:
			return -1
		default:
			return len(t.Source.Declared)
		}
	}
	slices.SortStableFunc(t.columns, func(x, y *column) int { return cmp.Compare(position(x), position(y)) })
}

// startNames makes the namespace of the columns of t, with the stored names in it.
func (b *builder) startNames(t *outline) {
	t.names = newNamespace(b.limits.Column, &b.notes, b.prefix(t))
	if t.stored != nil {
		t.matcher = newMatcher(b.profile.Plan, t.stored, t.names)
	}
}

// nameColumns gives each column its stored name, or else a free one.
func (b *builder) nameColumns(t *outline) {
	if t.stored != nil {
		t.recogniseColumns()
		b.addUnfilledKeyColumns(t)
		t.recallKeyWishes()
	}
	claims := make([]*claim, 0, len(t.columns))
	for _, c := range t.columns {
		if c.stored == nil {
			claims = append(claims, &c.claim)
		}
	}
	t.names.assign(claims)
}
