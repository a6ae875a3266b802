package onlynew

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/unnest/unnest/table"
)

// Tick is what a [Follower] has found to be new. Its inputs can be read many times,
// and any number of them can be committed, from the first on.
type Tick struct {
	// Selection has, as its change, only what holds before any input is read.
	Selection
	// Waiting is about the number of bytes that have not been taken, and Later those of
	// them that the inputs leave. More says that some are left only for lack of room.
	Waiting, Later int64
	More           bool
	// Missing has an error for each name that stands for no file.
	Missing []error

	follower *Follower
	// toRead has the file of each input.
	toRead    []*file
	snapshots []*snapshot
}

// followed is what a tick knows of a [file], and a run that ends does not.
type followed struct {
	// snapshot is nil for a remote object, which never changes in place.
	snapshot *snapshot
	shortcut *shortcut
	// isWhole says that it cannot be taken line by line, and isOver that it will not grow.
	isWhole, isOver bool
	// waits says that it is not to be read yet.
	waits bool
	// isCopy says that all it has is also the start of the file at the family's base.
	isCopy bool
}

// Notes returns what the tick has noticed.
func (t *Tick) Notes() []table.Note {
	// A writer is in the middle of something all the time.
	return slices.DeleteFunc(slices.Clone(t.notes), func(n table.Note) bool { return strings.HasPrefix(n.Kind, "unfinished_") })
}

// Line returns the line at which input i starts.
func (t *Tick) Line(i int) int64 { return t.toRead[i].start.lines + 1 }

// SetAside tells that input i has turned out to be broken. It is not read again until it changes.
func (t *Tick) SetAside(i int) {
	if b := t.toRead[i].reading; b != nil {
		b.broken = true
	}
}

// Position adds to change what says that the first count inputs have been read.
func (t *Tick) Position(count int, change *table.CheckpointChange) error {
	for _, f := range t.toRead[:count] {
		if err := t.finishFile(f); err != nil {
			return err
		}
	}
	own := t.changeAfter(count)
	maps.Copy(change.Set, own.Set)
	change.Remove = append(change.Remove, own.Remove...)
	return nil
}

func (t *Tick) changeAfter(count int) table.CheckpointChange {
	change := table.CheckpointChange{Set: maps.Clone(t.change.Set), Remove: t.change.Remove}
	for _, f := range t.toRead[:count] {
		change.Set[f.key] = f.entry.String()
	}
	return change
}

// Close closes the files, once the inputs will not be read again.
func (t *Tick) Close() {
	for _, s := range t.snapshots {
		_ = s.file.Close() // It was only read.
	}
	t.snapshots = nil
}

// find lists the files, opens those that have changed and selects what is new in them.
func (t *Tick) find(ctx context.Context) error {
	f := t.follower
	f.names = ParseNames(f.given) // A link may have come to lead elsewhere.
	inputs, err := t.list(ctx)
	if err != nil {
		return err
	}
	found, err := f.group(ctx, inputs)
	if err != nil {
		return err
	}
	rotating, err := t.openFamilies(ctx, found)
	if err != nil {
		return err
	}
	if err := t.findMatches(ctx); err != nil {
		return err
	}
	t.keepReplaced(t.chooseStarts(ctx))
	for _, family := range rotating {
		if err := t.checkAtRest(family, found); err != nil {
			return err
		}
	}
	maps.DeleteFunc(f.shortcuts, func(key string, _ *shortcut) bool {
		return found.listed[placeOf(key)] == nil && found.bases[placeOf(key)] == ""
	})
	return t.share(ctx)
}

// share keeps the inputs that the tick has room for, and stores for every file what
// holds before they are read.
func (t *Tick) share(ctx context.Context) error {
	inputs := t.Inputs
	t.Inputs = nil
	room := t.follower.room
	for _, f := range t.files {
		if f.start.isAll {
			t.change.Set[f.key] = f.entry.String()
			continue
		}
		in := inputs[0]
		inputs = inputs[1:]
		t.keepStart(f)
		rest := f.Size - min(f.start.taken.size, f.Size)
		switch {
		case f.waits:
		case f.isCopy:
			if err := t.passOverCopy(ctx, f); err != nil {
				return err
			}
		case room <= 0:
			t.More = true
			t.Later += rest
		default:
			t.Inputs = append(t.Inputs, in)
			t.toRead = append(t.toRead, f)
			room -= rest
			t.limit(f, rest)
		}
	}
	t.Later = min(t.Later, t.Waiting)
	return nil
}

// keepStart moves the entry that a file goes on from to the file's own key. So the
// commit of a rotation does not depend on how many of its files are read.
func (t *Tick) keepStart(f *file) {
	_, wasKnown := t.entries[f.key]
	switch {
	case f.start.key == f.key:
	case f.start.key != "":
		moved := f.start.entry
		moved.identity = f.entry.identity
		moved.version = unknown
		t.change.Set[f.key] = moved.String()
	case wasKnown:
		t.forget(f.key)
	}
}

// limit leaves a part of the rest of a file for later ticks, if that is large.
func (t *Tick) limit(f *file, rest int64) {
	reach := t.follower.reach
	if f.isWhole || f.snapshot == nil || rest <= reach {
		return
	}
	f.reading.limit = f.start.taken.size + reach
	t.More = true
	t.Later += rest - reach
}

// passOverCopy stores a copy as taken.
func (t *Tick) passOverCopy(ctx context.Context, f *file) error {
	open := f.File.Bytes
	if f.isText() {
		open = f.File.Text
	}
	var err error
	f.entry.taken, err = digestOf(ctx, open)
	t.change.Set[f.key] = f.entry.String()
	t.note("copied_inputs", "copies of a followed file, which were passed over", f.Name)
	return err
}
