package inspect

import (
	"fmt"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/unwrap"
)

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
