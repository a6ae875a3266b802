package delta

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
	"github.com/unnest/unnest/sink"
)

// newFileName returns a name that no other data file has. It is short, because the
// log keeps it for a week after the file has gone.
func newFileName() string { return "unnest-" + strings.ToLower(rand.Text()[:20]) + ".parquet" }

var ownFilePattern = regexp.MustCompile(`^unnest-[a-z2-7]{20}\.parquet$`)

// isOwnFile reports whether unnest has written the data file with that name or path.
func isOwnFile(name string) bool { return ownFilePattern.MatchString(path.Base(name)) }

// newFiles keeps track of what a run has written and no log or state lists yet. Such
// a file can show at once, as it counts for no reader. Its methods are safe for
// concurrent use.
type newFiles struct {
	store sink.Store

	mu sync.Mutex
	// open has the uploads that are being written.
	open map[sink.Upload]bool
	// unlisted has the names of the files that go unless a commit lists them, and
	// abandoned those that go in any case.
	unlisted  map[string]bool
	abandoned []string

	// onDisk has the uploads that wait for the disk, and showing those that wait for a server.
	onDisk      tempfile.Finisher
	showing     errgroup.Group
	showingLock sync.Mutex
	limit       sync.Once
	// folders has the local ones that those uploads have changed.
	folders tempfile.Folders
}

func (f *newFiles) remember(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unlisted == nil {
		f.unlisted = map[string]bool{}
	}
	f.unlisted[name] = true
}

func (f *newFiles) create(ctx context.Context, name string) (sink.Upload, error) {
	upload, err := f.store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.open == nil {
		f.open = map[sink.Upload]bool{}
	}
	f.open[upload] = true
	return upload, nil
}

// show ends an upload of so many bytes. A small one ends in the background, so that
// many partitions do not wait for the disk in turn. [newFiles.wait] tells how it went.
func (f *newFiles) show(name string, upload sink.Upload, size int64) error {
	const small, atOnce = 4 << 20, 64
	f.mu.Lock()
	delete(f.open, upload)
	f.mu.Unlock()
	f.remember(name)
	end := func() error {
		defer upload.Close()
		if err := upload.Finish(); err != nil {
			return err
		}
		return upload.Commit()
	}
	if size > small {
		return end()
	}
	if file, ok := upload.(*tempfile.Output); ok {
		f.folders.Watch(file)
		f.onDisk.Add(file, end)
		return nil
	}
	f.showingLock.Lock()
	defer f.showingLock.Unlock()
	f.limit.Do(func() { f.showing.SetLimit(atOnce) })
	f.showing.Go(end)
	return nil
}

// wait returns once all files that were ended show, or with the first error of any.
func (f *newFiles) wait() error {
	f.showingLock.Lock()
	defer f.showingLock.Unlock()
	if err := cmp.Or(f.onDisk.Wait(), f.showing.Wait()); err != nil {
		return err
	}
	// A folder that fails to sync is kept as an error of the group, since a second sync could succeed in vain.
	f.showing.Go(f.folders.Sync)
	return f.showing.Wait()
}

// keep leaves all files so far in place, because a commit may list them.
func (f *newFiles) keep() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unlisted = nil
}

// abandon has some files deleted at the end of the run.
func (f *newFiles) abandon(names []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.abandoned = append(f.abandoned, names...)
}

// remove deletes some files now.
func (f *newFiles) remove(ctx context.Context, names []string) error {
	_ = f.wait() // A file that has failed to show is as good as removed.
	for _, name := range names {
		if err := f.store.Remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// discard deletes all that no commit lists. Nothing else may use f meanwhile.
func (f *newFiles) discard(ctx context.Context) error {
	var err error
	for upload := range f.open {
		err = errors.Join(err, upload.Close())
	}
	names := f.abandoned
	for name := range f.unlisted {
		names = append(names, name)
	}
	f.open, f.unlisted, f.abandoned = nil, nil, nil
	return errors.Join(err, f.remove(ctx, names))
}
