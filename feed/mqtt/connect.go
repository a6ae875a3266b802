package mqtt

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"

	"github.com/unnest/unnest/internal/plumbing/backoff"
)

const connectTimeout = 15 * time.Second

// errHungUp is what a broker may do at a version of MQTT that it does not know.
var errHungUp = errors.New("the broker hung up without an answer; if it always does, check whether the port is for mqtt:// or for mqtts://")

// connect returns a connection that the broker has accepted, in the first version
// of MQTT that it speaks.
func (s *session) connect(ctx context.Context) (c *connection, err error) {
	for _, p := range s.address.protocols {
		c, err = s.connectWith(ctx, p)
		if !errors.Is(err, errVersion) && !errors.Is(err, errHungUp) {
			break
		}
	}
	return c, err
}

func (s *session) connectWith(ctx context.Context, p protocol) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := s.dial(ctx)
	// That is how a port without TLS answers a handshake.
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		return nil, errHungUp
	}
	if err != nil {
		return nil, refusalUnlessDown(err)
	}
	c := &connection{session: s, conn: conn, protocol: p, wake: make(chan struct{}, 1)}
	c.packets.from = bufio.NewReaderSize(c, readBufferSize)

	keepOpen := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = c.greet()
	if !keepOpen() {
		err = fmt.Errorf("the broker does not answer: %w", ctx.Err())
	}
	if err != nil {
		_ = conn.Close() // The error says more.
		return nil, err
	}
	return c, nil
}

func (s *session) dial(ctx context.Context) (net.Conn, error) {
	if s.address.secure {
		return (&tls.Dialer{Config: s.tls}).DialContext(ctx, "tcp", s.address.hostAndPort)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", s.address.hostAndPort)
}

// refusalUnlessDown marks an error of TLS, or any other that is not the network's.
func refusalUnlessDown(err error) error {
	if backoff.IsNetworkDown(err) || errors.Is(err, context.Canceled) {
		return err
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		err = fmt.Errorf("%w; name the authority's certificate with option `tls_ca`", err)
	}
	return refusal{err}
}

// greet asks the broker for the session, and reads its answer.
func (c *connection) greet() error {
	var request bytes.Buffer
	if err := c.protocol.connect(&request, c.session.address); err != nil {
		return refusal{err}
	}
	// If this fails, the read tells why: a broker may have sent an alert of TLS.
	_, _ = c.conn.Write(request.Bytes())

	first, err := c.packets.from.Peek(1)
	switch {
	case backoff.IsNetworkDown(err):
		return errHungUp
	case err != nil:
		return refusal{fmt.Errorf("%w; the broker may want a certificate (option `tls_cert`), or another one", err)}
	case first[0] != v5.CONNACK<<4:
		return refusal{errors.New("the answer is not MQTT; check the port, and whether it is for mqtt:// or for mqtts://")}
	}
	answer, err := c.packets.next()
	if err != nil {
		return err
	}
	c.welcome, err = c.protocol.welcome(answer.body)
	return err
}
