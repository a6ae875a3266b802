package spark

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/table"
)

// This file has the lines that the driver and its tasks send each other. Both
// are the same build, so the lines carry no version.

// pass is what the tasks of one Spark job do. Spark's web UI shows its text.
type pass string

const (
	summarizing       pass = "profile"
	findingOverlaps   pass = "find spellings that overlap"
	sifting           pass = "find values that drift"
	findingPartitions pass = "find partitions"
	writing           pass = "write"
)

// shared is the first line that a task reads. It is the same in a whole pass.
type shared struct {
	Pass     pass
	Settings jsontext.Value
	Options  engine.Options
	// TakesRejects stands for the writer in Options, which cannot be sent.
	TakesRejects bool
	// Whole is the profile of all splits, after the first pass.
	Whole *profile.Snapshot `json:",omitzero"`
	// Guarded has the tables that were stored when the run began, if the reading depends on them.
	Guarded []storedTable `json:",omitzero"`
	// Stored has those that the layout builds on, and Samples what their sieves are offered.
	Stored  []storedTable `json:",omitzero"`
	Samples samples       `json:",omitzero"`
	// PartitionBy has that of each table in the layout, if a pass has found the partitions.
	PartitionBy [][]table.PartitionColumn `json:",omitzero"`
	// Order is what the destination has to tell the writers of its parts.
	Order jsontext.Value `json:",omitzero"`
}

// request is the second line that a task reads.
type request struct {
	// Index counts the tasks of the pass.
	Index int
	Split split
	Part  part `json:",omitzero"`
}

// part is what the first pass has shown of one split's place in the whole.
type part struct {
	// Digest identifies the split's own profile.
	Digest string
	// RowsBefore counts the rows of earlier splits, by the index of each table
	// that has rows in this one.
	RowsBefore map[int]int64
}

// answer is the line that a task ends with. It has a fault, or the result of its pass.
type answer struct {
	Index int
	Fault *fault `json:",omitzero"`

	Summary *summary `json:",omitzero"`
	// Lines counts the lines of a split that is a range of a file.
	Lines int64 `json:",omitzero"`
	// Overlaps has the indexes of the nodes of the whole that overlap in this split.
	Overlaps []int    `json:",omitzero"`
	Samples  samples  `json:",omitzero"`
	Written  *written `json:",omitzero"`
	// Partitions has those of each partitioned root, by its index in the layout.
	Partitions map[int]partition.Found `json:",omitzero"`
}

// summary is what one split holds.
type summary struct {
	Profile *profile.Snapshot
	Digest  string
	// HasSpellings is set where two paths have one name, so that they could overlap.
	HasSpellings bool
	FirstReject  *engine.Reject `json:",omitzero"`
	// Notes tell of the files that were set aside.
	Notes []table.Note `json:",omitzero"`
}

// written is what writing one split found out.
type written struct {
	Rows  int64
	Tally *report.Tally
	// Receipt tells the destination of the files.
	Receipt jsontext.Value
	// Rejects holds the split's lines of the rejects file, compressed.
	Rejects []byte `json:",omitzero"`
}

// fault is an error that no retry would mend. One that names a line of the
// input keeps it as a number, so that the driver can correct it.
type fault struct {
	// Message is the text of the error or, with Record, of its cause.
	Message        string
	IsUsage        bool                        `json:",omitzero"`
	Record         *table.RecordError          `json:",omitzero"`
	TooManyRejects *engine.TooManyRejectsError `json:",omitzero"`
}

func newFault(err error) *fault {
	if tooMany, ok := errors.AsType[*engine.TooManyRejectsError](err); ok {
		return &fault{TooManyRejects: tooMany}
	}
	_, isUsage := errors.AsType[*table.UsageError](err)
	if record, ok := errors.AsType[*table.RecordError](err); ok {
		place := *record
		place.Err = nil
		return &fault{Message: record.Err.Error(), IsUsage: isUsage, Record: &place}
	}
	return &fault{Message: err.Error(), IsUsage: isUsage}
}

// err returns the error that the task had.
func (f *fault) err() error {
	if f.TooManyRejects != nil {
		return f.TooManyRejects
	}
	err := errors.New(f.Message)
	if f.IsUsage {
		err = &table.UsageError{Err: err}
	}
	if f.Record == nil {
		return err
	}
	record := *f.Record
	record.Err = err
	return &record
}

// shiftLines corrects the line numbers in an answer of the first pass, where a
// task counts from the start of its own range.
func (a *answer) shiftLines(linesBefore int64) {
	if a.Fault != nil {
		if a.Fault.Record != nil {
			a.Fault.Record.Line += linesBefore
		}
		if a.Fault.TooManyRejects != nil {
			a.Fault.TooManyRejects.Example.Line += linesBefore
		}
		return
	}
	a.Summary.Profile.Outside.FirstLacking.Line += linesBefore
	if a.Summary.FirstReject != nil {
		a.Summary.FirstReject.Line += linesBefore
	}
}
