// Package delta writes each table of a run as a Delta Lake table, in a folder of its name:
//
//	delta.New(sink.Local("lake"), sink.Append, delta.Options{})
//
// A table's log holds unnest's description of it and its last id. What belongs to
// all tables of one root lies in _unnest/ROOT/: their list, the checkpoint of the
// input, a lock, and the plan of a commit that is under way.
//
// Runs take turns by that lock, so that each knows the types and ids of the one
// before. Other programs know nothing of it. A run builds on what they commit
// meanwhile, and only Delta's own rule keeps the two apart: each version of a table
// can be created once.
package delta

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/parquet"
	"github.com/unnest/unnest/table"
)

// Options are the settings of a sink. Zero values are the defaults.
type Options struct {
	// Compression is that of the data files.
	Compression parquet.Compression
	// Notify, if set, is told when a run waits for another, and when the upkeep that
	// follows a commit has failed. The latter does not fail the run.
	Notify func(table.Note)
}

// New returns a sink that writes Delta tables into the folders of a store. It can be
// opened again after Close, and then reads only what is new in their logs.
func New(store sink.Store, ifExists sink.IfExists, options Options) table.Sink {
	return &lake{store: store, mode: ifExists, options: options, now: time.Now, snapshots: map[string]*deltalog.Snapshot{}}
}

// lake is the sink.
type lake struct {
	store   sink.Store
	mode    sink.IfExists
	options Options
	now     func() time.Time
	// snapshots has the tables that have been read, by their names.
	snapshots map[string]*deltalog.Snapshot

	run
}

// run is what the sink knows from Open to Close.
type run struct {
	// root is the name of the root table, as that of a folder.
	root string
	lock *sink.Lock
	// state and stored are as the last commit has left them. They are read with the lock.
	state  state
	stored []*storedTable
	// next is the state that this run commits.
	next state
	// transactions has one for each table that the run may change, parents first.
	transactions []*transaction
	// files has the data files that the run has written. Close deletes them, unless a
	// commit has taken them over.
	files *newFiles
	// accepted names those of them that other processes have written.
	accepted []string
	merging  merging
}

func (l *lake) appends() bool { return l.mode == sink.Append || l.mode == sink.Merge }

func (l *lake) format() parquet.Format { return parquet.Format{Compression: l.options.Compression} }

// isOnDisk reports whether the store is no server. A disk can be full, but once a
// process has ended, none of its writes is still on the way.
func (l *lake) isOnDisk() bool { return !strings.Contains(l.store.Locate(""), "://") }

func (l *lake) notify(note table.Note) {
	if l.options.Notify != nil {
		l.options.Notify(note)
	}
}

// Limits are those of a directory of Parquet files.
func (l *lake) Limits() table.Limits {
	limits := sink.Dir(l.store, l.format(), sink.Fail).Limits()
	limits.Name = "Delta Lake"
	limits.Checkpoints = true
	limits.Partitions = true
	limits.PartitionsInLog = true
	limits.Merges = l.mode == sink.Merge
	limits.Replaces = l.mode == sink.Replace
	return limits
}

// Open also deals with a commit that was cut short, since a run that finds no new
// input never comes to take the lock.
func (l *lake) Open(ctx context.Context, root string) error {
	l.run = run{root: l.Limits().Table.Clean(root), files: &newFiles{store: l.store}}
	if err := l.awaitPending(ctx); err != nil {
		return err
	}
	if err := l.look(ctx); err != nil {
		return err
	}
	if len(l.stored) == 0 {
		return l.checkIsFree(ctx, l.root)
	}
	return nil
}

func (l *lake) Stored(ctx context.Context) (table.Stored, error) {
	if !l.appends() {
		return table.Stored{}, nil
	}
	if err := l.awaitPending(ctx); err != nil {
		return table.Stored{}, err
	}
	// The checkpoint is read first. If another run moves it meanwhile, this one then
	// holds the older revision, and Advance notices.
	checkpoint, err := l.readCheckpoint(ctx)
	if err != nil {
		return table.Stored{}, err
	}
	if err := l.look(ctx); err != nil {
		return table.Stored{}, err
	}
	stored := table.Stored{Checkpoint: checkpoint}
	for _, t := range l.stored {
		stored.Tables = append(stored.Tables, t.copy())
	}
	for _, listed := range l.state.Tables {
		if !l.snapshots[listed.Name].Exists() {
			stored.Dropped = append(stored.Dropped, listed.Name)
		}
	}
	return stored, nil
}

// Lock leaves a run that does not append to take the lock with its first change.
func (l *lake) Lock(ctx context.Context) ([]table.Table, error) {
	if !l.appends() {
		return nil, nil
	}
	if err := l.start(ctx); err != nil {
		return nil, err
	}
	var tables []table.Table
	for _, stored := range l.stored {
		t := stored.copy()
		t.LastID = l.lastID(stored)
		tables = append(tables, t)
	}
	return tables, nil
}

// start takes the lock and reads what is stored, unless this run has done so.
func (l *lake) start(ctx context.Context) error {
	if l.lock != nil {
		return nil
	}
	if err := l.takeLock(ctx); err != nil {
		return err
	}
	if err := l.settle(ctx); err != nil {
		return err
	}
	if err := l.look(ctx); err != nil {
		return err
	}
	l.next = l.state
	if l.state.Version == 0 {
		for _, t := range l.stored {
			l.next.Tables = append(l.next.Tables, listingOf(&t.Table))
		}
	}
	if !l.appends() {
		l.next = state{Tables: l.next.Tables}
	}
	return nil
}

// patience is how long a run waits for others.
const patience = time.Hour

func (l *lake) takeLock(ctx context.Context) error {
	deadline := time.Now().Add(patience)
	for attempt := 0; ; attempt++ {
		lock, err := sink.LockFolder(ctx, l.store, l.ownName("lock"))
		_, isBusy := errors.AsType[*table.ConflictError](err)
		if !isBusy || time.Now().After(deadline) {
			l.lock = lock
			return err
		}
		if attempt == 0 {
			message := fmt.Sprintf("waiting for another run that writes to %s", l.store.Locate(l.root))
			l.notify(table.Note{Kind: "waiting", Count: 1, Message: message})
		}
	}
}

func (l *lake) unlock(ctx context.Context) {
	if l.lock != nil {
		l.lock.Release(context.WithoutCancel(ctx))
		l.lock = nil
	}
}

func (l *lake) Close() error {
	ctx := context.Background()
	err := l.endMerge()
	if l.files != nil {
		err = errors.Join(err, l.files.discard(ctx))
	}
	l.unlock(ctx)
	l.run = run{}
	return err
}
