package parquet

import (
	"math/bits"
	"math/rand/v2"

	"github.com/parquet-go/bitpack/unsafecast"

	"github.com/unnest/unnest/internal/data/vector"
)

// wordDictionary is the [dictionary] of values that fit a word.
type wordDictionary struct {
	// floats is set if the words are the bits of floats.
	floats bool
	// words holds the entries behind one unused word. So the entry with index i is
	// words[i+1], and an empty slot too leads to a word that can be loaded.
	words []uint64
	// slots holds positions in words. If the entries fit a grid, that tells each
	// one's slot. Otherwise slots is a hash table.
	slots  slots
	grid   grid
	seed   uint64
	sizing sizing
}

func newWordDictionary(floats bool, s sizing) *wordDictionary {
	return &wordDictionary{
		floats: floats,
		words:  make([]uint64, 1, 8),
		slots:  s.newSlots(0),
		seed:   rand.Uint64(),
		sizing: s,
	}
}

// hashWord mixes the bits of v by two multiplications.
func hashWord(v, seed uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15 // This is 2^64 over the golden ratio, which spreads bits well.
	high, low := bits.Mul64(v^seed, golden)
	return (high ^ low) * golden >> 32
}

// entries returns the entries in the order of their indexes.
func (d *wordDictionary) entries() []uint64 { return d.words[1:] }

func (d *wordDictionary) index(out []int32, v vector.Vector, limit int) int {
	var missed missList
	for start := 0; start < len(v.Values); start += blockSize {
		end := min(start+blockSize, len(v.Values))
		values, indexes := v.Values[start:end], out[start:end]
		misses := d.guess(indexes, values, &missed)
		for _, i := range missed[:misses] {
			slot := d.findSlot(values[i])
			position := d.slots[slot]
			if position == 0 {
				// With its unused word, words is as large as the entries would become.
				if wordSize*len(d.words) > limit {
					return start + int(i)
				}
				position = d.add(slot, values[i])
			}
			indexes[i] = int32(position) - 1
		}
	}
	return len(v.Values)
}

// guess sets out to the index that each value's first slot leads to, and lists the
// values for which that is wrong. To list them without a branch, it writes every
// value at the end of the list and makes the list longer only for a miss.
func (d *wordDictionary) guess(out []int32, values []uint64, missed *missList) (misses int) {
	if d.grid.exists() {
		return d.guessOnGrid(out, values, missed)
	}
	slots, words, seed := d.slots, d.words, d.seed
	mask := uint64(len(slots) - 1)
	out = out[:len(values)]
	for i, v := range values {
		out[i] = int32(slots[hashWord(v, seed)&mask]) - 1
	}
	for i, v := range values {
		differs := words[out[i]+1] ^ v
		slotIsEmpty := uint64(oneIfNegative(out[i]))
		missed[uint8(misses)] = uint8(i)
		misses += oneIfNonZero(differs | slotIsEmpty)
	}
	return misses
}

// guessOnGrid is guess where no two values share a slot, so that only an empty slot
// is a miss.
func (d *wordDictionary) guessOnGrid(out []int32, values []uint64, missed *missList) (misses int) {
	slots := d.slots
	d.grid.slotsOf(out, values)
	var all int32
	for i, slot := range out {
		out[i] = int32(slots[slot]) - 1
		all |= out[i]
	}
	if all >= 0 {
		return 0
	}
	for i, index := range out {
		missed[uint8(misses)] = uint8(i)
		misses += oneIfNegative(index)
	}
	return misses
}

// findSlot returns the slot that leads to v, or else the empty one where v belongs.
func (d *wordDictionary) findSlot(v uint64) uint64 {
	if d.grid.exists() {
		return d.grid.slotOf(v)
	}
	for slot := hashWord(v, d.seed); ; slot++ {
		slot &= uint64(len(d.slots) - 1)
		position := d.slots[slot]
		if position == 0 || d.words[position] == v {
			return slot
		}
	}
}

// add adds v, for which findSlot returned an empty slot, and returns its position.
func (d *wordDictionary) add(slot, v uint64) uint32 {
	position := len(d.words)
	if position == cap(d.words) {
		// A small dictionary grows fourfold, and a large one by about a quarter.
		more := min(3*position, 16<<10+position/4)
		d.words = append(make([]uint64, 0, position+more), d.words...)
	}
	d.words = append(d.words, v)

	fits := position <= d.sizing.capacity(len(d.slots))
	if d.grid.exists() {
		fits = slot != offGridSlot
	}
	if fits {
		d.slots[slot] = uint32(position)
	} else {
		d.rebuild()
	}
	return uint32(position)
}

// rebuild files the entries in new slots, which have room for more. It uses a grid
// if one fits that is not much larger than a hash table would be.
func (d *wordDictionary) rebuild() {
	const maxGridSlots, gridSlotsPerEntry = 1 << 18, 12
	entries := d.entries()
	limit := min(maxGridSlots, gridSlotsPerEntry*len(entries)+d.sizing.small/16)
	d.grid = fitGrid(entries, d.floats, uint64(limit))
	if d.grid.exists() {
		d.slots = emptySlots(int(d.grid.size))
		for i, v := range entries {
			d.slots[d.grid.slotOf(v)] = uint32(i + 1)
		}
		return
	}
	d.slots = d.sizing.newSlots(len(entries))
	for i, v := range entries {
		d.slots.insert(hashWord(v, d.seed), uint32(i+1))
	}
}

func (d *wordDictionary) size() (entries, bytes int) {
	entries = len(d.entries())
	return entries, wordSize * entries
}

func (d *wordDictionary) memory() int { return d.slots.memory() + wordSize*cap(d.words) }

func (d *wordDictionary) appendTo(dst []byte) []byte {
	return append(dst, unsafecast.Slice[byte](d.entries())...)
}

func (d *wordDictionary) reset() {
	clear(d.slots)
	d.words = d.words[:1]
}
