package unwrap

import "github.com/unnest/unnest/internal/data/scan"

// Most wrappers hold a text or a number in quotes, which needs only to be found. A shortcut
// does that in a fraction of the time that its form would take.

// shortcut returns the part of the value at p that its form would append, and the end of
// the value. It refuses any value that is not spelled in the usual way.
type shortcut func(in scan.Text, p int) (plain []byte, end int)

func keyedText(key string) wrapper    { return keyed(key, text).with(usualText) }
func keyedInteger(key string) wrapper { return keyed(key, integer).with(usualInteger) }
func keyedNumber(key string) wrapper  { return keyed(key, number).with(usualNumber) }
func keyedFloat(key string) wrapper   { return keyed(key, float).with(usualFraction) }

func (w wrapper) with(s shortcut) wrapper {
	w.shortcut = s
	return w
}

// usualText has no escape.
func usualText(in scan.Text, p int) (plain []byte, end int) {
	if in.At(p) != '"' {
		return nil, scan.Refused
	}
	quote := in.Plain(p + 1)
	if in.At(quote) != '"' {
		return nil, scan.Refused
	}
	return in.Slice(p, quote+1), quote + 1
}

func usualInteger(in scan.Text, p int) (plain []byte, end int) {
	return closeNumber(in, p, wholePart(in, p))
}

func usualFraction(in scan.Text, p int) (plain []byte, end int) {
	point := wholePart(in, p)
	if in.At(point) != '.' {
		return nil, scan.Refused
	}
	return closeNumber(in, p, in.Digits(point+1))
}

func usualNumber(in scan.Text, p int) (plain []byte, end int) {
	end = wholePart(in, p)
	if in.At(end) == '.' {
		end = in.Digits(end + 1)
	}
	return closeNumber(in, p, end)
}

// wholePart passes over a quote at p and the digits after it. It returns p where there
// is no such quote, or no digit, or a leading zero.
func wholePart(in scan.Text, p int) int {
	if in.At(p) != '"' {
		return p
	}
	end := in.Digits(p + 1)
	if end == p+1 || in.At(p+1) == '0' && end != p+2 {
		return p
	}
	return end
}

// closeNumber takes the number between the quote at p and one at end, if it ends in a digit.
func closeNumber(in scan.Text, p, end int) (plain []byte, afterQuote int) {
	if end == p || in.At(p) != '"' || in.At(end) != '"' || in.At(end-1) == '.' {
		return nil, scan.Refused
	}
	return in.Slice(p+1, end), end + 1
}
