package layout

import (
	"cmp"
	"slices"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/spec"
)

// Paths that differ only in case, space, _ and - are spellings of each other.
// Where userId and user_id get the same name, they most likely mean the same, so
// they share a column. But a column has one cell in each row. If any row has
// values for two of them, they overlap, and each gets a column of its own. Under
// the preset interloper, all paths that get one name count as spellings.

// groupKey is what the paths of one group have in common.
type groupKey struct {
	name     string
	spelling string
	// renamed stands in for the spelling where the user has given paths one name.
	renamed bool
	// typePattern is the pattern that declares their type, or -1.
	typePattern int
}

// SpellingGroups returns the sets of two or more paths in t that share a column
// unless they overlap. Only the rows can tell that, so the caller looks through
// them and sets [profile.Node.Overlaps] before it calls [New].
func SpellingGroups(t *profile.Table) [][]*profile.Node {
	var nodes []*profile.Node
	givenNames := map[string]bool{}
	t.Node.Walk(func(n *profile.Node) {
		if !needsColumn(n) || isListed(n) {
			return
		}
		nodes = append(nodes, n)
		if isRenamed(n.Site) {
			givenNames[n.Site.Name] = true
		}
	})

	var groups [][]*profile.Node
	indexes := map[groupKey]int{}
	for _, n := range nodes {
		key := groupKeyOf(n.Site, givenNames)
		if i, ok := indexes[key]; ok {
			groups[i] = append(groups[i], n)
		} else {
			indexes[key] = len(groups)
			groups = append(groups, []*profile.Node{n})
		}
	}
	return slices.DeleteFunc(groups, func(group []*profile.Node) bool { return len(group) < 2 })
}

// IsLeftOut reports whether a path gets no column, because the schema of its table lacks it.
func IsLeftOut(n *profile.Node) bool {
	return n.Table.Conform != spec.ConformExtend && n.Site.Declared == nil && rankOf(n.Site) == rankFound
}

func isRenamed(site *plan.Site) bool { return site.Override >= 0 }

// groupKeyOf takes the names that the user has given to any path of the table.
func groupKeyOf(site *plan.Site, givenNames map[string]bool) groupKey {
	key := groupKey{name: site.Name, typePattern: -1}
	if typed := cmp.Or(site.Declared, site.Chosen); typed != nil {
		key.typePattern = typed.Pattern
	}
	// Renaming mail to email means that it joins the member email, if there is one.
	isPlainMember := !site.Fixed && site.Depth == 1 && site.Raw == site.Name
	switch {
	case site.SharesByName(): // The name alone decides.
	case isRenamed(site) || isPlainMember && givenNames[site.Name]:
		key.renamed = true
	default:
		key.spelling = site.Spelling()
	}
	return key
}

// spelledColumns returns an empty column for each path that has other spellings.
// Those that may share one get the same.
func (t *outline) spelledColumns() map[*profile.Node]*column {
	columns := map[*profile.Node]*column{}
	for _, group := range SpellingGroups(t.Source) {
		apart := slices.ContainsFunc(group, mustStandApart) || t.storesApart(group)
		shared := &column{}
		for _, n := range group {
			if apart {
				columns[n] = &column{apart: true}
			} else {
				columns[n] = shared
			}
		}
	}
	return columns
}

// mustStandApart reports whether n cannot share a column with its spellings.
func mustStandApart(n *profile.Node) bool {
	// Two columns that a source gave one name are two, whatever their rows hold.
	isRepeatedKey := n.Step.Kind == plan.Member && n.Step.N > 0
	return n.Overlaps || isRepeatedKey && n.Flags&profile.InTemplate != 0
}
