package testenv

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// PostgresServer is a PostgreSQL server that a test may stop.
type PostgresServer struct {
	// URL names an empty database.
	URL     string
	process process
}

// OwnPostgres starts a server that lasts as long as the test.
func OwnPostgres(t testing.TB) *PostgresServer {
	t.Helper()
	initdb, postgres := Tool(t, "initdb"), Tool(t, "postgres")
	// Another user could not enter the test's own folder.
	home, err := os.MkdirTemp("", "unnest-postgres-") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	var as []string
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root.
		as = []string{Tool(t, "setpriv"), "--reuid=nobody", "--regid=65534", "--clear-groups"}
		Output(t, "chown", "nobody", home)
	}

	data := filepath.Join(home, "data")
	create := slices.Concat(as, []string{initdb, "--pgdata", data, "--username=unnest", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"})
	Output(t, create[0], create[1:]...)
	port := FreePort(t)
	serve := slices.Concat(as, []string{postgres, "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "fsync=off", "-c", "shared_buffers=16MB"})
	s := &PostgresServer{
		URL:     "postgres://unnest@127.0.0.1:" + port + "/postgres",
		process: process{t: t, args: serve, port: port, log: filepath.Join(home, "log")},
	}
	t.Cleanup(s.Crash)
	s.Start()
	return s
}

// Start returns once the server takes connections. It does nothing if that runs.
func (s *PostgresServer) Start() {
	t := s.process.t
	s.process.start()
	Await(t, "PostgreSQL to recover", func() bool {
		conn, err := pgx.Connect(t.Context(), s.URL)
		return err == nil && conn.Close(t.Context()) == nil
	})
}

// Stop ends all sessions, and shuts the server down in good order.
func (s *PostgresServer) Stop() { s.process.stop(syscall.SIGINT) }

// Crash ends the server at once, so that it must recover when it starts.
func (s *PostgresServer) Crash() { s.process.stop(syscall.SIGQUIT) }
