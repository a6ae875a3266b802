package feed

import (
	"strconv"
	"time"
)

// Message is what a broker delivers in one piece. A run changes only its Fault, and
// keeps none of it after the batch that it came in.
//
// Its payload is a document of its own, which may hold any number of records. A
// fault in it never reaches another message.
//
//	Payload                                 Gives
//	JSON                                    its records, as a file would
//	23.5, ON, or nothing                    the record {"value": ...}
//	bytes that are no text                  the same, with the type bytes
//	starts as JSON, but is cut or broken    the same, or one reject if the run keeps those
type Message struct {
	Payload []byte
	// Tombstone says that the message deletes its key. A merge then removes the rows
	// of the key that it finds in the metadata, or in Payload if that is a JSON
	// object. Any other run stores a row that has only the metadata.
	Tombstone bool
	// Fault, if set, makes the whole message one bad record, with that cause.
	Fault error
	// Table sends the records to ROOT__TABLE. If it is empty they go to the root table.
	Table string
	// Metadata gives each of its records further columns. Rules, conditions and
	// keys find them as if they were members of the record. Their names must differ.
	Metadata []Field

	// Origin and Number say where the message came from, in errors and rejects.
	// The origin "orders/3" and the number 41 read as orders/3@41.
	Origin string
	Number int64
}

// Place returns how errors and rejects call the message.
func (m *Message) Place() string { return m.Origin + "@" + strconv.FormatInt(m.Number, 10) }

// Field is one value of a message's metadata. [Text], [Int], [Time] and [JSON]
// make one, and a field that has only its Name is null.
type Field struct {
	Name string
	Kind Kind
	// Text is the value of a field of the kinds KindText and KindJSON.
	Text string
	// Int is the value of a KindInt, and the microseconds since 1970 of a KindTime.
	Int int64
}

// Kind is the type of a [Field].
type Kind uint8

// The kinds of field.
const (
	KindNull Kind = iota
	KindText
	KindInt
	KindTime
	KindJSON
)

// Text returns a field that stays text, whatever it looks like. If value is not
// UTF-8, or has control characters, the field has the type bytes instead.
func Text(name, value string) Field { return Field{Name: name, Kind: KindText, Text: value} }

// Int returns a field of the type int64.
func Int(name string, value int64) Field { return Field{Name: name, Kind: KindInt, Int: value} }

// Time returns a field of the type timestamptz, which is exact to the microsecond.
func Time(name string, value time.Time) Field {
	return Field{Name: name, Kind: KindTime, Int: value.UnixMicro()}
}

// JSON returns a field whose value is the JSON text given, which must be valid.
func JSON(name, json string) Field { return Field{Name: name, Kind: KindJSON, Text: json} }
