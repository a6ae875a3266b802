package onlynew

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Follower finds again and again what is new in some files. It keeps the entries that
// [Select] keeps, so each goes on where the other has stopped:
//
//	f.Resume(stored)
//	for {
//		tick, err := f.Next(ctx) // This says that the last tick has committed.
//		err = dataset.Read(ctx, tick.Inputs, ...)
//		err = tick.Position(len(tick.Inputs), &change)
//	}
//
// Unlike a run that ends, it expects files to grow and be rotated while it looks at
// them. It reads each from a [snapshot], and finds rotated ones by itself.
type Follower struct {
	given   []string
	names   Names
	source  source.Options
	options Options

	// checkpoint is the destination's, up to the last tick.
	checkpoint table.Checkpoint
	last       *Tick
	// due is what the next tick must do and say, although it has not found that out itself.
	dueRemovals []string
	dueNotes    []table.Note
	// shortcuts are those of large files, by their keys.
	shortcuts map[string]*shortcut
	// room is the size at which a tick is full, and reach the most that it takes of one
	// file. That grows while no record fits.
	room, reach int64
	// listedBefore is set once the notes of a listing have been given.
	listedBefore bool
}

// The limits of a tick, which keep its memory and its open files level.
const (
	tickBytes = 32 << 20
	tickFiles = 512
)

// NewFollower returns the follower of files, directories and globs, which need not exist yet.
func NewFollower(names []string, from source.Options, o Options) *Follower {
	from.KeepArchives = true
	from.Endless = true
	return &Follower{given: names, source: from, options: o, shortcuts: map[string]*shortcut{}, room: tickBytes, reach: tickBytes}
}

// Resume drops the last tick, and goes on from what a destination holds.
func (f *Follower) Resume(stored table.Stored) {
	f.Close()
	s := &Selection{entries: maps.Clone(stored.Checkpoint.Entries)}
	// A checkpoint without a revision is one that waits for the first tables.
	if stored.Checkpoint.Revision != "" {
		s.heedTables(stored)
	}
	f.checkpoint = table.Checkpoint{Entries: s.entries}
	f.dueRemovals = s.change.Remove
	f.dueNotes = s.notes
}

// Close closes the files of the last tick.
func (f *Follower) Close() {
	if f.last != nil {
		f.last.Close()
	}
	f.last = nil
}

// Next returns what is new, once the last tick has been committed. It fails with
// [ErrReplaced] where a rotation has got in its way, and may then be called again.
func (f *Follower) Next(ctx context.Context) (*Tick, error) {
	f.settle()
	t := &Tick{
		follower: f,
		Selection: Selection{
			options: f.options,
			entries: f.checkpoint.Entries,
			change:  table.CheckpointChange{Set: map[string]string{}, Remove: slices.Clone(f.dueRemovals)},
			notes:   slices.Clone(f.dueNotes),
			listed:  map[string]*file{},
		},
	}
	if err := t.find(ctx); err != nil {
		t.Close()
		return nil, err
	}
	f.last = t
	f.dueRemovals = nil
	f.dueNotes = nil
	f.listedBefore = true
	return t, nil
}

// settle takes note of the last tick, which has been committed.
func (f *Follower) settle() {
	t := f.last
	if t == nil {
		return
	}
	defer f.Close()
	f.checkpoint.Apply(t.changeAfter(len(t.Inputs)))
	isStuck := false
	for _, read := range t.toRead {
		b := read.reading
		if b == nil || b.broken {
			continue
		}
		isStuck = isStuck || b.cutShort && b.passed.size == b.start.size
		if b.repeatedLine > 0 && b.repeatedLine != b.waiting.line {
			f.dueNotes = table.AddNotes(f.dueNotes, repeatedRowNote(read.Name, b.repeatedLine))
		}
		if next := b.nextShortcut(); next != nil {
			f.shortcuts[read.key] = next
		}
	}
	if isStuck {
		f.reach *= 2
	} else {
		f.reach = f.room
	}
}

// Unfinished returns the notes for what waits in the files, once the last tick has been committed.
func (f *Follower) Unfinished() []table.Note {
	t := f.last
	f.settle()
	s := &Selection{notes: f.dueNotes}
	if t == nil {
		return s.notes
	}
	for _, key := range slices.Sorted(maps.Keys(t.listed)) {
		stored := f.checkpoint.Entries[key]
		if isFinished(stored) {
			continue
		}
		// A file that has not been read yet has no entry.
		if e, err := parseEntry(key, stored); err == nil {
			s.noteWaiting(placeOf(key), e.waiting)
		}
	}
	return s.notes
}

// list returns the files that the names stand for, each once.
func (t *Tick) list(ctx context.Context) ([]*member, error) {
	var members []*member
	var places places
	seen := map[string]bool{}
	for _, name := range t.follower.given {
		inputs, err := t.follower.source.Inputs(ctx, name)
		if errors.Is(err, fs.ErrNotExist) {
			t.Missing = append(t.Missing, err)
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, in := range inputs {
			if err := checkFollowed(in); err != nil {
				return nil, err
			}
			if !t.follower.listedBefore {
				t.notes = table.AddNotes(t.notes, in.Notes...)
			}
			key := places.keyOf(in, t.entries)
			if key != "" && !seen[key] {
				seen[key] = true
				members = append(members, &member{Input: in, key: key, named: true})
			}
		}
	}
	return members, nil
}

func checkFollowed(in source.Input) error {
	switch {
	case in.File == nil:
		return table.Usagef("option `follow` needs files or objects, and %s is a stream; that needs option `live`", in.Name)
	case in.Archive != "":
		return table.Usagef("option `follow` cannot read the archive %s; load it with option `only_new`", in.Archive)
	case in.File.Object().Logged != nil:
		return table.Usagef("option `follow` cannot read the table %s by its log; load it with option `only_new`", in.File.Object().Logged.Table.Name)
	}
	return nil
}
