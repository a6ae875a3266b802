package sink

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/table"
)

// directory is the sink behind [Dir] and [Parts].
type directory struct {
	uploads
	ifExists IfExists
	inParts  bool
	onWait   func(table.Note)
	run      run
}

// run is what a directory knows from Open to Close.
type run struct {
	root     string
	wasEmpty bool
	old      contents
	next     manifest.Manifest
	// number is that of the run's first part.
	number int
	// added lists the new files that the old manifest does not, parents before children.
	added []string

	// eager has the uploads into the staged folder, which only a failed run leaves open.
	eager []Upload

	// advanced is nil unless the run changes the checkpoint.
	advanced *manifest.Checkpoint

	// lock is held from Lock or the claim until the commit ends, or else until Close.
	lock lock
	// settled is set where old was read under the lock, and so cannot be outdated.
	settled bool
	// pending is the run's own list, from its claim on.
	pending *manifest.Pending
	// reserved has the parts that other processes may write, and accepted those that they have.
	reserved []manifest.Series
	accepted []string
	// undoable is set while files may be there without a manifest that lists them,
	// and removing them restores the directory.
	undoable bool
}

// Dir returns a sink that writes each table as TABLE.EXT, and then _unnest.json,
// which lists them. It replaces or removes only files that an earlier run listed.
// Under [Append], and for tables with partitions, it is the same as [Parts].
func Dir(store Store, format table.Format, ifExists IfExists, options ...Option) table.Sink {
	return newDirectory(store, format, ifExists, ifExists == Append, options)
}

// Parts is like [Dir], but writes each table as TABLE/part-NNNNN.EXT. It cannot merge.
//
// Under [Append], a run adds one part to each table or partition that has new rows,
// and a TABLE.EXT that is there becomes the first. Where a column changes its type,
// the parts that have it are rewritten. That needs one of this module's formats;
// with another, or with Excel or columns, the parts stay as they were written, and a
// declaration that would convert their values fails.
func Parts(store Store, format table.Format, ifExists IfExists, options ...Option) table.Sink {
	return newDirectory(store, format, ifExists, true, options)
}

// Option is a setting of [Dir] and [Parts].
type Option func(*directory)

// OnWait has notify told, unless it is nil, when an append has waited a while for another run.
func OnWait(notify func(table.Note)) Option { return func(d *directory) { d.onWait = notify } }

func newDirectory(store Store, format table.Format, ifExists IfExists, inParts bool, options []Option) *directory {
	d := &directory{uploads: uploads{store: store, format: format}, ifExists: ifExists, inParts: inParts}
	for _, option := range options {
		option(d)
	}
	return d
}

func (d *directory) Limits() table.Limits {
	limits := directoryLimits(d.format)
	limits.Checkpoints = true
	limits.Replaces = d.ifExists == Replace
	return limits
}

func (d *directory) Open(ctx context.Context, root string) error {
	place := d.store.Locate("")
	if d.ifExists == Merge {
		return table.Usagef("option `if_exists` merge needs a database or Delta Lake; the directory %s takes fail, replace or append", place)
	}
	d.run.root = fileName(root)
	empty, err := d.store.Empty(ctx)
	if err != nil {
		return err
	}
	if empty {
		d.run.wasEmpty = true
		return nil
	}
	if d.ifExists == Fail {
		return fmt.Errorf("%s is not empty; option `if_exists` replace replaces what unnest wrote there, and append adds to it", place)
	}
	return d.look(ctx)
}

// look reads what the directory holds now, and makes sure that the run can build on it.
func (d *directory) look(ctx context.Context) error {
	now, err := readContents(ctx, d.store)
	if err != nil {
		return err
	}
	d.run.old = now
	d.run.wasEmpty = false
	if d.ifExists == Append {
		return d.checkAppend(d.run.root)
	}
	return nil
}

// checkAppend makes sure that the directory holds files of this format, and only
// those of the root table and its children.
func (d *directory) checkAppend(root string) error {
	place := d.store.Locate("")
	old := d.run.old.manifest
	for _, e := range old.Tables {
		switch {
		case old.Extension != d.format.Extension():
			return fmt.Errorf("cannot append %s files to %s, which holds %q files; option `to` sets the format", d.format.Extension(), place, old.Extension)
		case e.Name != root && !strings.HasPrefix(e.Name, root+"__"):
			return fmt.Errorf("cannot append the table %q to %s, which holds %q; option `table` sets the name", root, place, e.Name)
		}
	}
	owner := old.Checkpoint.Root
	if owner != "" && owner != root {
		return fmt.Errorf("cannot append the table %q to %s, which holds the checkpoint of %q; option `table` sets the name", root, place, owner)
	}
	return nil
}

func (d *directory) Lock(ctx context.Context) ([]table.Table, error) {
	if d.ifExists != Append {
		return nil, nil
	}
	if err := d.takeLock(ctx); err != nil {
		return nil, err
	}
	// Another run may have committed while this one read its input.
	if err := d.look(ctx); err != nil {
		return nil, err
	}
	d.run.settled = d.run.lock != noLock{}
	if d.run.settled {
		if err := d.finishEarlierRun(ctx); err != nil {
			return nil, err
		}
	}
	return d.storedTables(true), nil
}

// storedTables returns copies of the tables that this run appends to.
func (d *directory) storedTables(withLastID bool) []table.Table {
	if d.ifExists != Append {
		return nil
	}
	var tables []table.Table
	for _, e := range d.run.old.manifest.Tables {
		t := e.Table
		t.Rows = 0
		t.Columns = slices.Clone(t.Columns)
		if withLastID {
			t.LastID = e.HighestID
		}
		tables = append(tables, t)
	}
	return tables
}

func (d *directory) Begin(ctx context.Context, tables []table.Table) error {
	d.run.number = d.firstPart(1)
	return d.begin(ctx, tables, d.newFiles)
}

// newFiles names the files that take the rows of t in this run.
func (d *directory) newFiles(t *table.Table) []string {
	var names []string
	for i := range t.Partitions {
		names = append(names, d.fileOf(t, &t.Partitions[i]))
	}
	if len(t.PartitionBy) == 0 && d.gainsFile(t) {
		names = append(names, d.fileOf(t, nil))
	}
	return names
}

// gainsFile reports whether t gets a file. An append gives one without rows only to a
// table that has none yet, so that readers find its columns.
func (d *directory) gainsFile(t *table.Table) bool {
	if d.ifExists != Append || t.Rows > 0 {
		return true
	}
	old := d.run.old.manifest.Entry(t.Name)
	hasFiles := old != nil && (old.Parts != nil || len(old.Files) > 0)
	return !hasFiles && len(t.Columns) > 0
}

func (d *directory) fileOf(t *table.Table, partition *table.Partition) string {
	if d.inParts || partition != nil {
		return partName(t, partition, d.run.number, d.format)
	}
	return t.Name + d.format.Extension()
}

func (d *directory) Write(ctx context.Context, t *table.Table) (table.Writer, error) {
	if !d.gainsFile(t) {
		return d.format.NewWriter(ctx, io.Discard, t)
	}
	up, err := d.createFile(ctx, t.Name, d.fileOf(t, t.Partition))
	if err != nil {
		return nil, err
	}
	return writeFile(ctx, d.finishLater(up, t), d.format, t, d.ifExists)
}

// CanAmend implements [table.Amender].
func (d *directory) CanAmend() bool { return d.format.Limits().Streams }

// Amend implements [table.Amender].
func (d *directory) Amend(t table.Table) {
	// The entry has counted the rows that Begin knew of, so it starts again from the stored ones.
	e := d.run.next.Entry(t.Name)
	e.Rows = 0
	if old := d.run.old.manifest.Entry(t.Name); old != nil && d.ifExists == Append {
		e.Rows = old.Rows
	}
	d.run.next.Update(t)
}

// Merge fails, as a directory's files are not searched for keys.
func (*directory) Merge(ctx context.Context, m *table.Merge) (table.Merged, []table.Note, error) {
	return table.Stateless{}.Merge(ctx, m)
}
