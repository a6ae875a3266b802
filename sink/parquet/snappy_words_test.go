package parquet

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"
)

func TestIntegersAreSnappyToo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for stepBits := range 65 {
		for _, repeats := range []int{1, 3, 20} {
			var words []uint64
			for word := random.Uint64(); len(words) < 1000; word += random.Uint64() >> (64 - stepBits) {
				for range 1 + random.IntN(repeats) {
					words = append(words, word)
				}
			}
			content := parts{[]byte("odd"), unsafecast.Slice[byte](words), nil}
			var out bytes.Buffer
			if err := (&compressor{codec: format.Snappy}).compress(&out, content, true); err != nil {
				t.Fatal(err)
			}
			got, err := snappy.DecodeStrict(nil, out.Bytes())
			if err != nil || !bytes.Equal(got, bytes.Join(content, nil)) {
				t.Fatalf("steps of %d bits do not come back: %v", stepBits, err)
			}
			if stepBits <= 8 && out.Len() > 5*len(words) {
				t.Errorf("%d words with steps of %d bits take %d bytes", len(words), stepBits, out.Len())
			}
		}
	}
}
