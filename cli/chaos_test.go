//go:build unix

package cli

import (
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/unnest/unnest/internal/testkit/testenv"
)

// The whole proof is go test ./cli -run Chaos -chaos.blows 50.
var chaosBlows = flag.Int("chaos.blows", 12, "how often each chaos test kills or stops something")

// chaosSource is the input of a feed under chaos. Its functions are called one at a time.
type chaosSource struct {
	// args are the input, and the flags that go with it.
	args string
	// send returns once the source has some records for certain. Each is JSON with a
	// number n. It is called from a goroutine that must not end the test.
	send func(records []string)
	// upset, if set, restarts the broker or rotates the files.
	upset func()
	// ready, if set, reports whether the first process has got so far that what is sent
	// from now on will reach it.
	ready func() bool
	// prime says that the first record must have been committed before any blow.
	prime bool
	// apart, if set, is a column that tells apart the copies which the source may make
	// of a record. Otherwise no record may be doubled.
	apart string
}

// chaosDestination holds the table t.
type chaosDestination struct {
	args string
	// rows returns a line for each row with some columns, joined by |. It returns
	// nothing while there is no table.
	rows func(columns ...string) []string
	// server is nil unless there is one to stop.
	server *testenv.PostgresServer
}

// chaosDestinations make a destination in the working folder.
var chaosDestinations = map[string]func(*testing.T) chaosDestination{
	"sqlite": func(t *testing.T) chaosDestination {
		return chaosDestination{args: "-o x.sqlite", rows: func(columns ...string) []string { return sqliteRows(t, selectFromT(columns)) }}
	},
	"postgres": func(t *testing.T) chaosDestination {
		server, psql := testenv.OwnPostgres(t), testenv.Tool(t, "psql")
		rows := func(columns ...string) []string {
			return outputLines(t, psql, server.URL, "-Atc", selectFromT(columns))
		}
		return chaosDestination{args: "-o " + server.URL, rows: rows, server: server}
	},
	"delta": func(t *testing.T) chaosDestination {
		reader := testenv.Delta(t)
		lake, err := filepath.Abs("lake")
		equal(t, err, nil)
		rows := func(columns ...string) (lines []string) {
			answer, _ := reader.Ask(lake, "select concat_ws('|', "+strings.Join(columns, ", ")+") from t") // The table may not be there yet.
			for _, row := range answer {
				lines = append(lines, *row[0])
			}
			return lines
		}
		return chaosDestination{args: "-o lake/ --to delta", rows: rows}
	},
}

func selectFromT(columns []string) string { return "select " + strings.Join(columns, ", ") + " from t" }

// sqliteRows queries x.sqlite, and returns nothing if that fails.
func sqliteRows(t *testing.T, sql string) []string {
	if _, err := os.Stat("x.sqlite"); err != nil {
		return nil // The client would make it.
	}
	return outputLines(t, testenv.Tool(t, "sqlite3"), "-cmd", ".timeout 30000", "x.sqlite", sql)
}

func outputLines(t *testing.T, program string, args ...string) []string {
	out, _ := exec.CommandContext(t.Context(), program, args...).Output() // The table may not be there yet.
	return strings.FieldsFunc(string(out), func(c rune) bool { return c == '\n' })
}

// chaos is one feed that is being knocked about.
type chaos struct {
	t       *testing.T
	source  chaosSource
	to      chaosDestination
	process *liveProcess
	// mu is held while the source is in use, and guards sent.
	mu   sync.Mutex
	sent int
}

// runChaos sends numbered records into the named one of [chaosDestinations]. At random
// moments it kills unnest with -9, upsets the source and stops PostgreSQL. In the end
// each record must be there, and only once. newSource is called in a new working folder.
func runChaos(t *testing.T, destination string, newSource func(*testing.T) chaosSource) {
	enter(t)
	c := &chaos{t: t, to: chaosDestinations[destination](t), source: newSource(t)}
	c.start()
	if c.source.ready != nil {
		testenv.Await(t, "the feed to be ready", c.source.ready)
	}
	if c.source.prime {
		c.send(1)
		testenv.Await(t, "the first record", func() bool { return len(c.to.rows("n")) > 0 })
	}
	stopSending := c.keepSending()
	defer stopSending()
	for range *chaosBlows {
		time.Sleep(rand.N(250 * time.Millisecond))
		c.strike()
	}
	if c.to.server != nil {
		c.to.server.Start()
	}
	stopSending()

	// This process must outlast all that has happened, and write what is left.
	c.send(1)
	testenv.Await(t, "all "+strconv.Itoa(c.sent)+" records", func() bool {
		c.checkAlive()
		return countDistinct(c.to.rows("n")) >= c.sent
	})
	c.kill()
	c.check()
}

func (c *chaos) start() { c.process = startFeed(c.t, "--table t "+c.to.args+" "+c.source.args) }

// kill fails the test if the process has ended by itself.
func (c *chaos) kill() {
	_ = c.process.cmd.Process.Signal(syscall.SIGKILL) // The status tells if it was too late.
	c.process.wait(-1)
}

func (c *chaos) checkAlive() {
	if strings.Contains(c.process.messages.String(), "unnest: ") {
		c.t.Fatalf("the feed has ended:\n%s", &c.process.messages)
	}
}

func (c *chaos) strike() {
	server := c.to.server
	blows := []func(){func() {
		c.kill()
		c.start()
	}}
	if c.source.upset != nil {
		blows = append(blows, blows[0], func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.source.upset()
		})
	}
	if server != nil {
		// It stays down until the next blow, which may well be a kill.
		blows = append(blows, []func(){server.Stop, server.Crash}[rand.N(2)])
	}
	blow := rand.N(len(blows))
	blows[blow]()
	if server != nil && blow < len(blows)-1 {
		server.Start()
	}
}

func (c *chaos) keepSending() (stop func()) {
	done := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(rand.N(20 * time.Millisecond)):
				c.send(1 + rand.N(30))
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		sender.Wait()
	})
}

func (c *chaos) send(count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	records := make([]string, count)
	for i := range records {
		records[i] = `{"n":` + strconv.Itoa(c.sent) + `,"machine":{"state":"running"}}`
		c.sent++
	}
	c.source.send(records)
}

func (c *chaos) check() {
	columns := []string{"n"}
	if c.source.apart != "" {
		columns = append(columns, c.source.apart)
	}
	rows := c.to.rows(columns...)
	numbers := make([]string, len(rows))
	for i, row := range rows {
		numbers[i], _, _ = strings.Cut(row, "|")
	}
	lost, doubled := c.sent-countDistinct(numbers), len(rows)-countDistinct(rows)
	c.t.Logf("%d records gave %d rows", c.sent, len(rows))
	if lost != 0 || doubled != 0 {
		c.t.Errorf("%d are lost and %d doubled", lost, doubled)
	}
}

func countDistinct(texts []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(texts))))
}
