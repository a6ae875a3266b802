// Package tempfile makes files that leave nothing behind when a run fails or
// is killed: scratch space, and outputs that appear whole or not at all.
//
// On Linux both start as files without a name, which the system frees when the
// process ends. Elsewhere, scratch space is deleted while it is still open, and
// an output has a hidden name near its destination.
//
// An output is committed in three steps: its content is synced, it gets its name
// in one atomic call, and that name is synced. So after a power cut the name
// leads to the whole old file or to the whole new one.
package tempfile

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
)

// File is scratch space, which the system frees when it is closed or its
// process ends. It cannot be opened again by name.
type File struct{ *os.File }

// Scratch makes an empty file in dir, or in the system's temporary folder
// where dir is empty.
func Scratch(dir string) (*File, error) {
	dir = cmp.Or(dir, os.TempDir())
	f, err := openNameless(dir, 0o600)
	if err != nil {
		f, err = openVanishing(hiddenName(dir))
	}
	if err != nil {
		return nil, fmt.Errorf("make a temporary file in %s: %w", dir, cause(err))
	}
	return &File{f}, nil
}

// Expect says that about size bytes will be written.
func (f *File) Expect(size int64) { preallocate(f.File, 0, size) }

// hiddenName returns a new path in dir that readers of the folder pass over.
func hiddenName(dir string) string {
	return filepath.Join(dir, ".unnest-"+rand.Text()+".tmp")
}

// cause strips a temporary name, which would tell a user nothing, from err.
func cause(err error) error {
	switch e := err.(type) { //nolint:errorlint // Only the outer layer goes.
	case *os.PathError:
		return e.Err
	case *os.LinkError:
		return e.Err
	}
	return err
}
