package spool

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
	"github.com/unnest/unnest/table"
)

var errLocked = errors.New("another process is using it; give each its own with option `spool`")

const (
	version   = 1
	labelName = "spool.json"
	lockName  = "spool.lock"
)

// label says what a folder is the spool of.
type label struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Kind    string `json:"kind"`
}

// Open locks a spool for records of one kind, and makes it if it is missing. Only
// its owner can read it from then on. It refuses a folder that has other files, or
// records of another kind.
func Open(place feed.Spool, kind string, notify func(table.Note)) (*Spool, error) {
	open := func(path string) (*Spool, error) {
		f := &folder{path: path}
		s, err := f.open(kind, cmp.Or(place.Max, defaultLimit), notify)
		if err != nil {
			f.close()
			return nil, fmt.Errorf("the spool %s: %w", path, err)
		}
		return s, nil
	}
	if !place.Numbered {
		return open(place.Dir)
	}

	// Of the folders that are free, those that hold records go first.
	for n := 1; ; n++ {
		names, err := (&folder{path: numbered(place.Dir, n)}).segmentNames()
		if err != nil {
			break
		}
		if len(names) == 0 {
			continue
		}
		if s, err := open(numbered(place.Dir, n)); !errors.Is(err, errLocked) {
			return s, err
		}
	}
	for n := 1; ; n++ {
		if s, err := open(numbered(place.Dir, n)); !errors.Is(err, errLocked) {
			return s, err
		}
	}
}

func numbered(path string, n int) string {
	if n == 1 {
		return path
	}
	return fmt.Sprintf("%s-%d", filepath.Clean(path), n)
}

func (f *folder) open(kind string, limit int64, notify func(table.Note)) (*Spool, error) {
	if err := f.claim(); err != nil {
		return nil, err
	}
	names, err := f.segmentNames()
	if err != nil {
		return nil, err
	}
	id, err := f.settleLabel(kind, len(names) > 0)
	if err != nil {
		return nil, err
	}

	s := newSpool(f, id, limit, notify)
	s.folder = f
	for _, name := range names {
		data, err := os.ReadFile(f.pathOf(name))
		if err != nil {
			return nil, err
		}
		found := &segment{name: name, size: int64(len(data)), sealed: true, unsynced: true}
		eachRecord(data, s.seed, func([]byte, int) { found.count++ })
		s.segments = append(s.segments, found)
		s.size += found.size
		s.count += found.count
		number, _, _ := strings.Cut(name, "-")
		s.sequence, _ = strconv.ParseInt(number, 10, 64) // It has twelve digits.
	}
	return s, nil
}

// claim makes the folder, closes it to other users and locks it.
func (f *folder) claim() error {
	if err := os.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return err
	}
	isSpool := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == lockName || e.Name() == labelName })
	hasOthers := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != "lost+found" })
	if !isSpool && hasOthers {
		return errors.New("it has other files; give option `spool` a folder of its own")
	}
	// This fails for a volume that belongs to another user. The files are still private.
	_ = os.Chmod(f.path, 0o700) //nolint:gosec // It is a folder.
	if err := f.takeLock(); err != nil {
		return err
	}
	return tempfile.SyncFolder(filepath.Dir(f.path))
}

func (f *folder) takeLock() (err error) {
	f.lock, err = os.OpenFile(f.pathOf(lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return tryLock(f.lock)
}

// segmentNames returns the segments in the folder, the oldest first.
func (f *folder) segmentNames() ([]string, error) {
	pattern := regexp.MustCompile(`^[0-9]{12}-[A-Z2-7]{8}$`)
	entries, err := os.ReadDir(f.path)
	var names []string
	for _, entry := range entries {
		if pattern.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// settleLabel returns the spool's id. An empty spool takes on the given kind.
func (f *folder) settleLabel(kind string, hasRecords bool) (id string, err error) {
	var l label
	if err := f.load(labelName, &l); err != nil {
		return "", err
	}
	switch {
	case l.Version > version:
		return "", errors.New("a later release of unnest wrote it")
	case l.Kind == kind:
		return l.ID, nil
	case hasRecords && l.ID == "":
		return "", fmt.Errorf("its file %s is missing", labelName)
	case hasRecords:
		return "", fmt.Errorf("it holds records of another kind of feed (%s); run that feed to write them, or give this one another folder with option `spool`", l.Kind)
	}
	l = label{Version: version, ID: cmp.Or(l.ID, rand.Text()), Kind: kind}
	return l.ID, f.save(labelName, l)
}

// Folder returns where a spool on disk is.
func (s *Spool) Folder() string { return s.folder.path }

// Load reads what [Spool.Save] has stored under a name. If there is nothing, it
// leaves value as it is.
func (s *Spool) Load(name string, value any) error { return s.folder.load(name, value) }

// Save stores a small value beside the records of a spool on disk. It outlasts a power cut.
func (s *Spool) Save(name string, value any) error { return s.folder.save(name, value) }

func (f *folder) load(name string, value any) error {
	text, err := os.ReadFile(f.pathOf(name))
	if err != nil {
		return unlessMissing(err)
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", f.pathOf(name), err)
	}
	return nil
}

func (f *folder) save(name string, value any) error {
	path := f.pathOf(name)
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := cmp.Or(json.MarshalWrite(file, value), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return f.syncNames()
}
