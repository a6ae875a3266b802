package python

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"sync"
)

// The letters of the frames; see the package's comment.
const (
	frameRequest  = 'Q'
	frameData     = 'D'
	frameLastData = 'E'
	frameMore     = 'M'
	frameName     = 'N'
	frameTable    = 'T'
	frameArrow    = 'A'
	frameCells    = 'C'
	frameRows     = 'R'
	frameFinish   = 'F'
)

const (
	headSize   = 5
	bufferSize = 64 << 10
)

// frame is a whole frame, with its head.
type frame []byte

func (f frame) letter() byte    { return f[0] }
func (f frame) payload() []byte { return f[headSize:] }

// readFrame returns [io.EOF] only between frames.
func readFrame(r io.Reader) (frame, error) {
	var head [headSize]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil, err
	}
	f := make(frame, headSize+int(binary.LittleEndian.Uint32(head[1:])))
	copy(f, head[:])
	_, err := io.ReadFull(r, f.payload())
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return f, err
}

// sender writes frames for any number of goroutines.
type sender struct {
	mu sync.Mutex
	to *bufio.Writer
}

func (s *sender) send(letter byte, payload []byte) error {
	if uint64(len(payload)) > math.MaxUint32 {
		return fmt.Errorf("%d bytes are too many to pass to Python at once", len(payload))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	head := binary.LittleEndian.AppendUint32(append(s.to.AvailableBuffer(), letter), uint32(len(payload)))
	_, _ = s.to.Write(head) // The writer keeps its error for the next call.
	_, err := s.to.Write(payload)

	// A small result waits for the end of its call, so that Python is woken only once.
	isAwaited := letter == frameMore || letter == frameName || letter == frameFinish
	if isAwaited || len(payload) > bufferSize/2 {
		return s.to.Flush()
	}
	return err
}
