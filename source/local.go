package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/unnest/unnest/table"
)

// listLocal lists the file or directory that has this name, or else the glob.
func (o Options) listLocal(ctx context.Context, name string) (listing, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil && strings.ContainsAny(name, globCharacters):
		return o.listGlob(ctx, name)
	case err != nil:
		return listing{}, pathError(err)
	case info.IsDir():
		return o.listDirectory(ctx, name)
	case info.Mode().IsRegular():
		return listingOf(fileObject(name, info)), nil
	default:
		return listingOf(pipeObject(name)), nil
	}
}

func (o Options) listDirectory(ctx context.Context, name string) (listing, error) {
	w, err := o.newWalker(name, "")
	if err != nil {
		return listing{}, err
	}
	if err := w.walk(name, nil); err != nil {
		return listing{}, err
	}
	found, err := w.choose(ctx, w.files)
	if err != nil {
		return listing{}, err
	}
	if len(found.objects) == 0 {
		// An empty directory is an input without records.
		found.objects = []Object{emptyObject(name)}
	}
	nameTables(found.objects, strings.Trim(filepath.Base(w.base), `/\`))
	return found, nil
}

func (o Options) listGlob(ctx context.Context, glob string) (listing, error) {
	matches, err := doublestar.FilepathGlob(glob, doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden(), doublestar.WithNoFollow())
	if errors.Is(err, doublestar.ErrBadPattern) {
		return listing{}, table.Usagef("%s: %w", glob, err)
	}
	if err != nil {
		return listing{}, pathError(err)
	}
	w, err := o.newWalker(doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(glob))))
	if err != nil {
		return listing{}, err
	}
	for _, match := range matches {
		key := w.keyOf(match)
		if info, err := os.Lstat(match); err == nil && info.IsDir() {
			key += "/"
		}
		if w.hides(key) {
			continue
		}
		if err := w.walk(match, nil); err != nil {
			return listing{}, err
		}
	}
	found, err := w.choose(ctx, w.files)
	if err == nil && len(found.objects) == 0 {
		err = fmt.Errorf("%s: no file matches: %w", glob, fs.ErrNotExist)
	}
	return found, err
}

// walker collects the files below a local directory.
type walker struct {
	directory
	// root is the directory as the names of its files start with it.
	root  string
	files []Object
}

func (o Options) newWalker(root, pattern string) (*walker, error) {
	absolute, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	w := &walker{root: filepath.Clean(root)}
	w.directory = directory{
		base:    strings.TrimSuffix(filepath.ToSlash(absolute), "/") + "/",
		pattern: pattern,
		formats: o.Formats,
		key:     func(file Object) string { return w.keyOf(file.Name) },
		find:    findLocal,
		stat:    statLocal,
	}
	return w, nil
}

// keyOf returns the key of a path below the root.
func (w *walker) keyOf(name string) string {
	key, _ := filepath.Rel(w.root, name) // It cannot fail, as name starts with the root.
	if key == "." {
		return ""
	}
	return filepath.ToSlash(key)
}

// walk adds the file name, or the files below it. Unlike [filepath.WalkDir] it
// follows links, as no data may be left out in silence.
func (w *walker) walk(name string, parents []fs.FileInfo) error {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return pathError(err)
	case info.Mode().IsRegular():
		w.files = append(w.files, fileObject(name, info))
		return nil
	case !info.IsDir():
		return fmt.Errorf("%s: not a regular file; name it by itself to read it", name)
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return fmt.Errorf("%s: a link to a directory that holds it", name)
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return pathError(err)
	}
	parents = append(parents, info)
	for _, entry := range entries {
		key := entry.Name()
		if entry.IsDir() {
			key += "/"
		}
		if w.hides(key) {
			continue
		}
		if err := w.walk(filepath.Join(name, entry.Name()), parents); err != nil {
			return err
		}
	}
	return nil
}

// findLocal does the work of [directory.find].
func findLocal(folder, pattern string) []Object {
	// Only a bad pattern is an error here, and all are constants.
	matches, _ := doublestar.Glob(os.DirFS(folder), pattern)
	var found []Object
	for _, match := range matches {
		name := filepath.Join(folder, match)
		if info, err := os.Stat(name); err == nil {
			found = append(found, fileObject(name, info))
		}
	}
	return found
}

// statLocal does the work of [directory.stat].
func statLocal(_ context.Context, name string) (Object, error) {
	info, err := os.Stat(name)
	if err != nil {
		return Object{}, pathError(err)
	}
	return fileObject(name, info), nil
}

// fileObject describes a regular file.
func fileObject(name string, info fs.FileInfo) Object {
	listed := stateOf(info)
	open := func(_ context.Context, offset int64) (io.ReadCloser, error) {
		f, err := os.Open(name)
		if err != nil {
			return nil, pathError(err)
		}
		if offset > 0 {
			if _, err := f.Seek(offset, io.SeekStart); err != nil {
				return nil, errors.Join(pathError(err), f.Close())
			}
		}
		return &watchedFile{file: f, name: name, offset: offset, state: listed}, nil
	}
	return Object{Name: name, Size: listed.size, Version: strconv.FormatInt(listed.modified, 10), Open: open, local: info}
}

// emptyObject has no content, however often it is read.
func emptyObject(name string) Object {
	object := streamObject(name, strings.NewReader(""))
	object.blank = true
	object.kind = standIn
	return object
}

// pathError drops the name of the system call from a message.
func pathError(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", e.Path, e.Err)
	}
	return err
}
