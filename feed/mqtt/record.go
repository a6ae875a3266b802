package mqtt

import (
	"encoding/binary"
	"time"
)

// record is a message as the spool has it:
//
//	microseconds since 1970 (8 bytes) | number (8) | length of the topic (2) | topic | payload
type record struct {
	received time.Time
	// number counts the messages of the run that received it, from 1.
	number  int64
	topic   string
	payload []byte
}

const headSize = 18

// appendHead appends all that comes before the payload.
func appendHead(head []byte, received time.Time, number int64, topic string) []byte {
	head = binary.LittleEndian.AppendUint64(head, uint64(received.UnixMicro()))
	head = binary.LittleEndian.AppendUint64(head, uint64(number))
	head = binary.LittleEndian.AppendUint16(head, uint16(len(topic)))
	return append(head, topic...)
}

func parseRecord(data []byte) (_ record, ok bool) {
	if len(data) < headSize {
		return record{}, false
	}
	topicEnd := headSize + int(binary.LittleEndian.Uint16(data[16:]))
	if topicEnd > len(data) {
		return record{}, false
	}
	return record{
		received: time.UnixMicro(int64(binary.LittleEndian.Uint64(data))),
		number:   int64(binary.LittleEndian.Uint64(data[8:])),
		topic:    string(data[headSize:topicEnd]),
		payload:  data[topicEnd:],
	}, true
}
