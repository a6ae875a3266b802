package inspect

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/mend"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/unwrap"
)

// mostNesting is how deep JSON inside text inside JSON is followed.
const mostNesting = 4

// longestHeader is the size of the longest list that is kept in case it is a header.
const longestHeader = 32 << 10

// widestWrapper is more than the keys that the wrappers of one kind have between them.
const widestWrapper = 16

var errTooManyPaths = fmt.Errorf("the input goes past the limit of %d paths, even with its widest objects folded", mostWeight)

// walker adds values to a tree.
//
// Its methods take the position of a value and return the one after it. They return
// [scan.Refused] for what is not JSON, of which the tree may then have a part. Where
// a value goes past a limit, they also set fault.
type walker struct {
	tree *tree
	text scan.Scanner
	// typed and untyped are those of a rendered block.
	typed, untyped bool
	// open has what earlier spans have opened, and depth counts all that is open.
	open  []container
	depth int

	fault   error
	faultAt int

	// unquoted is a buffer for the text of a string, and json for a value of a column.
	unquoted, json []byte
	// inner reads the JSON inside this walker's strings, from a copy in innerText.
	inner     *walker
	innerText []byte
	// nesting counts the strings that this walker's text lies in.
	nesting int

	// unwrapper takes wrappers off, if it has a kind, and plain reads what was in them.
	unwrapper unwrap.Unwrapper
	plain     *walker
}

func (w *walker) fail(p int, cause error) int {
	w.fault = cause
	w.faultAt = p
	return scan.Refused
}

// value adds the value at p to n.
func (w *walker) value(n *node, p int) int {
	if w.tree.weight > mostWeight {
		return w.fail(p, errTooManyPaths)
	}
	if w.unwrapper.Kind != nil && n != w.tree.root && w.text.At(p) == '{' {
		if text, end := w.unwrapper.Wrapped(&w.text, p); end != scan.Refused {
			return w.unwrapped(n, text, p, end)
		}
	}
	n.seen++
	switch first := w.text.At(p); {
	case first == '"':
		return w.string(n, p, 0)
	case first == mark.Byte && w.text.Marks:
		return w.marked(n, p)
	case !scan.OpensContainer(first):
		if end := n.takeAsUsual(w.text.Text, p); end != scan.Refused {
			return end
		}
		end := n.addBare(w.text.Text, p)
		if n.mayBeKey && end != scan.Refused {
			w.tree.addHash(n, w.text.Slice(p, end))
		}
		return end
	case w.depth == scan.MaxDepth:
		// The check could not count the levels that earlier chunks have opened.
		return w.fail(p, scan.ErrTooDeep)
	case first == '{':
		return w.object(n, p)
	default:
		return w.list(n, p)
	}
}

func (w *walker) object(n *node, p int) int {
	n.objects++
	text := w.text.Text
	if end := text.Space(p + 1); text.At(end) == '}' {
		return end + 1
	}
	w.depth++
	predicted := &n.firstMember
	at := p
	// Each turn starts at the opening brace or at a comma.
	for more := true; more; more = text.At(at) == ',' {
		at++
		member := *predicted
		isPredicted := member != nil && !n.crowded && n.any == nil && member.spelling.StartsAt(text, at)
		if isPredicted && (member.spelling.Size <= scan.ShortPrediction || member.spelling.EndsAt(text, at)) {
			at += member.spelling.Size
		} else {
			member, at = w.unpredicted(n, p, at)
			if at == scan.Refused {
				return at
			}
			*predicted = member
		}
		predicted = &member.nextMember
		member.markPresent()

		// Most values tell nothing new, and those are spared some calls.
		end := scan.Refused
		switch first := text.At(at); {
		case first == '"' && member.isWords:
			quote := text.Plain(at + 1)
			if text.At(quote) == '"' && member.takesAsPlain(text.Slice(at+1, quote)) {
				end = quote + 1
			}
		case scan.IsDigit(first):
			end = member.takeAsUsual(text, at)
		}
		if end == scan.Refused {
			end = w.value(member, text.Space(at))
		} else {
			member.seen++
		}
		if end == scan.Refused {
			return end
		}
		at = text.Space(end)
	}
	if text.At(at) != '}' {
		return scan.Refused
	}
	w.depth--
	return at + 1
}

// unpredicted is lookUp for the key that follows a brace or a comma at p-1, in the object
// of n that starts at start. Each member comes this way at least once.
func (w *walker) unpredicted(n *node, start, p int) (member *node, value int) {
	member, value = w.lookUp(n, w.text.Space(p))
	if value == scan.Refused {
		return nil, value
	}
	if member != n.any && value-p <= scan.LongestPrediction {
		member.spelling.Learn(w.text.Text, p, value)
	}
	if member.seen == 0 && len(n.members) <= widestWrapper {
		member.wraps = kindsThatWrap(w.text.Text, start)
	}
	member.cell = member.cell || w.untyped && n == w.tree.root
	return member, value
}

// lookUp returns the member of n whose key is at p, and the start of its value.
func (w *walker) lookUp(n *node, p int) (*node, int) {
	entry := scan.Entry{Key: p}
	entry.KeyEnd, entry.Value = w.text.Key(p)
	if entry.Value == scan.Refused {
		return nil, scan.Refused
	}
	return w.tree.member(n, w.text.KeyOf(entry)), entry.Value
}

func (w *walker) list(n *node, p int) int {
	n.lists++
	w.depth++
	var length int64
	end := w.text.Each(p, func(item scan.Entry) int {
		length++
		return w.value(w.tree.itemOf(n), item.Value)
	})
	n.addLength(length)
	n.largest = max(n.largest, end-p)
	mayBeRow := n.step.Kind == jq.Item || n.parent == w.tree.root
	if n.lists == 1 && mayBeRow && end != scan.Refused && end-p <= longestHeader {
		n.firstList = string(w.text.Slice(p, end))
	}
	if n.mayBeHeader && end != scan.Refused {
		w.addNames(n, p, end)
	}
	w.depth--
	return end
}

// marked adds a value whose source gave it a type.
func (w *walker) marked(n *node, p int) int {
	letter := w.text.At(p + 1)
	start := w.text.Mark(p)
	if letter != mark.Decimal {
		return w.string(n, start, letter)
	}
	n.scalars |= literal.Exact
	return n.addBare(w.text.Text, start)
}

// takeAsUsual notes the value at p if it is a number without a sign that is like earlier
// ones, and returns its end. It refuses any other.
func (n *node) takeAsUsual(text scan.Text, p int) int {
	point := text.Digits(p)
	end, class, decimals := point, literal.Int, 0
	if text.At(point) == '.' {
		end, class = text.Digits(point+1), literal.Fraction
		decimals = end - point - 1
	}
	digits := point - p
	isPlain := !scan.IsExponent(text.At(end)) && text.At(end-1) != '.' && (digits == 1 || digits > 1 && text.At(p) != '0')
	s := &n.numbers
	isKnown := n.scalars&class != 0 && s.widths&width(digits) != 0 && decimals <= s.decimals && digits+decimals <= literal.SafeDigits
	if !isPlain || !isKnown || n.mayBeKey {
		return scan.Refused
	}
	s.timeless = s.timeless || !mayStartEpoch(text.At(p))
	return end
}

// takesAsPlain adds a string of which only the length is news, and reports whether
// it was one. Most strings are: words, at a path that has had words before.
func (n *node) takesAsPlain(text []byte) bool {
	const dashOfDate = 4
	if !n.isWords || len(text) < 2 {
		return false
	}
	// A word for null that starts with a letter starts with an N.
	if n.cell && len(text) <= longestNullWord && text[0]|0x20 == 'n' {
		return false
	}
	switch first := text[0]; {
	case first-'0' <= 9:
		if len(text) > dashOfDate && text[dashOfDate] == '-' {
			return false
		}
		n.figures++
	case first == 'e' && text[1] == 'y', first == 'W' && text[1] == '3', first == '/' && text[1] == 'D':
		return false // It may be JSON in base64, or a time of .NET.
	case first != '/' && (first|0x20)-'a' > 'z'-'a':
		return false
	}
	n.texts++
	n.longestText = max(n.longestText, len(text))
	return true
}

// string adds a string. letter is that of its mark, or 0 if it has none.
func (w *walker) string(n *node, p int, letter byte) int {
	end := w.text.Plain(p+1) + 1
	text := w.text.Slice(p+1, end-1)
	if w.text.At(end-1) != '"' {
		// It has an escape, or a fault.
		end, _ = w.text.String(p)
		if end == scan.Refused {
			return end
		}
		text, _ = w.text.Unquoted(p, end, &w.unquoted)
	}
	if letter == 0 && n.takesAsPlain(text) {
		return end
	}

	class := literal.Text
	if letter == mark.Bytes {
		class = literal.Bytes
	} else if letter == mark.Time || !w.typed {
		class = literal.ClassifyText(text)
	}
	if !w.addText(n, text, class) {
		return w.fail(p, errTooManyPaths)
	}
	return end
}

// addText adds the text of a string, and reports whether that kept to the limits.
func (w *walker) addText(n *node, text []byte, class literal.Class) bool {
	n.addText(text, class)
	if n.cell {
		n.cells.addText(text)
	}
	keepsTexts := n.needsExample() || n.mayBeKey || n.labels != nil && !n.manyLabels
	noWords := n.blanks + n.quoted + n.cells.missing + n.cells.commaed
	n.isWords = n.scalars&literal.Text != 0 && n.texts > noWords && !keepsTexts
	if n.labels != nil && !n.manyLabels {
		list := n.parent.parent
		w.tree.addLabel(n, text, list.lists)
	}

	if n.mayBeKey {
		w.tree.addHash(n, text)
	}
	return len(text) < len("{}") || w.nesting >= mostNesting || w.lookInside(n, text)
}

// lookInside adds the JSON that a string of n holds, as it stands or encoded. It
// reports whether that kept to the limits.
func (w *walker) lookInside(n *node, text []byte) bool {
	switch first := text[0]; {
	case scan.OpensContainer(first) || scan.IsSpace(first):
		return w.embedded(n, text)
	case first == '"':
		unquoted, err := jsontext.AppendUnquote(nil, text)
		return err != nil || len(unquoted) < len("{}") || w.lookInside(n, unquoted)
	case first == 'e' && bytes.HasPrefix(text, []byte("ey")), first == 'W' && bytes.HasPrefix(text, []byte("W3s")):
		// That is how {" and [{ start in base64.
		decoded, err := base64.StdEncoding.AppendDecode(nil, text)
		if err != nil || !utf8.Valid(decoded) {
			return true
		}
		before := n.embedded
		ok := w.embedded(n, decoded)
		n.encoded += n.embedded - before
		return ok
	default:
		return true
	}
}

// embedded adds the object or list that a string of n holds, if it holds one. It
// reports whether that kept to the limits.
func (w *walker) embedded(n *node, text []byte) bool {
	if w.inner == nil {
		w.inner = &walker{tree: w.tree, nesting: w.nesting + 1, unwrapper: unwrap.Unwrapper{Kind: w.unwrapper.Kind}}
	}
	w.innerText = scan.Terminate(append(w.innerText[:0], text...))
	inner := w.inner
	inner.text.Text = scan.Of(w.innerText)
	inner.depth = w.depth

	start := inner.text.Space(0)
	if !scan.OpensContainer(inner.text.At(start)) {
		return true
	}
	end := inner.text.Value(start, w.depth)
	if end == scan.Refused || inner.text.Space(end) < len(text) {
		mended, _ := mend.Container(text)
		if mended == nil || bytes.Equal(mended, bytes.TrimSpace(text)) {
			return true
		}
		n.lax++
		return w.embedded(n, mended)
	}
	n.embedded++
	return inner.value(w.tree.innerOf(n), start) != scan.Refused
}
