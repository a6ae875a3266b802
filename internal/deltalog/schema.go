package deltalog

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/table"
)

// Schema lists the columns of a table.
type Schema []Field

// Field is one column.
type Field struct {
	Name string `json:"name"`
	// Type is a name in quotes, or an object that describes a nested type.
	Type     jsontext.Value            `json:"type"`
	Nullable bool                      `json:"nullable"`
	Metadata map[string]jsontext.Value `json:"metadata"`
}

// Equal reports whether two columns are the same in all that the schema says of them.
func (f Field) Equal(other Field) bool {
	sameValue := func(a, b jsontext.Value) bool { return bytes.Equal(a, b) }
	return f.Name == other.Name && f.Nullable == other.Nullable && sameValue(f.Type, other.Type) &&
		maps.EqualFunc(f.Metadata, other.Metadata, sameValue)
}

type structType struct {
	Type   string `json:"type"`
	Fields Schema `json:"fields"`
}

// ParseSchema reads the SchemaString of a [Metadata].
func ParseSchema(text string) (Schema, error) {
	var root structType
	if err := json.Unmarshal([]byte(text), &root, lenient); err != nil {
		return nil, fmt.Errorf("its schema is damaged: %w", err)
	}
	return root.Fields, nil
}

// Encode returns the schema as a SchemaString.
func (s Schema) Encode() (string, error) {
	text, err := json.Marshal(structType{Type: "struct", Fields: s}, lenient, json.Deterministic(true))
	return string(text), err
}

// Field returns the column that Delta takes name for, or nil. It ignores case.
func (s Schema) Field(name string) *Field {
	i := slices.IndexFunc(s, func(f Field) bool { return strings.EqualFold(f.Name, name) })
	if i < 0 {
		return nil
	}
	return &s[i]
}

// typeNames has Delta's names of all kinds but decimals, which are spelled alike.
// Delta has no type for JSON, which it holds as text.
var typeNames = []string{
	table.Bool:        "boolean",
	table.Int64:       "long",
	table.Float64:     "double",
	table.String:      "string",
	table.Date:        "date",
	table.Timestamp:   "timestamp_ntz",
	table.TimestampTZ: "timestamp",
	table.Bytes:       "binary",
	table.JSON:        "string",
}

// TypeName returns the name of the Delta type that holds t.
func TypeName(t table.Type) string {
	if t.Kind == table.Decimal {
		return t.String()
	}
	return typeNames[t.Kind]
}

// SetType gives the column the Delta type that holds t.
func (f *Field) SetType(t table.Type) { f.Type = jsontext.Value(strconv.Quote(TypeName(t))) }

// TypeName returns the name of the column's type, such as "long" or "struct".
func (f *Field) TypeName() string {
	var name string
	if json.Unmarshal(f.Type, &name) == nil {
		return name
	}
	var nested struct {
		Type string `json:"type"`
	}
	if json.Unmarshal(f.Type, &nested, lenient) == nil {
		return nested.Type
	}
	return string(f.Type)
}

// TableType returns the type whose files have just the column's type. It reports
// false where there is none, as for integer, float and the nested types.
func (f *Field) TableType() (table.Type, bool) {
	name := f.TypeName()
	if strings.HasPrefix(name, "decimal") {
		t, err := table.ParseType(name)
		return t, err == nil
	}
	kind := slices.Index(typeNames, name)
	return table.Type{Kind: table.Kind(max(kind, 0))}, kind > 0
}

// Text returns an entry of the column's metadata, or "" unless that is text.
func (f *Field) Text(key string) string {
	var text string
	_ = json.Unmarshal(f.Metadata[key], &text) // Any other value leaves it empty.
	return text
}
