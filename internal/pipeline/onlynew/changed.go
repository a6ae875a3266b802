package onlynew

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/unnest/unnest/internal/data/framing"
)

// This file opens the files of a tick that have changed, and finds which must wait.

// copyTime is how long a copy of a log is expected to be followed by its truncation.
const copyTime = 10 * time.Second

// openFamilies opens the changed files of as many families as a tick has room for. It
// returns the families in which a rotated file is among those.
func (t *Tick) openFamilies(ctx context.Context, found *directory) (rotating []*family, err error) {
	isFirst := t.markFollowed()
	var opened int64
	for _, family := range found.families {
		if err := t.leaveOutOld(family, isFirst); err != nil {
			return nil, err
		}
		changed, size, err := t.changedIn(family)
		if err != nil {
			return nil, err
		}
		t.Waiting += size
		if len(changed) == 0 || family.lacksLive() {
			continue
		}
		if opened >= t.follower.room || len(t.files) >= tickFiles {
			t.More = true
			continue
		}
		files, err := t.openFamily(ctx, family, changed)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			t.listed[f.key] = f
		}
		t.files = append(t.files, files...)
		if slices.ContainsFunc(files, func(f *file) bool { return !f.waits }) {
			opened += size
		}
		if len(files) > 0 && changed[0] != family.live {
			rotating = append(rotating, family)
		}
	}
	t.Later = t.Waiting - opened
	return rotating, nil
}

// markFollowed stores that the names are followed, and reports whether that is new.
func (t *Tick) markFollowed() (isFirst bool) {
	for _, n := range t.follower.names {
		key := followedPrefix + n.place + "/" + n.pattern
		if t.entries[key] == "" {
			t.change.Set[key] = "1"
			isFirst = true
		}
	}
	return isFirst
}

// changedIn returns the members that may have something to take, and about its size.
func (t *Tick) changedIn(f *family) (changed []*member, size int64, err error) {
	for _, m := range f.members() {
		stored, wasKnown := t.entries[m.key]
		object := m.File.Object()
		isSame := isCurrent(stored, object)
		if isSame && isFinished(stored) {
			t.listed[m.key] = nil
			continue
		}
		var e entry
		if wasKnown {
			e, err = parseEntry(m.key, stored)
			if err != nil {
				return nil, 0, err
			}
		}
		if isSame && (e.waiting.reason != stillOpen || !isOver(m, f)) {
			t.listed[m.key] = nil
			continue
		}
		changed = append(changed, m)
		size += object.Size
		if e.size <= object.Size {
			size -= e.size
		}
	}
	return changed, size, nil
}

// isOver reports whether a file is of a kind that comes to an end, and has done so.
func isOver(m *member, f *family) bool {
	ends := m != f.live || isRemote(m.Name) || isPacked(m.Name) || strings.EqualFold(filepath.Ext(m.Name), ".json")
	return ends && hasRested(m.place(), m.File.Object(), quietTime)
}

// openFamily returns the files for the changed members of a family, or none if they must wait.
func (t *Tick) openFamily(ctx context.Context, family *family, changed []*member) ([]*file, error) {
	var files []*file
	for _, m := range changed {
		f, err := t.open(m)
		if err == nil && m != family.live {
			f, err = t.checkCopy(ctx, f, m, family)
		}
		if err != nil {
			return nil, err
		}
		// What is added to a log between its copy and its truncation is in neither. Had
		// that been taken, the copy would not start with all that was, and be read again.
		if f.isCopy && !hasRested(m.place(), m.File.Object(), copyTime) {
			return nil, nil
		}
		f.isWhole, err = isWhole(ctx, f, t.options)
		if err != nil {
			return nil, err
		}
		if f.isWhole {
			f.isOver = hasRested(m.place(), m.File.Object(), quietTime)
			f.waits = f.waits || !f.isOver
		} else {
			f.isOver = isOver(m, family)
		}
		// Its content matters only if another file may go on from its entry.
		if f.waits && len(family.rotated) == 0 {
			return nil, nil
		}
		if err := t.findShortcut(f); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// open returns the file of a member, as it was listed.
func (t *Tick) open(m *member) (*file, error) {
	f := newFile(m.Input, m.key)
	f.followed = &followed{}
	object := m.File.Object()
	var err error
	if isRemote(m.Name) {
		object.Open = openRemote(object)
	} else {
		f.snapshot, err = openSnapshot(m.File)
		if err != nil {
			return nil, err
		}
		t.snapshots = append(t.snapshots, f.snapshot)
		object.Open = f.snapshot.open
	}
	f.Input, err = t.follower.source.Input(object)
	f.Notes = nil
	return f, err
}

// checkCopy finds out whether a rotated file is a copy of a log that has not been
// truncated, and returns the file to go on with.
func (t *Tick) checkCopy(ctx context.Context, f *file, m *member, family *family) (*file, error) {
	live, _ := parseEntry("", t.entries[filePrefix+family.base]) // Without an entry, nothing has been taken.
	wasRenamed := f.entry.identity != unknown && f.entry.identity == live.identity
	if f.Size > 0 && !wasRenamed {
		var err error
		f.isCopy, err = f.snapshot.isStartOf(family.base)
		if err != nil || f.isCopy {
			// It counts as taken once its original has been read as far.
			f.waits = live.size < f.Size
			return f, err
		}
	}
	if f.Size == 0 || !hasChanged(m.place(), m.File.Object()) {
		return f, nil
	}
	// It may be a copy that was listed too early, and has been completed since.
	if err := t.follower.listRotated(ctx, m, family.base); err != nil {
		return nil, err
	}
	return t.open(m)
}

// isWhole reports whether a file is one document, or has not shown yet that it has lines.
func isWhole(ctx context.Context, f *file, o Options) (bool, error) {
	if f.Text == nil || isRemote(f.Name) {
		return !f.isText(), nil
	}
	kind, err := framingOf(ctx, f, o)
	if errors.Is(err, ErrReplaced) || f.File.Unreadable() {
		return false, err
	}
	// Any other fault is for the run to report.
	return kind != framing.Lines, nil
}
