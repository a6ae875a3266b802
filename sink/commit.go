package sink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/table"
)

// Commit changes the directory in these steps, with its lock held:
//
//  1. _unnest.pending lists the files that will come and go. Parts that must be
//     rewritten get their new content in a hidden folder; Begin has done that.
//  2. The new files show.
//  3. The manifest lists them. This is the moment of the commit.
//  4. The stale files go, the rewritten parts take the places of their originals,
//     and last the pending list goes.
//
// A store makes each change last before it returns, so a kill or a power cut
// leaves some first part of the steps. The next run undoes them if the third is not
// among them, and otherwise does the fourth. No store can do them all at once, so
// whatever takes time or space is done before.
func (d *directory) Commit(ctx context.Context) error {
	if err := d.partitions.Wait(); err != nil {
		return err
	}
	// Without Begin, there is at most a checkpoint to commit.
	if !d.run.next.Exists() {
		if d.run.advanced == nil {
			return ctx.Err()
		}
		if err := d.planCheckpoint(ctx); err != nil {
			return err
		}
	}
	listing, err := stageJSON(ctx, d.store, manifest.Name, d.run.next)
	if err != nil {
		return err
	}
	defer listing.Close()
	if err := ctx.Err(); err != nil {
		return err
	}

	defer d.unlock(ctx)
	if err := d.showFiles(ctx); err != nil {
		return errors.Join(err, d.rollBack(ctx))
	}
	// A store may report a failure for a manifest that it did take. So the
	// files stay from here on, and the next run sorts them out.
	d.run.undoable = false
	if err := d.show(ctx, listing); err != nil {
		return err
	}
	if err := d.settle(ctx, *d.run.pending, d.run.next); err != nil {
		return fmt.Errorf("the rows are committed, so do not load them again; the next run will finish clearing up after: %w", err)
	}
	return nil
}

// showFiles does the first two steps of a commit.
func (d *directory) showFiles(ctx context.Context) error {
	if err := d.claim(ctx); err != nil {
		return err
	}
	isOld := d.run.old.manifest.Files().Test()
	if slices.ContainsFunc(d.waiting, func(w waitingFile) bool { return isOld(w.name) }) {
		// Old files are about to be overwritten. There is no way back from
		// that, and after a failure the pending list must stay to say so.
		d.run.undoable = false
	}
	if err := d.commitWaiting(func(file Upload) error { return d.show(ctx, file) }); err != nil {
		return err
	}
	return parts.CheckStored(ctx, d.store, d.run.accepted)
}

// claim takes the lock, clears away what a killed run left, and records the
// files that this run is about to add and remove. A second call does nothing.
func (d *directory) claim(ctx context.Context) error {
	r := &d.run
	if r.pending != nil {
		return nil
	}
	if err := d.takeLock(ctx); err != nil {
		return err
	}

	// From here on, finishing does less harm than stopping.
	ctx = context.WithoutCancel(ctx)
	if err := d.checkUnchanged(ctx); err != nil {
		return err
	}
	if err := d.finishEarlierRun(ctx); err != nil {
		return err
	}
	stale := d.stale()
	pending := manifest.Pending{Staged: r.next.Staged}
	pending.Names = slices.Concat(r.added, stale.Names)
	pending.Series = slices.Concat(r.reserved, stale.Series)
	list, err := stageJSON(ctx, d.store, manifest.PendingName, pending)
	if err != nil {
		return err
	}
	defer list.Close()
	r.pending = &pending
	r.undoable = true
	return d.show(ctx, list)
}

// claimStaged is claim for a run that puts files into a staged folder.
func (d *directory) claimStaged(ctx context.Context) error {
	if d.run.next.Staged == "" {
		d.run.next.Staged = manifest.StagedPrefix + rand.Text()
	}
	return d.claim(ctx)
}

// checkUnchanged fails if another run has written to the directory since this one looked.
func (d *directory) checkUnchanged(ctx context.Context) error {
	if d.run.settled {
		return nil
	}
	now, err := readContents(ctx, d.store)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(now, d.run.old) {
		return errOvertaken(d.store)
	}
	return nil
}

func errOvertaken(store Store) error {
	return &table.ConflictError{Err: fmt.Errorf("another run wrote to %s during this one, which has written nothing", store.Locate(""))}
}

// show commits one file, if the lock is still this run's. A cancelled ctx does not stop it.
func (d *directory) show(ctx context.Context, file Upload) error {
	if err := d.run.lock.confirm(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return file.Commit()
}

// rollBack removes the files that are there without a manifest that lists them.
func (d *directory) rollBack(ctx context.Context) error {
	r := &d.run
	if !r.undoable {
		return nil
	}
	pending := *r.pending
	r.undoable = false
	r.pending = nil
	if r.lock.confirm(context.WithoutCancel(ctx)) != nil {
		return nil // The files are the next run's to clear away, and it may be doing so now.
	}
	return d.settle(ctx, pending, r.old.manifest)
}

// takeLock locks the directory, unless this run has done so.
func (d *directory) takeLock(ctx context.Context) error {
	if d.run.lock != nil {
		return nil
	}
	deadline := time.Now().Add(appendPatience)
	for attempt := 0; ; attempt++ {
		held, err := lockStore(ctx, d.store)
		if err == nil {
			d.run.lock = held
			return nil
		}
		_, isBusy := errors.AsType[*table.ConflictError](err)
		if !isBusy || d.ifExists != Append || time.Now().After(deadline) {
			return err
		}
		if attempt == 0 && d.onWait != nil {
			d.onWait(table.Note{Kind: "waiting", Count: 1, Message: "waiting for another run that writes to " + d.store.Locate("")})
		}
	}
}

func (d *directory) unlock(ctx context.Context) {
	if d.run.lock != nil {
		d.run.lock.release(context.WithoutCancel(ctx))
		d.run.lock = nil
	}
}

func (d *directory) Close() error {
	ctx := context.Background()
	err := d.discard()
	for _, up := range d.run.eager {
		err = errors.Join(err, up.Close())
	}
	err = errors.Join(err, d.rollBack(ctx))
	d.unlock(ctx)
	d.run = run{}
	return err
}
