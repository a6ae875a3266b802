package sink

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/table"
)

// firstPart numbers n parts so that they overwrite none of the old ones, which
// must outlive a failed run.
func (d *directory) firstPart(n int) int {
	old := d.run.old.manifest
	var taken []int
	for _, e := range old.Tables {
		if e.Parts != nil {
			taken = append(taken, e.Parts.First, e.Parts.Last)
		}
		for _, file := range e.Files {
			// A TABLE.EXT is about to become part 0.
			if number, isPart := manifest.PartNumber(file); isPart || d.ifExists == Append {
				taken = append(taken, number)
			}
		}
	}
	lowest := slices.Min(append(taken, math.MaxInt))
	if d.ifExists != Append && n <= lowest {
		return 0
	}
	return slices.Max(append(taken, -1)) + 1
}

// begin plans the run's files, and prepares the old ones that must change. newFiles
// names the files that a table gains.
func (d *directory) begin(ctx context.Context, tables []table.Table, newFiles func(*table.Table) []string) error {
	if err := d.plan(ctx, tables, newFiles); err != nil {
		return err
	}
	if d.ifExists != Append {
		return nil
	}
	if err := d.updateOldParts(ctx, tables); err != nil {
		// After a refusal, the run begins again with other tables.
		if undoErr := d.rollBack(ctx); undoErr != nil {
			return errors.Join(errors.New(err.Error()), undoErr)
		}
		return err
	}
	return nil
}

// plan works out the next manifest, and checks that the way to it touches only
// unnest's own files.
func (d *directory) plan(ctx context.Context, tables []table.Table, newFiles func(*table.Table) []string) error {
	if err := checkNames(tables); err != nil {
		return err
	}
	if err := d.refuseDeltaTables(ctx, tables); err != nil {
		return err
	}
	r := &d.run
	r.next = manifest.Manifest{Extension: d.format.Extension(), Tables: []manifest.Entry{}}
	var gained []string
	if d.ifExists == Append {
		gained = d.keepOldTables()
		if err := d.refuseUnlistedTables(ctx, tables); err != nil {
			return err
		}
	}
	for _, t := range tables {
		e := r.next.Update(t)
		if d.ifExists != Append {
			e.Files = []string{} // Readers of the manifest expect a list, even an empty one.
		}
		for _, file := range newFiles(&t) {
			d.addFile(e, file)
			gained = append(gained, file)
		}
	}
	return d.planFiles(ctx, gained)
}

// addFile lists a file in an entry of the next manifest.
func (d *directory) addFile(e *manifest.Entry, file string) {
	if d.ifExists != Append {
		e.Files = append(e.Files, file)
		return
	}
	number, _ := manifest.PartNumber(file)
	e.AddPart(number)
}

// keepOldTables puts the stored tables into the next manifest, with their files as
// numbered parts. It returns the names that those files will have.
func (d *directory) keepOldTables() (names []string) {
	for _, e := range d.run.old.manifest.Tables {
		for _, file := range e.Files {
			name := d.nameAsPart(e.Name, file)
			d.addFile(&e, name)
			names = append(names, name)
		}
		e.Files = nil
		d.run.next.Tables = append(d.run.next.Tables, e)
	}
	return names
}

// nameAsPart returns the name that a table's file has after an append.
func (d *directory) nameAsPart(tableName, file string) string {
	if _, isPart := manifest.PartNumber(file); isPart {
		return file
	}
	return manifest.PartName(tableName, "", 0, d.format.Extension())
}

// refuseUnlistedTables fails where a new table seems to be there already. Its rows
// would stay outside the table, and its ids would be given out again.
func (d *directory) refuseUnlistedTables(ctx context.Context, tables []table.Table) error {
	var names []string
	for _, t := range tables {
		if d.run.old.manifest.Entry(t.Name) == nil {
			names = append(names, t.Name+d.format.Extension())
		}
	}
	return d.refuseTaken(ctx, names, "cannot append beside %s, which %s does not list; load it as an input into another directory")
}

// refuseDeltaTables fails where the directory is a Delta table, or has one with the name
// of a new table. Its readers would not see the run's rows, and a vacuum would delete them.
func (d *directory) refuseDeltaTables(ctx context.Context, tables []table.Table) error {
	if d.run.wasEmpty {
		return nil
	}
	old := d.run.old.manifest
	var folders []string
	if !old.Exists() {
		folders = append(folders, "")
	}
	for _, t := range tables {
		if old.Entry(t.Name) == nil {
			folders = append(folders, t.Name)
		}
	}
	return sideBySide(folders, requestsAtOnce, func(folder string) error {
		// A log has its first commit until it has a checkpoint.
		for _, sign := range []string{"00000000000000000000.json", "_last_checkpoint"} {
			// A link or a file in the folder's place is a fault only for a run that writes there.
			isDelta, _ := d.store.Exists(ctx, path.Join(folder, "_delta_log", sign))
			if isDelta {
				return fmt.Errorf("%s is a Delta Lake table; write to it with option `to` delta, or name another directory", d.store.Locate(folder))
			}
		}
		return nil
	})
}

// planCheckpoint is plan for a run that leaves all tables as they are.
func (d *directory) planCheckpoint(ctx context.Context) error {
	d.run.next = manifest.Manifest{Extension: d.format.Extension(), Tables: []manifest.Entry{}}
	if old := d.run.old.manifest; len(old.Tables) > 0 {
		d.run.next = manifest.Manifest{Extension: old.Extension, Tables: old.Tables}
	}
	return d.planFiles(ctx, nil)
}

// planFiles completes the next manifest, whose tables have gained those files.
func (d *directory) planFiles(ctx context.Context, gained []string) error {
	r := &d.run
	r.next.Version = manifest.Version
	r.next.Checkpoint = d.nextCheckpoint()
	for _, segment := range r.next.Checkpoint.Segments {
		gained = append(gained, segment.File)
	}
	r.added = r.old.manifest.Files().Outside(gained)
	if err := d.checkFolders(gained); err != nil {
		return err
	}
	if r.wasEmpty {
		return nil
	}
	return d.checkWayIsClear(ctx)
}

// stale returns the old files that the next manifest does not list.
func (d *directory) stale() manifest.Files {
	old := d.run.old.manifest.Files()
	stale := manifest.Files{Names: d.run.next.Files().Outside(old.Names)}
	if d.ifExists != Append {
		stale.Series = old.Series
	}
	return stale
}

// checkWayIsClear fails if the run would overwrite a file that unnest did not
// write, or remove one outside the directory.
func (d *directory) checkWayIsClear(ctx context.Context) error {
	// The store refuses a name that leads out of it, and should do so now.
	err := sideBySide(d.stale().Names, requestsAtOnce, func(file string) error {
		_, err := d.store.Exists(ctx, file)
		return err
	})
	if err != nil {
		return err
	}
	added := slices.Clone(d.run.added)
	for _, series := range d.run.reserved {
		err := eachInSeries(ctx, d.store, series, func(found ObjectInfo) error {
			added = append(added, found.Name)
			return nil
		})
		if err != nil {
			return err
		}
	}
	if leftOver := d.run.old.pending; leftOver != nil {
		added = leftOver.Outside(added)
	}
	return d.refuseTaken(ctx, added, "%s is in the way: unnest replaces only the files that it listed in %s")
}

// refuseTaken fails if any of the names is taken. The message gets its place and the manifest's name.
func (d *directory) refuseTaken(ctx context.Context, names []string, message string) error {
	return sideBySide(names, requestsAtOnce, func(name string) error {
		taken, err := d.store.Exists(ctx, name)
		if taken {
			return fmt.Errorf(message, d.store.Locate(name), manifest.Name)
		}
		return err
	})
}
