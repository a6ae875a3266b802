package profile

import (
	"fmt"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/plumbing/shell"
)

// Data whose keys are ids has no end of paths, and would use up all memory. The
// limits stop such a run early, with an error that names the rule which helps.

// The limits that users know.
const (
	// DefaultMaxColumns limits the columns of a table, unless an option says otherwise.
	DefaultMaxColumns = 10_000
	// MostColumns is the highest limit on columns that slots have room for.
	MostColumns = 60_000
	// MaxTables limits the tables of a run.
	MaxTables = 1_000
)

// Only the layout knows the exact columns, and a bad record makes nodes that
// never count. So the checks while reading leave some slack.
const (
	// columnSlack is how many paths with values a table may have for each column.
	// Some may come to share one, or be left out by a schema.
	columnSlack = 2
	// spareSlots are for {} and [], and for the paths of bad records.
	spareSlots = 1_000
	// tableSlack is how many tables may be made for each that may be seen.
	tableSlack = 10
	// pathsPerColumn turns the limit on a table's columns into that on a run's paths.
	pathsPerColumn = 20
)

// LimitError says that the data has more columns, paths or tables than a run or its
// destination takes. Fewer records may fit.
type LimitError struct{ Err error }

func (e *LimitError) Error() string { return e.Err.Error() }
func (e *LimitError) Unwrap() error { return e.Err }

func limitErrorf(format string, args ...any) error { return &LimitError{fmt.Errorf(format, args...)} }

// maxSlots limits the slots of a table. They are given out before a record
// commits, so this is what stops one record with a million keys.
func (p *Profile) maxSlots() int {
	return min(p.ReservedSlots()+columnSlack*p.MaxColumns+spareSlots, row.MaxSlots)
}

// weightOf returns how many nodes a path counts as. A long or deep one takes
// more memory, as its site holds its spelling and all its keys.
func weightOf(site *plan.Site) int {
	const (
		bytesPerWeight  = 256
		levelsPerWeight = 24
	)
	return 1 + len(site.Path)/bytesPerWeight + site.Depth/levelsPerWeight
}

// checkRoomFor fails where the profile cannot take another node. The limits on
// columns and tables wait for values and for commits, so they alone would bound
// neither nulls, nor depth, nor one huge record.
func (p *Profile) checkRoomFor(n *Node) error {
	if n.Site.IsRow() && p.tablesMade > tableSlack*MaxTables {
		return p.mentionRejects(p.tooManyTables(n))
	}
	limit := pathsPerColumn * max(p.MaxColumns, DefaultMaxColumns)
	if p.Weight+weightOf(n.Site) > limit {
		return p.mentionRejects(p.tooManyPaths(n, limit))
	}
	return nil
}

// mentionRejects says that bad records may be what used up a limit.
func (p *Profile) mentionRejects(err error) error {
	if p.Counts.Rejected == 0 {
		return err
	}
	return fmt.Errorf("%w; the paths of bad records count too", err)
}

// TooWide returns the error for a table with more columns than some limit
// allows. limit says in words what that is.
func (t *Table) TooWide(limit string) error {
	return limitErrorf("table %s goes past %s; %s", t.Name, limit, adviseOn(widest(t.Node, t)))
}

// TooManyColumns is [Table.TooWide] for the run's own limit.
func (p *Profile) TooManyColumns(t *Table) error {
	return t.TooWide(fmt.Sprintf("the limit of %d columns (option `max_columns`)", p.MaxColumns))
}

func (p *Profile) tooManyPaths(last *Node, limit int) error {
	advice := adviseOn(widest(last.root(), nil))
	roots := len(p.top.children)
	if roots > 1 && p.Plan.SplitBy != nil {
		advice = fmt.Sprintf("split by fewer values than the %d of %s, or name the paths that you need with option `select`", roots, p.Plan.SplitBy)
	}
	return limitErrorf("the run goes past the limit of %d paths, where a long or deep one counts as several (it grows with option `max_columns`); %s",
		limit, advice)
}

func (p *Profile) tooManyTables(last *Node) error {
	advice := adviseOn(widest(last.root(), nil))
	if len(p.top.children) > MaxTables/2 {
		advice = fmt.Sprintf("%s has too many values to split by", p.Plan.SplitBy)
	}
	return limitErrorf("the run goes past the limit of %d tables; %s", MaxTables, advice)
}

// widest returns the node with the most children at or below n. It looks only
// in the table within, unless that is nil.
func widest(n *Node, within *Table) *Node {
	best := n
	for _, child := range n.children {
		if within != nil && child.Table != within {
			continue
		}
		candidate := widest(child, within)
		if candidate.isWiderThan(best) {
			best = candidate
		}
	}
	return best
}

// isWiderThan settles a tie by the paths, so that the order of a map does not.
func (n *Node) isWiderThan(other *Node) bool {
	if len(n.children) == len(other.children) {
		return n.Site.Path < other.Site.Path
	}
	return len(n.children) > len(other.children)
}

// adviseOn names the rules that keep the children of n from becoming columns.
func adviseOn(n *Node) string {
	if n.Parent == nil {
		return "the records themselves have the most keys: if those are ids, try option `records` '*' or option `auto`; else name the paths that you need with option `select`"
	}
	const longestPath = 200
	path := scan.Printable([]byte(n.Site.Path), longestPath)
	if _, isList := n.children[plan.Step{Kind: plan.Position}]; isList {
		return fmt.Sprintf("%s has the most items: try rule `child` %s or rule `keep` %[2]s, or option `auto`", path, shell.Quote(path))
	}
	return fmt.Sprintf("%s has the most keys: try rule `child` %s or rule `keep` %s, or option `auto`", path, shell.Quote(path+".*"), shell.Quote(path))
}
