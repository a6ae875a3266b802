// Package unwrap rewrites a record so that the rules see plain values under
// plain names. It does two things, in one pass.
//
// It takes values out of the wrappers in which some systems say their type. The
// marks of package mark keep the types that JSON lacks. With ^ for a mark's byte:
//
//	{"n":{"$numberLong":"7"},"at":{"$date":0}}   {"n":7,"at":^t"1970-01-01T00:00:00Z"}
//
// And it gives the items of a list the names of a [Header]:
//
//	["Ayr",46]   {"town":"Ayr","pop":46}
//
// As in package scan, a function takes the position of a value, and returns the
// position after it or [scan.Refused].
package unwrap

import (
	"github.com/unnest/unnest/internal/data/scan"
)

// Counts tells what unwrapping has done.
type Counts struct {
	// Values counts the wrappers that were taken off.
	Values int64
	// Details counts what wrappers held beside their value, which is dropped.
	Details int64
}

// Add adds more to c.
func (c *Counts) Add(more Counts) {
	c.Values += more.Values
	c.Details += more.Details
}

// Unwrapper rewrites one value after another, and reuses its buffers.
type Unwrapper struct {
	// Kind says which wrappers to take off. It is nil for none.
	Kind *Kind
	// Counts is for the last value.
	Counts Counts

	in    *scan.Scanner
	out   []byte
	depth int
	// misfits has the positions of objects that only start like a wrapper. Trying
	// them again would double the time with each level at which they are nested.
	misfits map[int]bool
	// around is the member whose value is being read, or else stands for the record. Below
	// that there are so many known members, and spare stands for all further ones.
	around, spare *knownMember
	known         int
	// unquoted and decoded are buffers for the text and the bytes of one string.
	unquoted, decoded []byte
}

// Value returns the value at p without its wrappers, and the end of that value.
// The text is terminated, and valid until the next call. It refuses only what is
// not JSON.
func (u *Unwrapper) Value(in *scan.Scanner, p int) (text []byte, end int) {
	u.start(in)
	end = u.value(p)
	u.out = scan.Terminate(u.out)
	return u.out, end
}

func (u *Unwrapper) start(in *scan.Scanner) {
	u.in = in
	u.out = u.out[:0]
	u.depth = 0
	u.Counts = Counts{}
	u.misfits = nil
	if u.around == nil {
		u.around, u.spare = newKnownMember(), newKnownMember()
	}
}

// value appends any value.
func (u *Unwrapper) value(p int) int {
	switch c := u.in.At(p); {
	case u.Kind == nil || !scan.OpensContainer(c):
		return u.verbatim(p)
	case c == '[':
		return u.entries(p, (*Unwrapper).value)
	}
	if !u.around.holdsOrdinary(u.in.Text, p) {
		if end := u.wrapper(p); end != scan.Refused {
			return end
		}
	}
	return u.members(p, false)
}

// verbatim appends a value as it stands.
func (u *Unwrapper) verbatim(p int) int {
	end := u.skip(p)
	if end != scan.Refused {
		u.put(u.in.Slice(p, end))
	}
	return end
}

// skip checks the value at p without using it. Most are texts without an escape.
func (u *Unwrapper) skip(p int) int {
	if _, end := usualText(u.in.Text, p); end != scan.Refused {
		return end
	}
	return u.in.Value(p, u.depth)
}

// put appends a text that has padding behind it. Most are so short that a call
// to copy them would take longer than the copying.
func (u *Unwrapper) put(text []byte) {
	const short = 32
	size := len(u.out)
	if len(text) > short || cap(u.out)-size < short {
		u.out = append(u.out, text...)
		return
	}
	to, from := scan.Of(u.out), scan.Of(text)
	to.Copy16(size, from, 0)
	to.Copy16(size+16, from, 16)
	u.out = u.out[:size+len(text)]
}

// entries appends the object or list at p, whose values all have one form.
func (u *Unwrapper) entries(p int, each form) int {
	if !u.mayGoDeeper() {
		return scan.Refused
	}
	in := u.in.Text
	closer := scan.Closer(in.At(p))
	u.depth++
	// Each turn starts at the opening bracket or at a comma, and copies that too.
	next := in.Space(p + 1)
	if in.At(next) == closer {
		u.out = append(u.out, in.At(p))
		p = next
	}
	for more := in.At(p) != closer; more; more = p != scan.Refused && in.At(p) == ',' {
		value := in.Space(p + 1)
		if closer == '}' {
			_, value = u.in.Key(value)
		}
		if value == scan.Refused {
			p = value
			break
		}
		u.put(in.Slice(p, value))
		p = u.afterValue(each(u, value))
	}
	u.depth--
	if p == scan.Refused || in.At(p) != closer {
		return scan.Refused
	}
	u.out = append(u.out, closer)
	return p + 1
}

// afterValue passes over the white space after a value, unless that was refused.
func (u *Unwrapper) afterValue(end int) int {
	if end == scan.Refused {
		return end
	}
	return u.in.Space(end)
}

// mayGoDeeper reports whether one more object or list is within the limit on depth.
func (u *Unwrapper) mayGoDeeper() bool {
	if u.depth >= scan.MaxDepth {
		u.in.TooDeep = true
	}
	return u.depth < scan.MaxDepth
}

// each is [scan.Scanner.Each] within the limit on depth.
func (u *Unwrapper) each(p int, visit func(scan.Entry) int) int {
	if !u.mayGoDeeper() {
		return scan.Refused
	}
	u.depth++
	end := u.in.Each(p, visit)
	u.depth--
	return end
}

// try appends the value at p in that form, and leaves no trace if it does not fit.
func (u *Unwrapper) try(f form, p int) int {
	size, counts := len(u.out), u.Counts
	end := f(u, p)
	if end == scan.Refused {
		u.out = u.out[:size]
		u.Counts = counts
	}
	return end
}

// wrapper appends the value that the object at p wraps, if it is a wrapper. Most
// have one member, whose key names the type.
func (u *Unwrapper) wrapper(p int) int {
	if u.misfits != nil && u.misfits[p] {
		return scan.Refused
	}
	end := scan.Refused
	if w, value := u.ofFirstKey(p); w != nil {
		end = u.inWrapper(w, p, value)
	}
	if end == scan.Refused && u.Kind.several != nil {
		end = u.try(u.Kind.several, p)
		if end != scan.Refused {
			u.Counts.Values++
		}
	}
	return end
}

// inWrapper appends the value of the first member of the object at p, which has the key
// of w. It leaves no trace if the value does not fit, or another member follows.
func (u *Unwrapper) inWrapper(w *wrapper, p, value int) int {
	if w.shortcut != nil {
		if plain, end := w.shortcut(u.in.Text, value); end != scan.Refused && u.in.At(end) == '}' {
			u.put(plain)
			u.Counts.Values++
			return end + 1
		}
	}
	size, counts := len(u.out), u.Counts
	end := u.closeObject(w.form(u, value))
	if end == scan.Refused {
		u.out = u.out[:size]
		u.Counts = counts
		u.rememberMisfit(p, value)
		return end
	}
	u.Counts.Values++
	return end
}

// ofFirstKey returns the wrapper that the first key of the object at p names, or
// nil, and the start of that member's value.
func (u *Unwrapper) ofFirstKey(p int) (_ *wrapper, value int) {
	// Nearly every wrapper is written in one way, which a few comparisons find.
	in := u.in.Text
	for i := range u.Kind.wrappers {
		w := &u.Kind.wrappers[i]
		if w.opening.StandsAt(in, p) {
			return w, in.Space(p + w.opening.Size)
		}
	}
	key, value := u.firstMember(p)
	if value == scan.Refused {
		return nil, value
	}
	return withKey(u.Kind.wrappers, key), value
}

func (u *Unwrapper) rememberMisfit(p, value int) {
	if !scan.OpensContainer(u.in.At(value)) {
		return // It was quick to try.
	}
	if u.misfits == nil {
		u.misfits = map[int]bool{}
	}
	u.misfits[p] = true
}

// firstMember returns the first key of the object at p, and the start of its value.
func (u *Unwrapper) firstMember(p int) (key []byte, value int) {
	if u.in.At(p) != '{' {
		return nil, scan.Refused
	}
	start := u.in.Space(p + 1)
	keyEnd, value := u.in.Key(start)
	if value == scan.Refused {
		return nil, value
	}
	return u.in.KeyOf(scan.Entry{Key: start, KeyEnd: keyEnd}), value
}

// closeObject passes over the brace that must follow the value that ends at end.
func (u *Unwrapper) closeObject(end int) int {
	end = u.afterValue(end)
	if end == scan.Refused || u.in.At(end) != '}' {
		return scan.Refused
	}
	return end + 1
}
