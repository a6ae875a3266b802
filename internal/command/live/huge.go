package live

import (
	"bytes"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// hugeText is the size from which a pipe keeps no copy of a record in memory, since a
// tick needs room for its own.
const hugeText = 32 << 20

// park moves a huge text to a scratch file, from which its stretches are then read.
func (p *Pipe) park(text *joined) (err error) {
	if len(p.text) < hugeText {
		return nil
	}
	p.parked, err = tempfile.Scratch(p.options.TempDir)
	if err == nil {
		_, err = p.parked.WriteAt(p.text, 0)
	}
	if err != nil {
		return fmt.Errorf("keep a large record in the temporary folder: %w", err)
	}
	for i := range text.stretches {
		s := &text.stretches[i]
		s.parked = &parkedText{io.NewSectionReader(p.parked, int64(s.offset), int64(len(s.Text))), s.Line()}
		s.Text = nil
		s.Header = bytes.Clone(s.Header)
	}
	p.text = nil
	p.spool.DropData()
	debug.FreeOSMemory()
	return nil
}

// closeParked closes the file of the last batch, if that has one.
func (p *Pipe) closeParked() {
	if p.parked != nil {
		_ = p.parked.Close() // Nothing in a scratch file can be lost.
		p.parked = nil
	}
}

// parkedText takes the place of the text of a stretch.
type parkedText struct {
	*io.SectionReader
	// line is that of its first record.
	line int64
}

func (t *parkedText) open() io.Reader { return io.NewSectionReader(t, 0, t.Size()) }

func (t *parkedText) load() ([]byte, error) {
	text := make([]byte, t.Size())
	_, err := io.ReadFull(t.open(), text)
	return text, err
}
