package compress

import (
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// ReadGzip returns the content of what [NewGzip] has written. Its Close leaves r open.
func ReadGzip(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }

// ReadZstd returns the content of what [NewZstd] has written. Its Close leaves r open.
func ReadZstd(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}
