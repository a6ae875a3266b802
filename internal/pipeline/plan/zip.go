package plan

import (
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/table"
)

// All the zipped lists of one row, or of one exploded item, advance together.

// zipsAny reports whether r zips whatever an object holds.
func (r *pathRule) zipsAny() bool { return r.Zips && r.Path[len(r.Path)-1] == anyMember }

// zippedWith returns the rules whose lists advance with that of r, and r itself.
func (rules ruleSet) zippedWith(r *pathRule) ruleSet {
	var together ruleSet
	for _, other := range rules {
		if other.Zips && slices.Equal(rules.itemAround(other.Path), rules.itemAround(r.Path)) {
			together = append(together, other)
		}
	}
	return together
}

// itemAround returns the path of the innermost item above path that makes a row.
func (rules ruleSet) itemAround(path jq.Path) jq.Path {
	for depth, step := range slices.Backward(path) {
		if r := rules.at(path[:depth]); r != nil && r.List.AreRows() && isWildcard(step) {
			return path[:depth+1]
		}
	}
	return nil
}

// inZippedRows reports whether the rows of r are those of a zip, or lie in them.
func (rules ruleSet) inZippedRows(r, zip *pathRule) bool {
	return slices.ContainsFunc(rules.zippedWith(zip), func(other *pathRule) bool {
		return other == r || under(r.Path, other.Path) && isWildcard(r.Path[len(other.Path)])
	})
}

// becomeZipKey makes s the site of the key by which the objects in a row, or in
// an exploded item, are zipped.
func (s *Site) becomeZipKey(holder *Site) {
	s.Path = holder.Path + "#zip"
	s.Name = table.Key
	s.Depth = 1 // The key of the record itself keeps that name, whichever is seen first.
	s.Fixed = true
	s.Generated = true
}
