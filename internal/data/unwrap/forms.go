package unwrap

import (
	"slices"

	"github.com/unnest/unnest/internal/data/scan"
)

// form appends the plain value for the one at p, or refuses a value that does
// not fit. It may have appended something by then, which [Unwrapper.try] undoes.
//
// This file has the forms that are made of others, and scalars.go the rest.
type form func(u *Unwrapper, p int) int

// oneOf is the first of the forms that fits.
func oneOf(forms ...form) form {
	return func(u *Unwrapper, p int) int {
		for _, f := range forms {
			if end := u.try(f, p); end != scan.Refused {
				return end
			}
		}
		return scan.Refused
	}
}

// member is an object that has only that key, and stands for its value.
func member(key string, f form) form {
	return func(u *Unwrapper, p int) int { return u.member(p, key, f) }
}

func (u *Unwrapper) member(p int, key string, f form) int {
	found, value := u.firstMember(p)
	if value == scan.Refused || string(found) != key {
		return scan.Refused
	}
	return u.closeObject(f(u, value))
}

func listOf(item form) form    { return containerOf('[', item) }
func objectOf(value form) form { return containerOf('{', value) }

func containerOf(opener byte, entry form) form {
	return func(u *Unwrapper, p int) int {
		if u.in.At(p) != opener {
			return scan.Refused
		}
		return u.entries(p, entry)
	}
}

// wrappedMembers is an object whose values are wrapped.
func wrappedMembers(u *Unwrapper, p int) int {
	if u.in.At(p) != '{' {
		return scan.Refused
	}
	return u.members(p, true)
}

// wrapped is an entry of a wrapped list or object. It must be an object, but one
// that is no wrapper spoils only itself.
func wrapped(u *Unwrapper, p int) int {
	if u.in.At(p) != '{' {
		return scan.Refused
	}
	return u.value(p)
}

// emptyAs is the empty object, which stands for json.
func emptyAs(json string) form {
	return func(u *Unwrapper, p int) int {
		if u.in.At(p) != '{' {
			return scan.Refused
		}
		u.out = append(u.out, json...)
		return u.closeObject(p + 1)
	}
}

// objectWith is an object with those two members, which is kept.
func objectWith(first, second string) form {
	return func(u *Unwrapper, p int) int {
		if _, end := u.pair(p, first, second); end == scan.Refused {
			return end
		}
		return u.entries(p, (*Unwrapper).value)
	}
}

// pair returns where the values start in an object that has just those two keys,
// in either order.
func (u *Unwrapper) pair(p int, first, second string) (values [2]int, end int) {
	if u.in.At(p) != '{' {
		return values, scan.Refused
	}
	end = u.each(p, func(entry scan.Entry) int {
		i := slices.Index([]string{first, second}, string(u.in.KeyOf(entry)))
		if i < 0 || values[i] != 0 {
			return scan.Refused
		}
		values[i] = entry.Value
		return u.in.Value(entry.Value, u.depth)
	})
	if values[0] == 0 || values[1] == 0 {
		return values, scan.Refused
	}
	return values, end
}

// oneFilled is an object with members for several types, of which at most one is
// not null. It may also have the member detail, which is dropped.
func oneFilled(detail string, types []wrapper) form {
	return func(u *Unwrapper, p int) int {
		hasType, filled := false, false
		end := u.each(p, func(entry scan.Entry) int {
			key := u.in.KeyOf(entry)
			w := withKey(types, key)
			hasType = hasType || w != nil
			switch {
			case w == nil && string(key) != detail:
				return scan.Refused
			case u.in.At(entry.Value) == 'n':
				return u.in.Literal(entry.Value)
			case w == nil:
				u.Counts.Details++
				_, end := u.scalar(entry.Value)
				return end
			case filled:
				return scan.Refused
			}
			filled = true
			return w.form(u, entry.Value)
		})
		if !hasType {
			return scan.Refused
		}
		if !filled {
			u.out = append(u.out, "null"...)
		}
		return end
	}
}
