package value

import (
	"math"
	"time"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/swar"
	"github.com/unnest/unnest/table"
)

// RenderedSize is what a block should come to as JSON, without its nulls.
const RenderedSize = 1 << 20

// Part is the rows of a block that are rendered next. It implements the Resume of a columnar.Block.
type Part struct {
	// From is the first of them.
	From      int
	isLimited bool
}

// Start makes the part begin at a row, and end when it is full.
func (p *Part) Start(row int) { *p = Part{From: row, isLimited: true} }

// IsFull reports whether a part that has come to so many bytes takes no more rows.
func (p *Part) IsFull(size int) bool { return p.isLimited && size > 2*RenderedSize }

// Word says what the values of a column stand for, once each is widened to 64 bits. The
// zero Word is for a column whose values must be rendered.
type Word struct {
	Type table.Type
	// unit is what a timestamp counts.
	unit time.Duration
	// isUnsigned says that the highest bit of an integer is no sign.
	isUnsigned bool
}

// The words that need no more than a name.
var (
	BoolWord     = Word{Type: table.Type{Kind: table.Bool}}
	SignedWord   = Word{Type: table.Type{Kind: table.Int64}}
	UnsignedWord = Word{Type: table.Type{Kind: table.Int64}, isUnsigned: true}
	FloatWord    = Word{Type: table.Type{Kind: table.Float64}}
	DateWord     = Word{Type: table.Type{Kind: table.Date}}
)

// TimestampWord is for the times that [AppendTimestamp] renders.
func TimestampWord(unit time.Duration, instant bool) Word {
	if instant {
		return Word{Type: table.Type{Kind: table.TimestampTZ}, unit: unit}
	}
	return Word{Type: table.Type{Kind: table.Timestamp}, unit: unit}
}

// The start of the year 1 and that of the year 10000, in seconds since 1970.
const firstSecond, endSecond = -62135596800, 253402300800

// Convert turns words into those of a columnar.Values of w's type. It reports whether
// they all fit that, and leaves them in any state if not.
func (w Word) Convert(words []uint64) bool {
	switch {
	case w.isUnsigned:
		return allBetween(words, 0, math.MaxInt64)
	case w.Type.Kind == table.Date:
		return allBetween(words, firstSecond/secondsPerDay, endSecond/secondsPerDay-1)
	case w.unit == time.Nanosecond:
		for i, word := range words {
			if int64(word)%1000 != 0 {
				return false
			}
			words[i] = uint64(int64(word) / 1000)
		}
	case w.unit != 0:
		perSecond := int64(time.Second / w.unit)
		if !allBetween(words, firstSecond*perSecond, endSecond*perSecond-1) {
			return false
		}
		micros := uint64(w.unit / time.Microsecond)
		for i := range words {
			words[i] *= micros
		}
	}
	return true
}

func allBetween(words []uint64, low, high int64) bool {
	for _, word := range words {
		if word-uint64(low) > uint64(high-low) {
			return false
		}
	}
	return true
}

// ValidTexts reports whether each of some spans of data is valid UTF-8.
func ValidTexts(data []byte, spans []uint64) bool {
	start, end, size := columnar.Extent(spans)
	// Texts that lie close together are looked at in one go.
	const closeEnough = 32
	if end-start <= size+closeEnough*len(spans) && isASCII(data[start:end]) {
		return true
	}
	for _, span := range spans {
		if !utf8.Valid(literal.SpanText(data, span)) {
			return false
		}
	}
	return true
}

func isASCII(text []byte) bool {
	var union uint64
	for ; len(text) >= 4*swar.Size; text = text[4*swar.Size:] {

		union |= swar.Load(text) | swar.Load(text[8:]) | swar.Load(text[16:]) | swar.Load(text[24:])
	}
	for _, c := range text {
		union |= uint64(c)
	}
	return union&(0x80*swar.Ones) == 0
}

// Distinct reports whether no two members have one name.
func Distinct[Member any](members []Member, name func(Member) string) bool {
	seen := make(map[string]bool, len(members))
	for _, m := range members {
		seen[name(m)] = true
	}
	return len(seen) == len(members)
}
