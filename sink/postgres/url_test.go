package postgres

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

func TestMalformedURLsAreNotShown(t *testing.T) {
	for _, address := range []string{
		"postgres://u:hush@hush@127.0.0.1/db",
		"postgres://u:12/hush@127.0.0.1/db",
		"postgres://u:12/a?hush=b@127.0.0.1/db",
		"postgres://u:hush%zz@127.0.0.1/db",
		"postgres://u:hush",
		"postgres://u:hush@127.0.0.1:port/db",
		"postgres://u:hush@[::1/db",
		"postgres://u:hush@127.0.0.1/db?sslmode=maybe",
		"postgres://127.0.0.1/db&password=hush",
		"postgres://127.0.0.1/db?user=u;password=hush",
		"postgres://127.0.0.1/db?Password=hush",
		"postgres://127.0.0.1/db?password=a&hush",
		"postgres://127.0.0.1?password=hush@hush",
		"postgres:/u:hush@127.0.0.1/db?a=b",
		"host=127.0.0.1 password=a hush",
	} {
		_, err := parseURL(address)
		if _, usage := errors.AsType[*table.UsageError](err); !usage || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

// Whatever a password holds, it is either read as one or the URL is refused.
func FuzzPasswordStaysInItsPlace(f *testing.F) {
	for _, seed := range []string{"", "@", "/", "?a=", "#", ":", "%", "%40", ",", "[", " "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		config, err := parseFirst("postgres://u:hush" + middle + "hush@127.0.0.1/db")
		shown := fmt.Sprint(err)
		if err == nil {
			shown = fmt.Sprint(config.User, config.Host, config.Database, config.RuntimeParams)
		}
		if strings.Contains(shown, "hush") {
			t.Error(shown)
		}
	})
}

func open(t *testing.T, address string) error {
	s := New(address, sink.Fail)
	defer s.Close()
	return s.Open(t.Context(), "t")
}

func TestWrongPassword(t *testing.T) {
	address, _ := url.Parse(testenv.Postgres(t))
	address.User = url.UserPassword(address.User.Username(), "hush@/hush")
	err := open(t, address.String())
	if err == nil || !strings.Contains(err.Error(), "password authentication failed") || strings.Contains(err.Error(), "hush") {
		t.Error(err)
	}
}

func TestVariablesFillTheURL(t *testing.T) {
	address, _ := url.Parse(testenv.Postgres(t))
	password, _ := address.User.Password()
	t.Setenv("PGHOST", address.Hostname())
	t.Setenv("PGPORT", address.Port())
	t.Setenv("PGUSER", address.User.Username())
	t.Setenv("PGPASSWORD", password)
	t.Setenv("PGDATABASE", address.Path[1:])
	if err := open(t, "postgres://"); err != nil {
		t.Error(err)
	}
	t.Setenv("PGOPTIONS", "-c search_path=missing")
	if err := open(t, "postgres://"); err == nil || !strings.Contains(err.Error(), "search path") {
		t.Error(err)
	}
}
