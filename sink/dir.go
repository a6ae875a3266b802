package sink

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/table"
)

// directory is the sink behind [Dir] and [Parts].
type directory struct {
	uploads
	ifExists IfExists
	inParts  bool
	run      run
}

// run is what a directory knows from Open to Close.
type run struct {
	root     string
	wasEmpty bool
	old      contents
	next     manifest
	files    map[string]string // by table; none for one that gains no file
	added    []string          // new files that the old manifest does not list
	stale    []string          // old files that the next manifest does not list

	// advanced is nil unless the run changes the checkpoint.
	advanced *checkpointListing

	// lock is held from Lock or the claim until the commit ends, or else until Close.
	lock lock
	// settled is set where old was read under the lock, and so cannot be outdated.
	settled bool
	// reserved is set where other processes write the files.
	reserved bool
	// undoable is set while added files may show without a manifest that lists
	// them, and removing them restores the directory.
	undoable bool
}

// Dir returns a sink that writes each table as TABLE.EXT, and then _unnest.json,
// which lists them. It replaces or removes only files that an earlier run listed.
// It cannot append or merge.
func Dir(store Store, format table.Format, ifExists IfExists) table.Sink {
	return &directory{uploads: uploads{store: store, format: format}, ifExists: ifExists}
}

// Parts is like [Dir], but writes each table as TABLE/part-NNNNN.EXT. Under
// [Append], a run adds one part to each table that has new rows. It cannot merge.
func Parts(store Store, format table.Format, ifExists IfExists) table.Sink {
	return &directory{uploads: uploads{store: store, format: format}, ifExists: ifExists, inParts: true}
}

var _ parts.Directory = (*directory)(nil)

func (d *directory) Limits() table.Limits {
	limits := directoryLimits(d.format)
	limits.Checkpoints = true
	limits.Replaces = d.ifExists == Replace
	return limits
}

func (d *directory) Open(ctx context.Context, root string) error {
	place := d.store.Locate("")
	if d.ifExists == Merge || d.ifExists == Append && !d.inParts {
		return table.Usagef("option `if_exists` %s needs a database; the directory %s takes fail or replace", d.ifExists, place)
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
		return fmt.Errorf("%s is not empty; option `if_exists` replace replaces what unnest wrote there", place)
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

// checkAppend makes sure that the directory holds part files of this format, and
// only those of the root table and its children.
func (d *directory) checkAppend(root string) error {
	place := d.store.Locate("")
	old := d.run.old.manifest
	for _, e := range old.Tables {
		switch {
		case old.Extension != d.format.Extension():
			return fmt.Errorf("cannot append %s files to %s, which holds %q files", d.format.Extension(), place, old.Extension)
		case e.Name != root && !strings.HasPrefix(e.Name, root+"__"):
			return fmt.Errorf("cannot append the table %q to %s, which holds %q; option `table` sets the name", root, place, e.Name)
		case slices.Contains(e.Files, e.Name+old.Extension):
			return fmt.Errorf("cannot append to %s, which holds a file for each table and not part files", place)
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
	// To lock a folder is to make it, and a failed run must leave none behind.
	if d.run.wasEmpty {
		stillEmpty, err := d.store.Empty(ctx)
		if err != nil || stillEmpty {
			return nil, err
		}
	}
	if err := d.takeLock(ctx); err != nil {
		return nil, err
	}
	// Another run may have committed while this one read its input.
	if err := d.look(ctx); err != nil {
		return nil, err
	}
	d.run.settled = d.run.lock != noLock{}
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
	number := d.firstPart(1)
	d.run.files = map[string]string{}
	return d.plan(ctx, tables, func(t *table.Table, stored bool) []string {
		if stored && t.Rows == 0 {
			return nil
		}
		name := t.Name + d.format.Extension()
		if d.inParts {
			name = partName(t, number, d.format)
		}
		d.run.files[t.Name] = name
		return []string{name}
	})
}

// Reserve implements [parts.Directory].
func (d *directory) Reserve(ctx context.Context, tables []table.Table, n int) (first int, err error) {
	first = d.firstPart(n)
	err = d.plan(ctx, tables, func(t *table.Table, _ bool) []string {
		names := make([]string, n)
		for i := range names {
			names[i] = partName(t, first+i, d.format)
		}
		return names
	})
	if err != nil {
		return 0, err
	}
	if err := d.claim(ctx); err != nil {
		return 0, err
	}
	d.run.reserved = true
	return first, nil
}

func (d *directory) Write(ctx context.Context, t *table.Table) (table.Writer, error) {
	name, ok := d.run.files[t.Name]
	if !ok {
		return d.format.NewWriter(ctx, io.Discard, t)
	}
	return d.write(ctx, name, t)
}

// Merge fails, as a directory's files are not searched for keys.
func (*directory) Merge(ctx context.Context, m *table.Merge) (table.Merged, []table.Note, error) {
	return table.Stateless{}.Merge(ctx, m)
}
