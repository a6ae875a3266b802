package inspect

import (
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/scan"
)

// Most values are like earlier ones at their path. This file adds those in a few steps.

// takeAsUsual notes the value at p if it is a number without a sign that is like earlier
// ones, and returns its end. It refuses any other.
func (n *node) takeAsUsual(text scan.Text, p int) int {
	point := text.Digits(p)
	if point == p {
		return scan.Refused
	}
	end, class, decimals := point, literal.Int, 0
	if text.At(point) == '.' {
		end, class = text.Digits(point+1), literal.Fraction
		decimals = end - point - 1
	}
	digits := point - p
	isPlain := !scan.IsExponent(text.At(end)) && text.At(end-1) != '.' && (digits == 1 || text.At(p) != '0')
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
