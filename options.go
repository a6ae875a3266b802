package unnest

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/unnest/unnest/internal/govalue"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// NoLimit as [FlattenMaxLevel] opens every level.
const NoLimit = spec.NoLimit

// Option sets a part of a normalizer's [Spec]. The options that have no
// function here are set with [Edit].
type Option struct {
	phase phase
	apply func(*Spec, Registry) error
}

// phase lets options stand in any order. A preset is applied first, since the
// others change it, and a schema last, since its names follow from all others.
type phase int

const (
	presetPhase phase = iota - 1
	mainPhase
	schemaPhase
)

// New makes a normalizer. Without options it opens objects at every level,
// keeps lists as json cells and gives names in snake_case. Its errors are
// [*UsageError].
func New(options ...Option) (*Normalizer, error) {
	s, custom := spec.Default(), Registry{}
	byPhase := func(a, b Option) int { return cmp.Compare(a.phase, b.phase) }
	for _, o := range slices.SortedStableFunc(slices.Values(options), byPhase) {
		if o.apply == nil {
			continue // The zero Option changes nothing.
		}
		if err := o.apply(&s, custom); err != nil {
			return nil, err
		}
	}
	return FromSpec(s, custom)
}

// Edit changes any field of the spec.
func Edit(change func(*Spec)) Option {
	return Option{mainPhase, func(s *Spec, _ Registry) error {
		change(s)
		return nil
	}}
}

// Preset starts from the defaults of "interloper" or "factorytx".
func Preset(name string) Option {
	return Option{presetPhase, func(s *Spec, _ Registry) (err error) {
		*s, err = spec.Preset(name)
		return err
	}}
}

// FlattenMaxLevel opens so many levels: 0 for none, or [NoLimit].
func FlattenMaxLevel(levels int) Option { return Edit(func(s *Spec) { s.FlattenMaxLevel = levels }) }

// FlattenSeparator joins the keys of a path with separator.
func FlattenSeparator(separator string) Option {
	return Edit(func(s *Spec) { s.FlattenSeparator = separator })
}

// KeepNames turns snake_case off.
func KeepNames() Option { return Edit(func(s *Spec) { s.NormalizeColumnsNames = false }) }

// SnakeCaseDigits splits letters from digits: sales7d gives sales_7d.
func SnakeCaseDigits() Option { return Edit(func(s *Spec) { s.SnakeCaseDigits = true }) }

// Rename gives a name to the column whose keys, joined as they are, spell raw.
func Rename(raw, name string) Option {
	return Edit(func(s *Spec) {
		if s.ColumnOverrides == nil {
			s.ColumnOverrides = map[string]string{}
		}
		s.ColumnOverrides[raw] = name
	})
}

// NoFillMissing leaves out of a row's map and JSON what its record lacked.
func NoFillMissing() Option { return Edit(func(s *Spec) { s.FillMissing = false }) }

// DropNAColumns drops the columns that are null in every row.
func DropNAColumns() Option { return Edit(func(s *Spec) { s.DropNAColumns = true }) }

// ReplaceEmptyDicts makes null of a cell that would be {}.
func ReplaceEmptyDicts() Option { return Edit(func(s *Spec) { s.ReplaceEmptyDicts = true }) }

// ReplaceEmptyStrings makes null of a cell that would be "".
func ReplaceEmptyStrings() Option { return Edit(func(s *Spec) { s.ReplaceEmptyStrings = true }) }

// ChildTables makes a table of every list that has items.
func ChildTables() Option { return Edit(func(s *Spec) { s.Arrays = spec.ArraysTables }) }

// Records takes the records from path inside each document, and adds the values
// at the carried paths to their rows.
func Records(path string, carry ...string) Option {
	return Edit(func(s *Spec) { s.Records, s.Carry = path, carry })
}

// Paths adds rules for single paths, as in
//
//	unnest.Paths(unnest.Rule{Path: "items", As: "explode"})
func Paths(rules ...Rule) Option { return Edit(func(s *Spec) { s.Paths = append(s.Paths, rules...) }) }

// PartitionBy divides the tables of a directory or of Delta Lake into folders. Each
// entry is a column, or NAME=COLUMN:UNIT with the unit year, month, day or hour.
func PartitionBy(entries ...string) Option {
	return Edit(func(s *Spec) { s.PartitionBy = append(s.PartitionBy, entries...) })
}

// Custom adds a [Step], sets the [Namer], or both, whichever value is. The spec
// holds name and the value's options, so [FromSpec] makes the same normalizer
// wherever a [Registry] has that name.
func Custom(name string, value any) Option {
	return Option{mainPhase, func(s *Spec, custom Registry) error {
		options, err := govalue.Options(value)
		if err != nil {
			return table.Usagef(`custom normalizer %q: %w; tag a field that is no option with json:"-"`, name, err)
		}
		other, taken := custom[name]
		if taken && !differInOptionsOnly(other, value, options) {
			return table.Usagef("two custom normalizers are called %q", name)
		}
		custom[name] = value
		use := spec.Use{Use: name, With: options}
		_, isStep := value.(Step)
		_, isNamer := value.(Namer)
		if isNamer && !isStep {
			s.Namer = &use
		} else {
			s.Steps = append(s.Steps, use)
		}
		return nil
	}}
}

// differInOptionsOnly reports whether a and b are equal once both have the same
// options. One entry of a registry can then stand for both.
func differInOptionsOnly(a, b any, options map[string]any) bool {
	a, errA := govalue.WithOptions(a, options)
	b, errB := govalue.WithOptions(b, options)
	return errA == nil && errB == nil && reflect.DeepEqual(a, b)
}
