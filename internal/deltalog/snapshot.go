package deltalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
)

// Snapshot is a table at one version. Callers do not change what it gives them.
type Snapshot struct {
	Log Log
	// Version is -1 where there is no table.
	Version  int64
	Protocol Protocol
	Metadata Metadata
	Schema   Schema

	// files has the data files by their decoded paths.
	files map[string]*Add
	txns  map[string]Txn

	// pointer is _last_checkpoint as it was last seen.
	pointer pointer
	// checkpoint is the one that the snapshot builds on. Its tombstones are not
	// kept in memory, for a table that commits every second has very many.
	checkpoint checkpoint
	// removed has the tombstones since then.
	removed map[string]*Remove
	// mayHaveRestored is set where another writer has added a file since then, which
	// could be one of those that have a tombstone.
	mayHaveRestored bool
	// head is the hash of the latest commit.
	head [sha256.Size]byte
}

// pointer is the content of _last_checkpoint.
type pointer struct {
	Version int64 `json:"version"`
	Size    int64 `json:"size"`
	Parts   int   `json:"parts,omitzero"`
}

var noPointer = pointer{Version: -1}

func emptySnapshot(l Log) Snapshot {
	return Snapshot{
		Log: l, Version: -1, pointer: noPointer, checkpoint: checkpoint{version: -1},
		files: map[string]*Add{}, txns: map[string]Txn{}, removed: map[string]*Remove{},
	}
}

// Read returns the latest version of the table. It does not check that the table
// can be understood: see [Snapshot.CheckReadable].
func (l Log) Read(ctx context.Context) (*Snapshot, error) {
	s := emptySnapshot(l)
	if err := s.Refresh(ctx); err != nil {
		return nil, err
	}
	return &s, nil
}

// Exists reports whether there is a table.
func (s *Snapshot) Exists() bool { return s.Version >= 0 }

// Files returns the data files, from the oldest to the newest.
func (s *Snapshot) Files() []*Add {
	return slices.SortedFunc(maps.Values(s.files), func(a, b *Add) int {
		return cmp.Or(cmp.Compare(a.ModificationTime, b.ModificationTime), cmp.Compare(a.Path, b.Path))
	})
}

// File returns the data file with that Path, or nil if it is not part of the table.
func (s *Snapshot) File(path string) *Add { return s.files[decodePath(path)] }

// Txn returns the number that an application has committed last, or 0.
func (s *Snapshot) Txn(appID string) int64 { return s.txns[appID].Version }

// Refresh brings the snapshot to the latest version, and reads only what is new. After
// an error it is as that of no table, and the next call starts afresh.
func (s *Snapshot) Refresh(ctx context.Context) error {
	err := s.refresh(ctx)
	if err != nil {
		*s = emptySnapshot(s.Log)
	}
	return err
}

func (s *Snapshot) refresh(ctx context.Context) error {
	latest, err := s.Log.readPointer(ctx)
	if err != nil {
		return err
	}
	if s.Exists() && latest == s.pointer {
		// The table may have been made anew, or the log cleaned beyond this version.
		content, err := s.Log.read(ctx, s.Log.CommitName(s.Version))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err == nil && sha256.Sum256(content) == s.head {
			return s.readCommits(ctx)
		}
	}

	err = s.loadFromPointer(ctx, latest)
	if errors.Is(err, fs.ErrNotExist) {
		err = s.loadFromListing(ctx)
	}
	if err != nil {
		return err
	}
	s.pointer = latest
	if s.Exists() && (s.Metadata.ID == "" || s.Protocol.MinReaderVersion == 0) {
		return s.Log.errDamaged(s.Log.folder(), errors.New("it has no metadata or no protocol"))
	}
	return nil
}

// readPointer takes a damaged _last_checkpoint for none, since it is only a hint.
func (l Log) readPointer(ctx context.Context) (pointer, error) {
	content, err := l.read(ctx, l.pointerName())
	if errors.Is(err, fs.ErrNotExist) {
		return noPointer, nil
	}
	if err != nil {
		return noPointer, err
	}
	found := noPointer
	if json.Unmarshal(content, &found, lenient) != nil {
		return noPointer, nil //nolint:nilerr // The listing finds the checkpoint.
	}
	return found, nil
}

// loadFromPointer reads the table without listing its log, which on a disk takes
// longer the more commits there are. Its error matches [fs.ErrNotExist] where only
// a listing can tell.
func (s *Snapshot) loadFromPointer(ctx context.Context, p pointer) error {
	*s = emptySnapshot(s.Log)
	if p.Version < 0 {
		return fs.ErrNotExist
	}
	// Old commits are deleted from the oldest on. While this one is there, so are the later ones.
	head, err := s.Log.read(ctx, s.Log.CommitName(p.Version))
	if err != nil {
		return err
	}
	s.head = sha256.Sum256(head)
	if err := s.readCheckpoint(ctx, p.Version, max(p.Parts, 1)); err != nil {
		return err
	}
	if err := s.readCommits(ctx); err != nil {
		return err
	}
	// A commit in place of a lost one would join two histories.
	beyondGap, err := s.Log.Store.Exists(ctx, s.Log.CommitName(s.Version+2))
	if beyondGap {
		return fs.ErrNotExist
	}
	return err
}

// loadFromListing reads the table from its latest whole checkpoint, or from its first commit.
func (s *Snapshot) loadFromListing(ctx context.Context) error {
	*s = emptySnapshot(s.Log)
	start := entry{version: -1}
	last := int64(-1)
	hasV2 := false
	partsSeen := map[entry]int{}
	for object, err := range s.Log.Store.List(ctx, s.Log.folder(), "") {
		if err != nil {
			return err
		}
		e, ok := s.Log.parseEntry(object.Name)
		switch {
		case !ok:
		case e.isCommit:
			last = e.version
		case e.isV2:
			hasV2 = true
		case e.parts > 0:
			partsSeen[e]++
			if partsSeen[e] == e.parts {
				start = e
			}
		}
	}
	if hasV2 {
		return fmt.Errorf("%s: %w", s.Log.Locate(), errLacks("v2Checkpoint"))
	}
	if start.version >= 0 {
		if err := s.readCheckpoint(ctx, start.version, start.parts); err != nil {
			return err
		}
	}
	if err := s.readCommits(ctx); err != nil {
		return err
	}
	if s.Version < last {
		return s.Log.errDamaged(s.Log.CommitName(s.Version+1), errors.New("it is missing"))
	}
	return nil
}

// readCommits applies the commits that follow the snapshot's version.
func (s *Snapshot) readCommits(ctx context.Context) error {
	for {
		content, err := s.Log.read(ctx, s.Log.CommitName(s.Version+1))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := s.applyCommit(content); err != nil {
			return err
		}
	}
}

// applyCommit moves the snapshot on by one version.
func (s *Snapshot) applyCommit(content []byte) error {
	name := s.Log.CommitName(s.Version + 1)
	actions, err := decode(content)
	if err != nil {
		return s.Log.errDamaged(name, err)
	}
	// The actions of a commit have no order. One that removes a path and adds it
	// gives it another deletion vector.
	isOwn := false
	for _, action := range actions {
		isOwn = isOwn || action.CommitInfo != nil && isOwnInfo(*action.CommitInfo)
		if action.Remove != nil {
			path := decodePath(action.Remove.Path)
			delete(s.files, path)
			s.removed[path] = action.Remove
		}
	}
	for _, action := range actions {
		if action.Add != nil && !isOwn {
			s.mayHaveRestored = true
		}
		if err := s.apply(action); err != nil {
			return s.Log.errDamaged(name, err)
		}
	}
	s.Version++
	s.head = sha256.Sum256(content)
	return nil
}

// apply takes in any action but a Remove.
func (s *Snapshot) apply(action Action) (err error) {
	switch {
	case action.Add != nil:
		path := decodePath(action.Add.Path)
		s.files[path] = action.Add
		delete(s.removed, path)
	case action.Txn != nil:
		s.txns[action.Txn.AppID] = *action.Txn
	case action.Protocol != nil:
		s.Protocol = *action.Protocol
	case action.Metadata != nil:
		s.Metadata = *action.Metadata
		s.Schema, err = ParseSchema(s.Metadata.SchemaString)
	}
	return err
}
