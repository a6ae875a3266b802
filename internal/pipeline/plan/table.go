package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/rule"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// tableSeparator stands between the name of a table and that of its child or split.
const tableSeparator = "__"

// Table is what the plan knows of one table.
type Table struct {
	// Name is the table's name before collisions are settled.
	Name string
	// Path is [table.Table.Path].
	Path   string
	Parent *Table
	// Tree is set where rows may lie below others of the same table.
	Tree bool
	// Index names the column for the place of a row in its list, in a child or a tree.
	Index string
	// Schema is the name under which the schema's tables have it, if they do.
	Schema string
	// Conform is never auto. A table that the schema lacks is extended, unless conform is strict.
	Conform spec.Conform
	// Declared lists the schema's columns, in its order, and then one for each
	// site that a type has matched.
	Declared []*Declared

	// A column of the schema is found by its paths or, if it lists none, by its name.
	byPath, byName map[string]*Declared
	// listedNames holds the names of all the schema's columns.
	listedNames map[string]bool
	// pathsAbove holds the paths that a declared path lies under, and nameStems
	// the start of each declared name up to each separator in it.
	pathsAbove, nameStems map[string]bool
	// metadata holds the names that the metadata of messages has taken.
	metadata map[string]bool
}

// Declared is a column of one table whose type is given.
type Declared struct {
	declaration
	// Listed is set for a column that a schema has whether or not the data does.
	// All paths of its name fill it. Any other only gives one site its type, and
	// leaves it to the layout which sites share a column.
	Listed bool
	// Index is its place in [Table.Declared].
	Index int
}

// Root returns the root table that t descends from.
func (t *Table) Root() *Table {
	for t.Parent != nil {
		t = t.Parent
	}
	return t
}

// HasLinks reports whether the rows of t point to other rows.
func (t *Table) HasLinks() bool { return t.Parent != nil || t.Tree }

// declareTable gives a new table its columns from the schema.
func (p *Plan) declareTable(t *Table) {
	t.Schema = p.nameInSchema(t)
	t.Conform = p.schema.conform
	t.byPath = map[string]*Declared{}
	t.byName = map[string]*Declared{}
	t.listedNames = map[string]bool{}
	t.pathsAbove = map[string]bool{}
	t.nameStems = map[string]bool{}

	columns, known := p.columnsOf(t)
	if !known && t.Conform != spec.ConformStrict {
		t.Conform = spec.ConformExtend
	}
	for _, column := range columns {
		if p.generates(t, column.Name) && len(column.Paths) == 0 {
			continue
		}
		d := t.add(column, p.spec.FlattenSeparator)
		d.Listed = true
		t.listedNames[d.Name] = true
		if len(d.Paths) == 0 {
			t.byName[d.Name] = d
		}
		for _, path := range d.Paths {
			t.byPath[path] = d
			MarkAbove(t.pathsAbove, path)
		}
	}
}

// nameInSchema returns the name under which the schema's tables have t, or "".
// A path tells apart tables whose names collide. Failing an exact name, the
// root's part of it is ignored: that comes from the input's name, and a schema
// made for one file should serve the next.
func (p *Plan) nameInSchema(t *Table) string {
	if p.spec.Schema == nil {
		return ""
	}
	_, tail, nested := strings.Cut(t.Name, tableSeparator)
	name := ""
	for _, listed := range p.spec.Schema.Tables {
		if listed.Path != "" {
			if listed.Path == t.Path {
				return listed.Name
			}
			continue
		}
		_, listedTail, _ := strings.Cut(listed.Name, tableSeparator)
		sameTail := nested && listedTail == tail
		if listed.Name == t.Name || name == "" && sameTail {
			name = listed.Name
		}
	}
	return name
}

// columnsOf returns the schema's columns for t, and whether the spec speaks of t at all.
func (p *Plan) columnsOf(t *Table) (columns []declaration, known bool) {
	switch {
	case t.Schema != "":
		return p.schema.tables[t.Schema], true
	case t.Parent != nil || t.IsOutside():
		return nil, false
	case p.spec.Schema == nil:
		return nil, true // The types stand in for a schema.
	default:
		columns, known = p.schema.tables[""]
		return columns, known
	}
}

// generates reports whether the engine fills a column of that name itself.
func (p *Plan) generates(t *Table, name string) bool {
	if p.HasIDs && name == table.ID {
		return true
	}
	if t.Tree && (name == table.ParentID || name == table.Depth || name == t.Index) {
		return true
	}
	if t.Parent == nil {
		return false
	}
	link := name == table.ParentID || name == table.RootID || name == t.Index
	return link || slices.ContainsFunc(p.Key, func(key string) bool { return name == RootKey(key) })
}

func (t *Table) add(column declaration, separator string) *Declared {
	d := &Declared{declaration: column, Index: len(t.Declared)}
	t.Declared = append(t.Declared, d)
	if t.Conform == spec.ConformExtend {
		return d // Stems only matter where undeclared columns are not welcome.
	}
	for i := range len(d.Name) {
		if strings.HasPrefix(d.Name[i:], separator) {
			t.nameStems[d.Name[:i]] = true
		}
	}
	return d
}

// declare finds the site's column in the schema or the types.
func (s *Site) declare() {
	t := s.Table
	s.Declared = t.byPath[s.Path]
	if s.Declared == nil && !s.yields(s.Name) {
		s.Declared = t.byName[s.Name]
	}
	if s.Declared == nil && !t.listedNames[s.Name] {
		if given := cmp.Or(s.target.typed, s.plan.schema.typeFor(s.Name)); given != nil {
			column := given.declaration
			column.Name = s.Name
			s.Declared = t.add(column, s.plan.spec.FlattenSeparator)
		}
	}
	s.findRounding()
	// A user who lets a column be rounded wants its type to hold.
	if s.Declared != nil && s.Declared.Drifts && len(s.RoundedBy) == 0 {
		s.Chosen = s.Declared
		s.Declared = nil
	}
	s.Around = s.mayHoldDeclared()

	asJSON := s.Declared != nil && s.Declared.Type.Kind == table.JSON
	if !asJSON || t.pathsAbove[s.Path] || s.HasRule {
		return
	}
	s.OpenObject = false
	// A schema that lists paths is complete, as `unnest schema` writes it. There a
	// column can be json for the objects at a path whose lists make a child table.
	if len(s.Declared.Paths) == 0 || s.List != rule.ChildRows {
		s.closeLists()
		s.Around = false
	}
}

// mayHoldDeclared reports whether the schema may expect values below the site,
// so that a null or an empty value here is not an undeclared column.
func (s *Site) mayHoldDeclared() bool {
	t := s.Table
	if t.pathsAbove[s.Path] || s.List != rule.Closed {
		return true
	}
	if t.Conform == spec.ConformExtend || s.Declared != nil {
		return false
	}
	// Columns of nulls are dropped before conform, so strict has no quarrel with them.
	droppedFirst := s.plan.DropNullColumns && t.Conform == spec.ConformStrict
	return s.hoists || t.nameStems[s.Name] || droppedFirst
}
