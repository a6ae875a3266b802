package delta

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/sink/internal/checkpoint"
	"github.com/unnest/unnest/table"
)

const (
	// version is the format of all that unnest stores beside Delta's own.
	version = 1

	stateName = "state.json"
	// attachmentPrefix starts the names of the files that a state lists. They never
	// change and count only while it does, so they commit together with it.
	attachmentPrefix = "data-"
)

// state is what the tables of one root have in common.
type state struct {
	Version int `json:"version"`
	// Tables has parents before their children.
	Tables []listedTable `json:"tables"`
	// Revision and Segments are those of the checkpoint.
	Revision string       `json:"revision,omitempty"`
	Segments []attachment `json:"segments,omitempty"`
	// Deleted has the deletions that merges remember, from the oldest on.
	Deleted []deletedFile `json:"deleted,omitempty"`
}

// listedTable has what must be known of a table even if its folder is gone.
type listedTable struct {
	Name   string `json:"name"`
	Path   string `json:"path,omitempty"`
	Parent string `json:"parent,omitempty"`
	Root   string `json:"root,omitempty"`
}

func listingOf(t *table.Table) listedTable {
	return listedTable{Name: t.Name, Path: t.Path, Parent: t.Parent, Root: t.Root}
}

type attachment struct {
	File string `json:"file"`
	Size int    `json:"size"`
}

// attachments returns all that the state lists.
func (s *state) attachments() []attachment {
	all := slices.Clone(s.Segments)
	for _, file := range s.Deleted {
		all = append(all, file.attachment)
	}
	return all
}

// ownName returns the name in the store of one of the root's own files.
func (l *lake) ownName(name string) string { return path.Join("_unnest", l.root, name) }

// anyText lets names through that are not UTF-8.
var anyText = jsontext.AllowInvalidUTF8(true)

// readOwn reads one of the root's own files, which may be missing.
func (l *lake) readOwn(ctx context.Context, name string) (content []byte, found bool, err error) {
	r, err := l.store.Open(ctx, l.ownName(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	defer r.Close()
	content, err = io.ReadAll(r)
	return content, err == nil, err
}

// decodeOwn reads JSON that has a version. place is how messages call it.
func decodeOwn(content []byte, place string, v any) error {
	var head struct {
		Version int `json:"version"`
	}
	err := json.Unmarshal(content, &head, anyText)
	if err == nil && head.Version > version {
		return fmt.Errorf("%s has format version %d, and this unnest reads only up to version %d; upgrade unnest", place, head.Version, version)
	}
	if err := json.Unmarshal(content, v, anyText); err != nil {
		return fmt.Errorf("%s is damaged: %w", place, err)
	}
	return nil
}

// readState returns the zero state before the first commit.
func (l *lake) readState(ctx context.Context) (state, error) {
	var s state
	content, found, err := l.readOwn(ctx, stateName)
	if !found {
		return s, err
	}
	return s, decodeOwn(content, l.store.Locate(l.ownName(stateName)), &s)
}

// writeOwn writes one of the root's own files, in place of any of that name.
func (l *lake) writeOwn(ctx context.Context, name string, content []byte) error {
	upload, err := l.store.Create(ctx, l.ownName(name))
	if err != nil {
		return err
	}
	defer upload.Close()
	if _, err := upload.Write(content); err != nil {
		return err
	}
	if err := upload.Finish(); err != nil {
		return err
	}
	if err := l.lock.Confirm(ctx); err != nil {
		return err
	}
	return upload.Commit()
}

func (l *lake) writeState(ctx context.Context, s state) error {
	s.Version = version
	content, err := json.Marshal(s, anyText, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return l.writeOwn(ctx, stateName, content)
}

// attach writes a file for the next state to list.
func (l *lake) attach(ctx context.Context, content string) (attachment, error) {
	added := attachment{File: attachmentPrefix + rand.Text(), Size: len(content)}
	l.files.remember(l.ownName(added.File))
	return added, l.store.CreateNew(ctx, l.ownName(added.File), []byte(content))
}

// removeUnlisted deletes the attachments of earlier states, and of runs that were killed.
func (l *lake) removeUnlisted(ctx context.Context, s state) error {
	for object, err := range l.store.List(ctx, l.ownName(""), "") {
		if err != nil {
			return err
		}
		name := path.Base(object.Name)
		isListed := slices.ContainsFunc(s.attachments(), func(a attachment) bool { return a.File == name })
		if isListed || !strings.HasPrefix(name, attachmentPrefix) {
			continue
		}
		if err := l.lock.Confirm(ctx); err != nil {
			return err
		}
		if err := l.store.Remove(ctx, object.Name); err != nil {
			return err
		}
	}
	return nil
}

var errMissing = errors.New("is missing or has changed")

func (l *lake) readAttachment(ctx context.Context, a attachment) (string, error) {
	content, found, err := l.readOwn(ctx, path.Base(a.File))
	if err == nil && (!found || len(content) != a.Size) {
		err = fmt.Errorf("%s %w", l.store.Locate(l.ownName(a.File)), errMissing)
	}
	return string(content), err
}

// readCheckpoint needs no lock. It starts again if a commit removes a segment meanwhile.
func (l *lake) readCheckpoint(ctx context.Context) (table.Checkpoint, error) {
	var damage error
	failedRevision := ""
	for {
		s, err := l.readState(ctx)
		if err != nil {
			return table.Checkpoint{}, err
		}
		if damage != nil && s.Revision == failedRevision {
			return table.Checkpoint{}, damage
		}
		entries, err := l.readEntries(ctx, s.Segments)
		if !errors.Is(err, errMissing) {
			return table.Checkpoint{Revision: s.Revision, Entries: entries}, err
		}
		damage = err
		failedRevision = s.Revision
	}
}

func (l *lake) readEntries(ctx context.Context, segments []attachment) (map[string]string, error) {
	var texts []string
	for _, segment := range segments {
		text, err := l.readAttachment(ctx, segment)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	entries, err := checkpoint.Entries(texts)
	if err != nil {
		return nil, fmt.Errorf("the checkpoint in %s is damaged: %w", l.store.Locate(l.ownName("")), err)
	}
	return entries, nil
}

func (l *lake) Advance(ctx context.Context, change table.CheckpointChange) error {
	if err := l.start(ctx); err != nil {
		return err
	}
	if err := checkpoint.Check(change, l.next.Revision, l.store.Locate(l.root)); err != nil {
		return err
	}
	segments := l.next.Segments
	var sizes []int
	for _, segment := range segments {
		sizes = append(sizes, segment.Size)
	}
	kept, text, err := checkpoint.Add(change, sizes, func(i int) (string, error) { return l.readAttachment(ctx, segments[i]) })
	if err != nil {
		return err
	}
	added, err := l.attach(ctx, text)
	l.next.Revision = change.To
	l.next.Segments = append(slices.Clone(segments[:kept]), added)
	return err
}
