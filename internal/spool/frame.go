package spool

import (
	"encoding/binary"
	"hash/crc32"
)

// A segment is a row of frames, each with one record:
//
//	checksum (4 bytes) | length of the record (4) | guard (4) | record
//
// Numbers are little-endian. The checksum is the CRC-32C of the spool's id and the
// rest of the frame. With the id in it, nothing inside a record can pass for a frame,
// and neither can the zeros that a power cut may leave.
//
// The guard is the length XOR the CRC-32C of the id. Without it, the search for the
// next frame in a large, torn record would sum up megabytes at every other byte.
const frameHead = 12

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Frames gathers records that are written together. Its zero value is empty.
type Frames struct {
	data  []byte
	count int64
}

// Add adds a record, which is a head and a body in a row.
func (f *Frames) Add(head, body []byte) {
	// The spool fills in the checksum and the guard.
	var frame [frameHead]byte
	binary.LittleEndian.PutUint32(frame[4:], uint32(len(head)+len(body)))
	f.data = append(f.data, frame[:]...)
	f.data = append(f.data, head...)
	f.data = append(f.data, body...)
	f.count++
}

// Size returns the bytes that the records will take in the spool.
func (f *Frames) Size() int { return len(f.data) }

func (f *Frames) fillInChecksums(seed uint32) {
	for rest := f.data; len(rest) > 0; {
		length := binary.LittleEndian.Uint32(rest[4:])
		end := frameHead + length
		binary.LittleEndian.PutUint32(rest[8:], length^seed)
		binary.LittleEndian.PutUint32(rest, crc32.Update(seed, castagnoli, rest[4:end]))
		rest = rest[end:]
	}
}

func (f *Frames) clear() {
	f.data, f.count = f.data[:0], 0
	if cap(f.data) > 2*largestSegment {
		f.data = nil // One huge record must not keep its memory for ever.
	}
}

// eachRecord calls found with each sound record of a segment and the end of its
// frame. It returns the number of bytes that belong to no sound frame.
func eachRecord(segment []byte, seed uint32, found func(record []byte, end int)) (damaged int) {
	for at := 0; at < len(segment); {
		record, ok := firstRecord(segment[at:], seed)
		if !ok {
			// The length cannot be trusted, so the next frame may start at any byte.
			damaged++
			at++
			continue
		}
		at += frameHead + len(record)
		found(record, at)
	}
	return damaged
}

func firstRecord(frames []byte, seed uint32) (record []byte, ok bool) {
	if len(frames) < frameHead {
		return nil, false
	}
	length := binary.LittleEndian.Uint32(frames[4:])
	guard := binary.LittleEndian.Uint32(frames[8:])
	if guard != length^seed || length == 0 || uint64(length) > uint64(len(frames)-frameHead) {
		return nil, false
	}
	end := frameHead + int(length)
	if crc32.Update(seed, castagnoli, frames[4:end]) != binary.LittleEndian.Uint32(frames) {
		return nil, false
	}
	return frames[frameHead:end:end], true
}
