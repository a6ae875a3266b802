// Package framing names the ways in which JSON text sets its records apart.
// Package cut decides which of them a text has.
package framing

// Kind is the framing of a text, or of a stretch of one.
type Kind uint8

// The framings.
const (
	// Unknown leaves the framing to be decided from the start of the text.
	Unknown Kind = iota
	// Values are set apart by white space. A single document is one of them.
	Values
	// Lines is NDJSON, in which each line is a record.
	Lines
	// Items are those of a list. In a whole text, each list at the top level
	// holds records, and any other value there is one.
	Items
	// Members are those of an object, each after its key. No whole text has
	// this framing.
	Members
	// Overlong is NDJSON from inside a line that is larger than a record may be.
	// Such a line is passed on in parts, and each is a bad record.
	Overlong
)
