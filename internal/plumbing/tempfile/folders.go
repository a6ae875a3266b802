package tempfile

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Folders lists the folders that have got new entries, so that a caller who commits many
// files syncs each folder once. Files that have got their first name are synced with them.
// It is safe for concurrent use, and its zero value is empty.
type Folders struct {
	mu      sync.Mutex
	changed map[string]bool
	files   []string
}

// Watch has the Commit of o leave its folders to f. The file's name then survives a
// power cut only once [Folders.Sync] has returned.
func (f *Folders) Watch(o *Output) { o.folders = f }

func (f *Folders) add(dir string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed == nil {
		f.changed = map[string]bool{}
	}
	f.changed[dir] = true
}

func (f *Folders) addFile(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.files = append(f.files, path)
}

// make makes dir and any missing folders above it. The name of each is an entry in its parent.
func (f *Folders) make(dir string) error {
	existing := NearestFolder(dir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for ; dir != existing; dir = filepath.Dir(dir) {
		f.add(filepath.Dir(dir))
	}
	return nil
}

// Sync syncs the files and the folders, and empties the list. No Commit may be under way.
func (f *Folders) Sync() error {
	files, dirs := f.take()
	return cmp.Or(syncEach(files, syncIfThere), syncEach(dirs, SyncFolder))
}

// syncIfThere syncs a file by its name, unless another program has already taken it away.
func syncIfThere(path string) error {
	err := SyncFolder(path) // That opens and syncs a file just as well.
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func syncEach(paths []string, syncOne func(path string) error) error {
	// Many syncs mostly wait for the disk, and can share that wait. A few are not worth goroutines.
	const few, atOnce = 4, 32
	if len(paths) <= few {
		var err error
		for _, path := range paths {
			err = cmp.Or(err, syncOne(path))
		}
		return err
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, path := range paths {
		group.Go(func() error { return syncOne(path) })
	}
	return group.Wait()
}

// take empties the list, and returns what it had, with parents first.
func (f *Folders) take() (files, dirs []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	files, dirs = f.files, slices.Sorted(maps.Keys(f.changed))
	f.files, f.changed = nil, nil
	return files, dirs
}

// MakeFolders makes dir and any missing folders above it, so that they survive a power cut.
func MakeFolders(dir string) error {
	var folders Folders
	if err := folders.make(dir); err != nil {
		return err
	}
	return folders.Sync()
}
