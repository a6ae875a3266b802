package delta

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// These are the applications under whose names a commit stores a number. Delta keeps
// the latest of each, through the commits and checkpoints of any writer.
const (
	// markApp has a random number for each commit, by which a run finds it again.
	markApp   = "unnest.commit"
	lastIDApp = "unnest.last_id"
)

// plan says what a run does to one table. It says so in a way that still holds after
// another writer has changed the table, and that a later run can read and carry out.
type plan struct {
	// Table is the table as it stands afterwards.
	Table  table.Table `json:"table"`
	LastID int64       `json:"last_id"`
	// TableID is that in the table's metadata.
	TableID string `json:"table_id"`
	// Base is the version that the plan was made for, and BaseMark the mark there.
	Base     int64 `json:"base"`
	BaseMark int64 `json:"base_mark"`
	Mark     int64 `json:"mark"`

	// Replaces is set where all stored rows go.
	Replaces bool           `json:"replaces,omitzero"`
	Changes  []storedChange `json:"changes,omitempty"`
	// Dropped has the ids of the stored rows that go. DropsOthers is set where rows
	// without an id go.
	Dropped     idSet `json:"dropped,omitempty"`
	DropsOthers bool  `json:"drops_others,omitzero"`
	// Rewritten has, by its Path, what Changes and Dropped have made of a stored file.
	Rewritten map[string][]*deltalog.Add `json:"rewritten,omitempty"`
	// Added has the files with the run's own rows.
	Added []*deltalog.Add `json:"added,omitempty"`
}

// storedChange is a [table.Change] without its function.
type storedChange struct {
	Kind     table.ChangeKind `json:"kind"`
	Column   string           `json:"column"`
	From     table.Type       `json:"from,omitzero"`
	To       table.Type       `json:"to,omitzero"`
	Fold     string           `json:"fold,omitempty"`
	Converts bool             `json:"converts,omitzero"`
}

// transaction gathers what a run does to one table, and commits it.
type transaction struct {
	plan
	lake     *lake
	snapshot *deltalog.Snapshot
	// schema is the one that the table gets.
	schema      deltalog.Schema
	isAnnounced bool
	// seen has the Paths of the stored files that the plan has taken into account.
	seen map[string]bool
	// prepared is the commit, once it has been worked out.
	prepared *deltalog.Commit

	// mu guards Added, as the writers of several partitions may close at once.
	mu sync.Mutex
}

// newTransaction starts the way from a stored table to t.
func (l *lake) newTransaction(stored *storedTable, t table.Table) *transaction {
	s := stored.snapshot
	tx := &transaction{lake: l, snapshot: s, plan: plan{
		Table:    t,
		TableID:  s.Metadata.ID,
		Base:     s.Version,
		BaseMark: s.Txn(markApp),
		// Some readers hold the numbers of JSON as floats.
		Mark:      1 + rand.Int64N(1<<53),
		Replaces:  l.mode == sink.Replace,
		Rewritten: map[string][]*deltalog.Add{},
	}}
	if !s.Exists() {
		tx.TableID = uuid.NewString()
	}
	if hasIDs(&t) {
		tx.LastID = t.LastID + t.Rows
	}
	if !tx.Replaces {
		tx.LastID = max(tx.LastID, s.Txn(lastIDApp))
	}
	for _, c := range t.Changes {
		tx.Changes = append(tx.Changes, storedChange{Kind: c.Kind, Column: c.Column, From: c.From, To: c.To, Fold: c.Fold, Converts: c.Convert != nil})
	}
	return tx
}

// newAdds returns all files that the commit adds.
func (tx *transaction) newAdds() []*deltalog.Add {
	var adds []*deltalog.Add
	for _, path := range slices.Sorted(maps.Keys(tx.Rewritten)) {
		adds = append(adds, tx.Rewritten[path]...)
	}
	return append(adds, tx.Added...)
}

// newNames returns their names in the store.
func (tx *transaction) newNames() []string { return tx.namesOf(tx.newAdds()) }

func (tx *transaction) namesOf(files []*deltalog.Add) []string {
	var names []string
	for _, file := range files {
		if name, inside := file.Name(); inside && isOwnFile(name) {
			names = append(names, tx.Table.Name+"/"+name)
		}
	}
	return names
}

// actions returns what the commit on top of the snapshot holds, or none if it would
// change nothing.
func (tx *transaction) actions() ([]deltalog.Action, error) {
	s := tx.snapshot
	stored, err := describe(s, listingOf(&tx.Table))
	if err != nil {
		return nil, err
	}
	metadata, schema, err := tx.nextMetadata(stored, tx.lake.root, tx.lake.now())
	if err != nil {
		return nil, err
	}

	var actions []deltalog.Action
	if protocol := s.Protocol.For(schema); !reflect.DeepEqual(protocol, s.Protocol) {
		actions = append(actions, deltalog.Action{Protocol: &protocol})
	}
	if !metadata.Equal(&s.Metadata) {
		actions = append(actions, deltalog.Action{Metadata: &metadata})
	}
	for _, file := range tx.removed() {
		actions = append(actions, deltalog.Action{Remove: file.Removal(tx.lake.now(), true)})
	}
	for _, file := range tx.newAdds() {
		actions = append(actions, deltalog.Action{Add: file})
	}
	if tx.LastID != s.Txn(lastIDApp) {
		actions = append(actions, deltalog.Action{Txn: &deltalog.Txn{AppID: lastIDApp, Version: tx.LastID}})
	}
	return actions, nil
}

// removed returns the stored files that go.
func (tx *transaction) removed() []*deltalog.Add {
	if tx.Replaces {
		return tx.snapshot.Files()
	}
	var files []*deltalog.Add
	for _, path := range slices.Sorted(maps.Keys(tx.Rewritten)) {
		files = append(files, tx.snapshot.File(path))
	}
	return files
}

func (tx *transaction) operation() deltalog.Operation {
	switch {
	case tx.Replaces:
		return deltalog.Operation{Name: "WRITE", Parameters: map[string]string{"mode": "Overwrite"}}
	case tx.dropsRows():
		return deltalog.Operation{Name: "MERGE"}
	default:
		isBlind := len(tx.Rewritten) == 0 && tx.lake.mode != sink.Merge
		return deltalog.Operation{Name: "WRITE", Parameters: map[string]string{"mode": "Append"}, IsBlindAppend: isBlind}
	}
}

func (p *plan) dropsRows() bool { return len(p.Dropped) > 0 || p.DropsOthers }

// prepare works out the commit, and reports whether there is anything to commit.
func (tx *transaction) prepare() (changes bool, err error) {
	actions, err := tx.actions()
	if err != nil {
		return false, inTable(tx.snapshot, err)
	}
	mark := deltalog.Action{Txn: &deltalog.Txn{AppID: markApp, Version: tx.Mark}}
	tx.prepared, err = tx.snapshot.Prepare(tx.operation(), append(actions, mark), tx.lake.now())
	return len(actions) > 0, err
}

// hasLanded reports whether the table has the commit. Its files show that even where
// the table has been set to forget marks.
func (tx *transaction) hasLanded() bool {
	isLive := func(file *deltalog.Add) bool { return tx.snapshot.File(file.Path) != nil }
	return tx.snapshot.Txn(markApp) == tx.Mark || slices.ContainsFunc(tx.newAdds(), isLive)
}

// maxAttempts is how often a commit gives way to those of other writers.
const maxAttempts = 200

// land writes the prepared commit. Where other writers get in first, it builds on them.
func (tx *transaction) land(ctx context.Context) error {
	for range maxAttempts {
		if err := tx.lake.lock.Confirm(ctx); err != nil {
			return err
		}
		err := tx.prepared.Write(ctx)
		if !errors.Is(err, deltalog.ErrTaken) {
			return err
		}
		tx.noteSeen()
		if err := tx.snapshot.Refresh(ctx); err != nil {
			return err
		}
		if tx.hasLanded() {
			return nil
		}
		if err := tx.rebase(ctx); err != nil {
			return err
		}
	}
	return tx.errConflict("its commits kept coming first")
}

func (tx *transaction) noteSeen() {
	tx.seen = map[string]bool{}
	for _, file := range tx.snapshot.Files() {
		tx.seen[file.Path] = true
	}
}

func (tx *transaction) errConflict(reason string) error {
	return &table.ConflictError{Err: fmt.Errorf("another writer has changed %s: %s", tx.snapshot.Log.Locate(), reason)}
}

// rebase fits the plan to the version that the snapshot has now, and prepares the commit.
func (tx *transaction) rebase(ctx context.Context) error {
	s := tx.snapshot
	switch {
	case tx.isOfAnotherTable():
		return tx.errConflict("it was made or removed meanwhile")
	case s.Txn(markApp) != tx.BaseMark && s.Txn(markApp) != 0:
		return tx.errConflict("another run has committed to it")
	case s.Exists() && !tx.Replaces && !slices.Equal(s.Metadata.PartitionColumns, partitionNames(&tx.Table)):
		return tx.errConflict("it has other partitions now")
	}
	if s.Exists() {
		if err := s.CheckWritable(); err != nil {
			return inTable(s, err)
		}
	}
	if tx.Replaces {
		if err := s.CheckRemovable(); err != nil {
			return inTable(s, err)
		}
	} else if err := tx.redoRewrites(ctx); err != nil {
		return err
	}
	_, err := tx.prepare()
	return err
}

// isOfAnotherTable reports whether the table in the folder is not the one that the plan was made for.
func (tx *transaction) isOfAnotherTable() bool {
	if !tx.snapshot.Exists() {
		return tx.Base >= 0
	}
	return tx.snapshot.Metadata.ID != tx.TableID
}
