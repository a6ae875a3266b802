// Package plan compiles a spec into what happens at each path of a record. No
// later stage reads an option.
//
// [Compile] checks the spec and puts every path that it names into one tree of
// branches. The paths of the data are not known yet, and a wildcard can match
// any number of them, so the rest is decided on demand. When the parser first
// comes to a path, it asks the [Site] above for the site one [Step] below. A
// site says what happens to the values at its path, which [Table] they go to,
// and what their column is called and declared as.
//
// For example, with the rule `lines: child` the record
//
//	{"orderId":1,"lines":[{"sku":"a"}]}
//
// reaches these sites:
//
//	step from above  path          table          what happens
//	Split                          orders         each value is a row
//	Member orderId   orderId       orders         the column order_id
//	Member lines     lines         orders         the items are child rows
//	Rows             lines[]       orders__lines  each value is a row
//	Member sku       lines[].sku   orders__lines  the column sku
//
// A site's name is only a wish. Package layout settles collisions once all the
// data has been seen.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/rule"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// Hooks is a user's own code.
type Hooks struct {
	// Step turns the JSON text of a record into any number of others. It is
	// called on many goroutines.
	Step func(record []byte, emit func(record []byte) error) error
	// Namer names a column, given the name that it would have had.
	Namer func(raw string, keys []string, standard string) string
}

// Plan is a compiled spec. It never changes.
type Plan struct {
	Hooks
	Rewriting
	// Records is the path to the records in a document, if Wrapped.
	Records jq.Path
	Wrapped bool
	// KeepsOutside gives a table to what lies outside the records.
	KeepsOutside bool
	// Additions are the values that join each record from outside: the keys of
	// the records path, the carried values and the constants.
	Additions []Addition
	// Where lists the conditions that a record must meet.
	Where []Condition
	// SplitBy is the path of the value that chooses a record's table, or nil.
	// SplitPattern is its index in Patterns.
	SplitBy jq.Path
	// SplitsByFile is set where SplitBy is [FileKind], and no path into the record.
	SplitsByFile bool
	SplitPattern int
	// Decoders lists the ways in which rules find JSON in text, for conditions to try.
	Decoders []rule.Decoder
	// Key names the columns that identify a root row.
	Key []string
	// Newest names the column that holds a record's version in a merge, or is empty.
	Newest string
	// DeleteWhen lists the conditions of which any makes a record a deletion.
	DeleteWhen []Condition
	// PartitionBy lists what divides the rows into partitions, from the outermost folder inwards.
	PartitionBy []Partitioner

	// Patterns lists the paths and names from the spec that should match
	// something in the data. A run warns of those that never do.
	Patterns []Pattern
	// Times is the classes of text that are taken for dates and times.
	Times literal.Class
	// HasIDs is set where there can be child tables or trees, so that rows need ids.
	HasIDs bool
	// HasTrees is set where rows can point to others in their own table.
	HasTrees bool
	// RootIsTree is set where that holds for the root table.
	RootIsTree bool
	// Explodes is set where a row can turn into several.
	Explodes bool
	// Unfilled keeps the nulls that records have, so that an output can tell
	// them from missing values.
	Unfilled bool
	// DropNullColumns leaves out the columns that are null in every row.
	DropNullColumns bool
	// NullEmptyObjects and NullEmptyTexts turn {} and "" into null.
	NullEmptyObjects, NullEmptyTexts bool
	// DecimalSeparator is that of the numbers in cells of CSV, or 0 if none is given.
	DecimalSeparator byte
	// OnDrift says what becomes of a value that its stored column cannot hold.
	OnDrift spec.Drift
	// NullWords holds the texts that are read as null. It is nil if there are none.
	NullWords *Words

	spec spec.Spec
	// hasChildren is set where there can be child tables.
	hasChildren bool
	// lastPhase is the last phase in which values are opened.
	lastPhase phase
	// rules has the spec's rules and those that they imply. listRule is for the
	// lists that have none, and is nil if those stay closed.
	rules    ruleSet
	listRule *pathRule
	// decoders has the rules that only decode text, and so may share a path with another.
	decoders ruleSet
	// paths is the root of the tree of the paths that the spec names.
	paths *branch
	// carriedTargets holds the renames and types of carried values, by their paths.
	carriedTargets map[string]*target
	// keyPaths spells each name in Key as a path, and newestPath does so for Newest.
	keyPaths   []string
	newestPath string
	names      namer
	schema     schema
}

// Pattern is a path or a name from the spec, with the option that gave it.
type Pattern struct{ Option, Text string }

// noPattern stands where an index in [Plan.Patterns] is not there.
const noPattern = -1

// Compile checks a spec and compiles it. Its errors are [table.UsageError].
func Compile(s spec.Spec, h Hooks) (*Plan, error) {
	p := &Plan{
		Hooks:            h,
		Key:              s.Key,
		Times:            timeClasses(s.InferDates),
		HasIDs:           s.Arrays == spec.ArraysTables,
		Unfilled:         !s.FillMissing,
		DropNullColumns:  s.DropNAColumns,
		NullEmptyObjects: s.ReplaceEmptyDicts,
		NullEmptyTexts:   s.ReplaceEmptyStrings,
		NullWords:        newWords(s.Null),
		hasChildren:      s.Arrays == spec.ArraysTables,
		OnDrift:          s.OnDrift,
		spec:             s,
		lastPhase:        lastPhaseOf(s.FlattenMaxLevel),
		paths:            &branch{},
		carriedTargets:   map[string]*target{},
	}
	if s.DecimalSeparator != "" {
		p.DecimalSeparator = s.DecimalSeparator[0]
	}
	stages := []func() error{
		p.checkWords,
		p.compileAdditions,
		p.compileRewriting,
		p.compileRules,
		p.compileTrees,
		p.compileListRule,
		p.compileSelect,
		p.compileParse,
		p.compileNames,
		p.compileOutside,
		p.compileWhere,
		p.compileSplit,
		p.compileKey,
		p.compileMerge,
		p.compileSchema,
		p.compileRound,
		p.compilePartitions,
	}
	for _, stage := range stages {
		if err := stage(); err != nil {
			return nil, &table.UsageError{Err: err}
		}
	}
	return p, nil
}

// ManyTables reports whether a run can give more than one table.
func (p *Plan) ManyTables() bool { return p.hasChildren || p.SplitBy != nil || p.KeepsOutside }

func timeClasses(dates spec.Dates) literal.Class {
	switch cmp.Or(dates, spec.DatesExact) {
	case spec.DatesAll:
		return literal.Times
	case spec.DatesExact:
		// A time with an offset would lose that offset.
		return literal.Times &^ literal.OffsetTime
	default:
		return 0
	}
}

// checkWords is for specs made in Go, which no reader has checked.
func (p *Plan) checkWords() error {
	return errors.Join(
		oneOf("arrays", p.spec.Arrays, spec.ArraysKeep, spec.ArraysIndex, spec.ArraysTables),
		oneOf("infer_dates", p.spec.InferDates, spec.DatesNone, spec.DatesExact, spec.DatesAll),
		oneOf("on_drift", p.spec.OnDrift, spec.DriftWiden, spec.DriftAside, spec.DriftFail),
		oneOf("decimal_separator", p.spec.DecimalSeparator, ".", ","),
		oneOf("conform", p.spec.Conform, spec.ConformAuto, spec.ConformStrict, spec.ConformReconcile, spec.ConformExtend))
}

func oneOf[Word ~string](option string, word Word, known ...Word) error {
	if word == "" || slices.Contains(known, word) {
		return nil
	}
	return fmt.Errorf("%s: %q is none of %v", option, word, known)
}

// addPattern adds to [Plan.Patterns], and returns the index there.
func (p *Plan) addPattern(option, text string) int {
	p.Patterns = append(p.Patterns, Pattern{option, text})
	return len(p.Patterns) - 1
}
