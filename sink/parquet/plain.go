package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/vector"
)

// encodePlain turns the values of a page into Parquet's plain encoding. That is
// never larger, so it works in place.
func encodePlain(physical format.Type, values []byte) []byte {
	switch physical {
	case format.Int32:
		return narrowWords(values)
	case format.Boolean:
		return packBools(values)
	case format.FixedLenByteArray:
		return dropLengths(values, vector.WideSize)
	default:
		// Words, and texts behind their lengths, are plain as they are.
		return values
	}
}

// narrowWords turns words into 32-bit integers.
func narrowWords(values []byte) []byte {
	words := unsafecast.Slice[int64](values)
	narrow := unsafecast.Slice[int32](values)[:len(words)]
	for i, word := range words {
		narrow[i] = int32(word)
	}
	return unsafecast.Slice[byte](narrow)
}

// packBools turns words, which are 0 or 1, into bits, the lowest first.
func packBools(values []byte) []byte {
	words := unsafecast.Slice[uint64](values)
	packed := values[:0]
	for ; len(words) >= 8; words = words[8:] {
		bits := words[0] | words[1]<<1 | words[2]<<2 | words[3]<<3 | words[4]<<4 | words[5]<<5 | words[6]<<6 | words[7]<<7
		packed = append(packed, byte(bits))
	}
	if len(words) == 0 {
		return packed
	}
	var last byte
	for i, word := range words {
		last |= byte(word) << i
	}
	return append(packed, last)
}

// dropLengths removes the lengths before texts that all have the given length.
func dropLengths(values []byte, length int) []byte {
	texts := values[:0]
	for value := range slices.Chunk(values, lengthSize+length) {
		texts = append(texts, value[lengthSize:]...)
	}
	return texts
}

// decodePlain appends so many plain values as a vector holds them. Spans refer to data.
func decodePlain(dst []uint64, physical format.Type, data []byte, count int) []uint64 {
	at := 0
	for i := range count {
		var value uint64
		switch physical {
		case format.Boolean:
			value = uint64(data[i/8] >> (i % 8) & 1)
		case format.Int32:
			value = uint64(int32(binary.LittleEndian.Uint32(data[4*i:])))
		case format.FixedLenByteArray:
			value = literal.Span(i*vector.WideSize, vector.WideSize)
		case format.ByteArray:
			length := int(binary.LittleEndian.Uint32(data[at:]))
			value = literal.Span(at+lengthSize, length)
			at += lengthSize + length
		default:
			value = binary.LittleEndian.Uint64(data[wordSize*i:])
		}
		dst = append(dst, value)
	}
	return dst
}
