package inspect

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
)

const (
	// exampleBytes is how much of a value is kept to show.
	exampleBytes = 200
	emptyString  = `""`
)

// tally is the part of a node that adds up. The tallies of two stretches of an
// input add up to the tally of both.
type tally struct {
	seen, nulls, objects, lists int64
	// shortest and longest are lengths of lists.
	shortest, longest int64
	// scalars has the classes of what is neither object nor list.
	scalars literal.Class
	// texts counts the strings. Of those, blanks counts the blank ones and embedded
	// those that hold JSON. quoted counts those that hold a number, but only for as
	// long as no other text has turned up.
	texts, blanks, embedded, quoted int64
	numbers                         numbers
	// Of the embedded, encoded counts those in base64 and lax those that were not strict JSON.
	encoded, lax int64
	// figures counts the texts that start with a digit, and dotnetTimes those like /Date(0)/.
	figures, dotnetTimes int64
	cells                cellTexts
	// wraps has a bit for each kind of wrapper that the member's first object was.
	wraps uint8
	// longestText is the length of the longest string, and largest that of the JSON of a list.
	longestText, largest int
	// firstList is the JSON of the first list, if that may be a row and is short.
	firstList string
	// names is kept for a list that mayBeHeader.
	names headerNames
	// example is the start of the first value that is not empty, as JSON.
	example string

	// repeated is set once the member has stood twice in one object.
	repeated bool
	// repeatedLabel is set once a label has stood twice in one list.
	repeatedLabel bool
	// manyLabels is set once a label could not be kept.
	manyLabels bool
	// cell is set for a cell of CSV.
	cell bool
	// parsed is set once the JSON in the strings has taken their place.
	parsed bool
	// unwrapped is set once a value was taken out of a wrapper.
	unwrapped bool
}

func (t *tally) onlyObjects() bool { return t.objects > 0 && t.objects+t.nulls == t.seen }
func (t *tally) onlyLists() bool   { return t.lists > 0 && t.lists+t.nulls == t.seen }
func (t *tally) onlyScalars() bool { return t.objects+t.lists == 0 }

// add adds the tally of values that came later.
func (t *tally) add(later tally) {
	if t.lists == 0 || later.lists > 0 && later.shortest < t.shortest {
		t.shortest = later.shortest
	}
	if t.lists == 0 {
		t.firstList = later.firstList
	}
	t.longest = max(t.longest, later.longest)
	t.longestText = max(t.longestText, later.longestText)
	t.largest = max(t.largest, later.largest)
	if t.seen == 0 {
		t.wraps = later.wraps
	}
	t.encoded += later.encoded
	t.lax += later.lax
	t.dotnetTimes += later.dotnetTimes
	t.cells.add(later.cells)
	t.names.add(later.names)
	t.unwrapped = t.unwrapped || later.unwrapped
	t.figures += later.figures
	t.seen += later.seen
	t.nulls += later.nulls
	t.objects += later.objects
	t.lists += later.lists
	t.texts += later.texts
	t.blanks += later.blanks
	t.embedded += later.embedded
	t.quoted += later.quoted
	t.scalars |= later.scalars
	t.numbers.add(later.numbers)
	if t.needsExample() && later.example != "" {
		t.example = later.example
	}
	t.repeated = t.repeated || later.repeated
	t.repeatedLabel = t.repeatedLabel || later.repeatedLabel
	t.manyLabels = t.manyLabels || later.manyLabels
	t.cell = t.cell || later.cell
	t.parsed = t.parsed || later.parsed
}

func (t *tally) needsExample() bool { return t.example == "" || t.example == emptyString }

// addLength notes the length of a list that has already been counted.
func (t *tally) addLength(length int64) {
	if t.lists == 1 || length < t.shortest {
		t.shortest = length
	}
	t.longest = max(t.longest, length)
}

// addBare notes the number or word at p, and returns its end.
func (t *tally) addBare(text scan.Text, p int) int {
	end, point, exponent := text.Number(p)
	if end != scan.Refused {
		t.scalars |= t.numbers.addNumber(text.Slice(p, end), point-p, exponent)
	} else {
		end = text.Literal(p)
		if end == scan.Refused {
			return end
		}
		switch text.At(p) {
		case 'n':
			t.nulls++
			return end
		case 't', 'f':
			t.scalars |= literal.Bool
		default:
			t.scalars |= literal.NonFinite
		}
	}
	if t.needsExample() {
		t.example = string(text.Slice(p, min(end, p+exampleBytes)))
	}
	return end
}

// addText notes the text of a string.
func (t *tally) addText(text []byte, class literal.Class) {
	numbersSoFar := t.texts == t.blanks+t.quoted
	t.texts++
	t.longestText = max(t.longestText, len(text))
	if startsWithDigit(text) {
		t.figures++
	} else if isDotnetTime(text) {
		t.dotnetTimes++
	}
	t.scalars |= class
	if isBlank(text) {
		t.blanks++
	} else if numbersSoFar {
		t.addQuoted(text)
	}

	if t.example == "" || t.example == emptyString && len(text) > 0 {
		if len(text) > exampleBytes {
			text = append(bytes.ToValidUTF8(text[:exampleBytes], nil), "…"...)
		}
		t.example = string(scan.AppendQuoted(nil, text))
	}
}

// isDotnetTime reports whether text is milliseconds in /Date()/, with no offset to lose.
func isDotnetTime(text []byte) bool {
	const mostDigits = 14
	if len(text) == 0 || text[0] != '/' {
		return false
	}
	digits, starts := bytes.CutPrefix(text, []byte("/Date("))
	digits, ends := bytes.CutSuffix(digits, []byte(")/"))
	_, err := strconv.ParseInt(string(digits), 10, 64)
	return starts && ends && err == nil && len(digits) < mostDigits
}

func isBlank(text []byte) bool {
	startsVisibly := len(text) > 0 && text[0] > ' ' && text[0] < utf8.RuneSelf
	return !startsVisibly && len(bytes.TrimSpace(text)) == 0
}

// addQuoted notes text as a number if converting it would not respell it, which
// means that it has no leading zero, sign, exponent or space to lose.
func (t *tally) addQuoted(text []byte) {
	const longest = 64
	if len(text) > longest {
		return
	}
	var padded [longest + row.Pad]byte
	copy(padded[:], text)
	end, point, exponent := scan.Of(padded[:]).Number(0)
	negativeZero := text[0] == '-' && !bytes.ContainsAny(text, "123456789")
	if end == len(text) && !exponent && !negativeZero {
		t.quoted++
		t.numbers.addNumber(text, point, false)
	}
}

// numbers sums up the numbers at a path, those in quotes too.
type numbers struct {
	classes literal.Class
	// digits and decimals are the most before and after the point.
	digits, decimals int
	// widths has the bit of [width] for each count of digits before the point.
	widths uint64
	// timeless is set by a number that starts as no recent epoch time does.
	timeless bool
	// nanos is set by a number of 19 digits that is no whole number of thousands.
	nanos bool
}

// width returns the bit that stands for a count of digits. All from 63 on share one.
func width(digits int) uint64 { return 1 << min(digits, 63) }

func (s *numbers) add(other numbers) {
	s.classes |= other.classes
	s.widths |= other.widths
	s.digits = max(s.digits, other.digits)
	s.decimals = max(s.decimals, other.decimals)
	s.timeless = s.timeless || other.timeless
	s.nanos = s.nanos || other.nanos
}

// mayStartEpoch reports whether a recent epoch time may start with that byte.
func mayStartEpoch(first byte) bool { return first == '1' || first == '2' }

// addNumber adds a JSON number, whose whole part ends at point, and returns its class.
func (s *numbers) addNumber(text []byte, point int, exponent bool) literal.Class {
	timeless := !mayStartEpoch(text[0])
	if point == len(text) && point <= s.digits && point <= literal.SafeDigits && text[0] != '-' {
		// This is the usual number, which is whole and no longer than an earlier one.
		s.classes |= literal.Int
		s.widths |= width(point)
		s.timeless = s.timeless || timeless
		return literal.Int
	}
	one := numbers{classes: literal.Int, digits: point, timeless: timeless}
	if text[0] == '-' {
		one.digits--
	}
	if point < len(text) {
		one.classes = literal.Fraction
		one.decimals = len(text) - point - 1
	}
	if exponent || one.digits+one.decimals > literal.SafeDigits {
		number := literal.ParseNumber(text)
		one.classes = number.Classify(text)
		one.digits = number.Digits()
		one.decimals = number.Decimals
	}
	one.widths = width(one.digits)
	one.nanos = one.digits == 19 && !bytes.HasSuffix(text, []byte("000"))
	s.add(one)
	return one.classes
}
