//go:build linux || darwin

package sink

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// lock takes an advisory lock on the folder, which the system frees as soon as
// its process ends. It returns [errors.ErrUnsupported] where there is none to be
// had, as on some network file systems.
func (l local) lock(ctx context.Context) (lock, error) {
	deadline := time.Now().Add(leaseTime)
	for time.Now().Before(deadline) {
		held, err := l.tryLock()
		if held != nil || err != nil {
			return held, err
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
	return nil, errBusy(l)
}

// tryLock returns no lock and no error if another run is in the way.
func (l local) tryLock() (lock, error) {
	path := l.Locate(".")
	held := folderLock{above: tempfile.NearestFolder(path)}
	if err := tempfile.MakeFolders(path); err != nil {
		return nil, err
	}
	var err error
	held.folder, err = os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // A failed run has just removed it.
	}
	if err != nil {
		return nil, errors.ErrUnsupported
	}
	err = syscall.Flock(int(held.folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil && held.isInPlace() {
		return held, nil
	}
	_ = held.folder.Close() // It was only opened to be locked.
	if err == nil || errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, errors.ErrUnsupported
}

type folderLock struct {
	folder *os.File
	// above is the nearest folder that was there before the lock made any.
	above string
}

// isInPlace is false if the last holder removed the folder after this run opened it.
func (l folderLock) isInPlace() bool {
	opened, err := l.folder.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(l.folder.Name())
	return err == nil && os.SameFile(opened, named)
}

func (folderLock) confirm(context.Context) error { return nil }

// release removes the folders that were made only to be locked, and are still empty.
func (l folderLock) release(context.Context) {
	made := l.folder.Name()
	for made != l.above && os.Remove(made) == nil {
		made = filepath.Dir(made)
	}
	_ = l.folder.Close()
}
