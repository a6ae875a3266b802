package sqlsink

import (
	"context"
	"fmt"
	"slices"

	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// New returns a sink that writes to db. It can be opened again after Close.
func New(db Database, ifExists sink.IfExists) table.Sink {
	return &run{db: db, mode: ifExists}
}

// run is the [table.Sink] of a database.
type run struct {
	db   Database
	mode sink.IfExists

	// The other fields last from one Open to the next.

	// root is the name that the catalog lists the run's tables under.
	root string
	// locked is set once the transaction has started, and begun after Begin.
	locked, begun bool
	// entries is the catalog as it was read, and after Begin as it will be written.
	entries []*entry
	loads   []*load
	// startsEmpty is set where the root had no table when the lock was taken.
	startsEmpty bool
	// announced has the tables as Begin was given them.
	announced []table.Table
	// emptied is nil until a replace has emptied the stored tables.
	emptied *emptying
	// notes tell what has happened to stored values, and wait for the next writer.
	notes []table.Note
	// advanced is nil unless the run changes the checkpoint.
	advanced *segment
	// merging is the merge of the root whose tables are being written.
	merging *merging
}

// load is a table that Begin has announced.
type load struct {
	*entry
	// fresh is set where the table was created or emptied in this run.
	fresh bool
}

func (l *load) isRoot() bool { return l.Parent == "" }

// appends reports whether the run builds on the stored tables.
func (s *run) appends() bool { return s.mode == sink.Append || s.mode == sink.Merge }

func (s *run) Limits() table.Limits {
	limits := s.db.Limits()
	limits.ManyTables = true
	limits.Checkpoints = true
	limits.Replaces = s.mode == sink.Replace
	if s.mode == sink.Merge {
		limits.Merges = true
		limits.MaxColumns -= stageColumns
	}
	return limits
}

func (s *run) Open(ctx context.Context, root string) error {
	*s = run{db: s.db, mode: s.mode, root: s.db.Fold(Clean(root))}
	if err := s.db.Open(ctx); err != nil {
		return err
	}
	if s.mode != sink.Fail {
		_, err := s.checkCatalog(ctx)
		return err
	}
	// This saves reading the input in vain. It is decided again under the lock.
	entries, err := s.readCatalog(ctx)
	if err != nil {
		return err
	}
	if err := refuseStored(entries); err != nil {
		return err
	}
	return s.refuseTaken(ctx, s.db.Limits().Table.Clean(root))
}

// refuseStored fails if any of the entries still has its table.
func refuseStored(entries []*entry) error {
	for _, e := range entries {
		if e.found != nil {
			return fmt.Errorf("table %q already exists; say what to do with option `if_exists` replace, append or merge", e.Name)
		}
	}
	return nil
}

// refuseTaken fails where something has the name of a table that must be created.
func (s *run) refuseTaken(ctx context.Context, name string) error {
	found, err := s.db.Describe(ctx, name)
	if err != nil || found == nil {
		return err
	}
	root, err := s.rootOf(ctx, name)
	if err != nil {
		return err
	}
	if found.Marked && root != "" {
		return fmt.Errorf("table %q already exists and belongs to the root table %q; choose another name with option `table`", name, root)
	}
	return fmt.Errorf("table %q already exists and was not written by unnest, so no option `if_exists` applies to it; drop it, or choose another name with option `table`", name)
}

func (s *run) Stored(ctx context.Context) (table.Stored, error) {
	if !s.appends() {
		return table.Stored{}, nil
	}
	// The checkpoint is read first. If another run moves it meanwhile, this one
	// then holds the older revision, and Advance notices.
	checkpoint, err := s.readCheckpoint(ctx)
	if err != nil {
		return table.Stored{}, err
	}
	entries, err := s.readAllEntries(ctx)
	if err != nil {
		return table.Stored{}, err
	}
	stored := table.Stored{Checkpoint: checkpoint}
	for _, e := range entries {
		if e.found == nil {
			stored.Dropped = append(stored.Dropped, e.Name)
		}
	}
	for _, e := range withoutDropped(entries) {
		e.LastID = 0
		stored.Tables = append(stored.Tables, e.Table)
	}
	return stored, nil
}

// Lock leaves a run that does not append to take the lock with its first change.
func (s *run) Lock(ctx context.Context) ([]table.Table, error) {
	if !s.appends() {
		return nil, nil
	}
	if err := s.lock(ctx); err != nil {
		return nil, err
	}
	var tables []table.Table
	for _, e := range s.entries {
		// Rows that a user inserted may have taken ids too.
		highest, err := s.highest(ctx, e, table.ID)
		if err != nil {
			return nil, err
		}
		e.LastID = max(e.LastID, highest)
		t := e.Table
		t.Columns = slices.Clone(t.Columns)
		tables = append(tables, t)
	}
	return tables, nil
}

// lock starts the transaction and reads the catalog, unless that has been done.
func (s *run) lock(ctx context.Context) error {
	if s.locked {
		return nil
	}
	if err := s.db.Begin(ctx, s.root); err != nil {
		return err
	}
	s.locked = true
	entries, err := s.readCatalog(ctx)
	if err != nil {
		return err
	}
	s.entries = entries
	s.startsEmpty = len(entries) == 0
	if s.mode == sink.Fail {
		return refuseStored(entries)
	}
	return nil
}

func (s *run) Commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !s.locked {
		return nil // There is no transaction, and so nothing to commit.
	}
	if s.begun {
		if err := s.finishTables(ctx); err != nil {
			return err
		}
	}
	if err := s.finishCheckpoint(ctx); err != nil {
		return err
	}
	return s.db.Commit(ctx)
}

// Rehearse does what Commit does to the tables, and leaves the transaction for Close to
// roll back. A feed uses it to find a row that the database refuses.
func (s *run) Rehearse(ctx context.Context) error { return s.finishTables(ctx) }

// finishTables does what is left once all rows are loaded, and writes the catalog.
func (s *run) finishTables(ctx context.Context) error {
	s.endMerging()
	if s.mode != sink.Merge {
		if err := s.exec(ctx, s.db.CheckDeferred()); err != nil {
			return err
		}
	}
	if s.emptied != nil {
		if err := s.finishReplace(ctx); err != nil {
			return err
		}
	}
	for _, l := range s.loads {
		if err := s.finishTable(ctx, l); err != nil {
			return fmt.Errorf("table %q: %w", l.Name, err)
		}
	}
	return s.writeCatalog(ctx)
}

func (s *run) finishTable(ctx context.Context, l *load) error {
	if s.mode == sink.Merge {
		return s.finishMerge(ctx, l)
	}
	if !hasIDs(&l.Table) {
		return nil
	}
	l.LastID += l.Rows
	if s.mode == sink.Append {
		// The next append then finds the highest id without reading the table.
		return s.indexID(ctx, l.entry)
	}
	return nil
}

func (s *run) finishCheckpoint(ctx context.Context) error {
	switch {
	case s.advanced != nil:
		return s.writeCheckpoint(ctx)
	case !s.appends() || s.startsEmpty && s.begun:
		// The checkpoint tells of rows that are gone now.
		return s.forgetCheckpoint(ctx)
	default:
		return nil
	}
}

func (s *run) Close() error { return s.db.Close() }
