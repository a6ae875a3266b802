package delta

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/sink/internal/datafile"
	"github.com/unnest/unnest/table"
)

// This file replaces stored files: by ones with other types, or with fewer rows.

// files returns the files that hold the stored rows, as the transaction has left them
// so far. After Begin they all have the types of tx.Table.
func (tx *transaction) files() []*deltalog.Add {
	var files []*deltalog.Add
	for _, file := range tx.snapshot.Files() {
		if replacements, isRewritten := tx.Rewritten[file.Path]; isRewritten {
			files = append(files, replacements...)
		} else {
			files = append(files, file)
		}
	}
	return files
}

// open returns the way to read one of the table's files.
func (tx *transaction) open(file *deltalog.Add) datafile.File {
	store := tx.lake.store
	name, inside := file.Name()
	name = tx.Table.Name + "/" + name
	open := func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		if !inside {
			return nil, fmt.Errorf("%s has the file %s, which lies outside its folder", tx.snapshot.Log.Locate(), file.Path)
		}
		if err := tx.lake.files.wait(); err != nil {
			return nil, err
		}
		return store.OpenAt(ctx, name, offset)
	}
	return datafile.File{Name: store.Locate(name), Size: file.Size, Open: open}
}

// dropRows replaces one of [transaction.files] by one without the rows that keep refuses.
// keep gets a cell for each column of tx.Table.InFiles(). It fails where the table's
// features forbid that, or where the file has a column that unnest cannot write.
func (tx *transaction) dropRows(ctx context.Context, file *deltalog.Add, keep func([]table.Cell) bool) error {
	idColumn := slices.IndexFunc(tx.Table.InFiles().Columns, isID)
	if tx.Dropped == nil {
		tx.Dropped = idSet{}
	}
	err := tx.rewrite(ctx, file, nil, func(cells []table.Cell) bool {
		switch {
		case keep(cells):
			return true
		case idColumn < 0 || cells[idColumn].IsNull():
			tx.DropsOthers = true
		default:
			tx.Dropped.add(cells[idColumn].Int64())
		}
		return false
	})
	return inTable(tx.snapshot, err)
}

// unwritableError says that a file must stay as it is.
type unwritableError struct{ error }

// rewrite replaces a file by one with the changes carried out, and with the rows that
// keep takes. That may be nil.
func (tx *transaction) rewrite(ctx context.Context, file *deltalog.Add, changes []table.Change, keep func([]table.Cell) bool) error {
	if err := tx.snapshot.CheckRewritable(); err != nil {
		return unwritableError{err}
	}
	replacements, err := tx.copyRows(ctx, []*deltalog.Add{file}, changes, keep)
	if err != nil {
		return err
	}
	if tx.snapshot.File(file.Path) != nil {
		if keep == nil {
			for _, replacement := range replacements {
				replacement.Tags = map[string]*string{deltalog.ConvertedTag: &file.Path}
			}
		}
		tx.Rewritten[file.Path] = replacements
		return nil
	}
	// The file is itself a replacement, which no reader has seen.
	for origin, earlier := range tx.Rewritten {
		if i := slices.Index(earlier, file); i >= 0 {
			tx.Rewritten[origin] = slices.Replace(earlier, i, i+1, replacements...)
		}
	}
	return tx.lake.files.remove(ctx, tx.namesOf([]*deltalog.Add{file}))
}

// copyRows writes the rows of some files of one partition to new files.
func (tx *transaction) copyRows(ctx context.Context, files []*deltalog.Add, changes []table.Change, keep func([]table.Cell) bool) ([]*deltalog.Add, error) {
	t := *tx.Table.InFiles()
	var sources []datafile.File
	for _, file := range files {
		source := tx.open(file)
		source.Changes = changes
		sources = append(sources, source)
	}
	isAbsent, err := tx.absentColumns(ctx, sources)
	if err != nil {
		return nil, err
	}

	// The new files lie beside the old, unless another writer has put those in a folder of its own.
	name, _ := files[0].Name()
	folder, _ := path.Split(name)
	if !strings.Contains(folder, "=") {
		folder = ""
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w := tx.newWriter(ctx, &t, isAbsent, folder, files[0].PartitionValues)
	if _, err := datafile.Rewrite(ctx, w, &t, sources, keep); err != nil {
		return nil, err
	}
	_, err = w.Close()
	return w.written, err
}

// absentColumns tells which columns the copy of some files can leave out: those that have
// only been null, and that no file has. It fails if a file has a column that would be lost.
func (tx *transaction) absentColumns(ctx context.Context, files []datafile.File) (isAbsent func(table.Column) bool, err error) {
	var foreign []deltalog.Field
	known := columnsByName(tx.Table.Columns)
	for _, field := range tx.snapshot.Schema {
		_, isKnown := known[field.Name]
		if !isKnown && field.Name != fillerName && !tx.drops(field.Name) {
			foreign = append(foreign, field)
		}
	}
	present := map[string]bool{}
	isAbsent = func(c table.Column) bool { return holdsOnlyNulls(c) && !present[c.Name] }
	if len(foreign) == 0 && !slices.ContainsFunc(tx.Table.Columns, holdsOnlyNulls) {
		return isAbsent, nil
	}

	for _, file := range files {
		names, err := file.Columns(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			present[name] = true
		}
	}
	for _, field := range foreign {
		if present[field.Name] {
			return nil, unwritableError{fmt.Errorf("its column %q has the type %s, which unnest cannot copy to a new file", field.Name, field.TypeName())}
		}
	}
	return isAbsent, nil
}

// drops reports whether the plan takes the values of a stored column away.
func (p *plan) drops(column string) bool {
	return slices.ContainsFunc(p.Changes, func(c storedChange) bool {
		return c.Kind == table.DropColumn && c.Column == column || c.Fold == column
	})
}

// convertFiles rewrites the stored files that have a column which changes. Where that
// cannot be done, it refuses the change.
func (tx *transaction) convertFiles(ctx context.Context) error {
	changes := tx.Table.InFiles().Changes
	if tx.Replaces || len(datafile.Changed(changes)) == 0 {
		return nil
	}
	for _, file := range tx.snapshot.Files() {
		affecting, err := tx.changesOf(ctx, file, changes)
		if err != nil {
			return err
		}
		if len(affecting) == 0 {
			continue
		}
		if err := tx.refuseIfFilled(ctx, file, affecting); err != nil {
			return err
		}
		err = tx.rewrite(ctx, file, changes, nil)
		if reason, ok := errors.AsType[unwritableError](err); ok {
			return &table.RefusedError{Table: tx.Table.Name, Column: affecting[0].Column, Kind: affecting[0].Kind, Err: reason}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// changesOf returns those of the changes for which a file must be rewritten.
func (tx *transaction) changesOf(ctx context.Context, file *deltalog.Add, changes []table.Change) ([]table.Change, error) {
	if len(datafile.Changed(changes)) == 0 {
		return nil, nil
	}
	names, err := tx.open(file).Columns(ctx)
	if err != nil {
		return nil, err
	}
	var affecting []table.Change
	for _, change := range changes {
		changed := datafile.Changed([]table.Change{change})
		if slices.ContainsFunc(changed, func(name string) bool { return slices.Contains(names, name) }) {
			affecting = append(affecting, change)
		}
	}
	return affecting, nil
}

// refuseIfFilled keeps an append from dropping values of the user's. It only drops a
// column in which unnest has written nothing but null, {} and [].
func (tx *transaction) refuseIfFilled(ctx context.Context, file *deltalog.Add, changes []table.Change) error {
	for _, change := range changes {
		if change.Kind != table.DropColumn {
			continue
		}
		asText := []table.Column{{Name: change.Column, Type: table.Type{Kind: table.String}}}
		for cells, err := range tx.open(file).Rows(ctx, asText) {
			if err != nil {
				return err
			}
			if text := string(cells[0].Text); !cells[0].IsNull() && text != "{}" && text != "[]" {
				reason := errors.New("it holds values that unnest did not write")
				return &table.RefusedError{Table: tx.Table.Name, Column: change.Column, Kind: table.DropColumn, Err: reason}
			}
		}
	}
	return nil
}

// redoRewrites fits the rewritten files to what another writer has committed since. Where
// that has replaced a file, as a compaction or a delete does, the plan is carried out
// on the new file instead. So the work of both writers counts.
func (tx *transaction) redoRewrites(ctx context.Context) error {
	for origin, replacements := range tx.Rewritten {
		if tx.snapshot.File(origin) != nil {
			continue
		}
		if tx.DropsOthers {
			return tx.errConflict("it has replaced a file from which rows were to go")
		}
		delete(tx.Rewritten, origin)
		// A plan that a later run may read still lists them.
		tx.lake.files.abandon(tx.namesOf(replacements))
	}

	changes := tx.Table.InFiles().Changes
	for _, file := range tx.snapshot.Files() {
		if _, isDone := tx.Rewritten[file.Path]; isDone || tx.seen[file.Path] {
			continue
		}
		affecting, err := tx.changesOf(ctx, file, changes)
		if err != nil {
			return err
		}
		hasDropped, err := tx.hasDroppedRows(ctx, file)
		if err != nil {
			return err
		}
		if len(affecting) == 0 && !hasDropped {
			continue
		}
		if err := tx.rewrite(ctx, file, changes, tx.isNotDropped()); err != nil {
			return tx.errConflict(err.Error())
		}
	}
	return nil
}

func (tx *transaction) hasDroppedRows(ctx context.Context, file *deltalog.Add) (bool, error) {
	if len(tx.Dropped) == 0 {
		return false, nil
	}
	ids := []table.Column{{Name: table.ID, Type: table.Type{Kind: table.Int64}}}
	for cells, err := range tx.open(file).Rows(ctx, ids) {
		if err != nil {
			return false, err
		}
		if !cells[0].IsNull() && tx.Dropped.has(cells[0].Int64()) {
			return true, nil
		}
	}
	return false, nil
}

func (tx *transaction) isNotDropped() func([]table.Cell) bool {
	idColumn := slices.IndexFunc(tx.Table.InFiles().Columns, isID)
	return func(cells []table.Cell) bool {
		return idColumn < 0 || cells[idColumn].IsNull() || !tx.Dropped.has(cells[idColumn].Int64())
	}
}
