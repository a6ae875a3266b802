package spool

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// store holds the segments of a spool by their names.
type store interface {
	// String says where that is.
	String() string
	// write adds data to a segment that has size bytes, and makes it if that is 0.
	// After an error the segment is as it was.
	write(name string, data []byte, size int64) error
	// read fills data from the start of a segment.
	read(name string, data []byte) error
	// sync and remove do nothing for a segment that is not there.
	sync(name string) error
	remove(name string) error
	syncNames() error
	close()
}

// folder is the store of a spool on disk.
type folder struct {
	path string
	lock *os.File

	// mu guards current, which is the segment that was last written.
	mu      sync.Mutex
	current *os.File
	// inUse keeps a file from being removed while it is synced, which Windows refuses.
	inUse sync.Mutex
}

func (f *folder) String() string { return f.path }

func (f *folder) pathOf(name string) string { return filepath.Join(f.path, name) }

func (f *folder) write(name string, data []byte, size int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if size == 0 {
		f.closeCurrent()
		file, err := os.OpenFile(f.pathOf(name), os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		f.current = file
	}
	_, err := f.current.WriteAt(data, size)
	if err != nil {
		_ = f.current.Truncate(size) // This process never reads beyond size anyway.
	}
	return err
}

func (f *folder) closeCurrent() {
	if f.current != nil {
		_ = f.current.Close() // It is a sync that tells whether the writes have arrived.
		f.current = nil
	}
}

func (f *folder) read(name string, data []byte) error {
	file, err := os.Open(f.pathOf(name))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.ReadAt(data, 0)
	return err
}

func (f *folder) sync(name string) error {
	f.inUse.Lock()
	defer f.inUse.Unlock()
	file, err := os.OpenFile(f.pathOf(name), os.O_WRONLY, 0)
	if err != nil {
		return unlessMissing(err)
	}
	return cmp.Or(file.Sync(), file.Close())
}

func (f *folder) remove(name string) error {
	f.mu.Lock()
	if f.current != nil && f.current.Name() == f.pathOf(name) {
		f.closeCurrent()
	}
	f.mu.Unlock()

	f.inUse.Lock()
	defer f.inUse.Unlock()
	return unlessMissing(os.Remove(f.pathOf(name)))
}

func (f *folder) syncNames() error { return tempfile.SyncFolder(f.path) }

func (f *folder) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closeCurrent()
	_ = f.lock.Close() // It was only opened to be locked.
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// memory is the store of a spool that has no folder.
type memory struct {
	mu       sync.Mutex
	segments map[string][]byte
}

func (*memory) String() string    { return "in memory" }
func (*memory) sync(string) error { return nil }
func (*memory) syncNames() error  { return nil }
func (*memory) close()            {}

func (m *memory) write(name string, data []byte, _ int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.segments[name] = append(m.segments[name], data...)
	return nil
}

func (m *memory) read(name string, data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	copy(data, m.segments[name])
	return nil
}

func (m *memory) remove(name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.segments, name)
	return nil
}
