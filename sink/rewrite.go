package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/sink/internal/retype"
	"github.com/unnest/unnest/table"
)

// updateOldParts prepares each old file that must change for this append. Its new
// content waits in the staged folder until the run has committed.
func (d *directory) updateOldParts(ctx context.Context, tables []table.Table) error {
	for _, old := range d.run.old.manifest.Tables {
		u := &update{directory: d, reader: retype.ReaderOf(d.format), old: old.InFiles(), next: old.InFiles()}
		if i := slices.IndexFunc(tables, func(t table.Table) bool { return t.Name == old.Name }); i >= 0 {
			u.next = tables[i].InFiles()
		}
		u.storing.SetLimit(copiesAtOnce)
		err := u.updateTable(ctx, old)
		if err := cmp.Or(u.storing.Wait(), err); err != nil {
			return err
		}
	}
	return nil
}

// update brings the old files of one table up to date.
type update struct {
	*directory
	reader retype.Reader
	// old and next are the table before and after the run, as its files hold it.
	old, next *table.Table
	// touched has the stored columns whose values change or go.
	touched map[string]bool
	// storing has the rewritten files that wait for the disk or the server, while the next is made.
	storing errgroup.Group
}

func (u *update) updateTable(ctx context.Context, e manifest.Entry) error {
	if err := u.findTouched(); err != nil {
		return err
	}
	// Listed files have not been appended to, or only by a release that let their types differ.
	for _, name := range e.Files {
		if err := u.updateListed(ctx, name); err != nil {
			return err
		}
	}
	standInsMayChange := u.isTyped() && !hasTypedColumn(u.old) && (hasTypedColumn(u.next) || len(u.next.Changes) > 0)
	if e.Parts == nil || len(u.touched) == 0 && !standInsMayChange {
		return nil
	}
	if err := u.claimStaged(ctx); err != nil {
		return err
	}
	series := u.run.old.manifest.Series(e)
	return eachInSeries(ctx, u.store, series, func(part ObjectInfo) error {
		_, err := u.updateFile(ctx, part, part.Name)
		return err
	})
}

func (u *update) isTyped() bool { return u.reader.Columns != nil }

// findTouched fails if the parts would have to be rewritten, and cannot be.
func (u *update) findTouched() error {
	u.touched = map[string]bool{}
	for _, change := range u.next.Changes {
		if change.Kind != table.ChangeType && change.Kind != table.DropColumn || !u.reachesParts(change) {
			continue
		}
		if u.reader.Rows != nil {
			u.touched[change.Column] = true
			u.touched[change.Fold] = change.Fold != ""
		} else if change.Fold != "" || columnOf(u.next, change.Column).Declared {
			return fmt.Errorf("table %s: column %s cannot become %s, as parts in %s cannot be rewritten; write to a new directory",
				u.next.Name, change.Column, change.To, u.format.Limits().Name)
		}
	}
	return nil
}

// reachesParts reports whether a part may have values that a change alters or removes.
func (u *update) reachesParts(change table.Change) bool {
	wasOnlyNull := isOnlyNull(columnOf(u.old, change.Column)) && change.Fold == ""
	switch {
	case u.isTyped():
		return !wasOnlyNull
	case change.Kind == table.DropColumn:
		return true
	default:
		// In text, a number reads the same in a wider type.
		isWiderNumber := change.Convert == nil && drift.IsNumber(change.To.Kind) && !columnOf(u.next, change.Column).Declared
		return !wasOnlyNull && !isWiderNumber
	}
}

// columnOf returns the zero Column if t has none of that name.
func columnOf(t *table.Table, name string) table.Column {
	for _, c := range t.Columns {
		if c.Name == name {
			return c
		}
	}
	return table.Column{}
}

// updateListed is updateFile for a file that the manifest lists, which may be TABLE.EXT.
func (u *update) updateListed(ctx context.Context, name string) error {
	target := u.nameAsPart(u.old.Name, name)
	if target == name && !u.isTyped() && len(u.touched) == 0 {
		return nil
	}
	if err := u.claimStaged(ctx); err != nil {
		return err
	}
	file, err := u.store.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // The user has removed it.
	}
	if err != nil {
		return err
	}
	rewritten, err := u.updateFile(ctx, file, target)
	if err != nil || rewritten || target == name {
		return err
	}
	if disk, ok := u.store.(local); ok && disk.link(name, u.stagedName(target)) == nil {
		return nil
	}
	return u.copy(ctx, name, u.stagedName(target))
}

// updateFile stages the new content of a file for the name target, if it needs any.
func (u *update) updateFile(ctx context.Context, object ObjectInfo, target string) (rewritten bool, err error) {
	file := retype.File{Name: u.store.Locate(object.Name), Size: object.Size}
	file.Open = func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		return u.store.OpenAt(ctx, object.Name, offset)
	}
	// In JSON, a row that lacked a member goes on lacking it.
	next := table.Table{Name: u.next.Name, Columns: u.next.Columns, Unfilled: true}
	var found map[string]table.Type
	isOutdated := len(u.touched) > 0
	if u.isTyped() {
		found, err = u.typesIn(ctx, file)
		if err != nil {
			return false, err
		}
		next.Columns = u.columnsFor(found)
		isOutdated = u.differs(found, next.Columns)
	}
	if !isOutdated {
		return false, nil
	}

	up, err := u.store.Create(ctx, u.stagedName(target))
	if err != nil {
		return false, err
	}
	if err := u.rewrite(ctx, up, file, found, &next); err != nil {
		_ = up.Close() // The first error says more.
		return false, err
	}
	u.storing.Go(func() error {
		defer up.Close()
		if err := up.Finish(); err != nil {
			return err
		}
		return u.show(ctx, up)
	})
	return true, nil
}

func (u *update) typesIn(ctx context.Context, file retype.File) (map[string]table.Type, error) {
	columns, err := u.reader.Columns(ctx, file)
	types := make(map[string]table.Type, len(columns))
	for _, c := range columns {
		types[c.Name] = c.Type
	}
	return types, err
}

// columnsFor returns the columns that a file with the found ones should have.
func (u *update) columnsFor(found map[string]table.Type) []table.Column {
	folds := map[string]string{}
	for _, change := range u.next.Changes {
		folds[change.Column] += change.Fold
	}
	return columnsOfPart(u.next, func(name string) bool {
		_, hasColumn := found[name]
		_, hasText := found[folds[name]]
		return hasColumn || hasText && folds[name] != ""
	})
}

// differs reports whether a file with the found columns must be rewritten to have the wanted ones.
func (u *update) differs(found map[string]table.Type, wanted []table.Column) bool {
	for name := range found {
		if u.touched[name] {
			return true
		}
	}
	hasOtherType := func(c table.Column) bool { return found[c.Name] != typeInFile(c.Type) }
	return len(found) != len(wanted) || slices.ContainsFunc(wanted, hasOtherType)
}

// typeInFile returns the type that a file tells for a column of type t.
func typeInFile(t table.Type) table.Type {
	if t.Kind == table.JSON {
		return table.Type{Kind: table.String}
	}
	return t
}
