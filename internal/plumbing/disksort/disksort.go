// Package disksort sorts more strings of bytes than fit in memory.
//
// The entries are gathered until they fill the memory, and are then sorted and written
// to a scratch file as one run. Reading merges the runs.
package disksort

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// Sorter takes entries, and gives them back once in the order of their bytes. It is
// fastest where their first eight bytes mostly differ.
type Sorter struct {
	dir    string
	memory int

	// data has the entries that are in no run yet, and places says where.
	data   []byte
	places []place

	// file is made for the first run, and ends has the offset at which each run ends.
	file *tempfile.File
	ends []int64
}

// place is an entry in data.
type place struct {
	prefix     uint64
	start, end uint32
}

const placeSize = 16

// New returns a sorter that holds about so many bytes. Its scratch file goes in dir.
func New(dir string, memory int) *Sorter { return &Sorter{dir: dir, memory: memory} }

// Add copies an entry. It fails only where the scratch file does.
func (s *Sorter) Add(entry []byte) error {
	start := len(s.data)
	s.data = append(s.data, entry...)
	s.places = append(s.places, place{prefixOf(entry), uint32(start), uint32(len(s.data))})
	if len(s.data)+placeSize*len(s.places) < s.memory {
		return nil
	}
	return s.writeRun()
}

// prefixOf returns a number that sorts as the start of an entry does.
func prefixOf(entry []byte) uint64 {
	var prefix [8]byte
	copy(prefix[:], entry)
	return binary.BigEndian.Uint64(prefix[:])
}

func (s *Sorter) entryAt(p place) []byte { return s.data[p.start:p.end] }

func (s *Sorter) sortPlaces() {
	slices.SortFunc(s.places, func(a, b place) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return bytes.Compare(s.entryAt(a), s.entryAt(b))
	})
}

// writeRun moves the entries to the file, each behind its length.
func (s *Sorter) writeRun() (err error) {
	if s.file == nil {
		s.file, err = tempfile.Scratch(s.dir)
		if err != nil {
			return err
		}
	}
	s.sortPlaces()
	out := bufio.NewWriterSize(s.file, maxBuffer)
	for _, p := range s.places {
		entry := s.entryAt(p)
		// The writer keeps its first error for Flush.
		_, _ = out.Write(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(entry))))
		_, _ = out.Write(entry)
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("write a temporary file: %w", err)
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	s.ends = append(s.ends, end)
	s.data = s.data[:0]
	s.places = s.places[:0]
	return err
}

// Sorted yields the entries, and ends at an error. Each is valid until the next.
func (s *Sorter) Sorted() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if s.file != nil {
			if err := s.mergeRuns(yield); err != nil {
				yield(nil, err)
			}
			return
		}
		s.sortPlaces()
		for _, p := range s.places {
			if !yield(s.entryAt(p), nil) {
				return
			}
		}
	}
}

// Close frees the memory and the file. Calling it again does nothing.
func (s *Sorter) Close() error {
	file := s.file
	*s = Sorter{}
	if file == nil {
		return nil
	}
	return file.Close()
}
