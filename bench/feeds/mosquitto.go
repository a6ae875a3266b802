package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// clientID names the session that holds the backlog.
const clientID = "bench"

// mosquitto times mosquitto_sub and then unnest, as each takes a backlog from a broker
// that keeps any number of messages.
func (b *bench) mosquitto(ctx context.Context) error {
	server, err := startMosquitto(ctx, b.folder, b.inflight)
	if err != nil {
		return err
	}
	defer server.stop()
	bursts := max(1, b.backlog/burst)
	messages := bursts * burst

	// In version 5 a client says how many messages may be on their way. mosquitto_sub
	// gets as many as unnest asks for.
	for _, version := range []struct {
		name  string
		flags []string
	}{
		{"5", []string{"-V", "5", "-D", "connect", "receive-maximum", "30000"}},
		{"3.1.1", []string{"-V", "311"}},
	} {
		if err := server.fill(ctx, bursts); err != nil {
			return err
		}
		start := time.Now()
		if err := server.subscribe(ctx, append(version.flags, "-C", strconv.Itoa(messages))...); err != nil {
			return err
		}
		alone := float64(messages) / time.Since(start).Seconds()
		fmt.Printf("MQTT %s, mosquitto_sub: %.0f messages/s\n", version.name, alone)

		for _, to := range b.destinations {
			if err := server.fill(ctx, bursts); err != nil {
				return err
			}
			url := fmt.Sprintf("mqtt://127.0.0.1:%s?client_id=%s&version=%s", server.port, clientID, version.name)
			result, err := b.newFeed(ctx, b.program, to, url, "--topic", topic).measure(messages, server.whenAcknowledged(messages))
			if err != nil {
				return err
			}
			fmt.Printf("MQTT %s to %s: %.0f%% of that: %s\n", version.name, to, 100*result.rate()/alone, result)
		}
	}
	if b.telegraf == "" {
		return nil
	}

	if err := server.fill(ctx, bursts); err != nil {
		return err
	}
	// A batch must fit in the window, or each would wait for Telegraf's timer.
	batch := min(telegrafBatch, b.inflight)
	input := fmt.Sprintf(telegrafMQTT, server.port, topic, clientID)
	result, err := b.measureTelegraf(ctx, input, batch, messages, server.whenAcknowledged(messages))
	if err != nil {
		return err
	}
	fmt.Printf("MQTT 3.1.1, Telegraf to parquet: %s\n", result)
	return nil
}

// broker is a process of mosquitto.
type broker struct {
	cmd  *exec.Cmd
	port string
}

func startMosquitto(ctx context.Context, folder string, inflight int) (*broker, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	_ = listener.Close() // It has only found a free port.
	configuration := filepath.Join(folder, "mosquitto.conf")
	settings := fmt.Sprintf("listener %s 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\nmax_inflight_messages %d\n", port, inflight)
	if err := os.WriteFile(configuration, []byte(settings), 0o600); err != nil {
		return nil, err
	}
	b := &broker{cmd: exec.CommandContext(ctx, "mosquitto", "-c", configuration), port: port}
	return b, b.cmd.Start()
}

func (b *broker) stop() {
	_ = b.cmd.Process.Kill()
	_ = b.cmd.Wait()
}

// connect returns a connection with a clean session, which ends any earlier one of the
// id. It gives a broker that has just started a few seconds to listen.
func (b *broker) connect(ctx context.Context, id string) (conn net.Conn, err error) {
	for range 100 {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+b.port)
		if err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	request := packets.ConnectPacket{ProtocolName: "MQTT", ProtocolVersion: 4, CleanSession: true, ClientIdentifier: id}
	request.MessageType = packets.Connect
	_ = request.Write(conn) // The read tells of a failure.
	_, err = packets.ReadPacket(conn)
	return conn, err
}

// subscribe runs mosquitto_sub on the session, and throws its output away.
func (b *broker) subscribe(ctx context.Context, flags ...string) error {
	session := []string{"-h", "127.0.0.1", "-p", b.port, "-i", clientID, "-c", "-q", "1", "-t", topic}
	cmd := exec.CommandContext(ctx, "mosquitto_sub", append(session, flags...)...)
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

// fill starts the session anew, with a backlog.
func (b *broker) fill(ctx context.Context, bursts int) error {
	conn, err := b.connect(ctx, clientID)
	if err != nil {
		return err
	}
	_ = conn.Close() // It has only ended the session before.
	if err := b.subscribe(ctx, "-E"); err != nil {
		return err
	}
	conn, err = b.connect(ctx, "publisher")
	if err != nil {
		return err
	}
	defer conn.Close()
	return publish(conn, bursts)
}

// whenAcknowledged returns a channel that is closed once the broker has read as many
// bytes as the acknowledgements of some messages have.
func (b *broker) whenAcknowledged(messages int) <-chan struct{} {
	bytesRead := func() int64 { return processFigure(b.cmd.Process.Pid, "io", "rchar:") }
	all := bytesRead() + int64(messages)*acknowledgementSize
	acknowledged := make(chan struct{})
	go func() {
		defer close(acknowledged)
		for bytesRead() < all {
			time.Sleep(5 * time.Millisecond)
		}
	}()
	return acknowledged
}
