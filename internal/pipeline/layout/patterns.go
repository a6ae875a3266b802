package layout

import (
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/report"
)

// patterns records what the names and paths in the user's options have matched,
// since one that is misspelt would otherwise do nothing in silence. A pattern is
// known by its index in the plan, and -1 stands for none.
type patterns struct {
	matched []bool
	// reached lists the paths that each rename or type has matched.
	reached [][]*profile.Node
}

// newPatterns starts from what has matched while the input was read.
func newPatterns(p *profile.Profile) patterns {
	return patterns{matched: slices.Clone(p.Matched), reached: make([][]*profile.Node, len(p.Matched))}
}

func (p *patterns) match(pattern int) {
	if pattern >= 0 {
		p.matched[pattern] = true
	}
}

// reach records that a rename or a type has matched n.
func (p *patterns) reach(pattern int, n *profile.Node) {
	if pattern >= 0 {
		p.matched[pattern] = true
		p.reached[pattern] = append(p.reached[pattern], n)
	}
}

// declareUnmatchedTypes gives the root a column for each type that matched no
// path, so that the table is the same on a day when the data lacks that path.
func (b *builder) declareUnmatchedTypes() {
	if b.profile.Plan.SplitBy != nil || len(b.tables) == 0 || plan.IsTopicPath(b.tables[0].Source.Path) {
		return // There is no telling which of the roots it was meant for.
	}
	root := b.tables[0]
	for pattern, matched := range b.patterns.matched {
		if matched {
			continue
		}
		if declared, ok := b.profile.Plan.Typed(pattern); ok {
			root.columns = append(root.columns, declaredColumn(&declared))
		}
	}
}

func (b *builder) noteUnmatched() {
	for i, pattern := range b.profile.Plan.Patterns {
		if !b.patterns.matched[i] {
			b.notes.add(kindUnmatched, pattern.Option+" "+pattern.Text)
		}
	}
}

// noteAmbiguousNames notes each plain name that has reached different paths in
// different tables. Its user most often meant only one of them.
func (b *builder) noteAmbiguousNames() {
	for i, pattern := range b.profile.Plan.Patterns {
		nodes := b.patterns.reached[i]
		isPlainName := !jq.NamesPath(pattern.Text) && !jq.IsGlob(pattern.Text)
		// The tables of a split have the same paths, which is no surprise.
		isElsewhere := func(n *profile.Node) bool {
			return n.Table != nodes[0].Table && n.Site.Path != nodes[0].Site.Path
		}
		if !isPlainName || !slices.ContainsFunc(nodes, isElsewhere) {
			continue
		}
		var paths []string
		for _, n := range nodes {
			path := "." + n.Site.Path
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
		b.notes.add(kindSeveralTables, fmt.Sprintf("%s %s (%s)", pattern.Option, pattern.Text, report.List(paths)))
	}
}

// noteMissingTables notes the tables of the schema that the data has no rows for.
func (b *builder) noteMissingTables() {
	for _, name := range b.profile.Plan.DeclaredTables() {
		if !slices.ContainsFunc(b.tables, func(t *outline) bool { return t.Source.Schema == name }) {
			b.notes.add(kindMissingTables, name)
		}
	}
}
