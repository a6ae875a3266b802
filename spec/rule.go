package spec

import "github.com/unnest/unnest/internal/rule"

// Rule is the action As for one Path. Its other fields are options: Names for
// [Index], DropEmpty and Prefix for [Explode], Separator for [Join], and Key,
// Value and Sum for [Pivot].
type Rule = rule.Rule

// Action is what a rule does with its path.
type Action = rule.Action

// The actions.
const (
	Keep    = rule.Keep    // The value stays one JSON cell.
	Drop    = rule.Drop    // The value is left out.
	Hoist   = rule.Hoist   // An object's members are named without its key.
	Index   = rule.Index   // Each position of a list gets a column.
	Explode = rule.Explode // Each item of a list gets a copy of the row.
	Child   = rule.Child   // The items of a list make a child table.
	Zip     = rule.Zip     // Parallel lists get a copy of the row for each position.
	Tree    = rule.Tree    // The items of a list, at any depth, are rows of the same table.
	Join    = rule.Join    // The items of a list make one text.
	Pivot   = rule.Pivot   // Each key in a list of keys and values gets a column.
	Chop    = rule.Chop    // A long text gets a column for each piece of it.
	Base64  = rule.Base64  // A text that holds JSON in base64 is opened.
)
