package mqtt

import (
	"cmp"
	"context"
	"io"
	"net"
	"sync"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
	"github.com/unnest/unnest/internal/spool"
)

// farewellTimeout is how long the broker gets to read the last acknowledgements.
const farewellTimeout = 2 * time.Second

// connection is one connection to a broker. One goroutine receives and spools,
// while another syncs the spool and acknowledges:
//
//	receive ─▶ frames ─▶ spool.Write ─▶ spooled ─▶ spool.Sync ─▶ acknowledge
//
// So a sync serves all the messages that arrived during the one before it.
type connection struct {
	session  *session
	conn     net.Conn
	protocol protocol
	welcome  welcome
	packets  packetReader
	// ctx ends the receiving. It is nil until the broker has accepted the connection.
	ctx context.Context //nolint:containedctx // Read takes none.

	// frames has the messages that have yet to be spooled, and received their acknowledgements.
	frames   spool.Frames
	received []byte
	head     []byte
	// now is when the last bytes arrived.
	now time.Time

	mu sync.Mutex
	// spooled has the acknowledgements that wait for a sync, and wake a signal if there are any.
	spooled []byte
	wake    chan struct{}
}

// Read reads from the broker. It may have to wait, so it first spools what has
// been received, and it takes nothing while the spool is full.
func (c *connection) Read(p []byte) (int, error) {
	if c.ctx != nil {
		if err := c.spoolReceived(); err != nil {
			return 0, err
		}
		if err := c.session.spool.AwaitRoom(c.ctx); err != nil {
			return 0, err
		}
		// The broker answers each ping, so a longer silence means that it is gone.
		if err := c.conn.SetReadDeadline(time.Now().Add(c.welcome.keepAlive)); err != nil {
			return 0, err
		}
		// The new deadline may have undone the one that was to end the receiving.
		if err := c.ctx.Err(); err != nil {
			return 0, err
		}
	}
	n, err := c.conn.Read(p)
	c.now = time.Now()
	return n, err
}

// serve takes messages until ctx ends or the connection fails, and closes it.
func (c *connection) serve(ctx context.Context) error {
	defer c.conn.Close()
	receiving, stopReceiving := context.WithCancel(ctx)
	defer stopReceiving()
	c.ctx = receiving
	if err := c.session.subscribe(c); err != nil {
		return err
	}

	var helpers sync.WaitGroup
	var ackErr error
	helpers.Go(func() {
		<-receiving.Done()
		_ = c.conn.SetReadDeadline(time.Now()) // This ends a read that waits.
	})
	helpers.Go(func() {
		defer stopReceiving()
		ackErr = c.keepAcknowledging(receiving)
	})
	err := c.receive()
	// Messages at QoS 0 would not come again, so they are spooled whatever has happened.
	spoolErr := c.spoolReceived()
	stopReceiving()
	helpers.Wait()

	if ctx.Err() != nil && spoolErr == nil && ackErr == nil {
		c.takeLeave()
	}
	if isRefusal(err) {
		return err
	}
	return cmp.Or(spoolErr, ackErr, err)
}

func (c *connection) receive() error {
	for {
		p, err := c.packets.next()
		if err != nil {
			return err
		}
		switch p.kind {
		case v5.PUBLISH:
			err = c.take(p)
		case v5.PUBREL:
			c.received, err = p.appendCompletion(c.received)
		case v5.SUBACK:
			err = c.session.subscribed(c.protocol, p.body)
		case v5.UNSUBACK:
			err = c.session.answered()
		case v5.DISCONNECT:
			err = whyDismissed(p.body)
		case v5.PINGRESP:
		default:
			err = errMalformed
		}
		if err != nil {
			return err
		}
	}
}

func (c *connection) take(p packet) error {
	m, err := p.publication(c.protocol.hasProperties())
	if err != nil {
		return err
	}
	if c.session.wants(m) {
		c.session.count++
		c.head = appendHead(c.head[:0], c.now, c.session.count, m.topic)
		c.frames.Add(c.head, m.payload)
	}
	c.received = m.appendAcknowledgement(c.received)
	return nil
}

// spoolReceived writes what has been received, and queues its acknowledgements.
func (c *connection) spoolReceived() error {
	acknowledgements := c.received
	c.received = c.received[:0]
	written := c.frames.Size() + len(acknowledgements)
	if err := c.session.spool.Write(c.ctx, &c.frames); err != nil {
		return refusalUnlessFull(err)
	}
	if written == 0 {
		return nil
	}
	c.mu.Lock()
	c.spooled = append(c.spooled, acknowledgements...)
	c.mu.Unlock()
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return nil
}

// refusalUnlessFull marks a failure of the spool, unless it only lacks room.
func refusalUnlessFull(err error) error {
	if tempfile.IsDiskFull(err) {
		return err
	}
	return refusal{err}
}

// keepAcknowledging also sends the pings, which must go on while the spool is full.
func (c *connection) keepAcknowledging(ctx context.Context) error {
	pings := time.NewTicker(c.welcome.keepAlive / 3)
	defer pings.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-pings.C:
			err = c.send(pingRequest)
		case <-c.wake:
			err = c.acknowledge()
		}
		if err != nil {
			return err
		}
	}
}

// acknowledge syncs the spool, and then acknowledges what was in it before.
func (c *connection) acknowledge() error {
	c.mu.Lock()
	acknowledgements := c.spooled
	c.spooled = nil
	c.mu.Unlock()
	if err := c.session.spool.Sync(); err != nil {
		return refusal{err}
	}
	return c.send(acknowledgements)
}

func (c *connection) send(packets []byte) error {
	if len(packets) == 0 {
		return nil
	}
	if err := c.conn.SetWriteDeadline(time.Now().Add(c.welcome.keepAlive)); err != nil {
		return err
	}
	_, err := c.conn.Write(packets)
	return err
}

// takeLeave acknowledges the last messages, so that the next run does not get them
// again. If that fails, it does get them, and so nothing is lost.
func (c *connection) takeLeave() {
	if c.acknowledge() != nil || c.send(farewell) != nil {
		return
	}
	// Closing a socket with unread bytes resets it, and the broker could then lose
	// what it has not read. So the broker must be the first to close.
	_ = c.conn.SetReadDeadline(time.Now().Add(farewellTimeout))
	_, _ = io.Copy(io.Discard, c.conn)
}
