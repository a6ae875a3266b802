//go:build unix

package tempfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// onEachSystem runs test with nameless files, and with the hidden names that
// other systems need.
func onEachSystem(t *testing.T, test func(*testing.T, opener)) {
	t.Run("default", func(t *testing.T) { test(t, openNameless) })
	t.Run("named", func(t *testing.T) { test(t, noNameless) })
}

func noNameless(string, fs.FileMode) (*os.File, error) { return nil, errors.ErrUnsupported }

// written returns an output that holds text and is not committed yet.
func written(t *testing.T, open opener, path, text string) *Output {
	t.Helper()
	out, err := create(path, open)
	check(t, err)
	t.Cleanup(func() { check(t, out.Close()) })
	_, err = io.WriteString(out, text)
	check(t, err)
	return out
}

func replaceSync(t *testing.T, sync func(*os.File) error) {
	original := syncFile
	syncFile = sync
	t.Cleanup(func() { syncFile = original })
}

func TestOrderOfSyncs(t *testing.T) {
	onEachSystem(t, func(t *testing.T, open opener) {
		root, err := filepath.EvalSymlinks(t.TempDir())
		check(t, err)
		path := filepath.Join(root, "a", "b", "f")

		// Each sync is recorded with what a reader of path sees at that moment.
		var got []string
		replaceSync(t, func(f *os.File) error {
			info, err := f.Stat()
			check(t, err)
			what := fmt.Sprintf("%d bytes", info.Size())
			if info.IsDir() {
				what, err = filepath.Rel(root, f.Name())
				check(t, err)
			}
			visible, _ := os.ReadFile(path)
			got = append(got, what+": "+string(visible))
			return nil
		})
		expect := func(want ...string) {
			t.Helper()
			if !slices.Equal(got, want) {
				t.Errorf("the syncs were %q, want %q", got, want)
			}
			got = nil
		}

		first := written(t, open, path, "old")
		isNameless := first.temp == ""
		// A file without a name is synced again once it has one, and before it replaces another.
		again := func(sync string) []string {
			if isNameless {
				return []string{sync}
			}
			return nil
		}
		check(t, first.CommitNew())
		expect(slices.Concat([]string{"3 bytes: "}, again("3 bytes: old"), []string{".: old", "a: old", "a/b: old"})...)

		check(t, written(t, open, path, "newer").Commit())
		expect(append(again("5 bytes: old"), "5 bytes: old", "a/b: newer")...)

		out := written(t, open, path, "newest")
		check(t, out.Finish())
		expect("6 bytes: newer")
		var folders Folders
		folders.Watch(out)
		check(t, out.Commit())
		expect(again("6 bytes: newer")...)
		check(t, folders.Sync())
		expect("a/b: newest")
	})
}

func TestAFileMayBeTakenAwayOnceItShows(t *testing.T) {
	onEachSystem(t, func(t *testing.T, open opener) {
		folder := t.TempDir()
		path, taken := filepath.Join(folder, "f"), filepath.Join(folder, "taken")
		replaceSync(t, func(*os.File) error {
			_ = os.Rename(path, taken) // It fails for as long as the file does not show.
			return nil
		})
		check(t, written(t, open, path, "alone").Commit())
		wantDir(t, folder, "taken=alone")

		var folders Folders
		out := written(t, open, path, "watched")
		folders.Watch(out)
		check(t, out.Commit())
		check(t, os.Rename(path, taken))
		check(t, folders.Sync())
		wantDir(t, folder, "taken=watched")
	})
}

func TestFailedSyncKeepsTheOldFile(t *testing.T) {
	onEachSystem(t, func(t *testing.T, open opener) {
		dir := t.TempDir()
		path := filepath.Join(dir, "f")
		check(t, os.WriteFile(path, []byte("old"), 0o600))

		// Linux reports a failed write to the first sync only.
		var failure error = syscall.EIO
		replaceSync(t, func(*os.File) error {
			err := failure
			failure = nil
			return err
		})
		out := written(t, open, path, "new")
		for _, err := range []error{out.Finish(), out.Commit()} {
			if !errors.Is(err, syscall.EIO) {
				t.Errorf("got %v, want the error of the disk", err)
			}
		}
		check(t, out.Close())
		wantDir(t, dir, "f=old")
	})
}

func TestFailureOfAnEarlySyncIsKept(t *testing.T) {
	dir := t.TempDir()
	failed := make(chan struct{})
	var calls atomic.Int32
	replaceSync(t, func(*os.File) error {
		if calls.Add(1) > 1 {
			return nil
		}
		close(failed)
		return syscall.EIO
	})
	draft := written(t, openNameless, filepath.Join(dir, "f"), strings.Repeat("x", 5<<20))
	<-failed

	out := written(t, openNameless, filepath.Join(dir, "f"), "")
	if !out.Adopt(draft) {
		t.Fatal("the draft was not adopted")
	}
	if err := out.Commit(); !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v, want the error of the disk", err)
	}
	check(t, out.Close())
	check(t, draft.Close())
	wantDir(t, dir, "")
}

func TestFileSystemsThatCannotSync(t *testing.T) {
	for _, refusal := range []error{syscall.EINVAL, syscall.ENOTSUP, syscall.ENOSYS} {
		replaceSync(t, func(*os.File) error { return &fs.PathError{Op: "sync", Err: refusal} })
		dir := filepath.Join(t.TempDir(), "new")
		check(t, written(t, openNameless, filepath.Join(dir, "f"), "text").Commit())
		wantDir(t, dir, "f=text")
	}
}

func TestCommitNewHasOneWinner(t *testing.T) {
	race := func(t *testing.T, open opener, commit func(*Output) error) {
		dir := t.TempDir()
		outputs := make([]*Output, 8)
		for i := range outputs {
			outputs[i] = written(t, open, filepath.Join(dir, "f"), fmt.Sprint(i))
		}
		errs := make([]error, len(outputs))
		var group sync.WaitGroup
		for i, out := range outputs {
			group.Go(func() { errs[i] = commit(out) })
		}
		group.Wait()

		winner := slices.Index(errs, nil)
		for i, err := range errs {
			if i != winner && !errors.Is(err, fs.ErrExist) {
				t.Errorf("writer %d got %v, although writer %d won", i, err, winner)
			}
			check(t, outputs[i].Close())
		}
		wantDir(t, dir, fmt.Sprint("f=", winner))
	}
	onEachSystem(t, func(t *testing.T, open opener) { race(t, open, (*Output).CommitNew) })
	t.Run("without links", func(t *testing.T) { race(t, noNameless, (*Output).claimWithoutLink) })
}

func TestFinisherSyncsEachFileBeforeItGoesOn(t *testing.T) {
	const files, failing = 70, 40
	full := errors.New("the disk is full")
	var synced sync.Map
	var syncs, followed atomic.Int64
	replaceSync(t, func(f *os.File) error {
		synced.Store(f, true)
		if syncs.Add(1) == failing {
			return full
		}
		return nil
	})

	var finisher Finisher
	folder := t.TempDir()
	for i := range files {
		out := written(t, openNameless, filepath.Join(folder, fmt.Sprint(i)), "text")
		file := out.file
		finisher.Add(out, func() error {
			if _, ok := synced.Load(file); !ok {
				t.Errorf("file %d goes on before its sync", i)
			}
			followed.Add(1)
			return nil
		})
	}
	for range 2 {
		if err := finisher.Wait(); !errors.Is(err, full) {
			t.Errorf("Wait gives %v, want %v", err, full)
		}
	}
	if followed.Load() != files {
		t.Errorf("%d files went on, want %d", followed.Load(), files)
	}
}
