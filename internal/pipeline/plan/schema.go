package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/unnest/unnest/internal/data/conform"
	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// schema is the spec's schema and types, compiled.
type schema struct {
	// conform is never auto.
	conform spec.Conform
	// tables holds the columns of each table by its name. The root's name is empty.
	tables map[string][]declaration
	// typesByName holds the types that are given for a name or a glob, and globs
	// lists the latter in order. typesByPath holds those given for one path.
	typesByName, typesByPath map[string]*givenType
	globs                    []*givenType
	// rounded lists the names and globs of the columns that may lose digits.
	rounded []roundedName
	// zone is that of times without one, or nil. zonePattern is its index in [Plan.Patterns].
	zone        *time.Location
	zonePattern int
}

// declaration is a column with a given type, and the way to convert values to it.
type declaration struct {
	spec.Column
	*conform.Converter
	// Pattern is the index in [Plan.Patterns] of the type that declared it, or -1.
	Pattern int
	// ZonePattern is that of the option timezone, if the column heeds it, or -1.
	ZonePattern int
	// Passes is the classes of value that need no converting.
	Passes literal.Class
	// Spelled is set where a cell of a source that has only text is that text to
	// the column, even if it looks like a JSON number: 1.000 is a thousand where
	// the comma marks decimals.
	Spelled bool
}

// givenType is one entry of the option types.
type givenType struct {
	declaration
	matches func(name []byte) bool
}

// Holds returns the classes of value that a type holds as they are.
func Holds(kind table.Kind) literal.Class { return heldClasses[kind] }

var heldClasses = [...]literal.Class{
	table.Bool:        literal.Bool,
	table.Int64:       literal.Int | literal.WideInt,
	table.Float64:     literal.Int | literal.Fraction | literal.NonFinite,
	table.String:      literal.Texts,
	table.Date:        literal.Date,
	table.Timestamp:   literal.LocalTime,
	table.TimestampTZ: literal.UTCTime,
	table.Bytes:       literal.Bytes,
	table.JSON:        literal.Closed,
}

func (p *Plan) compileSchema() error {
	mode, err := conformMode(&p.spec)
	if err != nil {
		return err
	}
	p.schema = schema{
		conform:     mode,
		tables:      map[string][]declaration{},
		typesByName: map[string]*givenType{},
		typesByPath: map[string]*givenType{},
		zonePattern: noPattern,
	}
	if name := p.spec.Timezone; name != "" {
		p.schema.zonePattern = p.addPattern("timezone", name+" (it is for columns that are declared timestamptz)")
		p.schema.zone, err = conform.FindZone(name)
		if err != nil {
			return fmt.Errorf("timezone: %w", err)
		}
	}
	for _, column := range p.spec.Types {
		if err := p.compileType(column); err != nil {
			return err
		}
	}
	if p.spec.Schema == nil {
		return nil
	}
	if err := p.compileColumns("", p.spec.Schema.Columns); err != nil {
		return err
	}
	for _, t := range p.spec.Schema.Tables {
		if err := p.compileColumns(t.Name, t.Columns); err != nil {
			return err
		}
	}
	return nil
}

// HasFixedColumns reports whether a run makes one table, to which no record can add a
// column that the first row lacks. The schema must leave all other paths out for that.
// A type may declare one of them, and zipped objects bring a column for their keys.
func (p *Plan) HasFixedColumns() bool {
	isZip := func(r spec.Rule) bool { return r.As == spec.Zip }
	mayGainColumns := p.schema.conform == spec.ConformExtend || len(p.spec.Types) > 0 || slices.ContainsFunc(p.spec.Paths, isZip)
	return !mayGainColumns && !p.ManyTables() && !p.HasIDs
}

// conformMode returns the spec's conform, with auto resolved.
func conformMode(s *spec.Spec) (spec.Conform, error) {
	mode := cmp.Or(s.Conform, spec.ConformAuto)
	switch {
	case mode == spec.ConformAuto && s.Schema != nil:
		return spec.ConformReconcile, nil
	case mode == spec.ConformAuto:
		return spec.ConformExtend, nil
	case mode != spec.ConformExtend && s.Schema == nil && len(s.Types) == 0:
		return "", fmt.Errorf("conform %s needs a schema", mode)
	default:
		return mode, nil
	}
}

func (p *Plan) compileType(column spec.Column) error {
	d, err := p.newDeclaration(column, p.addPattern("type", column.Name))
	if err != nil {
		return err
	}
	given := &givenType{declaration: d, matches: jq.Glob(column.Name)}
	if path, ok := jq.ColumnPath(column.Name); ok {
		p.schema.typesByPath[path] = given
	}
	if jq.NamesPath(column.Name) {
		target, err := p.targetAt("type", column.Name)
		if err != nil {
			return err
		}
		target.typed = given
		return nil
	}
	p.schema.typesByName[column.Name] = given
	if jq.IsGlob(column.Name) {
		p.schema.globs = append(p.schema.globs, given)
	}
	return nil
}

// compileColumns compiles one table of the schema. A given type wins over the schema's.
func (p *Plan) compileColumns(tableName string, columns []spec.Column) error {
	owners := map[string]string{} // the name of the column that each path fills
	for _, column := range columns {
		given := p.schema.typeFor(column.Name)
		column.Paths = slices.Clone(column.Paths)
		for i, text := range column.Paths {
			path := respell(text)
			if owner, taken := owners[path]; taken && owner != column.Name {
				return fmt.Errorf("schema: the columns %s and %s both take the path %s, which can fill only one", owner, column.Name, path)
			}
			owners[path] = column.Name
			column.Paths[i] = path
			given = cmp.Or(p.schema.typesByPath[path], given)
		}
		pattern := noPattern
		if given != nil {
			column.Type = given.Type
			column.Format = given.Format
			pattern = given.Pattern
		}
		d, err := p.newDeclaration(column, pattern)
		if err != nil {
			return err
		}
		p.schema.tables[tableName] = append(p.schema.tables[tableName], d)
	}
	return nil
}

func (p *Plan) newDeclaration(column spec.Column, pattern int) (declaration, error) {
	if p.spec.Schema != nil {
		column.DecimalSeparator = cmp.Or(column.DecimalSeparator, p.spec.Schema.DecimalSeparator)
	}
	column.DecimalSeparator = cmp.Or(column.DecimalSeparator, p.spec.DecimalSeparator)
	strict := p.schema.conform == spec.ConformStrict
	converter, err := conform.New(column, conform.Options{Strict: strict, Zone: p.schema.zone})
	if err != nil {
		return declaration{}, err
	}
	kind := column.Type.Kind
	numeric := kind == table.Int64 || kind == table.Float64 || kind == table.Decimal
	decimalComma := numeric && column.DecimalSeparator == "," && !strict
	d := declaration{Column: column, Converter: converter, Pattern: pattern, Spelled: decimalComma || kind == table.String}
	d.ZonePattern = noPattern
	if kind == table.TimestampTZ {
		d.ZonePattern = p.schema.zonePattern
	}
	if column.Format == "" && !decimalComma {
		d.Passes = Holds(kind)
	}
	return d, nil
}

// StoredConverter returns the converter for the stored values of a declared column.
// It is never strict, as that would refuse every number that is stored as text.
func (p *Plan) StoredConverter(column spec.Column) *conform.Converter {
	// The declaration was checked when the plan was compiled.
	converter, _ := conform.New(column, conform.Options{Zone: p.schema.zone})
	return converter
}

// typeFor returns the last type given for a name, or nil. One without wildcards wins.
func (s *schema) typeFor(name string) *givenType {
	if given := s.typesByName[name]; given != nil {
		return given
	}
	for _, given := range slices.Backward(s.globs) {
		if given.matches([]byte(name)) {
			return given
		}
	}
	return nil
}

// Typed returns the column that a pattern declares, if it is a type without wildcards.
func (p *Plan) Typed(pattern int) (spec.Column, bool) {
	given := p.schema.typesByName[p.Patterns[pattern].Text]
	if given == nil || given.Pattern != pattern || jq.IsGlob(given.Name) {
		return spec.Column{}, false
	}
	return given.Column, true
}

// DeclaredTables returns the names of the schema's child and split tables.
func (p *Plan) DeclaredTables() []string {
	if p.spec.Schema == nil {
		return nil
	}
	var names []string
	for _, t := range p.spec.Schema.Tables {
		names = append(names, t.Name)
	}
	return names
}
