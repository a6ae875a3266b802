package unwrap

import "github.com/unnest/unnest/internal/data/scan"

// Most records have the keys and the wrappers of the one before. So each member predicts
// the next, and one comparison finds both its key and its wrapper.

// knownMember is a member as it last was at its path.
type knownMember struct {
	// start reaches from the brace or the comma before the key to the value. If that is a
	// wrapper, it goes on to what is wrapped, and wrapper is not nil:
	//
	//	,"n":{"$numberLong":
	start   scan.Prediction
	wrapper *wrapper
	// keySize is how many bytes of start come before the value.
	keySize int
	// isOrdinary is set where no wrapper has such a key.
	isOrdinary bool
	// next followed this member, and first started the last object in its value.
	next, first *knownMember
	below       map[string]*knownMember
}

// unknown is what a member predicts until it knows better. It is never changed.
var unknown = &knownMember{start: scan.NoPrediction}

func newKnownMember() *knownMember {
	return &knownMember{start: scan.NoPrediction, next: unknown, first: unknown}
}

// holdsOrdinary reports whether the object at p, which is the value of m, starts as
// predicted and not like a wrapper.
func (m *knownMember) holdsOrdinary(in scan.Text, p int) bool {
	return m.first.isOrdinary && m.first.start.StandsAt(in, p)
}

// members appends the object at p. With onlyObjects, its values must be [wrapped].
func (u *Unwrapper) members(p int, onlyObjects bool) int {
	in := u.in.Text
	if !u.mayGoDeeper() {
		return scan.Refused
	}
	if end := in.Space(p + 1); in.At(end) == '}' {
		u.out = append(u.out, "{}"...)
		return end + 1
	}
	u.depth++
	around := u.around
	prediction := &around.first
	// The text from kept on has nothing to rewrite so far, and is copied in one piece.
	kept := p
	// Each turn starts at the opening brace or at a comma.
	for more := true; more; more = p != scan.Refused && in.At(p) == ',' {
		m := *prediction
		value, inner, w := p+m.keySize, p+m.start.Size, m.wrapper
		isPredicted := m.start.StartsAt(in, p) && (m.start.Size <= scan.ShortPrediction || m.start.EndsAt(in, p))
		// More white space may follow than was predicted, or a wrapper where there was none.
		if !isPredicted || in.At(inner) <= ' ' || u.misfits != nil || w == nil && in.At(value) == '{' && u.mayBeNewWrapper(m, value) {
			m, value = u.readMember(around, p)
			if m == nil {
				p = scan.Refused
				break
			}
			*prediction, w = m, nil
		}
		prediction = &m.next

		if w == nil && in.At(value) != '{' && onlyObjects {
			p = scan.Refused
			break
		}
		if w == nil && !scan.OpensContainer(in.At(value)) {
			p = u.afterValue(u.skip(value))
			continue
		}
		u.put(in.Slice(kept, value))
		u.around = m
		p = scan.Refused
		if w != nil {
			p = u.inWrapper(w, value, inner)
		}
		if p == scan.Refused {
			p = u.value(value)
		}
		p = u.afterValue(p)
		kept = p
	}
	u.around = around
	u.depth--
	if p == scan.Refused || in.At(p) != '}' {
		return scan.Refused
	}
	u.put(in.Slice(kept, p+1))
	return p + 1
}

// mayBeNewWrapper reports whether m, which last had no wrapper, may have one at p.
func (u *Unwrapper) mayBeNewWrapper(m *knownMember, p int) bool {
	return len(u.Kind.wrappers) > 0 && !m.holdsOrdinary(u.in.Text, p)
}

// readMember reads the key that follows p, and learns how its member starts. It returns
// that member, or nil, and the start of its value.
func (u *Unwrapper) readMember(around *knownMember, p int) (m *knownMember, value int) {
	start := u.in.Space(p + 1)
	keyEnd, value := u.in.Key(start)
	if value == scan.Refused {
		return nil, value
	}
	m = u.memberBelow(around, u.in.KeyOf(scan.Entry{Key: start, KeyEnd: keyEnd}))
	w, end := u.ofFirstKey(value)
	if w == nil {
		end = value
	}
	if m != u.spare && end-p <= scan.LongestPrediction {
		m.start.Learn(u.in.Text, p, end)
		m.keySize, m.wrapper = value-p, w
	}
	return m, value
}

func (u *Unwrapper) memberBelow(around *knownMember, key []byte) *knownMember {
	if m := around.below[string(key)]; m != nil {
		return m
	}
	// Keys may be data, of which there is no end.
	const mostKnown = 1 << 12
	if u.known == mostKnown || len(key) > scan.LongestPrediction {
		return u.spare
	}
	u.known++
	m := newKnownMember()
	m.isOrdinary = !u.Kind.HasKey(string(key))
	if around.below == nil {
		around.below = map[string]*knownMember{}
	}
	around.below[string(key)] = m
	return m
}
