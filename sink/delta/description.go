package delta

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/internal/pipeline/layout"
	"github.com/unnest/unnest/table"
)

// This file translates between a [table.Table] and the metadata of a Delta table.

const (
	// descriptionProperty is the table property that holds a description.
	descriptionProperty = "unnest.table"
	commentKey          = "comment"
	// fillerName is that of a column for a table whose files would have none. It stays null.
	fillerName = "_unnest"
)

var filler = table.Column{Name: fillerName, Type: table.Type{Kind: table.String}}

// description is what unnest knows of a table beyond its Delta schema. It changes only
// with the columns, since a change of metadata fails the commits that others have begun.
type description struct {
	Version int         `json:"version"`
	Root    string      `json:"root"`
	Table   table.Table `json:"table"`
	// Adopted names the columns that another program has made.
	Adopted []string `json:"adopted,omitempty"`
}

// storedTable is a table as its latest version has it.
type storedTable struct {
	// Table has the columns whose types unnest can write, in the order of the schema.
	table.Table
	snapshot *deltalog.Snapshot
	// owner is the root that the table was written under, if unnest has written to it.
	owner   string
	adopted []string
}

// copy returns the table for a caller that may change it.
func (t *storedTable) copy() table.Table {
	clone := t.Table
	clone.Columns = slices.Clone(t.Columns)
	return clone
}

// describe holds a table's description against its schema, which another program may
// have made or changed. The schema is what counts.
func describe(s *deltalog.Snapshot, listed listedTable) (*storedTable, error) {
	d := description{Table: table.Table{Path: listed.Path, Parent: listed.Parent, Root: listed.Root}}
	if text, ok := s.Metadata.Configuration[descriptionProperty]; ok {
		d = description{}
		place := fmt.Sprintf("the property %s of %s", descriptionProperty, s.Log.Locate())
		if err := decodeOwn([]byte(text), place, &d); err != nil {
			return nil, err
		}
	}
	t := &storedTable{Table: d.Table, snapshot: s, owner: d.Root}
	t.Name = listed.Name
	t.Columns = nil
	described := columnsByName(d.Table.Columns)
	for _, field := range s.Schema {
		c, isKnown := described[field.Name]
		isKnown = isKnown && deltalog.TypeName(c.Type) == field.TypeName()
		if !isKnown {
			fieldType, ok := field.TableType()
			if !ok || field.Name == fillerName {
				continue
			}
			c = table.Column{Name: field.Name, Type: fieldType, Paths: c.Paths, Held: layout.WidestHeld(fieldType)}
		}
		if !isKnown || slices.Contains(d.Adopted, c.Name) {
			t.adopted = append(t.adopted, c.Name)
			c.Needed = true
		}
		c.NotNull = c.NotNull && !field.Nullable
		c.Needed = c.Needed || isAnnotated(field, c)
		t.Columns = append(t.Columns, c)
	}
	t.PartitionBy = nil
	for _, name := range s.Metadata.PartitionColumns {
		i := slices.IndexFunc(d.Table.PartitionBy, func(c table.PartitionColumn) bool { return c.Name == name })
		if i >= 0 {
			t.PartitionBy = append(t.PartitionBy, d.Table.PartitionBy[i])
		} else {
			t.PartitionBy = append(t.PartitionBy, table.PartitionColumn{Name: name})
		}
	}
	return t, nil
}

func columnsByName(columns []table.Column) map[string]table.Column {
	byName := make(map[string]table.Column, len(columns))
	for _, c := range columns {
		byName[c.Name] = c
	}
	return byName
}

// isAnnotated reports whether the user has said more of a column than unnest has.
func isAnnotated(field deltalog.Field, c table.Column) bool {
	for key := range field.Metadata {
		if key != commentKey || field.Text(key) != c.Description {
			return true
		}
	}
	return !field.Nullable && !c.NotNull
}

// nextMetadata returns the metadata and the schema that the plan gives a stored table.
// All that the plan does not speak of stays as it is.
func (p *plan) nextMetadata(stored *storedTable, root string, now time.Time) (deltalog.Metadata, deltalog.Schema, error) {
	m := stored.snapshot.Metadata
	if !stored.snapshot.Exists() {
		m = deltalog.Metadata{ID: p.TableID, Format: deltalog.FileFormat{Provider: "parquet"}, CreatedTime: new(now.UnixMilli())}
	}
	schema, err := p.nextSchema(stored)
	if err != nil {
		return m, nil, err
	}
	if !slices.EqualFunc(schema, stored.snapshot.Schema, deltalog.Field.Equal) {
		m.SchemaString, err = schema.Encode()
		if err != nil {
			return m, nil, err
		}
	}
	m.PartitionColumns = partitionNames(&p.Table)

	d := description{Version: version, Root: root, Table: p.Table, Adopted: stored.adopted}
	d.Table.Rows = 0
	text, err := json.Marshal(d, anyText, json.OmitZeroStructFields(true))
	m.Configuration = maps.Collect(maps.All(m.Configuration))
	m.Configuration[descriptionProperty] = string(text)
	return m, schema, err
}

func partitionNames(t *table.Table) []string {
	names := []string{}
	for _, c := range t.PartitionBy {
		names = append(names, c.Name)
	}
	return names
}

func (p *plan) nextSchema(stored *storedTable) (deltalog.Schema, error) {
	before := columnsByName(stored.Columns)
	unplaced := columnsByName(p.Table.Columns)
	// expected has the stored types that the plan changes, and gone the columns that it may drop.
	expected := map[string]table.Type{}
	gone := map[string]bool{fillerName: true}
	for _, change := range p.Changes {
		switch change.Kind {
		case table.ChangeType:
			expected[change.Column] = change.From
			gone[change.Fold] = true
		case table.DropColumn:
			gone[change.Column] = true
		}
	}

	var schema deltalog.Schema
	for _, field := range stored.snapshot.Schema {
		c, stays := unplaced[field.Name]
		delete(unplaced, field.Name)
		switch {
		case stays && !p.Replaces && field.TypeName() != deltalog.TypeName(cmp.Or(expected[c.Name], c.Type)):
			return nil, fmt.Errorf("its column %q has the type %s, and the run writes %s; "+
				"give the run's column another name with option `column_overrides`", field.Name, field.TypeName(), deltalog.TypeName(c.Type))
		case stays:
			schema = append(schema, changedField(field, before[c.Name], c))
		case field.Name == fillerName && !p.Replaces, !gone[field.Name]:
			schema = append(schema, field)
		}
	}
	kept := len(schema)
	for _, c := range p.Table.Columns {
		if _, isNew := unplaced[c.Name]; !isNew {
			continue
		}
		if other := schema[:kept].Field(c.Name); other != nil {
			return nil, fmt.Errorf("it has the column %q, which Delta takes for the run's %q; "+
				"give that another name with option `column_overrides`", other.Name, c.Name)
		}
		schema = append(schema, changedField(deltalog.Field{Name: c.Name, Nullable: true}, table.Column{}, c))
	}
	if len(p.Table.InFiles().Columns) == 0 && schema.Field(fillerName) == nil {
		schema = append(schema, changedField(deltalog.Field{Name: fillerName, Nullable: true}, table.Column{}, filler))
	}
	return schema, nil
}

// changedField returns the field of a column that changes from old to next. It keeps a
// comment or a NOT NULL that is the user's.
func changedField(field deltalog.Field, old, next table.Column) deltalog.Field {
	field.SetType(next.Type)
	if old.NotNull != next.NotNull {
		field.Nullable = !next.NotNull
	}
	if next.Description != old.Description && next.Description != "" {
		comment, _ := jsontext.AppendQuote(nil, next.Description) // It mends text that is not UTF-8.
		field.Metadata = maps.Collect(maps.All(field.Metadata))
		field.Metadata[commentKey] = comment
	}
	return field
}
