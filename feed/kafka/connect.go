package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

var (
	scramNames = []string{"scram-sha-512", "scram-sha-256"}
	// mechanismNames lists the ways to log in. PLAIN is last, as only it sends the password.
	mechanismNames = append(slices.Clone(scramNames), "plain")
)

// safeMechanisms returns those that are tried where the user has picked none. A
// password crosses the network in clear text only on request.
func (s *settings) safeMechanisms() []string {
	if s.tls != nil || !slices.ContainsFunc(s.seeds, isElsewhere) {
		return mechanismNames
	}
	return scramNames
}

// isElsewhere reports whether a broker may be on another machine.
func isElsewhere(seed string) bool {
	host, _, _ := net.SplitHostPort(seed)
	return host != "localhost" && !net.ParseIP(host).IsLoopback()
}

func (s *settings) mechanism(name string) sasl.Mechanism {
	switch name {
	case "scram-sha-512":
		return scram.Auth{User: s.user, Pass: s.password}.AsSha512Mechanism()
	case "scram-sha-256":
		return scram.Auth{User: s.user, Pass: s.password}.AsSha256Mechanism()
	default:
		return plain.Auth{User: s.user, Pass: s.password}.AsMechanism()
	}
}

// errRefused is in the error of a broker that is there, and does not let the client in.
var errRefused = errors.New("the broker refused the connection")

// connect returns a client that has reached a broker and logged in.
func (s *settings) connect(ctx context.Context) (*kgo.Client, error) {
	client, err := s.logIn(ctx)
	if errors.Is(err, errRefused) {
		// A broker that is shutting down can look the same, but not twice.
		return s.logIn(ctx)
	}
	return client, err
}

// logIn tries each mechanism, since a broker offers all that any of its users has.
func (s *settings) logIn(ctx context.Context) (*kgo.Client, error) {
	if s.user == "" {
		client, refused, err := s.open(ctx)
		if refused {
			return nil, fmt.Errorf("%w without a user; give one, and its password, in the URL or the environment", errRefused)
		}
		return client, err
	}
	for _, name := range s.mechanisms {
		client, refused, err := s.open(ctx, kgo.SASL(s.mechanism(name)))
		if errors.Is(err, kerr.IllegalSaslState) {
			return nil, fmt.Errorf("%w, as it takes no user and password on this port", errRefused)
		}
		if !refused {
			return client, err
		}
	}
	err := fmt.Errorf("%w for this user and password", errRefused)
	if slices.Equal(s.mechanisms, scramNames) {
		return nil, fmt.Errorf("%w; PLAIN was not tried, as it would send the password unencrypted: use kafkas://, or add ?sasl=plain", err)
	}
	return nil, err
}

// open makes a client with the options of a login, and tries it. It reports whether a broker turned its login down.
func (s *settings) open(ctx context.Context, options ...kgo.Opt) (_ *kgo.Client, refused bool, err error) {
	var greeted greeting
	options = append(options,
		kgo.SeedBrokers(s.seeds...),
		kgo.ClientID("unnest"),
		kgo.DisableClientMetrics(),
		kgo.WithHooks(&greeted),
		kgo.DialTimeout(5*time.Second),
		// The reader does the waiting. These retries only lead past seeds that are down.
		kgo.RequestRetries(len(s.seeds)),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
		// A broker sends one record batch whatever its size, and this is the most that franz-go takes.
		kgo.BrokerMaxReadBytes(1<<30),
	)
	if s.tls != nil {
		options = append(options, kgo.DialTLSConfig(s.tls))
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, false, err
	}
	if _, err := s.askForMetadata(ctx, client); err != nil {
		client.Close()
		// Some brokers hang up in place of an answer.
		hungUp := greeted.Load() && errors.Is(err, io.EOF)
		return nil, hungUp || isLoginError(err), err
	}
	return client, false, nil
}

// greeting is set once a broker has answered the first request of a connection,
// which needs no login.
type greeting struct{ atomic.Bool }

// OnBrokerRead implements [kgo.HookBrokerRead].
func (g *greeting) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if key == kmsg.ApiVersions.Int16() && err == nil {
		g.Store(true)
	}
}

func isLoginError(err error) bool {
	return errors.Is(err, kerr.SaslAuthenticationFailed) || errors.Is(err, kerr.UnsupportedSaslMechanism)
}

// lasts reports whether an error would only come again, however long one waited.
func lasts(err error) bool {
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		// The protocol does not call these retriable, but a broker gives them while it restarts.
		passes := code == kerr.UnknownServerError || code == kerr.BrokerNotAvailable || code == kerr.RebootstrapRequired
		return !code.Retriable && !passes
	}
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	network, fromNetwork := errors.AsType[*net.OpError](err)
	isAlert := fromNetwork && network.Op == "remote error" // So crypto/tls names an alert.
	return errors.Is(err, errRefused) || isUntrusted || isNotTLS || isAlert
}
