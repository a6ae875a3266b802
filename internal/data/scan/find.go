package scan

import "github.com/unnest/unnest/internal/data/jq"

// Find looks for the values at path within the value at p, and calls found with
// the span of each. Where the path runs on into a string, which may hold JSON
// itself, it calls inText with the rest of the path; inText may be nil. Either
// function ends the search by returning true.
//
// Find returns the end of the value if it has passed over all of it, and otherwise [Refused].
// isValid is false if it met invalid JSON before the search ended.
func (s *Scanner) Find(p int, path jq.Path, found func(start, end int) bool, inText func(start, end int, rest jq.Path) bool) (end int, isValid bool) {
	f := finder{Scanner: s, found: found, inText: inText}
	end = f.find(p, path, 0)
	return end, end != Refused || f.done
}

type finder struct {
	*Scanner
	found  func(start, end int) bool
	inText func(start, end int, rest jq.Path) bool
	// done tells a search that was ended from one that met invalid JSON, as both
	// unwind by returning Refused.
	done bool
}

// find searches the value at p, around which depth objects and lists are open, and returns its end.
func (f *finder) find(p int, path jq.Path, depth int) int {
	first := f.At(p)
	if len(path) > 0 && OpensContainer(first) && path[0].InList() == (first == '[') {
		return f.Each(p, func(e Entry) int {
			if f.takes(path[0], e) {
				return f.find(e.Value, path[1:], depth+1)
			}
			return f.Value(e.Value, depth+1)
		})
	}
	end := f.Value(p, depth)
	switch {
	case end == Refused:
		return Refused
	case len(path) == 0:
		f.done = f.found(p, end)
	case first == '"' && f.inText != nil:
		f.done = f.inText(p, end, path)
	}
	if f.done {
		return Refused
	}
	return end
}

// takes reports whether step leads to an entry of the container that it suits.
func (f *finder) takes(step jq.Step, e Entry) bool {
	switch step.Kind {
	case jq.Key:
		return string(f.KeyOf(e)) == step.Key
	case jq.Index:
		return e.Index == step.Index
	default:
		return true
	}
}
