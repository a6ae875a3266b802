package config

import "github.com/unnest/unnest/internal/rule"

// NoLimit as FlattenMaxLevel opens every level.
const NoLimit = -1

// Spec holds every option of a normalizer, with its preset already applied.
// Start from [Default]. The list of options says what each field does.
type Spec struct {
	Preset                string
	FlattenMaxLevel       int
	FlattenSeparator      string
	NormalizeColumnsNames bool
	SnakeCaseDigits       bool
	ColumnOverrides       map[string]string
	FillMissing           bool
	DropNAColumns         bool
	ReplaceEmptyDicts     bool
	ReplaceEmptyStrings   bool
	Arrays                Arrays
	ParseJSONString       Parse
	InferDates            Dates
	DecimalSeparator      string
	Null                  []string
	Timezone              string
	Round                 []string
	Lenient               bool
	LinePrefix            string
	Unwrap                string
	Records               string
	HeaderRow             bool
	Header                string
	Carry                 []string
	KeepOutside           bool
	Where                 []Condition
	SplitBy               string
	Add                   []Constant
	Select                []string
	Paths                 []rule.Rule
	NameReplace           []Replacement
	Key                   []string
	Newest                string
	DeleteWhen            []Condition
	PartitionBy           []string
	Schema                *Schema
	// Types declares columns by name, glob or path, and wins over Schema. Where
	// there is no Schema, ConformAuto acts as ConformExtend.
	Types   []Column
	Conform Conform
	OnDrift Drift
	Steps   []Use
	Namer   *Use
}

// Default returns the spec that no flags amount to.
func Default() Spec {
	return Spec{
		FlattenMaxLevel:       NoLimit,
		FlattenSeparator:      "_",
		NormalizeColumnsNames: true,
		FillMissing:           true,
		Arrays:                ArraysKeep,
		InferDates:            DatesExact,
		Conform:               ConformAuto,
		OnDrift:               DriftWiden,
	}
}

// Arrays says what becomes of lists that have no rule.
type Arrays string

// The values of Arrays.
const (
	ArraysKeep   Arrays = "keep"
	ArraysIndex  Arrays = "index"
	ArraysTables Arrays = "tables"
)

// Dates says which texts are taken for dates and times.
type Dates string

// The values of Dates.
const (
	DatesNone  Dates = "none"
	DatesExact Dates = "exact"
	DatesAll   Dates = "all"
)

// Drift says what becomes of a value that its stored column cannot hold.
type Drift string

// The values of Drift.
const (
	DriftWiden Drift = "widen"
	DriftAside Drift = "aside"
	DriftFail  Drift = "fail"
)

// Parse says where text that holds a JSON object or list is opened.
type Parse struct {
	All   bool
	Paths []string
	// Levels lists single levels, from 1, as a chain of transforms needs.
	Levels []int
}

// Condition holds for the records whose value at Path matches Glob.
type Condition struct{ Path, Glob string }

// Constant is a column that holds Text, with {file} and {now} filled in.
type Constant struct{ Name, Text string }

// Replacement rewrites each match of the regular expression From in a key.
type Replacement struct{ From, To string }
