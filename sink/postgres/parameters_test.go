package postgres

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/table"
)

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// show connects, and returns one of the server's settings.
func show(t *testing.T, address, setting string) string {
	t.Helper()
	d := &database{url: address}
	defer d.Close()
	if err := d.Open(t.Context()); err != nil {
		t.Fatal(err)
	}
	rows, err := d.Query(t.Context(), "SHOW "+setting)
	if err != nil {
		t.Fatal(err)
	}
	return rows[0][0]
}

// TestEveryParameterOfLibpq asks the installed libpq for its list, so that it
// fails when a new version brings a parameter that would go to the server.
func TestEveryParameterOfLibpq(t *testing.T) {
	const list = `import ctypes, glob, sys
class Option(ctypes.Structure):
    _fields_ = [(name, ctypes.c_char_p) for name in "abcdef"] + [("size", ctypes.c_int)]
for path in glob.glob(sys.argv[1] + "/../lib/libpq.so*")[:1]:
    defaults = ctypes.CDLL(path).PQconndefaults
    defaults.restype = ctypes.POINTER(Option)
    for option in defaults():
        if not option.a:
            break
        print(option.a.decode() + "=" + (option.c or b"").decode())`
	names := strings.Fields(testenv.Output(t, testenv.Python(t), "-c", list, filepath.Dir(testenv.Tool(t, "psql"))))
	if len(names) == 0 {
		t.Skip("libpq is not beside psql")
	}
	needValues := map[string]string{"connect_timeout=": "5", "sslcertmode=": "allow"}
	for _, parameter := range names {
		if parameter == "service=" {
			continue // It needs a file. See TestServiceFiles.
		}
		config, err := parseFirst("postgres://127.0.0.1/db?" + parameter + needValues[parameter])
		if err != nil {
			t.Errorf("%s: %v", parameter, err)
			continue
		}
		for name := range config.RuntimeParams {
			if name != "application_name" && name != "client_encoding" && name != "options" {
				t.Errorf("%s would go to the server", name)
			}
		}
	}
}

func TestParametersThatConnect(t *testing.T) {
	address := testenv.Postgres(t)
	for _, c := range []struct{ query, setting, want string }{
		{"keepalives=1&keepalives_idle=30&keepalives_interval=0&keepalives_count=3&tcp_user_timeout=9000", "application_name", "unnest"},
		{"keepalives=0&gssencmode=disable&gsslib=gssapi&gssdelegation=0&sslcompression=1&replication=false", "application_name", "unnest"},
		{"gssencmode=prefer&ssl_min_protocol_version=TLSv1.3&load_balance_hosts=random&requirepeer=nobody", "application_name", "unnest"},
		{"host=name.invalid&hostaddr=127.0.0.1&fallback_application_name=nightly", "application_name", "nightly"},
		{"host=&hostaddr=127.0.0.1&fallback_application_name=nightly&application_name=mine", "application_name", "mine"},
		{"client_encoding=auto", "client_encoding", "UTF8"},
		{"search_path=public&keepalives=1", "search_path", "public"},
	} {
		if got := show(t, address+"?"+c.query, c.setting); got != c.want {
			t.Errorf("%s: %s is %q, want %q", c.query, c.setting, got, c.want)
		}
	}
}

func TestParametersThatAreRefused(t *testing.T) {
	for _, query := range []string{
		"gssencmode=require", "gssencmode=hush", "replication=database", "oauth_client_secret=hush", "scram_client_key=hush",
		"sslcrl=hush&sslmode=verify-full", "sslcrldir=hush&sslmode=verify-ca", "requiressl=1&sslmode=disable",
		"keepalives=hush", "keepalives_idle=hush", "tcp_user_timeout=hush", "load_balance_hosts=hush",
		"hostaddr=hush", "hostaddr=127.0.0.1,127.0.0.2", "ssl_min_protocol_version=hush", "ssl_max_protocol_version=TLSv1.1",
	} {
		parameter, rest, _ := strings.Cut(query, "&")
		name, value, _ := strings.Cut(parameter, "=")
		check := func(t *testing.T, query string) {
			_, err := parseURL("postgres://127.0.0.1/db?" + query)
			if _, usage := errors.AsType[*table.UsageError](err); !usage || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "hush") {
				t.Errorf("%s: %v", query, err)
			}
		}
		check(t, query)
		if variable := parameterVariables[name]; variable != "" {
			t.Run(variable, func(t *testing.T) {
				t.Setenv(variable, value)
				check(t, rest)
			})
		}
	}
}

func TestDefaultRevocationList(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("APPDATA", t.TempDir())
	writeFile(t, defaultRevocationList(), "")
	for query, refused := range map[string]bool{"sslmode=verify-full": true, "sslmode=verify-full&sslcrl=": false, "sslmode=require": false} {
		if _, err := parseURL("postgres://127.0.0.1/db?" + query); (err != nil) != refused {
			t.Errorf("%s: %v", query, err)
		}
	}
}

// attempts lists where the driver would connect. A + marks TLS.
func attempts(config *pgconn.Config) string {
	var all []string
	for _, h := range hostsOf(config) {
		for _, attempt := range h {
			text := fmt.Sprint(attempt.Host, ":", attempt.Port)
			if usesTLS(attempt) {
				text += "+" + attempt.TLSConfig.ServerName
			}
			all = append(all, text)
		}
	}
	return strings.Join(all, " ")
}

// parseFirst is parseURL for hosts that share their password.
func parseFirst(address string) (*pgconn.Config, error) {
	configs, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	return configs[0], nil
}

func TestHosts(t *testing.T) {
	t.Setenv("PGHOST", "")
	t.Setenv("PGPASSWORD", "")
	t.Setenv("PGPASSFILE", writeFile(t, filepath.Join(t.TempDir(), "pgpass"), "db:*:*:*:named\n127.0.0.2:*:*:*:numeric\nlocalhost:*:*:*:local\n"))
	for address, want := range map[string]string{
		"db:1?hostaddr=127.0.0.2&sslmode=verify-full":      "named 127.0.0.2:1+db",
		"db:1,db:1?hostaddr=127.0.0.2,::1":                 "named 127.0.0.2:1+db 127.0.0.2:1 ::1:1+db ::1:1",
		"db:1,other:2?hostaddr=,127.0.0.3&requiressl=1":    "named db:1+db;  127.0.0.3:2+other",
		"?hostaddr=127.0.0.2,::1&port=1,2&sslmode=require": "numeric 127.0.0.2:1+;  ::1:2+",
		"%2Ftmp:1?hostaddr=127.0.0.2&sslmode=verify-full&": "numeric 127.0.0.2:1+127.0.0.2",
		"u:a?b@db:1/name?hostaddr=127.0.0.2&sslmode=allow": "a?b 127.0.0.2:1 127.0.0.2:1+db",
		"other:1,db:2,%2Ftmp:3?sslmode=disable":            " other:1; named db:2; local /tmp:3",
		"u:given@db:1,other:2?sslmode=disable":             "given db:1 other:2",
	} {
		configs, err := parseURL("postgres://" + address)
		var logins []string
		for _, config := range configs {
			logins = append(logins, config.Password+" "+attempts(config))
		}
		if got := strings.Join(logins, "; "); got != want || err != nil {
			t.Errorf("%s: got %s and %v, want %s", address, got, err, want)
		}
	}

	orders := map[string]bool{}
	for range 64 {
		config, err := parseFirst("postgres://a:1,b:2?load_balance_hosts=random")
		if err != nil {
			t.Fatal(err)
		}
		orders[attempts(config)] = true
	}
	if len(orders) != 2 || !orders["a:1+a a:1 b:2+b b:2"] || !orders["b:2+b b:2 a:1+a a:1"] {
		t.Errorf("the orders were %v", orders)
	}
}

// TestHandshake connects to a server that speaks only TLS 1.2, with a certificate
// for example.com. It is no database, so the best outcome is a finished handshake.
func TestHandshake(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	server.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, NextProtos: []string{"postgresql"}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	roots := writeFile(t, filepath.Join(t.TempDir(), "roots"), string(certificate))
	address := fmt.Sprintf("postgres://u@/db?hostaddr=127.0.0.1&port=%d&sslmode=verify-full&sslnegotiation=direct&sslrootcert=%s&",
		server.Listener.Addr().(*net.TCPAddr).Port, url.PathEscape(roots))
	for query, want := range map[string]string{
		"host=example.com":  "failed to receive message",
		"host=name.invalid": "not name.invalid",
		"host=example.com&ssl_min_protocol_version=TLSv1.3": "protocol version",
	} {
		if err := open(t, address+query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func TestServiceFiles(t *testing.T) {
	system := t.TempDir()
	t.Setenv("PGSYSCONFDIR", system)
	t.Setenv("PGSERVICEFILE", writeFile(t, filepath.Join(t.TempDir(), "services"), "[mine]\nhostaddr=127.0.0.2\nport=1\nkeepalives=1\nsslmode=disable\n"))
	t.Setenv("PGHOSTADDR", "127.0.0.4")
	writeFile(t, filepath.Join(system, "pg_service.conf"), "[shared]\nhostaddr=127.0.0.3\nport=2\nsslmode=disable\n")
	for service, want := range map[string]string{"mine": "127.0.0.2:1", "shared": "127.0.0.3:2"} {
		config, err := parseFirst("postgres://?service=" + service)
		if err != nil {
			t.Fatal(err)
		}
		if got := attempts(config); got != want {
			t.Errorf("%s: got %s, want %s", service, got, want)
		}
	}
}
