package inspect

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/untyped"
)

// This file has the signs in the cells of CSV. Their options hold for all columns,
// so each is chosen only if no column speaks against it.

// nullWords are what programs write for a missing value, and nobody for a value.
var nullWords = []string{"NULL", "null", `\N`, "N/A", "#N/A", "NA"}

const longestNullWord = len("NULL")

// cellTexts sums up the texts in a column.
type cellTexts struct {
	// words has a bit for each of the nullWords that was seen, and missing counts those texts.
	words   uint8
	missing int64
	// commaed counts the numbers with a decimal comma, until the column has had other text.
	// surelyCommaed is set by one whose comma cannot stand between thousands.
	commaed       int64
	surelyCommaed bool
}

func (c *cellTexts) add(later cellTexts) {
	c.words |= later.words
	c.missing += later.missing
	c.commaed += later.commaed
	c.surelyCommaed = c.surelyCommaed || later.surelyCommaed
}

func (c *cellTexts) addText(text []byte) {
	const longest = 40
	if len(text) > longest {
		return
	}
	if i := slices.Index(nullWords, string(text)); i >= 0 {
		c.words |= 1 << i
		c.missing++
		return
	}
	if bytes.IndexByte(text, ',') < 0 {
		return
	}
	var buffer [2 * longest]byte
	if _, ok := untyped.AppendNumber(buffer[:0], text, ','); ok {
		_, ambiguous := untyped.AppendNumber(buffer[:0], text, '.')
		c.commaed++
		c.surelyCommaed = c.surelyCommaed || !ambiguous
	}
}

// findCellOptions chooses the words for null and the decimal separator.
func (a *adviser) findCellOptions() {
	var amongNumbers, amongWords uint8
	var commaed *node
	pointed := false
	for _, n := range a.root.members {
		c := n.cells
		hasWords := n.texts > n.blanks+c.missing+c.commaed
		if hasWords {
			amongWords |= c.words
		} else if n.numbers.classes != 0 || c.commaed > 0 {
			amongNumbers |= c.words
		}
		if !hasWords && c.surelyCommaed && !codeWords.areIn(n.step.Key) {
			commaed = n
		}
		const thousands = 3
		pointed = pointed || n.numbers.decimals != 0 && n.numbers.decimals != thousands
	}
	if len(a.Stored) > 0 {
		return
	}
	for i, word := range nullWords {
		if amongNumbers&^amongWords&(1<<i) != 0 && len(a.Spec.Null) == 0 {
			a.choose("null_word", a.root, "the word "+word+" stands among numbers for a missing one", flag("null", word))
		}
	}
	if commaed != nil && !pointed && a.Spec.DecimalSeparator == "" {
		a.choose("decimal_commas", commaed, "numbers with a decimal comma", flag("decimal-separator", ","))
	}
}

// headerIsRecord reports whether the first line of CSV seems to be a record: it
// has a number above each column of numbers, and those are no years or positions.
func (t *tree) headerIsRecord() bool {
	const firstYear, lastYear = 1900, 2100
	telling := false
	for position, n := range t.root.members {
		if !n.cell || n.numbers.classes == 0 || n.scalars&^literal.Numbers != 0 && n.texts > n.cells.missing {
			continue
		}
		number, err := strconv.ParseFloat(n.step.Key, 64)
		if err != nil {
			return false
		}
		isYear := firstYear <= number && number <= lastYear
		telling = telling || !isYear && number != float64(position)
	}
	return telling
}
