package deltalog

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// A checkpoint must hold every tombstone that has not expired, and a table that
// commits every second has hundreds of thousands. So those that this package writes
// keep them in row groups of their own. A snapshot does not read these, and the next
// checkpoint copies most of them as bytes.

// checkpoint is what a snapshot remembers of the one that it builds on.
type checkpoint struct {
	// version is -1 where there is none.
	version int64
	// own is nil where another program has written it.
	own *ownCheckpoint
	// tombstones lists the row groups that have any.
	tombstones []tombstoneGroup
	size       int64
}

// ownKey is the key in a Parquet footer whose value is an ownCheckpoint.
const ownKey = "unnest.checkpoint"

type ownCheckpoint struct {
	// Written is the time, in milliseconds since 1970.
	Written int64 `json:"written"`
	// Previous is the version of the checkpoint before, if that may be deleted once
	// this one has a successor. Otherwise it is -1.
	Previous int64 `json:"previous"`
	// Oldest has an entry for each of the last row groups, which hold only tombstones.
	// It is the time of the earliest.
	Oldest []int64 `json:"oldest"`
}

// tombstoneGroup is a row group with tombstones.
type tombstoneGroup struct {
	file   *parquetFile
	index  int
	count  int64
	oldest int64
}

func (c *checkpoint) tombstoneCount() int64 {
	var count int64
	for _, group := range c.tombstones {
		count += group.count
	}
	return count
}

// readCheckpoint fills an empty snapshot.
func (s *Snapshot) readCheckpoint(ctx context.Context, version int64, parts int) error {
	s.Version = version
	s.checkpoint.version = version
	if parts == 1 {
		return s.readCheckpointFile(ctx, s.Log.checkpointName(version))
	}
	for part := range parts {
		if err := s.readCheckpointFile(ctx, s.Log.checkpointPartName(version, part+1, parts)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) readCheckpointFile(ctx context.Context, name string) error {
	file, err := s.Log.openParquet(ctx, name)
	if err != nil {
		return err
	}
	for index := range s.checkpoint.describe(file) {
		group := tombstoneGroup{file: file, index: index, oldest: math.MaxInt64}
		err := file.eachAction(ctx, index, func(action Action) error {
			if action.Remove != nil {
				group.count++
				group.oldest = min(group.oldest, action.Remove.DeletionTimestamp)
			}
			return s.apply(action)
		})
		if err != nil {
			return err
		}
		if group.count > 0 {
			s.checkpoint.tombstones = append(s.checkpoint.tombstones, group)
		}
	}
	return nil
}

// describe takes in what the footer of a file tells. It returns how many of the first
// row groups may hold more than tombstones.
func (c *checkpoint) describe(file *parquetFile) int {
	groups := file.footer.RowGroups
	c.size += file.size
	var own ownCheckpoint
	if json.Unmarshal([]byte(file.value(ownKey)), &own) != nil || len(own.Oldest) >= len(groups) {
		return len(groups)
	}
	c.own = &own
	first := len(groups) - len(own.Oldest)
	for i, oldest := range own.Oldest {
		c.tombstones = append(c.tombstones, tombstoneGroup{file: file, index: first + i, count: groups[first+i].NumRows, oldest: oldest})
	}
	return first
}

// eachRemove passes the group's tombstones to use.
func (g tombstoneGroup) eachRemove(ctx context.Context, use func(*Remove) error) error {
	return g.file.eachAction(ctx, g.index, func(action Action) error {
		if action.Remove == nil {
			return nil
		}
		return use(action.Remove)
	})
}

// groupRows is the most rows in a row group, which is encoded and decoded in memory.
const groupRows = 16384

// writeCheckpoint writes the checkpoint of the snapshot's version. It leaves out the
// tombstones from before cutoff, and passes each to expire.
func (s *Snapshot) writeCheckpoint(ctx context.Context, now time.Time, cutoff int64, expire func(*Remove)) error {
	name := s.Log.checkpointName(s.Version)
	upload, err := s.Log.Store.Create(ctx, name)
	if err != nil {
		return err
	}
	defer upload.Close()
	w := newParquetWriter(upload, checkpointSchema())
	for actions := range slices.Chunk(s.actions(), groupRows) {
		if err := w.add(encodeGroup(actions)); err != nil {
			return err
		}
	}
	own := ownCheckpoint{Written: now.UnixMilli(), Previous: s.checkpoint.spareVersion(now)}
	own.Oldest, err = s.writeTombstones(ctx, w, cutoff, expire)
	if err != nil {
		return err
	}
	description, err := json.Marshal(own)
	if err != nil {
		return err
	}
	if err := w.finish(ownKey, string(description)); err != nil {
		return err
	}
	if err := upload.Finish(); err != nil {
		return err
	}
	if err := upload.Commit(); err != nil {
		return err
	}

	s.checkpoint = checkpoint{version: s.Version}
	s.checkpoint.describe(&parquetFile{log: s.Log, name: name, size: w.size, footer: w.footer})
	clear(s.removed)
	s.mayHaveRestored = false
	return s.writePointer(ctx, pointer{Version: s.Version, Size: w.footer.NumRows})
}

// actions returns all of the snapshot but its tombstones.
func (s *Snapshot) actions() []Action {
	actions := []Action{{Protocol: &s.Protocol}, {Metadata: &s.Metadata}}
	for _, id := range slices.Sorted(maps.Keys(s.txns)) {
		actions = append(actions, Action{Txn: new(s.txns[id])})
	}
	for _, file := range s.Files() {
		actions = append(actions, Action{Add: file})
	}
	return actions
}

// writeTombstones adds the row groups of tombstones, and returns the earliest time in each.
func (s *Snapshot) writeTombstones(ctx context.Context, w *parquetWriter, cutoff int64, expire func(*Remove)) ([]int64, error) {
	var oldest []int64
	var waiting []Action
	earliest := int64(math.MaxInt64)
	flush := func() error {
		if len(waiting) == 0 {
			return nil
		}
		group := encodeGroup(waiting)
		oldest = append(oldest, earliest)
		waiting = waiting[:0]
		earliest = math.MaxInt64
		return w.add(group)
	}
	take := func(tombstone *Remove) error {
		if tombstone.DeletionTimestamp < cutoff {
			expire(tombstone)
			return nil
		}
		waiting = append(waiting, Action{Remove: tombstone})
		earliest = min(earliest, tombstone.DeletionTimestamp)
		if len(waiting) < groupRows {
			return nil
		}
		return flush()
	}
	takeStored := func(tombstone *Remove) error {
		path := decodePath(tombstone.Path)
		if s.files[path] != nil || s.removed[path] != nil {
			return nil // The file was added again.
		}
		return take(tombstone)
	}

	settled := s.settledGroups()
	for i, group := range s.checkpoint.tombstones {
		if i >= settled || group.oldest < cutoff {
			if err := group.eachRemove(ctx, takeStored); err != nil {
				return nil, err
			}
			continue
		}
		stored, err := group.file.readGroup(ctx, group.index)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(flush(), w.add(stored)); err != nil {
			return nil, err
		}
		oldest = append(oldest, group.oldest)
	}
	for _, path := range slices.Sorted(maps.Keys(s.removed)) {
		if err := take(s.removed[path]); err != nil {
			return nil, err
		}
	}
	err := flush()
	return oldest, err
}

// settledGroups returns how many of the first groups of tombstones can be copied. The
// new tombstones take in the last groups for as long as those are not much larger, so
// that the groups stay few and each tombstone is encoded only a few times.
func (s *Snapshot) settledGroups() int {
	if s.checkpoint.own == nil || s.mayHaveRestored {
		return 0
	}
	groups := s.checkpoint.tombstones
	joined := int64(len(s.removed))
	for len(groups) > 0 {
		last := groups[len(groups)-1].count
		if last > 4*joined || last+joined > groupRows {
			break
		}
		joined += last
		groups = groups[:len(groups)-1]
	}
	return len(groups)
}

func (s *Snapshot) writePointer(ctx context.Context, p pointer) error {
	upload, err := s.Log.Store.Create(ctx, s.Log.pointerName())
	if err != nil {
		return err
	}
	defer upload.Close()
	if err := json.MarshalWrite(upload, p); err != nil {
		return err
	}
	if err := upload.Finish(); err != nil {
		return err
	}
	s.pointer = p
	return upload.Commit()
}
