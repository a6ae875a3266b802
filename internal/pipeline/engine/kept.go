package engine

import (
	"cmp"
	"slices"
	"sync"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/rowstore"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/internal/plumbing/hugepage"
)

// kept is the [Keeper] of a dataset. It puts rows and rejects into a row store
// and lists where they are.
//
// Tasks end in any order. What one gives before its turn is held back, so rows are
// listed in the order of the input, and a follower can take them as they come.
type kept struct {
	store rowstore.Store
	// follower is nil unless rows are encoded while they are read.
	follower follower

	mu      sync.Mutex
	rows    map[*profile.Table][]segment
	rejects []segment
	// shelved has the lists of the segments that come before those in rows, and pinned
	// the tables whose segments must all stay there.
	shelved map[*profile.Table][]rowstore.Ref
	pinned  map[*profile.Table]bool
	// turn is the order of the first task that has not ended.
	turn uint64
	// turned is signalled when that changes, and when hasFailed is set.
	turned    sync.Cond
	hasFailed bool
	// early has what later tasks have given so far.
	early map[uint64]*earlyTask
	// due has the follower's jobs that no goroutine has taken yet.
	due []job
}

// earlyTask is what a task has given before its turn.
type earlyTask struct {
	arrivals []arrival
	// next is the order of the task that follows. It is 0 until this one has ended.
	next uint64
}

// arrival is a segment of a table or, without one, a sighting.
type arrival struct {
	table    *profile.Table
	segment  segment
	sighting profile.Sighting
}

// segment is the rows that one task gave a table, or some of them. A segment of
// rejects has a line of JSON for each.
type segment struct {
	rowstore.Ref
	order uint64
	rows  int
	// rowsBefore counts the table's rows in earlier segments.
	rowsBefore int64
	// BlockPart is set only where there are drafts. Such a segment is a batch by itself.
	shred.BlockPart
}

func (k *kept) KeepRows(t *profile.Table, order uint64, rows []byte, count int) error {
	return k.keep(t, rows, segment{order: order, rows: count}, false)
}

// keep stores the data of s, for a caller that knows whether its rows mostly repeat each other.
func (k *kept) keep(t *profile.Table, data []byte, s segment, repeat bool) (err error) {
	put := k.store.Put
	switch {
	case k.isFollowed(t):
		put = k.store.PutBriefly
	case repeat && len(data) <= largeRecord:
		put = k.store.PutPacked
	}
	s.Ref, err = put(data)
	if err != nil {
		return err
	}
	k.arrive(s.order, arrival{table: t, segment: s})
	return nil
}

// makesDrafts may be called on nil.
func (k *kept) makesDrafts() bool {
	if k == nil {
		return false
	}
	_, ok := k.follower.(*drafts)
	return ok
}

func (k *kept) isFollowed(t *profile.Table) bool {
	if k.follower == nil {
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.follower.follows(t)
}

func (k *kept) keepSighting(order uint64, s profile.Sighting) {
	if k.follower != nil {
		k.arrive(order, arrival{sighting: s})
	}
}

// arrive admits what a task has given, or holds it back until the task's turn.
func (k *kept) arrive(order uint64, a arrival) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if order == k.turn {
		k.admit(a)
		return
	}
	task := k.earlyTask(order)
	task.arrivals = append(task.arrivals, a)
}

func (k *kept) earlyTask(order uint64) *earlyTask {
	if k.early == nil {
		k.early = map[uint64]*earlyTask{}
	}
	if k.early[order] == nil {
		k.early[order] = new(earlyTask)
	}
	return k.early[order]
}

func (k *kept) admit(a arrival) {
	if a.table == nil {
		k.follower.sighted(a.sighting)
		return
	}
	segments := k.rows[a.table]
	a.segment.rowsBefore = rowsThrough(segments)
	segments = k.shelve(a.table, append(segments, a.segment))
	k.rows[a.table] = segments
	if k.follower != nil {
		k.due = k.follower.arrived(k.due, a.table, segments)
	}
}

// endTask passes the turn on to the task with the order next, once this one has had it.
func (k *kept) endTask(order, next uint64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if order != k.turn {
		k.earlyTask(order).next = next
		return
	}
	defer k.turned.Broadcast()
	for next != 0 {
		k.turn = next
		task := k.early[next]
		if task == nil {
			return
		}
		delete(k.early, next)
		for _, a := range task.arrivals {
			k.admit(a)
		}
		next = task.next
	}
}

// keepPace waits while a task that has ended is more than so many ahead of the turn in the
// same input. A worker that is held up would otherwise have the rows of all others pile up.
func (k *kept) keepPace(order uint64, lead int) {
	if k.follower == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.turned.L = &k.mu
	for !k.hasFailed && k.turn>>inputShift == order>>inputShift && k.turn+uint64(lead) < order {
		k.turned.Wait()
	}
}

// fail says that some task will never end.
func (k *kept) fail() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.hasFailed = true
	k.turned.Broadcast()
}

func (k *kept) KeepRejects(order uint64, lines []byte) error {
	ref, err := k.store.Put(lines)
	if err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.rejects = append(k.rejects, segment{Ref: ref, order: order})
	return nil
}

// load returns the rows of some segments, in the room of buffer. They have the
// padding after them that readers of rows rely on.
func (k *kept) load(buffer []byte, segments []segment) ([]byte, error) {
	if !slices.ContainsFunc(segments, func(s segment) bool { return s.Packed > 0 }) {
		return k.read(buffer, segments)
	}
	// These were meant for a draft, which has stopped before them.
	var joiner columnar.Joiner
	rows := buffer[:0]
	for i, s := range segments {
		data, err := k.read(nil, segments[i:i+1])
		if err != nil {
			return nil, err
		}
		rowsSize := len(data) - s.Packed
		joiner.Start(s.rows, columnar.Unpack(nil, data, rowsSize))
		rows = joiner.AppendRows(rows, data[:rowsSize])
	}
	return rows, nil
}

// read is [kept.load] for the bytes as they are stored.
func (k *kept) read(buffer []byte, segments []segment) ([]byte, error) {
	size := 0
	for _, s := range segments {
		size += int(s.Size)
	}
	if size+row.Pad > cap(buffer) && size > largeRecord {
		// The room to spare saves another buffer where the next record is much like this one.
		buffer = hugepage.Bytes(size + size/32)
	}
	data := slices.Grow(buffer[:0], size+row.Pad)
	for _, s := range segments {
		start := len(data)
		data = data[:start+int(s.Size)]
		if err := k.store.Read(data[start:], s.Ref); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// release says that the bytes of some segments will not be read again.
func (k *kept) release(segments []segment) {
	for _, s := range segments {
		k.store.Release(s.Ref)
	}
}

// sortRejects puts the rejects into the order of the input. The sort is stable because
// one task may give several segments.
func (k *kept) sortRejects() {
	slices.SortStableFunc(k.rejects, func(a, b segment) int { return cmp.Compare(a.order, b.order) })
}

// rowsThrough counts the rows of a table up to the end of some of its first segments.
func rowsThrough(segments []segment) int64 {
	if len(segments) == 0 {
		return 0
	}
	last := segments[len(segments)-1]
	return last.rowsBefore + int64(last.rows)
}

func countRows(segments []segment) int64 {
	var rows int64
	for _, s := range segments {
		rows += int64(s.rows)
	}
	return rows
}
