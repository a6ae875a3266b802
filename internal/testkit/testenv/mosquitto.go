package testenv

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// Broker is an MQTT broker that a test has to itself. It keeps its sessions when it
// is stopped, and any number of messages for them.
type Broker struct {
	// URL names the port that anyone may use.
	URL     string
	process process
}

// Mosquitto starts a broker that lasts as long as the test. settings are further
// lines of its configuration, and may add listeners. They must not turn on
// per_listener_settings, under which Mosquitto 2.0 drops messages for a session that is away.
func Mosquitto(t testing.TB, settings ...string) *Broker {
	t.Helper()
	program := Tool(t, "mosquitto")
	home := t.TempDir()
	port := FreePort(t)
	lines := append([]string{
		"user root", // It matters only under root, which could not read its files as another user.
		"persistence true",
		"persistence_location " + home + "/",
		"max_queued_messages 0",
		"listener " + port + " 127.0.0.1",
		"allow_anonymous true",
	}, settings...)
	configuration := filepath.Join(home, "mosquitto.conf")
	if err := os.WriteFile(configuration, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	b := &Broker{
		URL:     "mqtt://127.0.0.1:" + port,
		process: process{t: t, args: []string{program, "-c", configuration}, port: port, log: filepath.Join(home, "log")},
	}
	t.Cleanup(b.Crash)
	b.Start()
	return b
}

// Start returns once the broker listens. It does nothing if that runs.
func (b *Broker) Start() { b.process.start() }

// Stop ends the broker after it has saved its sessions.
func (b *Broker) Stop() { b.process.stop(syscall.SIGTERM) }

// Crash ends the broker, which loses all that has happened since it was started.
func (b *Broker) Crash() { b.process.stop(syscall.SIGKILL) }

// Publish returns once the broker has acknowledged the payloads, at QoS 1. It may be
// called from any goroutine.
func (b *Broker) Publish(topic string, payloads ...string) { b.publish(topic, false, payloads) }

// Retain is Publish for a message that the broker retains.
func (b *Broker) Retain(topic, payload string) { b.publish(topic, true, []string{payload}) }

func (b *Broker) publish(topic string, retain bool, payloads []string) {
	if err := b.send(topic, retain, payloads); err != nil {
		b.process.t.Errorf("publish to %s: %v", topic, err)
	}
}

func (b *Broker) send(topic string, retain bool, payloads []string) error {
	conn, err := net.Dial("tcp", "127.0.0.1:"+b.process.port) //nolint:noctx // It is on loopback.
	if err != nil {
		return err
	}
	defer conn.Close()
	go func() {
		// A write that fails shows as an answer that is missing.
		requests := bufio.NewWriter(conn)
		connect := packets.ConnectPacket{ProtocolName: "MQTT", ProtocolVersion: 4, CleanSession: true}
		connect.MessageType = packets.Connect
		_ = connect.Write(requests)
		for i, payload := range payloads {
			publish := packets.PublishPacket{TopicName: topic, MessageID: uint16(i%65535 + 1), Payload: []byte(payload)}
			publish.FixedHeader = packets.FixedHeader{MessageType: packets.Publish, Qos: 1, Retain: retain}
			_ = publish.Write(requests)
		}
		_ = requests.Flush()
	}()

	answers := bufio.NewReader(conn)
	for i := range len(payloads) + 1 {
		if _, err := packets.ReadPacket(answers); err != nil {
			return fmt.Errorf("answer %d: %w", i, err)
		}
	}
	return nil
}
