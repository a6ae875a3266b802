package sink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// Local returns the store of the files under dir, which is made when the first
// one is committed. It follows no symbolic link inside dir.
func Local(dir string) Store { return local(dir) }

type local string

func (l local) Locate(name string) string { return filepath.Join(string(l), name) }

// path locates name, which must stay inside the folder and be a plain file if
// it exists.
func (l local) path(name string) (string, error) {
	inside, err := filepath.Localize(name)
	if err != nil {
		return "", fmt.Errorf("%q is not a file name inside %s", name, l)
	}
	for part := inside; part != "."; part = filepath.Dir(part) {
		info, err := os.Lstat(l.Locate(part))
		if err != nil {
			continue // What is missing is in nobody's way.
		}
		isFolderAbove := part != inside && info.IsDir()
		if !info.Mode().IsRegular() && !isFolderAbove {
			return "", fmt.Errorf("%s is in the way: unnest follows no link and replaces only plain files in a directory", l.Locate(part))
		}
	}
	return l.Locate(inside), nil
}

func (l local) Empty(context.Context) (bool, error) {
	entries, err := os.ReadDir(l.Locate("."))
	return len(entries) == 0, unlessMissing(err)
}

func (l local) Exists(_ context.Context, name string) (bool, error) {
	path, err := l.path(name)
	if err != nil {
		return false, err
	}
	_, err = os.Lstat(path)
	return err == nil, unlessMissing(err)
}

func (l local) Stat(_ context.Context, name string) (ObjectInfo, error) {
	path, err := l.path(name)
	if err != nil {
		return ObjectInfo{}, err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return ObjectInfo{}, err
	}
	return ObjectInfo{Name: name, Size: info.Size(), Modified: info.ModTime()}, nil
}

func (l local) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return l.OpenAt(ctx, name, 0)
}

func (l local) OpenAt(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	path, err := l.path(name)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		_ = file.Close() // It was only read.
		return nil, err
	}
	return file, nil
}

func (l local) Create(_ context.Context, name string) (Upload, error) {
	path, err := l.path(name)
	if err != nil {
		return nil, err
	}
	return createFile(path)
}

func (l local) CreateNew(_ context.Context, name string, content []byte) error {
	path, err := l.path(name)
	if err != nil {
		return err
	}
	out, err := tempfile.Create(path)
	if err != nil {
		return err
	}
	defer out.Close()
	if _, err := out.Write(content); err != nil {
		return err
	}
	return out.CommitNew()
}

func (l local) Remove(_ context.Context, name string) error {
	path, err := l.path(name)
	if err != nil {
		return err
	}
	if err := unlessMissing(os.Remove(path)); err != nil {
		return err
	}
	// As in a bucket, a folder goes with its last file.
	changed := filepath.Dir(path)
	for range strings.Count(name, "/") {
		if unlessMissing(os.Remove(changed)) != nil {
			break
		}
		changed = filepath.Dir(changed)
	}
	// Otherwise a power cut could bring the file back after the list that names it is gone.
	return unlessMissing(tempfile.SyncFolder(changed))
}

// link gives a file a second name, which is free. Not every file system can.
func (l local) link(from, to string) error { return l.giveName(os.Link, from, to) }

// rename moves a file, in place of any that has the name.
func (l local) rename(from, to string) error { return l.giveName(os.Rename, from, to) }

func (l local) giveName(give func(from, to string) error, from, to string) error {
	source, err := l.path(from)
	if err != nil {
		return err
	}
	target, err := l.path(to)
	if err != nil {
		return err
	}
	if err := tempfile.MakeFolders(filepath.Dir(target)); err != nil {
		return err
	}
	if err := give(source, target); err != nil {
		return err
	}
	return tempfile.SyncFolder(filepath.Dir(target))
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// createFile starts a file. Its Finish waits for the disk, and so does its Commit.
func createFile(path string) (Upload, error) {
	out, err := tempfile.Create(path)
	if err != nil {
		return nil, err
	}
	return out, nil
}
