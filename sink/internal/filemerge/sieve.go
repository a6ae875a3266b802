package filemerge

import (
	"bytes"
	"slices"

	"github.com/unnest/unnest/table"
)

// sieve finds the files whose bounds could hold any of the keys that it is given. It
// judges each column by itself, and its memory follows the number of files.
type sieve struct {
	files int
	axes  []*axis
}

// axis is the values of one column in their order, cut into stretches by the bounds
// of the files. Stretch 2i+1 is bounds[i] itself, and stretch 2i is what lies below
// that and above the bound before.
type axis struct {
	// ranker gives the values of the column their order.
	ranker table.Merge
	bounds [][]byte
	// low and high have the bounds of each file, or nil.
	low, high [][]byte
	// hit tells the stretches that a key has fallen into.
	hit    []bool
	buffer []byte
}

// newSieve takes nil for no files. Without columns, no file has any key.
func newSieve(files Files, columns []table.Column) *sieve {
	if files == nil || files.Len() == 0 || len(columns) == 0 {
		return &sieve{}
	}
	s := &sieve{files: files.Len()}
	for _, c := range columns {
		s.axes = append(s.axes, newAxis(files, c))
	}
	return s
}

func newAxis(files Files, c table.Column) *axis {
	a := &axis{ranker: table.Merge{Newest: c}}
	for file := range files.Len() {
		low, high := files.Bounds(file, c)
		a.low = append(a.low, a.addBound(low))
		a.high = append(a.high, a.addBound(high))
	}
	slices.SortFunc(a.bounds, bytes.Compare)
	a.bounds = slices.CompactFunc(a.bounds, bytes.Equal)
	a.hit = make([]bool, 2*len(a.bounds)+1)
	return a
}

func (a *axis) addBound(cell table.Cell) []byte {
	if cell.IsNull() {
		return nil
	}
	bound := a.appendOrder([]byte{}, cell)
	a.bounds = append(a.bounds, bound)
	return bound
}

func (a *axis) appendOrder(dst []byte, cell table.Cell) []byte {
	if a.ranker.Newest.Type.Kind == table.String {
		return append(dst, cell.Text...) // A rank would put the times among them apart.
	}
	return a.ranker.Rank(dst, cell)
}

func (a *axis) stretchOf(order []byte) int {
	i, isBound := slices.BinarySearchFunc(a.bounds, order, bytes.Compare)
	if isBound {
		return 2*i + 1
	}
	return 2 * i
}

// add takes a cell for each column. No stored row has a key with a null.
func (s *sieve) add(key []table.Cell) {
	if slices.ContainsFunc(key, table.Cell.IsNull) {
		return
	}
	for i, a := range s.axes {
		a.buffer = a.appendOrder(a.buffer[:0], key[i])
		a.hit[a.stretchOf(a.buffer)] = true
	}
}

// candidates returns the files that may hold a key, in their order.
func (s *sieve) candidates() []int {
	files := make([]int, s.files)
	for i := range files {
		files[i] = i
	}
	for _, a := range s.axes {
		hitsBelow := a.countHits()
		files = slices.DeleteFunc(files, func(file int) bool {
			first, end := a.stretchesOf(file)
			return hitsBelow[end] == hitsBelow[first]
		})
	}
	return files
}

// countHits returns, for each stretch and for the end, how many below it were hit.
func (a *axis) countHits() []int {
	below := make([]int, len(a.hit)+1)
	for i, isHit := range a.hit {
		below[i+1] = below[i]
		if isHit {
			below[i+1]++
		}
	}
	return below
}

// stretchesOf returns the stretches that a file may have values in, from first up to end.
func (a *axis) stretchesOf(file int) (first, end int) {
	end = len(a.hit)
	if a.low[file] != nil {
		first = a.stretchOf(a.low[file])
	}
	if a.high[file] != nil {
		end = a.stretchOf(a.high[file]) + 1
	}
	return first, end
}
