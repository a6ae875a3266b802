//go:build unix

package cli

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"
)

var (
	killRounds = flag.Int("kill.rounds", 40, "how often TestOnlyNewOutlastsKills starts runs and kills them")
	killSeed   = flag.Uint64("kill.seed", 1, "the seed of TestOnlyNewOutlastsKills")
)

// growingFiles writes numbered records to a log and a CSV file, and stops anywhere.
type growingFiles struct {
	*loader
	random *rand.Rand
	// unwritten holds the rest of each file's last record.
	unwritten map[string]string
	records   int
	rotations int
}

func (g *growingFiles) grow() {
	for _, file := range []struct{ name, format string }{{"d/app.log", "{\"n\":%d,\"l\":[1,2]}\n"}, {"d/rows.csv", "%d,\"[1,2]\"\n"}} {
		text := g.unwritten[file.name]
		for range 1 + g.random.IntN(200) {
			g.records++
			text += fmt.Sprintf(file.format, g.records)
		}
		end := len(text) - g.random.IntN(8)
		g.add(file.name, text[:end])
		g.unwritten[file.name] = text[end:]
	}
}

func (g *growingFiles) finishLines() {
	for name, rest := range g.unwritten {
		g.add(name, rest)
	}
	clear(g.unwritten)
}

func (g *growingFiles) rotate() {
	g.finishLines()
	g.rotations++
	g.rename("d/app.log", fmt.Sprint("d/app.log.", g.rotations))
	g.write("d/app.log", "")
}

func (g *growingFiles) start() *exec.Cmd {
	cmd := exec.CommandContext(g.t.Context(), "unnest", strings.Fields(g.command())...)
	cmd.Stderr = &strings.Builder{}
	equal(g.t, cmd.Start(), nil)
	return cmd
}

// checkEachOnce loads what is left, and looks for every record and its children.
func (g *growingFiles) checkEachOnce() {
	g.finishLines()
	run(g.t, g.command(), 0)
	n := g.records
	equal(g.t, g.db.askText(g.t, "select count(*), count(distinct n), max(n), (select count(*) from t__l) from t"), fmt.Sprintf("%d,%d,%d,%d", n, n, n, 2*n))
}

func newGrowingFiles(t *testing.T, db testDatabase) *growingFiles {
	g := &growingFiles{
		loader:    newLoader(t, db, "d --arrays tables"),
		random:    rand.New(rand.NewPCG(*killSeed, 0)),
		unwritten: map[string]string{},
	}
	g.write("d/rows.csv", "n,l\n")
	g.grow()
	return g
}

func TestOnlyNewOutlastsKills(t *testing.T) {
	onDatabasesAndDelta(t, func(t *testing.T, db testDatabase) {
		g := newGrowingFiles(t, db)
		// The time of life follows the time that a run needs, so that about half are killed.
		life := 20 * time.Millisecond
		killed := 0
		for range *killRounds {
			runs := []*exec.Cmd{g.start(), g.start()}
			for range 3 {
				time.Sleep(time.Duration(g.random.Int64N(int64(life / 2))))
				g.grow()
				if g.random.IntN(10) == 0 {
					g.rotate()
				}
			}
			for _, cmd := range runs {
				_ = cmd.Process.Kill() // It may have ended.
				_ = cmd.Wait()
				if cmd.ProcessState.Exited() {
					life -= life / 8
				} else {
					life += life / 8
					killed++
				}
			}
		}
		t.Logf("%d of %d runs were killed", killed, 2**killRounds)
		g.checkEachOnce()
	})
}

func TestOnlyNewRunsAtOnce(t *testing.T) {
	onDatabasesAndDelta(t, func(t *testing.T, db testDatabase) {
		g := newGrowingFiles(t, db)
		for range 5 {
			runs := []*exec.Cmd{g.start(), g.start(), g.start(), g.start()}
			for _, cmd := range runs {
				g.grow()
				if err := cmd.Wait(); err != nil {
					t.Fatal(err, cmd.Stderr)
				}
			}
		}
		g.checkEachOnce()
	})
}
