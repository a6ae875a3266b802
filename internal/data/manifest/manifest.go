// Package manifest is the form of a directory's own records: the manifest, which says
// what has been committed, and the pending list, which says what a run is changing.
// Package sink writes them, and package source passes over what is not committed.
package manifest

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/unnest/unnest/table"
)

const (
	// Prefix starts the names of the files that are not tables.
	Prefix = "_unnest"
	// Name is that of the manifest.
	Name = Prefix + ".json"
	// SegmentPrefix starts the names of the files that hold a checkpoint. They never
	// change, and count only while the manifest lists them. So they commit together
	// with the rows.
	SegmentPrefix = Prefix + ".checkpoint."

	// Version is what a commit writes. Older versions read as they are: 2 has no
	// numbered parts and no partitions, and 1 also says less of a column.
	Version = 3
)

// Manifest is the content of _unnest.json. Its zero value stands for none at all.
type Manifest struct {
	Version   int     `json:"version"`
	Extension string  `json:"extension"`
	Tables    []Entry `json:"tables"`
	// Checkpoint is left out until a run has written one.
	Checkpoint Checkpoint `json:"checkpoint,omitzero"`
	// Staged repeats that of the run's [Pending] list, and so commits the files there.
	Staged string `json:"staged,omitempty"`
}

// Entry is a table in a manifest, where Rows counts the rows of all its files.
type Entry struct {
	table.Table
	HighestID int64 `json:"last_id,omitempty"`
	// Files lists the files of a table that one run has written.
	Files []string `json:"files,omitzero"`
	// Parts takes its place once a run has appended, so that the manifest does not
	// grow. All those parts have each column in the table's type, or not at all.
	Parts *Span `json:"parts,omitempty"`
}

// Span is a range of part numbers, with both its ends. A table need not have them all.
type Span struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// Checkpoint is what a manifest says of the checkpoint.
type Checkpoint struct {
	// Root tells whose checkpoint it is, even before there is a table.
	Root     string    `json:"root"`
	Revision string    `json:"revision"`
	Segments []Segment `json:"segments"`
}

// Segment is one file of a checkpoint.
type Segment struct {
	File string `json:"file"`
	Size int    `json:"size"`
}

// Parse reads a manifest of any version up to [Version].
func Parse(content []byte) (m Manifest, err error) {
	if err := json.Unmarshal(content, &m); err != nil {
		return m, err
	}
	if m.Version < 1 || m.Version > Version {
		return m, fmt.Errorf("it has format version %d, and this unnest reads versions 1 to %d", m.Version, Version)
	}
	return m, m.Files().check()
}

// Exists is false for the zero value.
func (m Manifest) Exists() bool { return m.Version != 0 }

// Files returns all that the manifest lists.
func (m Manifest) Files() Files {
	var files Files
	for _, e := range m.Tables {
		files.Names = append(files.Names, e.Files...)
		if e.Parts != nil {
			files.Series = append(files.Series, m.Series(e))
		}
	}
	for _, segment := range m.Checkpoint.Segments {
		files.Names = append(files.Names, segment.File)
	}
	return files
}

// Series returns the numbered parts of a table that has some.
func (m Manifest) Series(e Entry) Series {
	return Series{Table: e.Name, Depth: len(e.PartitionBy), Extension: m.Extension, Span: *e.Parts}
}

// Entry returns the entry of the named table, or nil.
func (m Manifest) Entry(name string) *Entry {
	i := slices.IndexFunc(m.Tables, func(e Entry) bool { return e.Name == name })
	if i < 0 {
		return nil
	}
	return &m.Tables[i]
}

// Update returns the entry for t, brought up to date with its columns and rows.
func (m *Manifest) Update(t table.Table) *Entry {
	e := m.Entry(t.Name)
	if e == nil {
		m.Tables = append(m.Tables, Entry{})
		e = &m.Tables[len(m.Tables)-1]
	}
	if len(t.Columns) > 0 && t.Columns[0].Name == table.ID {
		e.HighestID = t.LastID + t.Rows
	}
	t.Rows += e.Rows
	if t.Columns == nil {
		t.Columns = []table.Column{} // Readers of the manifest expect a list, not null.
	}
	e.Table = t
	return e
}

// AddPart makes the table's parts reach to that number.
func (e *Entry) AddPart(number int) {
	span := Span{First: number, Last: number}
	if e.Parts != nil {
		span = Span{First: min(e.Parts.First, number), Last: max(e.Parts.Last, number)}
	}
	e.Parts = &span
}
