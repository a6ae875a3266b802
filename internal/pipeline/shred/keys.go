package shred

import (
	"math/bits"
	"math/rand/v2"

	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/swar"
)

// memberTable finds the members of an object where the prediction has failed.
// It is a hash table with linear probing. Keys are short and have padding, which
// makes this faster than a map.
type memberTable struct {
	// slots has a length that is a power of two, and is at most half full.
	slots []*node
	count int
}

// find returns the member with a key, or nil. A word of padding must follow the key.
func (t *memberTable) find(key []byte) *node {
	if len(t.slots) == 0 {
		return nil
	}
	mask := uint64(len(t.slots) - 1)
	for i := hashKey(key); ; i++ {
		member := t.slots[i&mask]
		if member == nil || member.key == string(key) {
			return member
		}
	}
}

func (t *memberTable) add(member *node) {
	t.count++
	if 2*t.count > len(t.slots) {
		const smallest, growth = 8, 4
		old := t.slots
		t.slots = make([]*node, max(smallest, growth*len(old)))
		for _, other := range old {
			if other != nil {
				t.insert(other)
			}
		}
	}
	t.insert(member)
}

func (t *memberTable) insert(member *node) {
	mask := uint64(len(t.slots) - 1)
	i := hashKey(scan.Terminate([]byte(member.key)))
	for t.slots[i&mask] != nil {
		i++
	}
	t.slots[i&mask] = member
}

// hashSeed keeps an input from choosing keys that collide.
var hashSeed = rand.Uint64()

func hashKey(key []byte) uint64 {
	text := scan.Of(key)
	hash := hashSeed
	pos := 0
	for ; pos+swar.Size < len(key); pos += swar.Size {
		hash = mix(hash ^ text.Word(pos))
	}
	return mix(hash ^ text.Word(pos)&swar.LowBytes(len(key)-pos))
}

// mix spreads each bit of x over the whole result.
func mix(x uint64) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15 // its fraction, in 64 bits
	high, low := bits.Mul64(x, goldenRatio)
	return high ^ low
}
