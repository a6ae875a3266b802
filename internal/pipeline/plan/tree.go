package plan

import (
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/rule"
	"github.com/unnest/unnest/table"
)

// The items of a tree's list have no sites of their own. Each is read at the site
// of the row that holds the list, so all that the spec says of that row holds at
// every depth.

// compileTrees checks the rules that make trees, and marks the rows that hold them.
func (p *Plan) compileTrees() error {
	for _, r := range p.rules {
		if r.List != rule.TreeRows {
			continue
		}
		rows := p.rules.tableOf(r.Path)
		if err := p.rules.checkTree(r, rows); err != nil {
			return err
		}
		holder := p.paths.grow(rows, nil)
		holder.trees = append(holder.trees, r)
		if len(p.spec.Select) > 0 {
			// What is selected lies in the items too.
			p.paths.grow(r.Path, (*branch).selectBelow).leadsToSelected = true
		}
		p.HasTrees = true
		p.RootIsTree = p.RootIsTree || len(rows) == 0
		p.HasIDs = true
	}
	return nil
}

// checkTree refuses a tree whose rows could not say where they came from. rows
// is the path of the rows of its table.
func (rules ruleSet) checkTree(tree *pathRule, rows jq.Path) error {
	if len(rows) == 0 && len(tree.Path) > 0 && tree.Path[0].Kind == jq.Carried {
		return fmt.Errorf("%s: a carried value stands in every row, so its items cannot be rows of the same table", tree)
	}
	if len(rows) > 0 && len(rules.tableOf(rows[:len(rows)-1])) > 0 {
		return fmt.Errorf("%s: a tree may lie in the root table or in a child of it, but no deeper; option `records` can start further down", tree)
	}
	for _, r := range rules {
		if r.List != rule.ExplodedRows || !slices.Equal(rules.tableOf(r.Path), rows) {
			continue
		}
		if under(tree.Path, r.Path) {
			return fmt.Errorf("%s lies in the items of %s, which have no table of their own; use rule `child` for those", tree, r)
		}
		if r.NeedsItems {
			return fmt.Errorf("%s would leave out rows of %s with all below them; keep the empty ones", r, tree)
		}
	}
	return nil
}

// checkOutsideTrees refuses a path that leads into the items of a tree.
func (p *Plan) checkOutsideTrees(what string, path jq.Path) error {
	for _, r := range p.rules {
		if r.List == rule.TreeRows && under(path, r.Path) {
			return fmt.Errorf("%s: the items of %s are read like the row that holds them, so write the path as for that row", what, r)
		}
	}
	return nil
}

// markTree notes whether the rows of t, which stand at a place, hold a tree.
func (t *Table) markTree(rows Place) {
	for _, b := range rows.branches {
		for _, r := range b.trees {
			t.Tree = true
			if r.OverMembers {
				t.Index = table.Key
			}
		}
	}
	if t.Tree && t.Index == "" {
		t.Index = table.Index
	}
}
