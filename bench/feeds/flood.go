package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	// acknowledgementSize is that of a PUBACK packet.
	acknowledgementSize = 4
	// A sender has at most two bursts that are not acknowledged.
	burst = 10_000
)

// flood times a feed whose broker is never the limit, so that each batch is a full one.
func (b *bench) flood(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	bursts := max(1, b.messages/burst)
	for _, to := range b.destinations {
		hasAll := make(chan struct{})
		go serveFlood(listener, bursts, hasAll)
		feed := b.newFeed(ctx, b.program, to, "mqtt://"+listener.Addr().String()+"?version=3.1.1", "--topic", topic)
		result, err := feed.measure(bursts*burst, hasAll)
		if err != nil {
			return err
		}
		fmt.Printf("flood to %s: %s\n", to, result)
	}
	return nil
}

// serveFlood plays the broker for one feed. A failure shows in that feed's count.
func serveFlood(listener net.Listener, bursts int, hasAll chan<- struct{}) {
	conn, err := listener.Accept()
	if err != nil {
		close(hasAll)
		return
	}
	defer conn.Close()
	const accepted, subscribed = "\x20\x02\x00\x00", "\x90\x03\x00\x01\x01"
	for _, answer := range []string{accepted, subscribed} {
		_, _ = packets.ReadPacket(conn)
		_, _ = io.WriteString(conn, answer)
	}
	_ = publish(conn, bursts)
	close(hasAll)
	_, _ = packets.ReadPacket(conn) // It is the feed's farewell.
}

// publish sends bursts of messages at QoS 1, and returns once all are acknowledged.
func publish(conn net.Conn, bursts int) error {
	var encoded [2]bytes.Buffer
	for n := range 2 * burst {
		message := packets.PublishPacket{TopicName: topic, MessageID: uint16(n + 1), Payload: appendReading(nil, n)}
		message.FixedHeader = packets.FixedHeader{MessageType: packets.Publish, Qos: 1}
		_ = message.Write(&encoded[n/burst]) // A buffer takes all.
	}
	answers := bufio.NewReader(conn)
	for i := range bursts + 1 {
		if i < bursts {
			if _, err := conn.Write(encoded[i%2].Bytes()); err != nil {
				return err
			}
		}
		if i > 0 {
			if err := awaitBurst(answers); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitBurst reads the acknowledgements of a burst, and passes over pings.
func awaitBurst(answers *bufio.Reader) error {
	for count := 0; count < burst; {
		head, err := answers.Peek(2)
		if err != nil {
			return err
		}
		if head[0]>>4 == packets.Puback {
			count++
		}
		if _, err := answers.Discard(2 + int(head[1])); err != nil {
			return err
		}
	}
	return nil
}
