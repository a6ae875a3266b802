package testenv

import (
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// Await returns once a condition holds, and fails the test if that takes minutes.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for pause := 5 * time.Millisecond; !holds(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// FreePort returns a port on loopback that nothing listens on. It lies below those
// that the system hands out, so that it is still free when a server restarts.
func FreePort(t testing.TB) string {
	t.Helper()
	for {
		port := strconv.Itoa(10000 + rand.IntN(20000))
		if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+port); err == nil {
			_ = listener.Close()
			return port
		}
	}
}

// process is a server that one test has to itself, and may stop and start.
type process struct {
	t    testing.TB
	args []string
	// port is where it listens on loopback, and log the file for its messages.
	port, log string
	cmd       *exec.Cmd
	exited    chan struct{}
}

func (p *process) start() {
	p.t.Helper()
	if p.cmd != nil {
		return
	}
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.Command(p.args[0], p.args[1:]...) //nolint:noctx // It is stopped in good order.
	cmd.Dir = os.TempDir()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	exited := make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // It ends by a signal.
		close(exited)
	}()

	Await(p.t, p.args[0]+" to listen", func() bool {
		select {
		case <-exited:
			text, _ := os.ReadFile(p.log)
			p.t.Fatalf("%s has ended:\n%s", p.args[0], text)
		default:
		}
		conn, err := new(net.Dialer).DialContext(p.t.Context(), "tcp", "127.0.0.1:"+p.port)
		return err == nil && conn.Close() == nil
	})
}

func (p *process) stop(signal os.Signal) {
	if p.cmd != nil {
		_ = p.cmd.Process.Signal(signal) // It may have ended already.
		<-p.exited
		p.cmd = nil
	}
}
