package filemerge

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/unnest/unnest/internal/plumbing/disksort"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// heirs knows what each new root row takes over from the stored row that it replaces.
// That is kept on disk, to be looked up by the new row's position, since partitions
// and descendants ask for it in an order of their own.
type heirs struct {
	tempDir string
	// sorter has a position, an _id and the user's values for each heir, until finish.
	sorter *disksort.Sorter
	count  int64
	// index has a slot for each position up to the last heir's: its _id or 0, and where
	// its user's values end in values. They start where those of the slot before end.
	index, values *tempfile.File
	slots         int64
}

const slotSize = 16

func newHeirs(tempDir string) *heirs {
	return &heirs{tempDir: tempDir, sorter: disksort.New(tempDir, sortMemory)}
}

func (h *heirs) add(position, id int64, own []byte) error {
	var buffer [64]byte
	entry := binary.BigEndian.AppendUint64(buffer[:0], uint64(position))
	entry = binary.BigEndian.AppendUint64(entry, uint64(id))
	h.count++
	return h.sorter.Add(append(entry, own...))
}

// finish follows the last add, and writes the two files.
func (h *heirs) finish() (err error) {
	if h.count == 0 {
		return nil
	}
	h.index, err = tempfile.Scratch(h.tempDir)
	if err != nil {
		return err
	}
	h.values, err = tempfile.Scratch(h.tempDir)
	if err != nil {
		return err
	}

	// These writers keep their first error for Flush.
	const bufferSize = 64 << 10
	index, values := bufio.NewWriterSize(h.index, bufferSize), bufio.NewWriterSize(h.values, bufferSize)
	var end uint64
	addSlot := func(id uint64) {
		slot := binary.BigEndian.AppendUint64(index.AvailableBuffer(), id)
		_, _ = index.Write(binary.BigEndian.AppendUint64(slot, end))
		h.slots++
	}
	for entry, err := range h.sorter.Sorted() {
		if err != nil {
			return err
		}
		position, id, own := int64(binary.BigEndian.Uint64(entry)), binary.BigEndian.Uint64(entry[8:]), entry[16:]
		for h.slots < position {
			addSlot(0)
		}
		_, _ = values.Write(own)
		end += uint64(len(own))
		addSlot(id)
	}
	if err := errors.Join(index.Flush(), values.Flush()); err != nil {
		return fmt.Errorf("write a temporary file: %w", err)
	}
	return h.sorter.Close()
}

func (h *heirs) close() error {
	err := h.sorter.Close()
	for _, file := range []*tempfile.File{h.index, h.values} {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	h.index, h.values = nil, nil
	return err
}

// heirReader looks heirs up for one goroutine.
type heirReader struct {
	heirs         *heirs
	index, values window
}

// at returns what the row at a position takes over. own is valid until the next call.
func (r *heirReader) at(position int64) (id int64, own []byte, err error) {
	if position >= r.heirs.slots {
		return 0, nil, nil
	}
	// The slot before is read too, unless there is none.
	first := max(position-1, 0)
	slots, err := r.index.read(r.heirs.index, first*slotSize, (position+1)*slotSize)
	if err != nil {
		return 0, nil, err
	}
	var start uint64
	if position > 0 {
		start = binary.BigEndian.Uint64(slots[8:])
		slots = slots[slotSize:]
	}
	id, end := int64(binary.BigEndian.Uint64(slots)), binary.BigEndian.Uint64(slots[8:])
	if start == end {
		return id, nil, nil
	}
	own, err = r.values.read(r.heirs.values, int64(start), int64(end))
	return id, own, err
}

// window is a part of a file, which spares neighbouring reads a system call.
type window struct {
	start int64
	data  []byte
}

func (w *window) read(file io.ReaderAt, start, end int64) ([]byte, error) {
	if start < w.start || end > w.start+int64(len(w.data)) {
		const least = 2 << 10
		size := int(max(least, end-start))
		w.data = slices.Grow(w.data[:0], size)[:size]
		n, err := file.ReadAt(w.data, start)
		w.start, w.data = start, w.data[:n]
		if int64(n) < end-start {
			return nil, fmt.Errorf("read a temporary file: %w", err)
		}
	}
	return w.data[start-w.start : end-w.start], nil
}
