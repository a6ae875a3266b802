package sink

import (
	"context"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/manifest"
)

// stagedEnding keeps a staged file from every glob that asks for the format's extension.
const stagedEnding = ".new"

// stagedName returns where this run keeps a file until it has committed.
func (d *directory) stagedName(name string) string {
	return d.run.next.Staged + "/" + name + stagedEnding
}

// finishEarlierRun completes or undoes the commit of a run that was killed, if there was one.
func (d *directory) finishEarlierRun(ctx context.Context) error {
	old := &d.run.old
	if old.pending == nil {
		return nil
	}
	if err := d.settle(ctx, *old.pending, old.manifest); err != nil {
		return err
	}
	old.pending = nil
	return nil
}

// settle makes the files of a pending list agree with the manifest that is there. So it
// completes a run whose manifest that is, and undoes any other. Each step can be
// repeated, and none shows a row twice. A cancelled ctx does not stop it.
func (d *directory) settle(ctx context.Context, pending manifest.Pending, current manifest.Manifest) error {
	ctx = context.WithoutCancel(ctx)
	remove := func(name string) error { return d.remove(ctx, name) }

	// Children go before their parents.
	unlisted := current.Files().Outside(pending.Names)
	slices.Reverse(unlisted)
	for _, files := range runsOf(unlisted, tableOfFile) {
		if err := sideBySide(files, requestsAtOnce, remove); err != nil {
			return err
		}
	}
	isListed := current.Files().Test()
	for _, series := range slices.Backward(pending.Series) {
		isStale := func(name string) bool { return series.Has(name) && !isListed(name) }
		if err := d.eachInFolder(ctx, series.Table, isStale, remove); err != nil {
			return err
		}
	}

	if pending.Staged != "" {
		dispose := remove
		if pending.Staged == current.Staged {
			dispose = func(name string) error { return d.putInPlace(ctx, pending.Staged, name) }
		}
		if err := d.eachInFolder(ctx, pending.Staged, func(string) bool { return true }, dispose); err != nil {
			return err
		}
	}
	return remove(manifest.PendingName)
}

func tableOfFile(name string) string {
	first, _, _ := strings.Cut(name, "/")
	return first
}

// runsOf divides items wherever their key changes.
func runsOf[T any](items []T, key func(T) string) (runs [][]T) {
	start := 0
	for i := range items {
		if i+1 == len(items) || key(items[i+1]) != key(items[i]) {
			runs = append(runs, items[start:i+1])
			start = i + 1
		}
	}
	return runs
}

// eachInFolder calls do for the wanted files below a folder, a few at a time. It holds
// only some of their names at once.
func (d *directory) eachInFolder(ctx context.Context, folder string, wanted func(string) bool, do func(string) error) error {
	const mostNames = 1000
	var names []string
	for object, err := range d.store.List(ctx, folder, "") {
		if err != nil {
			return err
		}
		if wanted(object.Name) {
			names = append(names, object.Name)
		}
		if len(names) == mostNames {
			if err := sideBySide(names, copiesAtOnce, do); err != nil {
				return err
			}
			names = nil
		}
	}
	return sideBySide(names, copiesAtOnce, do)
}

// remove removes a file, if the lock is still this run's.
func (d *directory) remove(ctx context.Context, name string) error {
	if err := d.run.lock.confirm(ctx); err != nil {
		return err
	}
	return d.store.Remove(ctx, name)
}

// putInPlace moves a file out of the staged folder. A reader finds the old content
// or the new one under its name, and never both.
func (d *directory) putInPlace(ctx context.Context, folder, staged string) error {
	name, isWhole := strings.CutSuffix(strings.TrimPrefix(staged, folder+"/"), stagedEnding)
	if !isWhole {
		return d.remove(ctx, staged) // It is the temporary file of a killed run.
	}
	if err := d.run.lock.confirm(ctx); err != nil {
		return err
	}
	var err error
	if disk, ok := d.store.(local); ok {
		err = disk.rename(staged, name)
	} else {
		err = d.copy(ctx, staged, name)
	}
	if err != nil {
		return err
	}
	// After a rename, this is left with the folders that have become empty.
	return d.remove(ctx, staged)
}

func (d *directory) copy(ctx context.Context, from, to string) error {
	up, err := stageCopy(ctx, d.store, from, to)
	if err != nil {
		return err
	}
	defer up.Close()
	return d.show(ctx, up)
}
