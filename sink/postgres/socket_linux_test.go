package postgres

import (
	"net"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// dial connects to a new listener with the dialer that a URL's query asks for.
func dial(t *testing.T, network, address, query string) (net.Conn, error) {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	config, err := parseFirst("postgres://127.0.0.1/db?" + query)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := config.DialFunc(t.Context(), network, listener.Addr().String())
	if err == nil {
		t.Cleanup(func() { _ = conn.Close() })
	}
	return conn, err
}

func TestSocketOptions(t *testing.T) {
	for _, c := range []struct {
		query               string
		level, option, want int
	}{
		{"", unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1},
		{"keepalives=0", unix.SOL_SOCKET, unix.SO_KEEPALIVE, 0},
		{"keepalives_idle=31", unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, 31},
		{"keepalives_interval=7", unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, 7},
		{"keepalives_count=4", unix.IPPROTO_TCP, unix.TCP_KEEPCNT, 4},
		{"tcp_user_timeout=9000", unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, 9000},
	} {
		conn, err := dial(t, "tcp", "127.0.0.1:0", c.query)
		if err != nil {
			t.Fatal(err)
		}
		socket, err := conn.(syscall.Conn).SyscallConn()
		if err != nil {
			t.Fatal(err)
		}
		err = socket.Control(func(fd uintptr) {
			if got, err := unix.GetsockoptInt(int(fd), c.level, c.option); got != c.want {
				t.Errorf("%s: got %d, want %d: %v", c.query, got, c.want, err)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestRequirePeer(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Skip(err)
	}
	if _, err := dial(t, "unix", filepath.Join(t.TempDir(), "s"), "tcp_user_timeout=1&requirepeer="+me.Username); err != nil {
		t.Error(err)
	}
	_, err = dial(t, "unix", filepath.Join(t.TempDir(), "s"), "requirepeer=not"+me.Username)
	if err == nil || !strings.Contains(err.Error(), "requirepeer") {
		t.Error(err)
	}
}
