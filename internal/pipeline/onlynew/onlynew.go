// Package onlynew decides which part of the inputs a destination has not taken yet.
//
// The destination's checkpoint has an entry for each file, which says how much of
// its content was taken and what the checksum of that part is. A [Selection]
// compares the inputs with those entries:
//
//	s, err := onlynew.Select(ctx, inputs, stored, options)
//	err = dataset.Read(ctx, s.Inputs, ...)
//	change, notes, err := s.Finish() // The change commits with the rows.
//
// A file with the size and the version of its entry is passed over unopened. Any
// other is judged by its content, which is unpacked and in UTF-8, so that a log
// is still known after it has been renamed and compressed. A [Follower] does the
// same at each tick of a live run. The package neither runs the engine nor touches a sink.
package onlynew

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Options are those of the run that will read the selection.
type Options struct {
	Plan *plan.Plan
	// Rejects says that bad lines are set aside.
	Rejects bool
	// Merges says that a record which comes again replaces the stored one.
	Merges        bool
	MaxRecordSize int64
}

// Selection is what is new in some inputs.
type Selection struct {
	// Inputs read the new parts. Each can be read once.
	Inputs []source.Input

	options Options
	// entries are the stored ones that still count.
	entries map[string]string
	change  table.CheckpointChange
	notes   []table.Note
	// files are the inputs that their size and version do not show to be known.
	files []*file
	// rests are those of the inputs that keep their own positions.
	rests []source.Rest
	// listed has the key of every input, with its file or, if it is known, with nil.
	listed map[string]*file
}

// file is an input whose content has to be looked at.
type file struct {
	source.Input
	key string
	// matches are the entries that its content starts with, the longest first.
	matches []match
	// header is its header row, where the rest of it needs that.
	header []byte
	// entry is what will be stored for it. reading, if it is read, completes that.
	entry   entry
	reading *bookmark
	// start is the match that it goes on from, and is zero for a new file.
	start match
	// followed is nil in a run that ends.
	*followed
}

func newFile(in source.Input, key string) *file {
	object := in.File.Object()
	in.Notes = nil
	return &file{Input: in, key: key, entry: entry{size: object.Size, version: object.Version, identity: identityOf(placeOf(key))}}
}

// Select finds what is new in the inputs. It opens only those that have changed,
// those that may be a known file under a new name, and new ones that are not text.
func Select(ctx context.Context, inputs []source.Input, stored table.Stored, o Options) (*Selection, error) {
	s := &Selection{
		options: o,
		entries: stored.Checkpoint.Entries,
		change:  stored.Checkpoint.Change(),
		listed:  make(map[string]*file, len(inputs)),
	}
	s.heedTables(stored)
	inputs, grown, err := s.takeTables(ctx, s.resumeOthers(inputs, stored))
	if err != nil {
		return nil, err
	}
	if err := s.passOverKnown(inputs); err != nil {
		return nil, err
	}
	if err := s.findMatches(ctx); err != nil {
		return nil, err
	}
	if err := s.addUnnamed(ctx); err != nil {
		return nil, err
	}
	continued := s.chooseStarts(ctx)
	s.keepReplaced(continued)
	s.Inputs = append(s.Inputs, grown...)
	return s, ctx.Err()
}

// Check refuses an input that could not be recognized by a later run.
func Check(inputs []source.Input) error {
	for i := range inputs {
		if inputs[i].Resume != nil {
			continue
		}
		if inputs[i].File == nil || !inputs[i].File.Lasts() {
			return table.Usagef("option `only_new` needs files or objects, which it can know again, and %s is a stream", cmp.Or(inputs[i].Archive, inputs[i].Name))
		}
	}
	return nil
}

// resumeOthers selects the rest of each input that keeps its own position, and returns the files.
func (s *Selection) resumeOthers(inputs []source.Input, stored table.Stored) (files []source.Input) {
	for _, in := range inputs {
		if in.Resume == nil {
			files = append(files, in)
			continue
		}
		rest := in.Resume(stored)
		in.Blocks = rest.Open
		s.Inputs = append(s.Inputs, in)
		s.rests = append(s.rests, rest)
	}
	return files
}

// heedTables deals with tables that have been dropped.
func (s *Selection) heedTables(stored table.Stored) {
	if len(stored.Tables) == 0 {
		s.forgetAll()
	} else if len(stored.Dropped) > 0 {
		// Reading the inputs again would double the rows of the other tables.
		note := table.Listed("tables_dropped", "tables that have been dropped get no rows of known inputs", stored.Dropped...)
		s.notes = append(s.notes, note.WithAdvice("to load those again, drop the other tables too"))
	}
}

// forgetAll starts again, for a destination whose tables are gone.
func (s *Selection) forgetAll() {
	for key := range s.entries {
		switch kind, _, _ := strings.Cut(key, ":"); kind + ":" {
		case filePrefix, formerPrefix, tablePrefix, followedPrefix, rotatedPrefix:
			s.change.Remove = append(s.change.Remove, key)
		}
	}
	if len(s.change.Remove) > 0 {
		s.notes = append(s.notes, table.Note{Kind: "tables_gone", Count: 1, Message: "the tables have been dropped, so all inputs are read again"})
	}
	s.entries = nil
}

// passOverKnown leaves in s.files the inputs that may have something new.
func (s *Selection) passOverKnown(inputs []source.Input) error {
	var places places
	for i := range inputs {
		in := &inputs[i]
		s.notes = table.AddNotes(s.notes, in.Notes...)
		key := places.keyOf(*in, s.entries)
		if _, isRepeated := s.listed[key]; isRepeated || key == "" {
			continue
		}
		known, err := s.isKnown(key, in)
		if err != nil {
			return err
		}
		if known {
			s.listed[key] = nil
			continue
		}
		f := newFile(*in, key)
		s.listed[key] = f
		s.files = append(s.files, f)
	}
	return nil
}

// isKnown reports whether an input is as it was, with nothing more to take.
func (s *Selection) isKnown(key string, in *source.Input) (bool, error) {
	stored := s.entries[key]
	if !isCurrent(stored, in.File.Object()) {
		return false, nil
	}
	if isFinished(stored) {
		return true, nil
	}
	e, err := parseEntry(key, stored)
	if err != nil || e.waiting.reason == stillOpen {
		return false, err
	}
	s.noteWaiting(in.Name, e.waiting)
	return true, nil
}

// Finish returns the change of the checkpoint, once the inputs have been read to
// their ends, and the notes for the report. The change is nil where the
// checkpoint stays as it is.
//
// A [*table.ConflictError] means that a file was replaced since [Select] looked
// at it. What was read must then be discarded.
func (s *Selection) Finish() (*table.CheckpointChange, []table.Note, error) {
	for _, f := range s.files {
		if err := s.finishFile(f); err != nil {
			return nil, nil, err
		}
		if value := f.entry.String(); value != s.entries[f.key] {
			s.change.Set[f.key] = value
		}
	}
	for _, rest := range s.rests {
		s.notes = table.AddNotes(s.notes, rest.Finish(&s.change)...)
	}
	if len(s.change.Set) == 0 && len(s.change.Remove) == 0 {
		return nil, s.notes, nil
	}
	return &s.change, s.notes, nil
}

func (s *Selection) finishFile(f *file) error {
	if f.reading == nil {
		// The checksum of a file that is not text was taken before it was read.
		if !f.isText() && hasChanged(placeOf(f.key), f.File.Object()) {
			return errReplaced(f.Name)
		}
		return nil
	}
	b := f.reading
	if b.broken {
		f.entry.taken = b.start
		f.entry.lines = f.start.lines
		f.entry.framing = f.start.framing
		return nil
	}
	if b.cutShort {
		f.entry.size = b.limit // So the file is not as its entry says, and is looked at again.
	}
	if b.repeatedLine > 0 && b.repeatedLine == b.waiting.line {
		// A row that was taken has gone on, and is not complete yet.
		f.entry.taken = b.start
		f.entry.waiting = b.waiting
		s.noteWaiting(f.Name, b.waiting)
		return nil
	}
	if b.err != nil || b.passed.size < b.start.size {
		return errReplaced(f.Name)
	}
	f.entry.taken = b.passed.part()
	f.entry.lines = b.lines
	f.entry.framing = b.framing
	f.entry.waiting = b.waiting
	s.noteWaiting(f.Name, b.waiting)
	if b.repeatedLine > 0 {
		s.notes = table.AddNotes(s.notes, repeatedRowNote(f.Name, b.repeatedLine))
	}
	return nil
}

func repeatedRowNote(name string, line int64) table.Note {
	note := table.Counted("repeated_rows", "rows read again, since an earlier run took them before they were complete", 1)
	return note.WithFirst(report.Printable(fmt.Sprint(name, ":", line)))
}

// isText reports whether the file can be read from the middle on.
func (f *file) isText() bool { return f.Text != nil || f.File.CanResume() }

// note counts one more case, which happened at place.
func (s *Selection) note(kind, subject, place string) {
	s.notes = table.AddNotes(s.notes, table.Counted(kind, subject, 1).WithFirst(report.Printable(place)))
}

func (s *Selection) noteWaiting(name string, w waiting) {
	place := fmt.Sprint(name, ":", w.line)
	switch w.reason {
	case unfinished, stillOpen:
		s.note("unfinished_lines", "unfinished last lines, which wait for the next run", place)
	case packedCutOff:
		s.note("unfinished_files", "compressed files that are cut off, whose rest waits for the next run", name)
	case nothingWaits:
	}
}
