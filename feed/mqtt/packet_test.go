package mqtt

import (
	"bufio"
	"bytes"
	"strings"
	"testing"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"
	v3 "github.com/eclipse/paho.mqtt.golang/packets"
)

// FuzzPublications has Paho write a message in both versions, and follows it into the spool.
func FuzzPublications(f *testing.F) {
	f.Add("a/b", []byte(`{"n":1}`), "", byte(1))
	f.Add("", []byte{}, strings.Repeat("long", 100), byte(0))
	f.Add("ü", make([]byte, 20000), "text/plain", byte(2))
	f.Fuzz(func(t *testing.T, topic string, payload []byte, contentType string, quality byte) {
		if len(topic)+len(contentType) >= 1<<16 {
			return
		}
		quality %= 3
		var stream bytes.Buffer
		newer := v5.Publish{Topic: topic, Payload: payload, QoS: quality, PacketID: 0x0102, Properties: &v5.Properties{ContentType: contentType}}
		older := v3.PublishPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Publish, Qos: quality}, TopicName: topic, MessageID: 0x0102, Payload: payload}
		_, err := newer.WriteTo(&stream)
		if err != nil || older.Write(&stream) != nil {
			return // Paho does not write a topic that MQTT forbids.
		}

		reader := packetReader{from: bufio.NewReader(&stream)}
		for _, hasProperties := range []bool{true, false} {
			p, err := reader.next()
			if err != nil {
				t.Fatal(err)
			}
			m, err := p.publication(hasProperties)
			wantAnswer := []string{"", "\x40\x02\x01\x02", "\x50\x02\x01\x02"}[quality]
			if answer := string(m.appendAcknowledgement(nil)); err != nil || answer != wantAnswer {
				t.Fatalf("answered %q: %v", answer, err)
			}
			now := time.UnixMicro(1_900_000_000_000_001)
			r, ok := parseRecord(append(appendHead(nil, now, 7, m.topic), m.payload...))
			if !ok || r.topic != topic || !bytes.Equal(r.payload, payload) || !r.received.Equal(now) || r.number != 7 {
				t.Fatalf("spooled %+v", r)
			}
		}
	})
}

// FuzzBodies gives any bytes to each reader of a packet's body, and of the spool's records.
func FuzzBodies(f *testing.F) {
	for _, body := range []string{"", "\x00", "\x00\x00", "\x00\x01a\x00\x01\x00x", "\x00\x00\x03\x13\x00\x05", "\x00\x87", "\x00\x01\xff\xff\xff\x7f", "\x8e"} {
		f.Add(byte(2), []byte(body))
	}
	f.Fuzz(func(t *testing.T, flags byte, body []byte) {
		p := packet{flags: flags & 0x0F, body: body}
		for _, version := range []protocol{version5{}, version3{}} {
			m, err := p.publication(version.hasProperties())
			if err == nil && !bytes.HasSuffix(body, m.payload) {
				t.Errorf("the payload %q does not end the body", m.payload)
			}
			w, err := version.welcome(body)
			if err == nil && w.keepAlive < time.Second {
				t.Errorf("the connection would be kept alive for %s", w.keepAlive)
			}
			_, _ = version.granted(body)
		}
		_, _ = p.appendCompletion(nil)
		_, _ = parseRecord(body)
		if whyDismissed(body) == nil {
			t.Error("a dismissal has no reason")
		}
	})
}
