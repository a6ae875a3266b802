package mqtt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	v5 "github.com/eclipse/paho.golang/packets"
)

// The packets that come and go for every message are read and written here, in
// place. They are alike in both versions, and the libraries would allocate and copy
// several times for each.

const (
	readBufferSize = 256 << 10
	longestBody    = 1<<28 - 1
)

var (
	pingRequest = []byte{v5.PINGREQ << 4, 0}
	farewell    = []byte{v5.DISCONNECT << 4, 0}

	errMalformed = errors.New("the broker has sent something that is not MQTT")
)

// packet is a packet from a broker. Its body lasts until the next is read.
type packet struct {
	kind, flags byte
	body        []byte
}

// packetReader reads one packet after another.
type packetReader struct {
	from *bufio.Reader
	body []byte
}

func (r *packetReader) next() (packet, error) {
	first, err := r.from.ReadByte()
	if err != nil {
		return packet{}, err
	}
	size, err := binary.ReadUvarint(r.from)
	if err != nil {
		return packet{}, err
	}
	if size > longestBody {
		return packet{}, errMalformed
	}
	if cap(r.body) > readBufferSize {
		r.body = nil // One huge message must not keep its memory for ever.
	}
	r.body = slices.Grow(r.body[:0], int(size))[:size]
	_, err = io.ReadFull(r.from, r.body)
	return packet{kind: first >> 4, flags: first & 0x0F, body: r.body}, err
}

// publication is a message as a broker sends it.
type publication struct {
	topic   string
	payload []byte
	// id is what acknowledges it, and is empty at QoS 0.
	id      []byte
	quality int
	// retained is set if it was sent because a subscription is new.
	retained, redelivered bool
}

func (p packet) publication(hasProperties bool) (publication, error) {
	m := publication{quality: int(p.flags >> 1 & 3), retained: p.flags&1 != 0, redelivered: p.flags&8 != 0}
	if len(p.body) < 2 || m.quality > exactlyOnce {
		return m, errMalformed
	}
	topicEnd := 2 + int(binary.BigEndian.Uint16(p.body))
	idEnd := topicEnd + 2*min(m.quality, 1)
	if idEnd > len(p.body) {
		return m, errMalformed
	}
	m.topic = string(p.body[2:topicEnd])
	m.id = p.body[topicEnd:idEnd]
	m.payload = p.body[idEnd:]
	if hasProperties {
		size, width := binary.Uvarint(m.payload)
		if width <= 0 || size > uint64(len(m.payload)-width) {
			return m, errMalformed
		}
		m.payload = m.payload[width+int(size):]
	}
	return m, nil
}

// appendAcknowledgement appends the packet that acknowledges m, if it needs one.
func (m publication) appendAcknowledgement(packets []byte) []byte {
	switch m.quality {
	case atLeastOnce:
		return append(packets, v5.PUBACK<<4, 2, m.id[0], m.id[1])
	case exactlyOnce:
		return append(packets, v5.PUBREC<<4, 2, m.id[0], m.id[1])
	}
	return packets
}

// appendCompletion appends the answer to p, with which a broker releases a message at QoS 2.
func (p packet) appendCompletion(packets []byte) ([]byte, error) {
	if len(p.body) < 2 {
		return packets, errMalformed
	}
	return append(packets, v5.PUBCOMP<<4, 2, p.body[0], p.body[1]), nil
}
