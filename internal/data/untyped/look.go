package untyped

import (
	"bytes"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/conform"
	"github.com/unnest/unnest/internal/data/scan"
)

// Block is a source's block that has looked at the spelling of its cells.
type Block interface {
	// Looks returns what rendering saw in each column, by the column's [Key].
	Looks() Looks
}

// Look sums up how the cells of one column are spelled. Each field is only ever
// set or raised, so looks add up in any order.
type Look struct {
	// Grouped is set by a number such as 1.200, whose point may group thousands,
	// and Pointed by one such as 1.25, whose point cannot.
	Grouped, Pointed bool `json:",omitzero"`
	// Comma is set by a cell such as 3,5, whose comma can only mark decimals.
	Comma bool `json:",omitzero"`
	// Semicolons is set where those separate the cells, as they do in the
	// countries that write decimal commas.
	Semicolons bool `json:",omitzero"`

	// Sampled is set once a text has been tried as a number and as a date. The
	// other fields say which readings have failed: NotDates has a bit for each
	// of the date formats.
	Sampled                bool   `json:",omitzero"`
	NotPointed, NotCommaed bool   `json:",omitzero"`
	NotDates               uint64 `json:",omitzero"`

	// NullWords has a bit for each of the common words for null that the sample
	// had, and OtherText is set if it had any text beside them.
	NullWords uint32 `json:",omitzero"`
	OtherText bool   `json:",omitzero"`

	// Numbers and Texts count those cells. Stray is an example of a text
	// that is more than digits.
	Numbers, Texts int64  `json:",omitzero"`
	Stray          string `json:",omitzero"`
	// samples counts the texts that were tried in one block.
	samples int
}

// Looks holds the look of each column, by its [Key].
type Looks map[string]Look

// Key tells apart the columns of a header that has had this name so many times before.
func Key(name string, before int) string {
	if before == 0 {
		return name
	}
	return name + "\x00" + strconv.Itoa(before) // No header holds a zero byte.
}

// Add adds more to the looks, which must not be nil.
func (l Looks) Add(more Looks) {
	for key, b := range more {
		a := l[key]
		l[key] = Look{
			Grouped:    a.Grouped || b.Grouped,
			Pointed:    a.Pointed || b.Pointed,
			Comma:      a.Comma || b.Comma,
			Semicolons: a.Semicolons || b.Semicolons,
			Sampled:    a.Sampled || b.Sampled,
			NotPointed: a.NotPointed || b.NotPointed,
			NotCommaed: a.NotCommaed || b.NotCommaed,
			NotDates:   a.NotDates | b.NotDates,
			NullWords:  a.NullWords | b.NullWords,
			OtherText:  a.OtherText || b.OtherText,
			Numbers:    a.Numbers + b.Numbers,
			Texts:      a.Texts + b.Texts,
			Stray:      leastText(a.Stray, b.Stray),
		}
	}
}

// leastText returns the lesser of two texts, where an empty one stands for none.
func leastText(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return min(a, b)
}

// DecimalCommas reports whether the input is certain to write decimal commas,
// and whether it is at least likely to.
func (l Looks) DecimalCommas() (certain, likely bool) {
	var semicolons, pointed bool
	for _, look := range l {
		certain = certain || look.Comma
		semicolons = semicolons || look.Semicolons
		pointed = pointed || look.Pointed
	}
	return certain, certain || semicolons && !pointed
}

// SeeNumber reports whether cell is a JSON number, and looks at it if it is.
// This runs for most cells of a file, so it reads the cell in place:
// [scan.Terminate] must have ended it.
func (l *Look) SeeNumber(cell []byte) bool {
	end, point, _ := scan.Of(cell).Number(0)
	if end != len(cell) {
		return false
	}
	l.Numbers++
	// Once a column is Pointed, nothing more depends on its numbers.
	if l.Pointed || point == end || cell[point] != '.' {
		return true
	}
	whole := bytes.TrimPrefix(cell[:point], []byte("-"))
	if mayBeGrouped(whole, cell[point+1:]) {
		l.Grouped = true
	} else {
		l.Pointed = true
	}
	return true
}

// mayBeGrouped reports whether the mark between the two parts of a number without
// a sign may be one for thousands.
func mayBeGrouped(before, after []byte) bool {
	isGroup := len(after) == conform.GroupSize && conform.LeadingDigits(after) == len(after)
	return isGroup && conform.MayLeadGroups(before)
}

// SeeText looks at a cell that is rendered as a string. It must not be empty.
func (l *Look) SeeText(cell []byte) {
	l.Texts++
	// A number starts with a digit, a sign, a space or the symbol of a currency.
	// Those of ASCII all come before the letters, so most text ends the test here.
	mayBeNumber := cell[0] <= '9' || cell[0] >= utf8.RuneSelf
	if mayBeNumber && !l.Comma {
		l.Comma = hasDecimalComma(cell)
	}
	if l.samples < mostSamples {
		l.sample(cell)
	}
}

// hasDecimalComma reports whether cell is a number such as 3,5 or 1.200,50, with
// or without a currency before it and a unit behind it.
func hasDecimalComma(cell []byte) bool {
	comma := bytes.IndexByte(cell, ',')
	if comma <= 0 || !scan.IsDigit(cell[comma-1]) {
		return false
	}
	end := comma + 1 + conform.LeadingDigits(cell[comma+1:])
	whole := bytes.TrimLeftFunc(cell[:comma], standsBeforeDigits)
	decimals := cell[comma+1 : end]
	if len(decimals) == 0 || mayBeGrouped(whole, decimals) {
		return false
	}
	if end < len(cell) && !startsUnit(cell[end]) {
		return false
	}
	var buf [64]byte
	_, err := conform.AppendNumber(buf[:0], cell[comma-len(whole):end], ',')
	return err == nil
}

// standsBeforeDigits reports whether r is a sign, a space or the symbol of a currency.
func standsBeforeDigits(r rune) bool {
	return r == '-' || r == '+' || unicode.IsSpace(r) || unicode.Is(unicode.Sc, r)
}

// startsUnit reports whether c can start what follows the number in 3,5 kg, in
// 3,5% or in 3,5€.
func startsUnit(c byte) bool { return c == ' ' || c == '%' || c >= utf8.RuneSelf }
