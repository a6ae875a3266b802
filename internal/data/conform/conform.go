// Package conform converts values to declared types, exactly or not at all.
//
// [New] checks the declaration of a column and returns its [Converter], which
// takes a cell and appends the cell's text in the column's type:
//
//	c, _ := conform.New(conform.Column{Type: table.Type{Kind: table.Int64}}, conform.Options{})
//	text, tag, err := c.Convert(nil, table.Cell{Tag: table.TagText, Text: []byte("1 200")})
//	// text is 1200, and tag is table.TagNumber.
//
// Nothing is rounded or guessed. 12.5 is no int64, and "1,234" fails unless the
// column declares its decimal separator. Each error says why the value does not
// fit and, where it can, what to declare. Only [Converter.Round] drops digits.
package conform

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

var (
	errStrict = errors.New("it has another type, and conform is strict")
	errClosed = errors.New("it is an object or a list; declare the column json")
	errBool   = errors.New("it is none of true/false, yes/no, on/off, t/f, y/n and 1/0")
	errBase64 = errors.New("it is not base64")
)

// Column declares one column of a schema.
type Column struct {
	Name string
	Type table.Type
	// NotNull is nullable: false.
	NotNull     bool
	Description string
	// Format is a strftime pattern, or one of [NamedFormats].
	Format           string
	DecimalSeparator string
	// Default is the JSON text of the value that stands in for null; empty for none.
	Default string
	// Paths lists the paths that fill the column, spelled as reports spell them.
	Paths []string
	// Drifts is set for a type that was chosen for the user, and not by them. Its
	// column starts with it, and drifts as an inferred one does. No file holds this field.
	Drifts bool
}

// Options holds what a run says of all its columns.
type Options struct {
	// Strict only widens numbers and reads ISO dates and times.
	Strict bool
	// Zone is that of the times without an offset in a timestamptz. If it is nil,
	// they are refused.
	Zone *time.Location
}

// Converter converts values to the type of one declared column. It is safe for
// concurrent use.
type Converter struct {
	typ    table.Type
	strict bool
	zone   *time.Location
	// rounds is set in the copy that [Converter.Round] falls back on.
	rounds bool
	// point is the declared decimal separator, or 0.
	point byte
	// format is nil where the column declares none.
	format *format
	// fallback is the declared default, or null.
	fallback table.Cell
}

// New returns the converter for col. Its error is a [table.UsageError].
func New(col Column, o Options) (*Converter, error) {
	c := &Converter{typ: col.Type, zone: o.Zone}
	if err := c.declare(col); err != nil {
		return nil, table.Usagef("column %q: %w", col.Name, err)
	}
	// This is set only now, because a default is converted even in a strict column.
	c.strict = o.Strict
	return c, nil
}

func (c *Converter) declare(col Column) (err error) {
	if col.Type.Kind == 0 {
		return errors.New("it has no type")
	}
	switch col.DecimalSeparator {
	case "":
	case ".", ",":
		c.point = col.DecimalSeparator[0]
	default:
		return fmt.Errorf(`decimal_separator is %q, but must be "." or ","`, col.DecimalSeparator)
	}
	if col.Format != "" {
		if !c.temporal() {
			return fmt.Errorf("a format suits date, timestamp and timestamptz, not %s", c.typ)
		}
		c.format, err = newFormat(col.Format, c.typ.Kind == table.TimestampTZ, c.zone != nil)
		if err != nil {
			return fmt.Errorf("format %q: %w", col.Format, err)
		}
	}
	if col.Default == "" || col.Default == "null" {
		return nil
	}
	value := jsontext.Value(col.Default)
	if err := value.Compact(); err != nil {
		return fmt.Errorf("default: %w", err)
	}
	c.fallback.Text, c.fallback.Tag, err = c.Convert(nil, table.Cell{Tag: table.TagJSON, Text: value})
	if err != nil {
		return fmt.Errorf("default: %w", err)
	}
	return nil
}

// Default returns the value that stands in for null, if the column has one.
func (c *Converter) Default() (table.Cell, bool) { return c.fallback, !c.fallback.IsNull() }

// Convert appends the text of v in the column's type: unchanged where v is of
// that type already, and canonical otherwise. Blank text is null in a column
// of booleans, numbers or times. After an error, out is dst.
func (c *Converter) Convert(dst []byte, v table.Cell) (out []byte, tag table.Tag, err error) {
	out, tag, err = c.convert(dst, v)
	if err != nil {
		return dst, table.TagNull, c.refusal(v, err)
	}
	return out, tag, nil
}

// refusal returns the error for a value that was not converted.
func (c *Converter) refusal(v table.Cell, cause error) error {
	return fmt.Errorf("cannot convert %s to %s: %w", describe(v), c.typ, cause)
}

func (c *Converter) convert(dst []byte, v table.Cell) ([]byte, table.Tag, error) {
	if v.Tag == table.TagJSON && c.typ.Kind != table.JSON {
		v = unwrap(v)
	}
	switch kind := c.typ.Kind; {
	case v.IsNull():
		return dst, table.TagNull, nil
	case kind == table.JSON:
		return v.AppendJSON(dst), table.TagJSON, nil
	case kind == table.String:
		return c.toString(dst, v)
	case v.Tag == table.TagJSON:
		return nil, 0, errClosed
	case kind == table.Bytes:
		return toBytes(dst, v)
	}
	if isText(v) && !c.strict {
		v.Text = bytes.TrimSpace(v.Text)
		if len(v.Text) == 0 {
			return dst, table.TagNull, nil
		}
	}
	switch {
	case c.typ.Kind == table.Bool:
		return c.toBool(dst, v)
	case c.temporal():
		out, err := c.toTime(dst, v)
		return out, table.TagPlain, err
	default:
		return c.toNumber(dst, v)
	}
}

func (c *Converter) temporal() bool {
	return c.typ.Kind == table.Date || c.typ.Kind == table.Timestamp || c.typ.Kind == table.TimestampTZ
}

func (c *Converter) toString(dst []byte, v table.Cell) ([]byte, table.Tag, error) {
	switch {
	case isText(v):
		return append(dst, v.Text...), v.Tag, nil
	case c.strict:
		return nil, 0, errStrict
	case v.Tag == table.TagJSON:
		return append(dst, v.Text...), table.TagText, nil
	default:
		return append(dst, v.Text...), table.TagPlain, nil
	}
}

// boolWords holds pairs of a word for true and a word for false.
var boolWords = [...]string{"true", "false", "1", "0", "yes", "no", "t", "f", "y", "n", "on", "off", "1.0", "0.0"}

func (c *Converter) toBool(dst []byte, v table.Cell) ([]byte, table.Tag, error) {
	if c.strict && v.Tag != table.TagBool {
		return nil, 0, errStrict
	}
	for i, word := range boolWords {
		if len(word) == len(v.Text) && strings.EqualFold(word, string(v.Text)) {
			return strconv.AppendBool(dst, i%2 == 0), table.TagBool, nil
		}
	}
	return nil, 0, errBool
}

func toBytes(dst []byte, v table.Cell) ([]byte, table.Tag, error) {
	// The decoder passes over line breaks, which a plain cell may not hold.
	if !isText(v) || bytes.ContainsAny(v.Text, "\r\n") {
		return nil, 0, errBase64
	}
	// Decoding only checks the text. It borrows the room behind dst.
	scratch, err := base64.StdEncoding.Strict().AppendDecode(dst, v.Text)
	if err != nil {
		return nil, 0, errBase64
	}
	return append(scratch[:len(dst)], v.Text...), table.TagPlain, nil
}

func isText(v table.Cell) bool { return v.Tag == table.TagPlain || v.Tag == table.TagText }

// unwrap gives a scalar in a JSON cell its own tag.
func unwrap(v table.Cell) table.Cell {
	switch v.Text[0] {
	case '{', '[': // These stay JSON.
	case 'n':
		v.Tag = table.TagNull
	case 't', 'f':
		v.Tag = table.TagBool
	case '"':
		v.Tag = table.TagText
		v.Text, _ = jsontext.AppendUnquote(nil, v.Text) // A lone surrogate becomes U+FFFD.
	default:
		v.Tag = table.TagNumber
		if last := v.Text[len(v.Text)-1]; !scan.IsDigit(last) {
			v.Tag = table.TagNonFinite
		}
	}
	return v
}

// describe spells a value for a message, shortened where it is long.
func describe(v table.Cell) string {
	const most = 80
	text := string(v.Text)
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	if isText(v) {
		return strconv.Quote(text)
	}
	return text
}
