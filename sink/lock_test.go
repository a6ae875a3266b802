package sink_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/internal/testkit/sinktest"
	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// leased hides a folder's own lock, so that runs take a lease as they do in a bucket.
type leased struct{ sink.Store }

func newPrefix(t *testing.T) sink.Store {
	store, err := s3.New().Prefix("s3://" + testenv.S3(t) + "/tables/")
	check(t, err)
	return store
}

func inEachStore(t *testing.T, test func(*testing.T, sink.Store)) {
	t.Run("folder", func(t *testing.T) { test(t, sink.Local(t.TempDir())) })
	t.Run("leased folder", func(t *testing.T) { test(t, leased{sink.Local(t.TempDir())}) })
	t.Run("S3", func(t *testing.T) { test(t, newPrefix(t)) })
}

func content(t *testing.T, store sink.Store, name string) string {
	t.Helper()
	r, err := store.Open(t.Context(), name)
	check(t, err)
	defer r.Close()
	text, err := io.ReadAll(r)
	check(t, err)
	return strings.TrimSpace(string(text))
}

func wantAbsent(t *testing.T, store sink.Store, names ...string) {
	t.Helper()
	for _, name := range names {
		if found, err := store.Exists(t.Context(), name); found || err != nil {
			t.Errorf("%s is left behind: %v", name, err)
		}
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

// race calls do for eight racers at once, and returns the one that succeeded and the errors of the others.
func race(t *testing.T, do func(racer int) error) (winner int, lost []error) {
	t.Helper()
	results := make([]error, 8)
	var group sync.WaitGroup
	for racer := range results {
		group.Go(func() { results[racer] = do(racer) })
	}
	group.Wait()
	winner = slices.Index(results, nil)
	lost = slices.DeleteFunc(slices.Clone(results), func(err error) bool { return err == nil })
	if len(lost) != len(results)-1 {
		t.Fatalf("want one winner, got %v", results)
	}
	return winner, lost
}

// raceCommits lets eight runs write all their rows and then commit at once.
func raceCommits(t *testing.T, store sink.Store, ifExists sink.IfExists) {
	t.Helper()
	var runs []table.Sink
	for racer := range 8 {
		s := sink.Dir(store, bare, ifExists)
		_, err := sinktest.Stage(t.Context(), s, ids("t", racer), ids("t__a", racer), ids(fmt.Sprint("t__", racer)))
		check(t, err)
		runs = append(runs, s)
	}
	winner, lost := race(t, func(racer int) error {
		return errors.Join(runs[racer].Commit(t.Context()), runs[racer].Close())
	})
	for _, err := range lost {
		wantError(t, err, "another run")
	}
	for _, name := range []string{"t.csv", "t__a.csv"} {
		if got := content(t, store, name); got != strconv.Itoa(winner) {
			t.Errorf("run %d won, and %s holds the rows of run %s", winner, name, got)
		}
	}
	if got := content(t, store, "_unnest.json"); !strings.Contains(got, fmt.Sprintf("t__%d.csv", winner)) {
		t.Errorf("run %d won, and the manifest is %s", winner, got)
	}
	wantAbsent(t, store, "_unnest.pending", "_unnest.lock", "_unnest.lock.1", "_unnest.lock.2")
}

func TestCreateNewHasOneWinner(t *testing.T) {
	inEachStore(t, func(t *testing.T, store sink.Store) {
		for round := range 2 {
			name := fmt.Sprintf("log/%d.json", round)
			winner, lost := race(t, func(racer int) error {
				return store.CreateNew(t.Context(), name, []byte(strconv.Itoa(racer)))
			})
			for _, err := range lost {
				if !errors.Is(err, fs.ErrExist) {
					t.Errorf("a loser got %v", err)
				}
			}
			if got := content(t, store, name); got != strconv.Itoa(winner) {
				t.Errorf("racer %d won, and the object is that of racer %s", winner, got)
			}
		}
	})
}

func TestNewObjectKeepsWhatAppearedDuringItsRun(t *testing.T) {
	inEachStore(t, func(t *testing.T, store sink.Store) {
		slow := sink.NewObject(store, "t.csv", bare)
		_, err := sinktest.Stage(t.Context(), slow, ids("t", 1))
		check(t, err)
		run(t, sink.NewObject(store, "t.csv", bare), ids("t", 2))
		wantError(t, slow.Commit(t.Context()), "t.csv exists")
		check(t, slow.Close())
		refuses(t, sink.NewObject(store, "t.csv", bare), "t.csv exists", ids("t", 3))
		if got := content(t, store, "t.csv"); got != "2" {
			t.Errorf("got %q", got)
		}
	})
}

func TestOneOfRacingRunsSucceeds(t *testing.T) {
	inEachStore(t, func(t *testing.T, store sink.Store) { raceCommits(t, store, sink.Fail) })
}

func TestOneOfRacingRunsTakesOverFromDeadOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := leased{sink.Local(t.TempDir())}
		check(t, store.CreateNew(t.Context(), "_unnest.lock", []byte("killed")))
		check(t, store.CreateNew(t.Context(), "_unnest.lock.1", []byte("killed too")))
		raceCommits(t, store, sink.Replace)
	})
}

func TestKilledRunDoesNotBlockAPrefix(t *testing.T) {
	sink.ShortenLease(t)
	store := newPrefix(t)
	left := 2 // the pending list and one file
	_, err := sinktest.Run(t.Context(), sink.Dir(dying{store, &left, false}, bare, sink.Fail), ids("t__a", 1), ids("t", 1))
	if !errors.Is(err, errDead) || content(t, store, "_unnest.lock") == "" {
		t.Fatalf("got %v", err)
	}
	run(t, sink.Dir(store, bare, sink.Replace), ids("t", 2))
	if got := content(t, store, "t.csv"); got != "2" {
		t.Errorf("got %q", got)
	}
	wantAbsent(t, store, "t__a.csv", "_unnest.pending", "_unnest.lock", "_unnest.lock.1")
}

// reserve starts a run whose one part is written by another process.
func reserve(t *testing.T, store sink.Store) parts.Directory {
	t.Helper()
	driver := parts.Of(sink.Parts(store, bare, sink.Replace))
	check(t, driver.Open(t.Context(), "t"))
	order, err := driver.Reserve(t.Context(), []table.Table{ids("t", 1).Table}, 1)
	check(t, err)
	check(t, driver.Accept(writePart(t, store, order, 0, ids("t", 1))))
	return driver
}

func TestLongRunKeepsItsReservedParts(t *testing.T) {
	for _, store := range []sink.Store{sink.Local(t.TempDir()), leased{sink.Local(t.TempDir())}} {
		synctest.Test(t, func(t *testing.T) {
			driver := reserve(t, store)
			time.Sleep(2 * time.Minute)
			refuses(t, sink.Parts(store, bare, sink.Replace), "another run is writing", ids("t", 2))
			check(t, errors.Join(driver.Commit(t.Context()), driver.Close()))
			wantFiles(t, store.Locate(""), "_unnest.json t/part-00000.csv=1")
		})
	}
}

// cutOff is a store that cannot be read while the flag is set.
type cutOff struct {
	sink.Store
	flag *atomic.Bool
}

func (c cutOff) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if c.flag.Load() {
		return nil, errDead
	}
	return c.Store.Open(ctx, name)
}

func TestRunThatWasTakenForDeadChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		var away atomic.Bool
		driver := reserve(t, cutOff{sink.Local(dir), &away})
		away.Store(true)
		run(t, sink.Parts(leased{sink.Local(dir)}, bare, sink.Replace), ids("t", 2))
		away.Store(false)

		wantError(t, driver.Commit(t.Context()), "another run took over")
		check(t, driver.Close())
		wantFiles(t, dir, "_unnest.json t/part-00000.csv=2")
	})
}

func TestWaitForALockCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		put(t, dir, "_unnest.lock", "killed")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := sinktest.Run(ctx, sink.Dir(leased{sink.Local(dir)}, bare, sink.Replace), ids("t", 1))
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		wantFiles(t, dir, "_unnest.lock")
	})
}

// unconditional is a store without conditional writes.
type unconditional struct{ sink.Store }

func (unconditional) CreateNew(context.Context, string, []byte) error { return errors.ErrUnsupported }

func TestStoreWithoutConditionalWritesIsWritten(t *testing.T) {
	dir := t.TempDir()
	run(t, sink.Dir(unconditional{sink.Local(dir)}, bare, sink.Fail), ids("t", 1))
	wantFiles(t, dir, "_unnest.json t.csv=1")
}
