package mend

// Kind is a way in which lenient text differs from JSON.
type Kind uint8

// The kinds.
const (
	Comment Kind = iota
	TrailingComma
	RecordComma
	SingleQuotes
	BareKey
	PythonWord
	ControlCharacter
	Escape
	Assignment
	Call
	Guard
	BadByte
	kinds
)

// words has each kind's name for programs, and its plural for people.
var words = [kinds]struct{ name, plural string }{
	Comment:          {"comments", "comments left out"},
	TrailingComma:    {"trailing_commas", "trailing commas left out"},
	RecordComma:      {"record_commas", "commas and semicolons between records left out"},
	SingleQuotes:     {"single_quotes", "texts read from single quotes"},
	BareKey:          {"bare_keys", "keys read without quotes"},
	PythonWord:       {"python_words", "True, False and None read as true, false and null"},
	ControlCharacter: {"control_characters", "raw control characters kept in text"},
	Escape:           {"escapes", `escapes read as in Python (\', \x and \U)`},
	Assignment:       {"assignments", "JavaScript assignments left out"},
	Call:             {"calls", "JavaScript calls around a value left out"},
	Guard:            {"guards", "guards against running JSON as a script left out"},
	BadByte:          {"bad_bytes", "bytes that are not UTF-8 replaced with U+FFFD"},
}

// Name returns a word for programs.
func (k Kind) Name() string { return words[k].name }

// Subject says what a count of this kind counts.
func (k Kind) Subject() string { return words[k].plural }

// Counts has a count for each kind.
type Counts [kinds]int64

// Add adds more to c.
func (c *Counts) Add(more Counts) {
	for kind, count := range more {
		c[kind] += count
	}
}
