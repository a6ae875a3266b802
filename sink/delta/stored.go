package delta

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// This file finds the tables of a root.

// snapshot returns the latest version of the table with that name, which need not exist.
func (l *lake) snapshot(ctx context.Context, name string) (*deltalog.Snapshot, error) {
	if s := l.snapshots[name]; s != nil {
		return s, s.Refresh(ctx)
	}
	s, err := deltalog.Log{Store: l.store, Folder: name}.Read(ctx)
	if err == nil {
		l.snapshots[name] = s
	}
	return s, err
}

func inTable(s *deltalog.Snapshot, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the Delta table %s: %w", s.Log.Locate(), err)
}

// look reads the state and the tables, and makes sure that the run can build on them.
func (l *lake) look(ctx context.Context) error {
	var err error
	l.state, err = l.readState(ctx)
	if err != nil {
		return err
	}
	listing, err := l.listing(ctx)
	if err != nil {
		return err
	}
	l.stored = nil
	for _, listed := range listing {
		s, err := l.snapshot(ctx, listed.Name)
		if err != nil {
			return err
		}
		t, err := describe(s, listed)
		if err != nil {
			return err
		}
		if s.Exists() {
			if err := l.checkTable(t); err != nil {
				return err
			}
		}
		l.stored = append(l.stored, t)
	}
	l.stored = withoutDropped(l.stored)
	return nil
}

// listing returns the tables that may belong to the root. The one with its own name
// always does, even if another program has made it.
func (l *lake) listing(ctx context.Context) ([]listedTable, error) {
	listing := l.state.Tables
	if l.state.Version == 0 {
		var err error
		listing, err = l.findChildren(ctx)
		if err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(listing, func(t listedTable) bool { return t.Name == l.root }) {
		return listing, nil
	}
	return append([]listedTable{{Name: l.root}}, listing...), nil
}

// findChildren finds the other tables of a root that has no state, as when their
// folders have been copied from elsewhere.
func (l *lake) findChildren(ctx context.Context) ([]listedTable, error) {
	prefix := l.root + "__"
	var found []listedTable
	for after := prefix; ; {
		name, err := l.firstObject(ctx, "", after)
		if err != nil {
			return nil, err
		}
		if !strings.HasPrefix(name, prefix) {
			// A parent's name is the start of its children's.
			slices.SortFunc(found, func(a, b listedTable) int { return strings.Compare(a.Name, b.Name) })
			return found, nil
		}
		folder, _, isFolder := strings.Cut(name, "/")
		after = name
		if !isFolder {
			continue
		}
		after = folder + "/\U0010FFFF"
		s, err := l.snapshot(ctx, folder)
		if err != nil {
			return nil, err
		}
		t, err := describe(s, listedTable{Name: folder})
		if err != nil {
			return nil, err
		}
		if t.owner == l.root {
			found = append(found, listingOf(&t.Table))
		}
	}
}

// firstObject returns the first name in a folder that is above after, or "".
func (l *lake) firstObject(ctx context.Context, folder, after string) (string, error) {
	for object, err := range l.store.List(ctx, folder, after) {
		return object.Name, err
	}
	return "", nil
}

// checkTable refuses an existing table that the run must not or cannot change.
func (l *lake) checkTable(t *storedTable) error {
	place := t.snapshot.Log.Locate()
	// A root's folder may be renamed, but a child is nothing without its root.
	isRenamedRoot := t.Name == l.root && t.Parent == "" && t.Path == ""
	if t.owner != "" && t.owner != l.root && !isRenamedRoot {
		return fmt.Errorf("table %s already exists and belongs to the root table %q; choose another name with option `table`", place, t.owner)
	}
	if l.mode == sink.Fail {
		return fmt.Errorf("table %s already exists; say what to do with option `if_exists` replace, append or merge", place)
	}
	if err := t.snapshot.CheckWritable(); err != nil {
		return inTable(t.snapshot, err)
	}
	if !l.appends() {
		return inTable(t.snapshot, t.snapshot.CheckRemovable())
	}
	return nil
}

// withoutDropped forgets the tables whose folders are gone. One with a surviving
// descendant stays, because new rows must not take the ids that those refer to.
func withoutDropped(tables []*storedTable) []*storedTable {
	needed := map[string]bool{}
	for _, t := range slices.Backward(tables) {
		if t.snapshot.Exists() || needed[t.Name] {
			needed[t.Name] = true
			needed[t.Parent] = true
		}
		if !t.snapshot.Exists() {
			t.Columns = []table.Column{{Name: table.ID, Type: table.Type{Kind: table.Int64}, NotNull: true}}
		}
	}
	return slices.DeleteFunc(tables, func(t *storedTable) bool { return !needed[t.Name] })
}

// storedTable returns the root's table of that name, or nil.
func (l *lake) storedTable(name string) *storedTable {
	i := slices.IndexFunc(l.stored, func(t *storedTable) bool { return strings.EqualFold(t.Name, name) })
	if i < 0 {
		return nil
	}
	return l.stored[i]
}

// checkIsFree fails unless a new table can have that folder to itself. A vacuum of
// a Delta table deletes all other files in it.
func (l *lake) checkIsFree(ctx context.Context, name string) error {
	place := l.store.Locate(name)
	outer, err := l.firstObject(ctx, "_delta_log", "")
	if err != nil {
		return err
	}
	if outer != "" {
		return fmt.Errorf("%s is a Delta table itself; name the directory above it, and the table with option `table`", l.store.Locate(""))
	}
	isPlain, err := l.allExist(ctx, []string{manifest.Name, name + l.format().Extension()})
	if err != nil {
		return err
	}
	if isPlain {
		return fmt.Errorf("%s holds the table %q as a plain file, whose rows a Delta table would lack; load it as an input into another directory", l.store.Locate(""), name)
	}
	for object, err := range l.store.List(ctx, name, "") {
		if err != nil {
			return err
		}
		isHidden := strings.Contains(object.Name[len(name):], "/.") || strings.HasSuffix(object.Name, "/")
		// A run that has just made the table is found out under the lock.
		isOfRival := l.lock == nil && strings.HasPrefix(object.Name, name+"/_delta_log/")
		if !isOwnFile(object.Name) && !isHidden && !isOfRival {
			return fmt.Errorf("%s is in the way of a new Delta table, as it holds %s; choose another name with option `table`", place, object.Name[len(name)+1:])
		}
	}
	return nil
}

// lastID returns the highest id that a table has given out, or that anyone has put in it.
func (l *lake) lastID(t *storedTable) int64 {
	highest := t.snapshot.Txn(lastIDApp)
	// A table can be set to forget the numbers of applications.
	isCounted := highest > 0
	if hasIDs(&t.Table) {
		for _, file := range t.snapshot.Files() {
			if !isCounted || !isOwnFile(file.Path) {
				highest = max(highest, highestIn(file, table.ID))
			}
		}
	}
	if t.snapshot.Exists() {
		return highest
	}
	for _, child := range l.stored {
		for _, file := range child.snapshot.Files() {
			if child.Parent == t.Name {
				highest = max(highest, highestIn(file, table.ParentID))
			} else if child.Root == t.Name {
				highest = max(highest, highestIn(file, table.RootID))
			}
		}
	}
	return highest
}

func highestIn(file *deltalog.Add, column string) int64 {
	_, highest, _ := deltalog.ParseStats(file.Stats).IntRange(column)
	return highest
}

func hasIDs(t *table.Table) bool { return slices.ContainsFunc(t.Columns, isID) }

// isID reports whether c has generated ids, and not values of the same name.
func isID(c table.Column) bool {
	return c.Name == table.ID && len(c.Paths) == 0 && c.Type.Kind == table.Int64
}
