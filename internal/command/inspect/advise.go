package inspect

import (
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// Around is what the advice has to fit.
type Around struct {
	// Spec has the user's own options. Settled names the flags that must not be
	// advised even where Spec has their defaults, such as "arrays".
	Spec    spec.Spec
	Settled []string
	// Limits are those of the destination.
	Limits table.Limits
	// Appends is set where later runs will add to the same tables.
	Appends bool
	// Stored has the tables that earlier runs have made with the options in Spec.
	// Their paths keep the columns that they have.
	Stored []table.Table
	// WantsKey asks for a key to be looked for, which takes time and memory.
	WantsKey bool
}

// hasSettled reports whether the user has had the last word on one of the flags.
func (a *Around) hasSettled(flags []config.Setting) bool {
	return slices.ContainsFunc(flags, func(flag config.Setting) bool { return slices.Contains(a.Settled, flag.Flag) })
}

// adviser chooses the flags for a tree. It works in steps, each on what the one
// before has chosen: where the records are, what becomes of the rest of their
// documents, and which rules and types suit the paths inside them.
type adviser struct {
	*tree
	Around
	// given is the plan of the user's own options.
	given *plan.Plan
	// isSample is set where the tree has only some of the records.
	isSample bool
	// records is the node of the real records, which the input's own may only wrap.
	records *node
	// carried has the nodes of the values that were chosen to join each record.
	carried []*node
	// childTables is set once lists are known to become tables.
	childTables bool
	// reshaped is set where a record becomes several rows, which no member identifies.
	reshaped bool
	// lists counts the lists and folded objects in the tree, once that is needed.
	lists int
	// oldPaths holds the paths of the stored tables, and all above them.
	oldPaths map[string]bool
	// framing has the chosen flags for the records and what lies outside them.
	framing  []config.Setting
	findings []Finding
}

// advise returns the report on a reading, whose tree it changes. mayWrap says that the
// input's own records may be documents around the real ones.
func advise(read *reading, given *plan.Plan, mayWrap bool) *Report {
	t := read.tree
	a := &adviser{tree: t, Around: read.options.Around, given: given, records: t.root, findings: read.findings}
	if read.isSample {
		a.isSample = true
		a.Settled = slices.Concat(a.Settled, needAllRecords)
	}
	a.oldPaths = pathsOf(a.Stored)
	headerIsRecord := t.headerIsRecord()
	a.findCellOptions()
	a.childTables = a.Spec.Arrays == spec.ArraysTables
	a.settle(t.root)
	foldedForWidth := a.merelyWide()
	if !foldedForWidth {
		a.findRecords(mayWrap)
	}

	r := &Report{Records: t.root.seen, Paths: []Path{}, Headerless: headerIsRecord}
	t.root.walk(func(n *node) { r.Paths = append(r.Paths, n.describe()) })

	// Steps make other records than those that were seen, and a schema has settled the columns.
	if !foldedForWidth && len(a.Spec.Steps) == 0 && a.Spec.Schema == nil {
		a.findFileKinds(read.kinds)
		a.findRules()
		r.Key = a.findKey()
		a.dropConflicts()
	}
	r.Findings = append([]Finding{}, a.findings...)
	return r
}

// pathsOf returns the paths of tables and their columns, with all that lie above them.
func pathsOf(tables []table.Table) map[string]bool {
	paths := map[string]bool{}
	for _, t := range tables {
		paths[t.Path] = true
		plan.MarkAbove(paths, t.Path)
		for _, column := range t.Columns {
			for _, path := range column.Paths {
				paths[path] = true
				plan.MarkAbove(paths, path)
			}
		}
	}
	return paths
}

// note adds a finding about n that no flag would help with.
func (a *adviser) note(kind string, n *node, message string) {
	a.findings = append(a.findings, Finding{Kind: kind, Path: n.path(nil).String(), Message: message, Flags: []string{}})
}

// choose adds a finding about n with its flags. It does nothing, and reports
// false, where those go against the user's own.
func (a *adviser) choose(kind string, n *node, message string, flags ...config.Setting) bool {
	if a.hasSettled(flags) || !a.runAccepts(flags) {
		return false
	}
	a.note(kind, n, message)
	finding := &a.findings[len(a.findings)-1]
	finding.settings = flags
	finding.Flags = Arguments(flags)
	if kind == kindRecords || kind == kindOutside {
		a.framing = append(a.framing, flags...)
	}
	return true
}

// runAccepts reports whether a run would accept flags beside the user's own, and
// beside those that say where the records are.
func (a *adviser) runAccepts(flags []config.Setting) bool {
	s, err := a.Spec.With(slices.Concat(a.framing, flags))
	if err == nil {
		_, err = plan.Compile(s, plan.Hooks{})
	}
	return err == nil
}

// dropConflicts takes back each finding whose flags a run would refuse beside the
// earlier ones, as it does two lists that multiply each other's rows.
func (a *adviser) dropConflicts() {
	a.framing = nil
	if a.runAccepts(settingsOf(a.findings)) {
		return
	}
	var kept []Finding
	for _, finding := range a.findings {
		if a.runAccepts(append(settingsOf(kept), finding.settings...)) {
			kept = append(kept, finding)
		}
	}
	a.findings = kept
}

func flag(name, value string) config.Setting { return config.Setting{Flag: name, Value: value} }

// on is the value of a switch that is given.
const on = "true"

// settle opens the strings that mostly hold JSON, and folds the objects that are
// keyed by ids, from n down. Whether an object's members are alike shows only
// once they are settled themselves, and folding may show more below.
func (a *adviser) settle(n *node) {
	if n.inner != nil {
		a.openTexts(n)
	}
	isColumns := n.holdsColumnObjects()
	if n.crowded || n.keyedByIDs() && !isColumns {
		a.fold(n)
	}
	for _, child := range n.children() {
		a.settle(child)
	}
	if n.any == nil && !isColumns && n.membersAreKeyedAlike() {
		a.fold(n)
		a.settle(n.any)
	}
}

// openTexts puts the JSON inside the strings of n in their place, unless fewer
// than half of them hold any.
func (a *adviser) openTexts(n *node) {
	inner := n.inner
	count := n.embedded
	n.inner = nil
	n.embedded = 0
	a.weight -= inner.totalWeight()
	// An id or a cursor is given back as it came, whatever is in it.
	opaque := n.encoded > 0 && (n.encoded < count || codeWords.areIn(n.name()) || pagingWords.occurIn(n.name()))
	if 2*count < n.texts-n.blanks || opaque {
		return
	}

	n.texts -= count
	if n.texts == 0 {
		n.scalars &^= literal.Texts
	}
	if n.texts == n.blanks {
		n.example = ""
	}
	if n == a.root.any {
		// These will be the records, and one that is a string is read as any scalar.
		n.objects += count
		value := a.member(n, []byte(plan.ValueKey))
		value.encoded = n.encoded
		value.lax = n.lax
		n = value
	} else {
		n.seen -= count // The merge counts them again.
	}
	a.merge(n, inner)
	n.parsed = true
}

// merelyWide reports whether the records were folded only for having many plain
// fields, which a table has room for.
func (a *adviser) merelyWide() bool {
	n := a.root
	if n.keys <= MostKeys || len(a.rootKeys) > profile.DefaultMaxColumns {
		return false
	}
	return n.any.onlyScalars() && n.objects > 1 && !looksLikeID(n.someKey)
}

// rulePath spells the path of n as rules do, which start at the record. A path
// outside the records starts at the document, which is $.
func (a *adviser) rulePath(n *node) string {
	if !n.liesIn(a.records) {
		return "$" + dotted(a.documentPath(n))
	}
	path := n.path(a.records)
	if len(path) == 0 || path[0].InList() {
		path = slices.Insert(path, 0, jq.Step{Key: plan.ValueKey})
	}
	return path.String()
}

// dotted spells a path so that it can follow another.
func dotted(path jq.Path) string {
	text := path.String()
	if strings.HasPrefix(text, "[") {
		return text
	}
	return "." + text
}
