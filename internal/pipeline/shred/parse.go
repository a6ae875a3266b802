package shred

import (
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/swar"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// This file is the path that nearly every byte takes. Its functions are longer
// than others, because a call for each value would cost several percent.

// object parses the members of the object at start into the nodes below n.
func (p *parser) object(n *node, start int) int {
	in := p.in.Text
	if n.state.Flags&profile.Opened == 0 && in.At(in.Space(start+1)) != '}' {
		p.out.markOpened(n)
	}
	if !p.in.enter() {
		return p.out.fail(nil, start, scan.ErrTooDeep)
	}
	serial := p.nextSerial()
	prediction := &n.first
	pos := start
	for {
		pos++ // Pass over the brace or the comma.
		member := *prediction
		key := &member.predicted
		isPredicted := key.StartsAt(in, pos) && (key.Size <= scan.ShortPrediction || key.EndsAt(in, pos))
		if isPredicted {
			pos += key.Size
		} else {
			if pos == start+1 && in.At(in.Space(pos)) == '}' {
				p.in.leave()
				return endIf(p.out.empty(n, '{', start), in.Space(pos)+1)
			}
			member, pos = p.readKey(n, pos)
			if member == nil {
				return scan.Refused
			}
			*prediction = member
		}
		prediction = &member.next

		if member.stamp == serial {
			isPredicted = false
			member = p.nodes.repeat(n, member, serial)
			if member == nil {
				return scan.Refused
			}
		}
		member.stamp = serial

		var last *node
		if isPredicted {
			last, pos = p.usualRun(member, pos, serial)
		}
		// The last two cases are p.value, which is too large for the compiler to inline.
		switch {
		case last != nil:
			prediction = &last.next
		case member.ruled:
			pos = p.ruledValue(member, pos)
		default:
			pos = p.plainValue(member, pos)
		}
		if pos == scan.Refused {
			return pos
		}

		if in.At(pos) == ',' {
			continue
		}
		pos = in.Space(pos)
		if in.At(pos) == '}' {
			p.in.leave()
			return pos + 1
		}
		if in.At(pos) != ',' {
			return scan.Refused
		}
	}
}

// readKey reads the key at pos, which was not the one predicted. It returns the
// member's node, or nil, and the start of its value.
func (p *parser) readKey(n *node, pos int) (member *node, value int) {
	in := p.in.Text
	start := in.Space(pos)
	if in.At(start) != '"' {
		return nil, scan.Refused
	}
	end := in.Plain(start+1) + 1
	key := in.Slice(start+1, end-1)
	var loneSurrogates int64
	if in.At(end-1) != '"' {
		// The key has an escape, or a fault.
		end, _ = in.String(start)
		if end == scan.Refused {
			return nil, scan.Refused
		}
		key, loneSurrogates = in.Unquoted(start, end, &p.unquoted)
		p.out.counts.LoneSurrogates += loneSurrogates
	}
	colon := in.Space(end)
	if in.At(colon) != ':' {
		return nil, scan.Refused
	}
	value = in.Space(colon + 1)

	member = n.members.find(key)
	if member == nil {
		member = p.nodes.newMember(n, string(key))
		if member == nil {
			return nil, scan.Refused
		}
	}
	size := value - pos
	if member.predicted.Size == size && member.predicted.StartsAt(in, pos) {
		return member, value
	}
	// A predicted key is not read, so its lone surrogates would not be counted.
	if loneSurrogates == 0 && size <= scan.LongestPrediction && member != n.otherDropped {
		member.predicted.Learn(in, pos, value)
	}
	return member, value
}

// value parses the value at pos into n.
func (p *parser) value(n *node, pos int) int {
	if n.ruled {
		return p.ruledValue(n, pos)
	}
	return p.plainValue(n, pos)
}

// plainValue parses a value once rules have had their turn. It writes the cell
// of a text or a number itself where that tells nothing new of n.
func (p *parser) plainValue(n *node, pos int) int {
	cells := &p.out.cells
	cells.reserve(pos)
	in, head := p.in.Text, cells.end
	c := in.At(pos)

	if c == '"' {
		written, read := in.Unescape(cells.unchecked, head+row.Head, pos+1)
		if in.At(pos+1+read) != '"' || n.passes&literal.Text == 0 || !between(written, 1, row.Long-1) {
			return p.text(n, pos, written, read)
		}
		tag := tagBits(table.TagPlain)
		if written != read {
			tag = tagBits(table.TagText)
		}
		cells.unchecked.Set32(head, n.slotBits|tag|uint32(written))
		cells.end = head + row.Head + written
		return pos + read + len(`""`)
	}

	// Signs and lengths differ from one number to the next, so the processor
	// cannot predict branches on them. This code has as few of those as it can.
	if throughFirstDigit[c] == 0 {
		return p.otherValue(n, pos)
	}
	first := pos + int(throughFirstDigit[c]) - 1
	point := in.Digits(first)
	digits := point - first
	end, class, scale := point, literal.Int, 0
	if in.At(point) == '.' {
		decimals := point + 1
		end = decimals + swar.First(swar.NonDigits(in.Word(decimals)))
		if end == decimals+swar.Size {
			end = in.ManyDigits(end)
		}
		class = literal.Fraction
		scale = end - decimals
		if scale == 0 {
			return scan.Refused
		}
	}
	leadingZero := 0
	if in.At(first) == '0' {
		leadingZero = 1
	}
	if digitsAfterZero(digits, leadingZero) || digits == 0 || scan.IsExponent(in.At(end)) {
		return p.number(n, pos)
	}
	digits -= leadingZero
	if digits+scale > literal.SafeDigits {
		class = longNumberClass(n, in, first, digits, scale)
	}
	if n.passes&class == 0 || int32(digits) > n.digits || int32(scale) > n.scale {
		return p.number(n, pos)
	}
	// Copying 32 bytes costs less than finding out how many are needed.
	to := cells.unchecked
	to.Set32(head, n.slotBits|tagBits(table.TagNumber)|uint32(end-pos))
	to.Copy16(head+row.Head, in, pos)
	to.Copy16(head+row.Head+16, in, pos+16)
	cells.end = head + row.Head + end - pos
	return end
}

// throughFirstDigit gives, for the first byte of a number, how many bytes it has
// up to and with its first digit. For other bytes it gives 0.
var throughFirstDigit = [256]uint8{'0': 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, '-': 2}

// between reports whether low <= n <= high, with one comparison.
func between(n, low, high int) bool { return uint(n-low) <= uint(high-low) }

// digitsAfterZero reports whether a whole part starts with a zero and goes on,
// as JSON forbids. leadingZero is 0 or 1. With 0 the right side wraps around to
// the largest number, so that one comparison does it.
func digitsAfterZero(digits, leadingZero int) bool { return uint(digits-1) > uint(leadingZero-1) }

// longestNumber is a count of digits that leaves room in 32 bytes for a sign, a zero and a point.
const longestNumber = 28

// longNumberClass returns the class of a number that has more than the safe
// digits, where its form alone tells all that n still needs to know. Otherwise,
// and for any number that is too long for the fast path to copy, it returns 0.
func longNumberClass(n *node, in scan.Text, first, digits, scale int) literal.Class {
	const int64Digits = 19
	// The limits of safe integers and of int64 both start with a 9.
	belowNine := in.At(first) < '9'
	switch {
	case scale == 0 && digits == literal.SafeDigits+1 && belowNine:
		return literal.Int
	case scale == 0 && (digits < int64Digits || digits == int64Digits && belowNine):
		// It may be safe after all, which does not matter once n has had a wide one.
		return n.passes & literal.WideInt
	case scale <= literal.MoneyDecimals || digits+scale > longestNumber:
		return 0
	}
	lastDigit := first + max(digits, 1) + scale
	if in.At(lastDigit) == '0' {
		return 0 // No float is printed so.
	}
	significant := digits + scale
	if significant > literal.FloatDigits && digits == 0 {
		for pos := first + len("0."); in.At(pos) == '0'; pos++ {
			significant--
		}
	}
	if significant > literal.FloatDigits {
		return 0
	}
	return literal.Fraction
}

// otherValue goes on from plainValue with what is neither text nor a number.
func (p *parser) otherValue(n *node, pos int) int {
	in := p.in.Text
	c := in.At(pos)
	switch {
	case c == '{' && n.site.OpenObject:
		return p.object(n, pos)
	case c == 't' || c == 'f':
		end := in.Literal(pos)
		if end == scan.Refused || n.passes&literal.Bool == 0 {
			break
		}
		cells := &p.out.cells
		cells.unchecked.Set32(cells.end, n.slotBits|tagBits(table.TagBool)|uint32(end-pos))
		cells.unchecked.Copy16(cells.end+row.Head, in, pos)
		cells.end += row.Head + end - pos
		return end
	case c == 'n' && n.isSeen && !p.keepsNulls:
		return in.Literal(pos)
	}
	return p.rareValue(n, pos)
}
