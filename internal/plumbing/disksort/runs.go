package disksort

import (
	"bufio"
	"bytes"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// These limit the buffer of one run, which is its share of the memory.
const minBuffer, maxBuffer = 4 << 10, 128 << 10

// run is a sorted part of the file, which stands at its next entry.
type run struct {
	reader *bufio.Reader
	entry  []byte
	prefix uint64
}

// advance moves to the next entry, and reports whether there is one.
func (r *run) advance() (bool, error) {
	size, err := binary.ReadUvarint(r.reader)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	if err == nil {
		r.entry = slices.Grow(r.entry[:0], int(size))[:size]
		_, err = io.ReadFull(r.reader, r.entry)
	}
	if err != nil {
		return false, fmt.Errorf("read a temporary file: %w", err)
	}
	r.prefix = prefixOf(r.entry)
	return true, nil
}

// runs is a heap, with the run that has the lowest entry on top.
type runs []*run

func (h runs) Len() int      { return len(h) }
func (h runs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)   { *h = append(*h, r.(*run)) } //nolint:forcetypeassert // Nothing else is pushed.

func (h runs) Less(i, j int) bool {
	if h[i].prefix != h[j].prefix {
		return h[i].prefix < h[j].prefix
	}
	return bytes.Compare(h[i].entry, h[j].entry) < 0
}

func (h *runs) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// mergeRuns yields the entries of all runs, until yield returns false.
func (s *Sorter) mergeRuns(yield func([]byte, error) bool) error {
	if err := s.writeRun(); err != nil {
		return err
	}
	s.data, s.places = nil, nil
	open, err := s.openRuns()
	if err != nil {
		return err
	}
	for len(open) > 0 && yield(open[0].entry, nil) {
		more, err := open[0].advance()
		switch {
		case err != nil:
			return err
		case more:
			heap.Fix(&open, 0)
		default:
			heap.Pop(&open)
		}
	}
	return nil
}

func (s *Sorter) openRuns() (open runs, err error) {
	buffer := max(minBuffer, min(s.memory/len(s.ends), maxBuffer))
	var start int64
	for _, end := range s.ends {
		r := &run{reader: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), buffer)}
		start = end
		more, err := r.advance()
		if err != nil {
			return nil, err
		}
		if more {
			heap.Push(&open, r)
		}
	}
	return open, nil
}
