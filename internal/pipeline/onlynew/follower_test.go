package onlynew

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/csv"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// rig is a log, its follower and a destination that keeps the lines.
type rig struct {
	t *testing.T
	// name is that of the log, which has a header if it is CSV.
	name      string
	follower  *Follower
	bytesRead atomic.Int64
	stored    table.Stored
	loaded    []string
	// written counts the records, and rotations the rotated files.
	written, rotations int
}

func newRig(t *testing.T, name string, room int64) *rig {
	t.Chdir(t.TempDir())
	r := &rig{t: t, name: name, stored: table.Stored{Tables: []table.Table{{}}}}
	r.restart(room)
	r.tick()
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) restart(room int64) {
	p, err := plan.Compile(spec.Default(), plan.Hooks{})
	r.must(err)
	formats, err := csv.Formats(csv.Options{})
	r.must(err)
	r.follower = NewFollower([]string{r.name}, source.Options{Formats: formats, BytesRead: &r.bytesRead}, Options{Plan: p, MaxRecordSize: 1 << 20})
	r.follower.room, r.follower.reach = room, room
	r.follower.Resume(r.stored)
	r.t.Cleanup(r.follower.Close)
}

func (r *rig) write(records int) {
	file, err := os.OpenFile(r.name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	r.must(err)
	info, err := file.Stat()
	r.must(err)
	var text bytes.Buffer
	format := "{\"n\":%d}\n"
	if strings.HasSuffix(r.name, ".csv") {
		format = "%d\n"
		if info.Size() == 0 {
			text.WriteString("n\n")
		}
	}
	for range records {
		fmt.Fprintf(&text, format, r.written)
		r.written++
	}
	_, err = text.WriteTo(file)
	r.must(errors.Join(err, file.Close()))
}

// shift frees the name of the first rotated file, and returns it.
func (r *rig) shift() string {
	for n := r.rotations; n > 0; n-- {
		r.must(os.Rename(fmt.Sprint(r.name, ".", n), fmt.Sprint(r.name, ".", n+1)))
	}
	r.rotations++
	return r.name + ".1"
}

func (r *rig) copyLog() {
	text, err := os.ReadFile(r.name)
	r.must(err)
	r.must(os.WriteFile(r.shift(), text, 0o600))
}

// linesOf returns the numbers in the records of an input.
func (r *rig) linesOf(in source.Input) ([]string, error) {
	var out source.Records
	if in.Text != nil {
		text, err := in.Text(r.t.Context())
		if err != nil {
			return nil, err
		}
		defer text.Close()
		out.Text, err = io.ReadAll(text)
		return numbersIn(out.Text), err
	}
	blocks, err := in.Blocks(r.t.Context())
	if err != nil {
		return nil, err
	}
	defer blocks.Close()
	for {
		block, err := blocks.Next()
		if errors.Is(err, io.EOF) {
			return numbersIn(out.Text), nil
		}
		if err != nil {
			return nil, err
		}
		r.must(block.Render(&out))
	}
}

func numbersIn(text []byte) []string {
	return strings.FieldsFunc(string(text), func(c rune) bool { return c < '0' || c > '9' })
}

// commit loads the first count inputs of a tick, and resumes unless that was all.
func (r *rig) commit(tick *Tick, count int) {
	var lines []string
	for _, in := range tick.Inputs[:count] {
		more, err := r.linesOf(in)
		if errors.Is(err, ErrReplaced) {
			r.follower.Resume(r.stored)
			return
		}
		r.must(err)
		lines = append(lines, more...)
	}
	change := r.stored.Checkpoint.Change()
	r.must(tick.Position(count, &change))
	r.stored.Checkpoint.Apply(change)
	r.loaded = append(r.loaded, lines...)
	if count < len(tick.Inputs) {
		r.follower.Resume(r.stored)
	}
}

func (r *rig) next() *Tick {
	tick, err := r.follower.Next(r.t.Context())
	r.must(err)
	return tick
}

// tick commits ticks until the follower has caught up, and counts them.
func (r *rig) tick() (count int) {
	for more := true; more; count++ {
		tick := r.next()
		r.commit(tick, len(tick.Inputs))
		more = tick.More
	}
	return count
}

func (r *rig) checkLoadedOnce() {
	r.t.Helper()
	distinct := len(slices.Compact(slices.Sorted(slices.Values(r.loaded))))
	if distinct != r.written || len(r.loaded) != r.written {
		r.t.Fatalf("%d records gave %d lines, of which %d differ", r.written, len(r.loaded), distinct)
	}
}

func TestFollowerLoadsEachRecordOnce(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			room := 4 + random.Int64N(400)
			r := newRig(t, []string{"app.log", "app.csv"}[seed%2], room)
			upset := func() {
				r.write(1 + random.IntN(30))
				switch random.IntN(8) {
				case 0:
					r.must(os.Rename(r.name, r.shift()))
				case 1:
					r.copyLog()
					r.must(os.Truncate(r.name, 0))
				}
			}
			for range 25 {
				upset()
				tick := r.next()
				if random.IntN(3) == 0 {
					upset()
				}
				count := len(tick.Inputs)
				if random.IntN(3) == 0 {
					count = random.IntN(count + 1)
				}
				r.commit(tick, count)
				if random.IntN(6) == 0 {
					r.restart(room)
				}
			}
			r.restart(tickBytes)
			r.tick()
			r.checkLoadedOnce()
		})
	}
}

func TestATickReadsLittleMoreThanWhatIsNew(t *testing.T) {
	for _, name := range []string{"app.ndjson", "app.csv"} {
		r := newRig(t, name, 512<<10)
		r.write(300_000)
		if ticks := r.tick(); ticks < 4 {
			t.Errorf("%s: the backlog took only %d ticks", name, ticks)
		}
		r.bytesRead.Store(0)
		r.write(10)
		tick := r.next()
		if line := tick.Line(0); line < 300_001 || line > 300_002 {
			t.Errorf("%s: the new records start in line %d", name, line)
		}
		r.commit(tick, 1)
		if read := r.bytesRead.Load(); read > 64<<10 {
			t.Errorf("%s: ten records took %d bytes to read", name, read)
		}
		r.checkLoadedOnce()

		// The same file, written again and longer, is not one that has grown.
		r.must(os.Truncate(name, 0))
		r.write(310_000)
		r.tick()
		r.checkLoadedOnce()
	}
}

func TestLinesBetweenCopyAndTruncationDoNotDoubleTheCopy(t *testing.T) {
	r := newRig(t, "app.log", tickBytes)
	r.write(5)
	r.tick()
	r.write(5)
	r.copyLog()
	r.write(1)
	r.tick()
	r.must(os.Truncate(r.name, 0))
	r.written-- // The rotation itself has lost it.
	r.tick()
	r.checkLoadedOnce()
}

func TestACopyWithoutTruncationIsPassedOver(t *testing.T) {
	r := newRig(t, "app.log", tickBytes)
	r.write(5)
	r.copyLog()
	earlier := time.Now().Add(-copyTime)
	r.must(os.Chtimes("app.log.1", earlier, earlier))
	for range 3 {
		r.write(5)
		r.tick()
		r.checkLoadedOnce()
	}
	r.must(os.Truncate(r.name, 0))
	r.write(5)
	r.tick()
	r.checkLoadedOnce()
}

func TestUnrotated(t *testing.T) {
	for name, want := range map[string]string{
		"app.log.1": "app.log", "app.log.12.gz": "app.log", "app.log.zst": "app.log", "app.1.log": "app.log",
		"app.log-20310301": "app.log", "app.log.2031-03-01_14": "app.log", "0.log.20310301-141500.gz": "0.log",
		"app.log-1930000000": "app.log", "app-2031-03-01T14-15-00.000.log.gz": "app.log",
		"app.log": "app.log", "app-2.log": "app-2.log", "app.log.bak": "app.log.bak", "2031-03-01.log": "2031-03-01.log",
	} {
		if got, _ := unrotated(name); got != want {
			t.Errorf("%s was %s, not %s", name, want, got)
		}
	}
}
