package backoff

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
)

// IsNetworkDown reports whether err says that a server could not be reached or has
// hung up. It is false where one side has refused the other's certificate.
func IsNetworkDown(err error) bool {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return false
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op != "remote error" // That is how an alert of TLS arrives.
	}
	// A name that is unknown counts too, as names are while a machine has no network.
	_, isLookup := errors.AsType[*net.DNSError](err)
	return isLookup || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded)
}
