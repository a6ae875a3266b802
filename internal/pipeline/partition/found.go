package partition

import (
	"cmp"
	"encoding/hex"
	"slices"
)

// Found is what the rows of one table have shown of its partitions. It is plain data,
// so that of several machines can be added up.
type Found struct {
	// Counts is in the order of the keys.
	Counts []Count
	// Times has an entry for each partition column. Only a root counts in them.
	Times []Times
}

// Count is the number of rows that a table has in a partition.
type Count struct {
	Key  Key
	Rows int64
}

// Add adds what later rows have shown. It fails if set then has too many partitions.
func (f *Found) Add(later Found, set *Set) error {
	for _, count := range later.Counts {
		i, isKnown := slices.BinarySearchFunc(f.Counts, count.Key, func(c Count, key Key) int { return cmp.Compare(c.Key, key) })
		if isKnown {
			f.Counts[i].Rows += count.Rows
			continue
		}
		if _, _, err := set.add(count.Key); err != nil {
			return err
		}
		f.Counts = slices.Insert(f.Counts, i, count)
	}
	if f.Times == nil {
		f.Times = make([]Times, len(later.Times))
	}
	for i, times := range later.Times {
		f.Times[i].Add(times)
	}
	return nil
}

// MarshalText implements [encoding.TextMarshaler], since a key is not UTF-8.
func (k Key) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, []byte(k)), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *Key) UnmarshalText(text []byte) error {
	decoded, err := hex.AppendDecode(nil, text)
	*k = Key(decoded)
	return err
}
