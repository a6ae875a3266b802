package live

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/spool"
	"github.com/unnest/unnest/source"
)

// A record of a pipe's spool is a piece of its text, with all that is needed to read
// it alone. So a later run can write it, whatever its own stream is like.
//
//	framing (1 byte) | line (8) | column (8) | length of the header row (4) | header row | text
const pieceHeadSize = 21

// pieceHead returns what comes before the text of a piece.
func pieceHead(piece cut.Piece) []byte {
	head := []byte{byte(piece.Framing)}
	head = binary.LittleEndian.AppendUint64(head, uint64(piece.Start.Line))
	head = binary.LittleEndian.AppendUint64(head, uint64(piece.Start.Column))
	head = binary.LittleEndian.AppendUint32(head, uint32(len(piece.Header)))
	return append(head, piece.Header...)
}

// pieceOf returns the piece in a record, and false if it holds none.
func pieceOf(record []byte) (cut.Piece, bool) {
	if len(record) < pieceHeadSize {
		return cut.Piece{}, false
	}
	headerSize := int64(binary.LittleEndian.Uint32(record[17:]))
	rest := record[pieceHeadSize:]
	if headerSize > int64(len(rest)) {
		return cut.Piece{}, false
	}
	piece := cut.Piece{Text: rest[headerSize:], Framing: framing.Kind(record[0])}
	piece.Start.Line = int64(binary.LittleEndian.Uint64(record[1:]))
	piece.Start.Column = int64(binary.LittleEndian.Uint64(record[9:]))
	if headerSize > 0 {
		piece.Header = rest[:headerSize]
	}
	return piece, true
}

// joined is the text of some records of the spool, in a row.
type joined struct {
	records []spool.Record
	// starts has the offset in the text at which each record starts, and then its size.
	starts []int
	// stretches cover the text. Pieces that were neighbours in the stream share one,
	// as the engine is slow to read many small inputs.
	stretches []stretch
}

// stretch is a piece of a joined text, and its offset there.
type stretch struct {
	cut.Piece
	offset int
	// parked is set where the text is not in memory.
	parked *parkedText
}

func (s stretch) end() int {
	if s.parked != nil {
		return s.offset + int(s.parked.Size())
	}
	return s.offset + len(s.Text)
}

func (p *Pipe) join(records []spool.Record) (*joined, error) {
	size := 0
	for _, record := range records {
		size += len(record.Data)
	}
	if cap(p.text) > 4*max(size, feed.BatchBytes) {
		p.text = nil // One huge record must not keep its memory for ever.
	}
	p.text = slices.Grow(p.text[:0], size)

	j := &joined{records: records}
	var next cut.Position
	for _, record := range records {
		piece, ok := pieceOf(record.Data)
		if !ok || record.Start.Within > len(piece.Text) {
			return nil, fmt.Errorf("the spool has a record at %s that is no text of a pipe", record.Start)
		}
		piece.Plan = p.options.Plan
		if record.Start.Within > 0 {
			_, piece = piece.Split(record.Start.Within)
		}
		offset := len(p.text)
		p.text = append(p.text, piece.Text...)
		j.starts = append(j.starts, offset)

		count := len(j.stretches)
		goesOn := count > 0 && piece.Start == next && piece.Framing == j.stretches[count-1].Framing
		if !goesOn {
			j.stretches = append(j.stretches, stretch{Piece: piece, offset: offset})
		}
		last := &j.stretches[len(j.stretches)-1]
		last.Text = p.text[last.offset:]
		next = piece.Start.After(piece.Text)
	}
	j.starts = append(j.starts, len(p.text))
	return j, nil
}

// positionOf returns the place in the spool of an offset in the text, after its start.
func (j *joined) positionOf(offset int) spool.Position {
	i := sort.SearchInts(j.starts, offset) - 1
	if offset == j.starts[i+1] {
		return j.records[i].End
	}
	inside := j.records[i].Start
	inside.Within += offset - j.starts[i]
	return inside
}

// split cuts a stretch into a few of whole records, or returns it if it has only one.
// rejects says that bad lines are set aside.
func (s stretch) split(rejects bool) []stretch {
	const mostParts = 64
	if s.Framing == framing.Overlong {
		return []stretch{s}
	}
	if s.parked != nil {
		text, err := s.parked.load()
		if err != nil {
			return []stretch{s} // The fault that has led here ends the feed.
		}
		s.Text, s.parked = text, nil
	}
	cuts := s.Cuts(rejects)
	step := (len(cuts) + mostParts - 1) / mostParts
	var parts []stretch
	rest := s
	for i := step - 1; i < len(cuts)-1; i += step {
		head, tail := rest.Split(s.offset + cuts[i] - rest.offset)
		parts = append(parts, stretch{Piece: head, offset: rest.offset})
		rest = stretch{Piece: tail, offset: s.offset + cuts[i]}
	}
	return append(parts, rest)
}

// forRun returns the stretch as a run takes it. stream is what it is a part of.
func (s stretch) forRun(stream source.Input) feed.Stretch {
	input := source.Input{
		Name:        stream.Name,
		Partition:   stream.Partition,
		Framing:     s.Framing,
		LinesBefore: s.Start.Line,
		Header:      s.Header,
		Text: func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(s.Text)), nil
		},
	}
	if s.parked == nil {
		return feed.Stretch{Input: input, Line: s.Line(), ColumnsBefore: s.Start.Column}
	}
	input.Text = func(context.Context) (io.ReadCloser, error) { return io.NopCloser(s.parked.open()), nil }
	return feed.Stretch{Input: input, Line: s.parked.line, ColumnsBefore: s.Start.Column}
}
