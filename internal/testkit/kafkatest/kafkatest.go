// Package kafkatest runs a fake Kafka cluster on loopback, for tests.
package kafkatest

import (
	"context"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Cluster is a kfake cluster whose network can be cut.
type Cluster struct {
	*kfake.Cluster
	// Login has the options that a client of the test needs, such as a password.
	Login []kgo.Opt

	t        testing.TB
	producer *kgo.Client

	mu          sync.Mutex
	away        bool
	connections []net.Conn
}

// Start starts a cluster of three brokers, which ends with the test.
func Start(t testing.TB, options ...kfake.Opt) *Cluster {
	t.Helper()
	c := &Cluster{t: t}
	listen := func(network, address string) (net.Listener, error) {
		l, err := new(net.ListenConfig).Listen(t.Context(), network, address)
		return gate{l, c}, err
	}
	var err error
	c.Cluster, err = kfake.NewCluster(append(options, kfake.ListenFn(listen))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// Hosts returns the addresses of the brokers, as a URL lists them.
func (c *Cluster) Hosts() string { return strings.Join(c.ListenAddrs(), ",") }

// URL returns the URL of the cluster.
func (c *Cluster) URL() string { return "kafka://" + c.Hosts() }

// Client returns a client that sends each record to the partition that it names.
func (c *Cluster) Client(options ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	options = append(options, c.Login...)
	client, err := kgo.NewClient(append(options,
		kgo.SeedBrokers(c.ListenAddrs()...),
		kgo.DisableClientMetrics(),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.AlwaysRetryEOF(),
	)...)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(client.Close)
	return client
}

// Produce sends records, and waits until the cluster has them.
func (c *Cluster) Produce(records ...*kgo.Record) {
	c.t.Helper()
	if c.producer == nil {
		c.producer = c.Client()
	}
	if err := c.producer.ProduceSync(context.Background(), records...).FirstErr(); err != nil {
		c.t.Fatal(err)
	}
}

// Send sends payloads without keys to a partition.
func (c *Cluster) Send(topic string, partition int32, payloads ...string) {
	c.t.Helper()
	records := make([]*kgo.Record, len(payloads))
	for i, payload := range payloads {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(payload)}
	}
	c.Produce(records...)
}

// ForgetTopics makes the next records go to the topics as they are by then. It is
// needed after a topic has been made again or has got more partitions.
func (c *Cluster) ForgetTopics() { c.producer = nil }

// SetAway breaks all connections and refuses new ones, or takes them again.
func (c *Cluster) SetAway(away bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.away = away
	if away {
		for _, conn := range c.connections {
			_ = conn.Close() // It may be closed already.
		}
		c.connections = nil
	}
}

// gate is a listener that hangs up while its cluster is away.
type gate struct {
	net.Listener
	cluster *Cluster
}

func (g gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil || g.cluster.admits(conn) {
			return conn, err
		}
		_ = conn.Close()
	}
}

func (c *Cluster) admits(conn net.Conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.away {
		c.connections = append(c.connections, conn)
	}
	return !c.away
}
