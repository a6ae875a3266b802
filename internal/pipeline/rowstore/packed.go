package rowstore

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"
)

// packBuffers holds buffers for compressed bytes.
var packBuffers = sync.Pool{New: func() any { return new([]byte) }}

// PutPacked is [Store.Put] for bytes that repeat themselves, which it compresses if that
// saves at least half. Their place must not be cut.
func (s *Store) PutPacked(data []byte) (Ref, error) {
	buffer := packBuffers.Get().(*[]byte)
	defer packBuffers.Put(buffer)
	*buffer = s2.Encode((*buffer)[:cap(*buffer)], data) //nolint:staticcheck // These bytes never outlast the run, so the format need not either.
	if len(*buffer) > len(data)/2 {
		return s.Put(data)
	}
	ref, err := s.Put(*buffer)
	if err != nil {
		return Ref{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	shelf := s.shelves[ref.shelf]
	if shelf.packed == nil {
		shelf.packed = map[int64]uint32{}
	}
	shelf.packed[ref.offset] = ref.Size
	ref.Size = uint32(len(data))
	return ref, nil
}

// unpack reads the compressed bytes of that size at an offset into dst.
func (s *shelf) unpack(dst []byte, offset int64, size uint32) error {
	packed := make([]byte, size)
	if err := s.read(packed, offset); err != nil {
		return err
	}
	if _, err := s2.Decode(dst, packed); err != nil {
		return fmt.Errorf("read rows back from the temporary folder: %w", err)
	}
	return nil
}
