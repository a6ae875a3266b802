package shape

// Shuffled has 24 members whose order differs in every record.
func Shuffled(r *Record) {
	var order [24]int
	for i := range order {
		j := r.IntN(i + 1)
		order[i], order[j] = order[j], i
	}
	for _, i := range order {
		r.field(attributes[i], i)
	}
}

var attributes = numbered("attribute", 5000)

// Scattered fills about 20 of 5,000 columns in each record.
func Scattered(r *Record) {
	r.int("id", r.N)
	for i := r.IntN(250); i < len(attributes); i += 1 + r.IntN(500) {
		r.field(attributes[i], i)
	}
}

var rarities = numbered("rarity", 9000)

// Rare fills about 3 of 9,000 columns in each record.
func Rare(r *Record) {
	r.int("id", r.N)
	for i := r.IntN(3000); i < len(rarities); i += 1 + r.IntN(6000) {
		r.int(rarities[i], r.N)
	}
}

// Floats has 20 floats with all their digits.
func Floats(r *Record) {
	for _, name := range attributes[:20] {
		r.float(name, r.NormFloat64())
	}
}

// Escaped holds Cyrillic and Chinese text and emoji as \u escapes, the way
// Python writes them.
func Escaped(r *Record) {
	r.int("id", r.N)
	for i, name := range []string{"author", "title", "text"} {
		r.raw(name, `"`)
		for range 6 + r.IntN(10+60*i) {
			n := r.IntN(100)
			switch {
			case n < 10:
				r.buf = append(r.buf, ' ')
			case n < 12:
				r.escape(0xd83d)
				r.escape(0xde00 + r.skewed(64))
			case r.N%2 == 0:
				r.escape(0x430 + r.skewed(32))
			default:
				r.escape(0x4e00 + r.skewed(3000))
			}
		}
		r.quote()
	}
}

func (r *Record) escape(unit int) {
	const hex = "0123456789abcdef"
	r.buf = append(r.buf, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
}

// Giant returns a shape whose records have about the given size, half of it
// one text and half one list of numbers.
func Giant(bytes int) Shape {
	return func(r *Record) {
		r.int("id", r.N)
		r.raw("log", `"`)
		for len(r.buf) < bytes/2 {
			r.buf = append(append(r.buf, words[r.skewed(len(words))]...), gaps[r.IntN(len(gaps))]...)
		}
		r.quote()
		r.openList("samples")
		for len(r.buf) < bytes {
			r.fixed("", r.IntN(1_000_000), 3)
		}
		r.closeList()
	}
}

// Repeat returns a shape that goes round and round the given compact objects.
func Repeat(objects [][]byte) Shape {
	return func(r *Record) {
		object := objects[r.N%len(objects)]
		r.buf = append(r.buf, object[1:len(object)-1]...)
	}
}
