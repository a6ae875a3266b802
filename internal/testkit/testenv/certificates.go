package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certificates writes NAME.pem and NAME.key into a folder for an authority, ca, and
// for the server and the client on 127.0.0.1 that it has signed.
func Certificates(t testing.TB, folder string) {
	t.Helper()
	var authority *x509.Certificate
	var authorityKey *ecdsa.PrivateKey
	for _, name := range []string{"ca", "server", "client"} {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			t.Fatal(err)
		}
		template := &x509.Certificate{
			Subject:               pkix.Name{CommonName: name},
			IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
			NotBefore:             time.Now().Add(-time.Hour),
			NotAfter:              time.Now().Add(24 * time.Hour),
			BasicConstraintsValid: true,
			IsCA:                  authority == nil,
		}
		if authority == nil {
			authority, authorityKey = template, key
		}
		certificate, signErr := x509.CreateCertificate(rand.Reader, template, authority, key.Public(), authorityKey)
		private, keyErr := x509.MarshalPKCS8PrivateKey(key)
		write := func(ending, kind string, content []byte) error {
			return os.WriteFile(filepath.Join(folder, name+ending), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600)
		}
		if err := errors.Join(signErr, keyErr, write(".pem", "CERTIFICATE", certificate), write(".key", "PRIVATE KEY", private)); err != nil {
			t.Fatal(err)
		}
	}
}
