package parquet

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/table"
)

// Compression names the codec of a file's pages. Empty means [Snappy].
type Compression string

// These are the codecs that a file can have.
const (
	Snappy Compression = "snappy"
	Zstd   Compression = "zstd"
	Gzip   Compression = "gzip"
	None   Compression = "none"
)

func (c Compression) codec() (format.CompressionCodec, error) {
	switch c {
	case Snappy, "":
		return format.Snappy, nil
	case Zstd:
		return format.Zstd, nil
	case Gzip:
		return format.Gzip, nil
	case None:
		return format.Uncompressed, nil
	}
	return 0, table.Usagef("unknown compression %q: use %s, %s, %s or %s", string(c), Snappy, Zstd, Gzip, None)
}

// pieceSize is the most that is compressed at once, so that a huge value needs
// no buffer of its own size.
const pieceSize = 1 << 20

// compressor compresses one page at a time.
type compressor struct {
	codec format.CompressionCodec
	// block is the scratch space of Snappy.
	block []byte
	// stream serves gzip and Zstandard. It is large, so it is made on first use.
	stream streamCompressor
}

type streamCompressor interface {
	io.WriteCloser
	Reset(w io.Writer)
}

// compress writes the compressed form of a page's levels, values and tail to w.
// holdsIntegers says that the values are plain integers of 64 bits.
func (c *compressor) compress(w io.Writer, content parts, holdsIntegers bool) error {
	switch c.codec {
	case format.Uncompressed:
		return content.writeTo(w)
	case format.Snappy:
		return c.compressSnappy(w, content, holdsIntegers)
	default:
		return c.compressStream(w, content)
	}
}

// compressSnappy writes one Snappy block. A block is its uncompressed length and
// then elements that only refer backwards. So the pieces can be compressed as blocks
// of their own, and joined by leaving out their lengths.
func (c *compressor) compressSnappy(w io.Writer, content parts, holdsIntegers bool) error {
	c.block = binary.AppendUvarint(c.block[:0], uint64(content.size()))
	if _, err := w.Write(c.block); err != nil {
		return err
	}
	const valuesPart = 1
	for i, part := range content {
		for piece := range slices.Chunk(part, pieceSize) {
			if _, err := w.Write(c.snappyElements(piece, holdsIntegers && i == valuesPart)); err != nil {
				return err
			}
		}
	}
	return nil
}

// snappyElements returns those of a piece, which are valid until the next call.
func (c *compressor) snappyElements(piece []byte, holdsIntegers bool) []byte {
	if holdsIntegers {
		var ok bool
		c.block, ok = appendSnappyWords(c.block[:0], piece)
		if ok {
			return c.block
		}
	}
	c.block = slices.Grow(c.block[:0], s2.MaxEncodedLen(len(piece)))
	c.block = s2.EncodeSnappy(c.block[:cap(c.block)], piece)
	_, lengthBytes := binary.Uvarint(c.block)
	return c.block[lengthBytes:]
}

func (c *compressor) compressStream(w io.Writer, content parts) error {
	if c.stream == nil {
		stream, err := newStreamCompressor(c.codec)
		if err != nil {
			return err
		}
		c.stream = stream
	}
	c.stream.Reset(w)
	if err := content.writeTo(c.stream); err != nil {
		return err
	}
	return c.stream.Close()
}

func newStreamCompressor(codec format.CompressionCodec) (streamCompressor, error) {
	if codec == format.Gzip {
		return gzip.NewWriter(nil), nil
	}
	// Each encoder has a compressor of its own, so one goroutine is enough. An empty
	// page must still become a frame.
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(pieceSize), zstd.WithZeroFrames(true))
}
