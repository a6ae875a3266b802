package delta

// idSet holds ids as bits, 64 to an entry. Those of one run follow each other, so a
// set is small even where it has most ids of a table.
type idSet map[int64]uint64

func (s idSet) add(id int64) { s[id>>6] |= 1 << (id & 63) }

func (s idSet) has(id int64) bool { return s[id>>6]&(1<<(id&63)) != 0 }
