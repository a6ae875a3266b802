package deltalog

import (
	"context"
	"errors"
	"path"
	"time"
)

// Keeper keeps the cost of a table from growing with its age. It writes checkpoints,
// and deletes what has outlived its retention time.
type Keeper struct {
	// Owns tells by its name whether a data file is the caller's. No other is deleted.
	// The caller must have none that still waits for its commit.
	Owns func(name string) bool
	Now  time.Time
}

// Keep does what is due at the snapshot's version, which the caller has just
// committed. Most often that is nothing. A failure leaves the table readable, and
// its work to a later call.
func (k Keeper) Keep(ctx context.Context, s *Snapshot) error {
	if !k.isDue(s) {
		return nil
	}
	before := s.checkpoint
	cutoff := k.Now.Add(-s.FileRetention())
	// A file that cannot be deleted must not hold up the checkpoint. It becomes a stray.
	var deleteErr error
	expire := func(tombstone *Remove) {
		name, inside := tombstone.Name()
		if inside && k.Owns(name) && tombstone.DeletionTimestamp > 0 && deleteErr == nil {
			deleteErr = s.Log.Store.Remove(ctx, path.Join(s.Log.Folder, name))
		}
	}
	// A tombstone from this very millisecond has outlived a retention time of zero.
	err := s.writeCheckpoint(ctx, k.Now, cutoff.UnixMilli()+1, expire)
	if err != nil {
		// The checkpoint that the snapshot builds on may be gone.
		*s = emptySnapshot(s.Log)
		return err
	}
	if err := errors.Join(deleteErr, s.Log.dropSpareCheckpoint(ctx, before)); err != nil {
		return err
	}
	// These two list whole folders, which they do seldom where that takes long.
	if before.isFromEarlierPeriod(k.Now, s.FileRetention()) {
		if err := k.deleteStrays(ctx, s, cutoff); err != nil {
			return err
		}
	}
	if before.isFromEarlierPeriod(k.Now, s.logRetention()) {
		return s.Log.deleteEntries(ctx, k.Now.Add(-s.logRetention()))
	}
	return nil
}

func (k Keeper) isDue(s *Snapshot) bool {
	// These ask for checkpoints in another form, which are left to the writer that set them.
	if s.isOn("delta.checkpoint.writeStatsAsStruct") || s.isOff("delta.checkpoint.writeStatsAsJson") {
		return false
	}
	if s.Version <= s.checkpoint.version {
		return false
	}
	interval := s.checkpointInterval()
	if s.Version/interval > max(s.checkpoint.version, 0)/interval {
		return true
	}
	// The delay lets a busy table, where some tombstone expires at every commit, wait
	// for its next checkpoint.
	retention := s.FileRetention()
	overdue := k.Now.Add(-retention).Add(-retention / 10).UnixMilli()
	for _, group := range s.checkpoint.tombstones {
		if group.oldest <= overdue {
			return true
		}
	}
	for _, tombstone := range s.removed {
		if tombstone.DeletionTimestamp <= overdue {
			return true
		}
	}
	return false
}

// isFromEarlierPeriod divides time into tenths of a retention time, of at most a day.
func (c *checkpoint) isFromEarlierPeriod(now time.Time, retention time.Duration) bool {
	period := min(retention/10, day)
	return c.own == nil || !time.UnixMilli(c.own.Written).Truncate(period).Equal(now.Truncate(period))
}

// spareVersion returns the checkpoint's version if that need not be kept, and else -1.
// Large checkpoints would soon take more room than the data, so only the last of each
// day stays. Any version can still be read from an earlier one and the commits since.
func (c *checkpoint) spareVersion(now time.Time) int64 {
	const large = 64 << 10
	if c.size < large || c.isFromEarlierPeriod(now, forever) {
		return -1
	}
	return c.version
}

// dropSpareCheckpoint deletes the checkpoint before the one that has just been
// superseded. That one itself stays, for readers may have only just found it.
func (l Log) dropSpareCheckpoint(ctx context.Context, superseded checkpoint) error {
	if superseded.own == nil || superseded.own.Previous < 0 {
		return nil
	}
	version := superseded.own.Previous
	// The log may start with it.
	hasPast, err := l.Store.Exists(ctx, l.CommitName(version-1))
	if err != nil || !hasPast {
		return err
	}
	return l.Store.Remove(ctx, l.checkpointName(version))
}

// deleteStrays deletes the caller's files from before cutoff that the log does not
// know. They are those of killed runs, and those whose tombstones another writer's
// checkpoint has left out. The snapshot must be that of its checkpoint.
func (k Keeper) deleteStrays(ctx context.Context, s *Snapshot, cutoff time.Time) error {
	if created := s.Metadata.CreatedTime; created != nil && *created > cutoff.UnixMilli() {
		return nil
	}
	// The last part of a name is unique, and the same however the log spells the rest.
	strays := map[string]string{}
	for object, err := range s.Log.Store.List(ctx, s.Log.Folder, "") {
		if err != nil {
			return err
		}
		if k.Owns(object.Name) && object.Modified.Before(cutoff) {
			strays[path.Base(object.Name)] = object.Name
		}
	}
	for name := range s.files {
		delete(strays, path.Base(name))
	}
	for _, group := range s.checkpoint.tombstones {
		if len(strays) == 0 {
			return nil
		}
		err := group.eachRemove(ctx, func(tombstone *Remove) error {
			delete(strays, path.Base(tombstone.Path))
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, name := range strays {
		if err := s.Log.Store.Remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// deleteEntries deletes all of the log before the newest checkpoint whose commit is
// older than cutoff. It goes from the oldest on, so a failure leaves no gap.
func (l Log) deleteEntries(ctx context.Context, cutoff time.Time) error {
	type file struct {
		name    string
		version int64
	}
	var old []file
	checkpointed := int64(-1)
	for object, err := range l.Store.List(ctx, l.folder(), "") {
		if err != nil {
			return err
		}
		e, ok := l.parseEntry(object.Name)
		if !ok {
			continue
		}
		if e.isCommit && object.Modified.After(cutoff) {
			break
		}
		if e.parts == 1 {
			checkpointed = e.version
		}
		old = append(old, file{name: object.Name, version: e.version})

		// A version's checkpoint is listed before its commit.
		for e.isCommit && e.version == checkpointed && old[0].version < checkpointed {
			if err := l.Store.Remove(ctx, old[0].name); err != nil {
				return err
			}
			old = old[1:]
		}
	}
	return nil
}
