package untyped

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/unnest/unnest/internal/data/conform"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

// This file finds the options under which a column of text would be numbers or
// dates. That only decides advice, so it goes by a sample.

// mostSamples is how many texts of a column are tried in each block. Trying them
// all would slow down every file with dates.
const mostSamples = 64

// commonNullWords lists what programs and people write for a missing value.
// [Look.NullWords] has room for 32.
var commonNullWords = []string{"NULL", "null", "Null", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "none", "nil", `\N`, "-", "--", "?", "."}

// Words returns the common words for null that the column had.
func (l Look) Words() (words []string) {
	for i, word := range commonNullWords {
		if l.NullWords&(1<<i) != 0 {
			words = append(words, word)
		}
	}
	return words
}

// sample tries each reading that has not yet failed.
func (l *Look) sample(cell []byte) {
	// Such a word says nothing of the other cells, so it takes none of the samples.
	if i := slices.Index(commonNullWords, string(cell)); i >= 0 {
		l.NullWords |= 1 << i
		return
	}
	l.OtherText = true
	l.samples++

	const longest = 40
	// Codes such as 007 are text on purpose.
	if conform.LeadingDigits(cell) < len(cell) && l.Stray == "" {
		l.Stray = scan.Printable(cell, longest)
	}
	switch {
	case literal.ClassifyText(cell) != literal.Text:
		return // An ISO date needs no other reading, and passes under any format.
	case len(cell) > longest || !bytes.ContainsAny(cell, "0123456789"):
		// No reading can succeed, so the sampling ends here.
		l.NotPointed = true
		l.NotCommaed = true
		l.NotDates = ^uint64(0)
		l.samples = mostSamples
		return
	}
	l.Sampled = true
	var buf [2 * longest]byte
	if _, ok := AppendNumber(buf[:0], cell, '.'); !ok {
		l.NotPointed = true
	}
	if _, ok := AppendNumber(buf[:0], cell, ','); !ok {
		l.NotCommaed = true
	}
	startsWithDigit := scan.IsDigit(bytes.TrimSpace(cell)[0])
	for i, format := range dateFormats() {
		bit := uint64(1) << i
		// A failure is slow to word, so most are told by the first character.
		if !startsWithDigit && !format.startsWithName {
			l.NotDates |= bit
		}
		if l.NotDates&bit != 0 {
			continue
		}
		_, _, err := format.converter.Convert(buf[:0], table.Cell{Tag: table.TagText, Text: cell})
		if err != nil {
			l.NotDates |= bit
		}
	}
}

// Separators returns the decimal separators under which the column's texts are numbers.
func (l Look) Separators() (separators []string) {
	if l.Sampled && !l.NotCommaed && !l.Pointed {
		separators = append(separators, ",")
	}
	if l.Sampled && !l.NotPointed {
		separators = append(separators, ".")
	}
	return separators
}

// IsMostlyNumbers reports whether a few texts, such as "Total" or "(7)", keep the
// column from being one of numbers.
func (l Look) IsMostlyNumbers() bool { return l.Stray != "" && l.Numbers > l.Texts }

// DateTypes returns the declarations, such as date:%d/%m/%Y, under which the
// column's texts are dates or times.
func (l Look) DateTypes() (types []string) {
	if !l.Sampled {
		return nil
	}
	// Only ISO dates with spaces around them pass under every format, and need none.
	if l.NotDates == 0 {
		return []string{table.Date.String()}
	}
	for i, format := range dateFormats() {
		if l.NotDates&(1<<i) == 0 {
			types = append(types, format.declaration)
		}
	}
	return types
}

type dateFormat struct {
	declaration string
	converter   *conform.Converter
	// startsWithName is set where the name of the month comes first.
	startsWithName bool
}

// dateFormats lists the spellings of dates and times that people commonly save.
// [Look.NotDates] has room for 64.
var dateFormats = sync.OnceValue(func() (formats []dateFormat) {
	add := func(kind table.Kind, pattern string) {
		converter, err := conform.New(conform.Column{Type: table.Type{Kind: kind}, Format: pattern}, conform.Options{})
		if err != nil {
			panic(err) // The patterns are constants.
		}
		startsWithName := strings.HasPrefix(strings.ToLower(pattern), "%b")
		formats = append(formats, dateFormat{kind.String() + ":" + pattern, converter, startsWithName})
	}
	withClocks := []string{"%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d", "%Y-%m-%d", "%d/%m/%y", "%m/%d/%y"}
	for _, date := range withClocks {
		add(table.Date, date)
		for _, clock := range []string{"%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"} {
			add(table.Timestamp, date+" "+clock)
		}
	}
	for _, date := range []string{"%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"} {
		add(table.Date, date)
	}
	add(table.Timestamp, "%Y-%m-%dT%H:%M")
	return formats
})
