package layout

import (
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// This file recognises what earlier runs have stored among the tables and
// columns of this one, so that a name keeps its meaning from run to run. What
// then becomes of a stored table is up to [Evolve].

// storedTableAt returns the stored table whose rows come from path, or nil.
func storedTableAt(stored []table.Table, path string) *table.Table {
	for i := range stored {
		if stored[i].Path == path {
			return &stored[i]
		}
	}
	return nil
}

// storesApart reports whether a group of spellings has overlapped in an earlier
// run, which shows in that more than one stored column holds them.
func (t *outline) storesApart(group []*profile.Node) bool {
	if t.stored == nil {
		return false
	}
	var paths []string
	for _, n := range group {
		paths = append(paths, n.Site.Path)
	}
	return len(t.matcher.holders(paths, group[0].Site.Name)) > 1
}

// recogniseColumns pairs the columns of t with the stored ones that they continue.
func (t *outline) recogniseColumns() {
	m := t.matcher
	// The surer signs have their turn first, for all columns.
	for _, c := range t.columns {
		m.matchCopy(c)
	}
	for _, c := range t.columns {
		m.matchByGivenName(c)
	}
	for _, c := range t.columns {
		m.matchByPath(c)
	}
	for _, c := range t.columns {
		m.matchByFoundName(c, t)
	}
}

// matcher pairs columns with the stored columns of one table.
type matcher struct {
	plan  *plan.Plan
	names *namespace
	// width is the number of stored columns.
	width                      int
	byName, byPath, byOriginal map[string]*table.Column
	bySpelling                 map[string][]*table.Column
	taken                      map[*table.Column]bool
}

// newMatcher also keeps the names of the stored columns from being given out again.
func newMatcher(p *plan.Plan, stored *table.Table, names *namespace) *matcher {
	m := &matcher{
		plan:       p,
		names:      names,
		width:      len(stored.Columns),
		byName:     map[string]*table.Column{},
		byPath:     map[string]*table.Column{},
		byOriginal: map[string]*table.Column{},
		bySpelling: map[string][]*table.Column{},
		taken:      map[*table.Column]bool{},
	}
	for i := range stored.Columns {
		c := &stored.Columns[i]
		names.reserve(c.Name, "a stored column")
		if c.TextOf != "" || isMadeForPartitions(stored, c.Name) {
			continue // No path and no declaration can have it, even with the same name.
		}
		m.byName[c.Name] = c
		if c.CopyOf != "" {
			m.byOriginal[c.CopyOf] = c
		}
		for _, path := range c.Paths {
			m.byPath[path] = c
			spelling := p.Spelling(path)
			if !slices.Contains(m.bySpelling[spelling], c) {
				m.bySpelling[spelling] = append(m.bySpelling[spelling], c)
			}
		}
	}
	return m
}

// pair makes c continue stored, unless that is nil or either has been paired already.
func (m *matcher) pair(c *column, stored *table.Column) {
	if stored != nil && c.stored == nil && !m.taken[stored] {
		c.stored = stored
		c.name = stored.Name
		m.taken[stored] = true
	}
}

// namesake returns the stored column with the name that c wants, or nil.
func (m *matcher) namesake(c *column) *table.Column { return m.byName[m.names.fit(c.wanted)] }

// couldHaveGot reports whether a claim to wanted could have got the name of stored.
func (m *matcher) couldHaveGot(wanted string, stored *table.Column) bool {
	_, ok := m.names.wishBehind(stored.Name, wanted, m.width)
	return ok
}

// holders returns the stored columns that hold any spelling of some paths which all
// want one name. userid is a spelling of userId, but wants another name than that.
func (m *matcher) holders(paths []string, wanted string) []*table.Column {
	var holders []*table.Column
	for _, path := range paths {
		for _, stored := range m.bySpelling[m.plan.Spelling(path)] {
			isHolder := stored == m.byPath[path] || m.couldHaveGot(wanted, stored)
			if isHolder && !slices.Contains(holders, stored) {
				holders = append(holders, stored)
			}
		}
	}
	return holders
}

// matchCopy pairs a child's copy of a key with the stored copy of the same key.
func (m *matcher) matchCopy(c *column) {
	if c.copyOf != nil {
		m.pair(c, m.byOriginal[c.copyOf.name])
	}
}

// matchByGivenName pairs the columns whose name is all that identifies them:
// declared ones, and generated ones, which have no paths.
func (m *matcher) matchByGivenName(c *column) {
	stored := m.namesake(c)
	if stored == nil || c.rank == rankFound {
		return
	}
	neitherHasPaths := stored.Paths == nil && c.paths == nil
	if c.declared != nil || neitherHasPaths {
		m.pair(c, stored)
	}
}

// matchByPath pairs c with the column that one of its paths has filled before.
func (m *matcher) matchByPath(c *column) {
	for _, path := range c.paths {
		m.pair(c, m.columnOfPath(path, c.nodes[0].Site, c.wanted))
	}
}

// columnOfPath returns the column that a path has filled before, or nil. That does
// not count where the user has since given its site another name.
func (m *matcher) columnOfPath(path string, site *plan.Site, wanted string) *table.Column {
	stored := m.byPath[path]
	if stored == nil || isRenamed(site) && !m.couldHaveGot(wanted, stored) {
		return nil
	}
	return stored
}

// matchByFoundName pairs new paths of t with a stored column, if one run over all
// the data would have put them under its name too.
func (m *matcher) matchByFoundName(c *column, t *outline) {
	if c.stored != nil || len(c.paths) == 0 {
		return
	}
	namesake := m.namesake(c)
	if namesake != nil && (wasNeverFilled(namesake) || t.isLeftOver(namesake)) {
		m.pair(c, namesake) // It has only kept the place.
		return
	}
	if c.apart {
		return
	}

	if holders := m.holders(c.paths, c.wanted); len(holders) == 1 && m.couldHaveGot(c.wanted, holders[0]) {
		m.pair(c, holders[0])
	}
	if isRenamed(c.nodes[0].Site) {
		m.pair(c, namesake)
	}
	c.joinsStored = c.stored != nil
}

// wasNeverFilled reports whether a stored column was declared and has had no path.
// Generated ones have none either.
func wasNeverFilled(stored *table.Column) bool {
	return stored.Paths == nil && !strings.HasPrefix(stored.Name, "_")
}
