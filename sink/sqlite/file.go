package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/ncruces/go-sqlite3"

	"github.com/unnest/unnest/internal/plumbing/tempfile"
)

// The driver reserves address space for SQLite when it connects. The most is
// enough for a few copies of the largest record.
const (
	mostAddressSpace  = 2 << 30
	leastAddressSpace = 64 << 20
)

// settings starts each connection. The first two keep the dropping or copying of
// a table from reaching into the user's own objects, by a foreign key or by
// rewriting a view. Anything less than EXTRA may lose the last commit to a power
// cut, with a journal or in WAL mode.
const settings = "PRAGMA foreign_keys = OFF; PRAGMA legacy_alter_table = ON; PRAGMA cache_size = -8192; PRAGMA synchronous = EXTRA"

// Open connects where the file exists. A missing one is not made until Begin, so
// that a run that fails on its input leaves nothing behind.
func (d *database) Open(ctx context.Context) error {
	if _, err := os.Stat(d.path); errors.Is(err, fs.ErrNotExist) {
		return d.checkFolder(ctx)
	}
	return d.explain(ctx, d.connect(ctx))
}

// checkFolder fails where no file could be made at the path.
func (d *database) checkFolder(ctx context.Context) error {
	probe, err := tempfile.Scratch(filepath.Dir(d.path))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: its folder is missing: %w", d.path, fs.ErrNotExist)
	}
	if err != nil {
		return d.explain(ctx, err)
	}
	return probe.Close()
}

// connect opens the file, and makes it if it is missing.
func (d *database) connect(ctx context.Context) error {
	// An absolute path is never taken for a URI or for ":memory:".
	path, err := filepath.Abs(d.path)
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		d.created = true
	}
	d.conn, err = openConn(ctx, path, mostAddressSpace)
	if err != nil {
		return err
	}
	// If the file is gone already, this stays nil and the file counts as removed.
	d.opened, _ = os.Stat(path)

	d.conn.SetInterrupt(ctx)
	if err := d.conn.BusyHandler(d.busyHandler()); err != nil {
		return err
	}
	if err := d.conn.CreateFunction(textFunction, 2, sqlite3.DETERMINISTIC, asText); err != nil {
		return err
	}
	// A file that was removed meanwhile is no fault, as Begin makes a new one.
	if err := d.conn.Exec(settings); err != nil && !d.removed() {
		return err
	}
	return nil
}

// openConn opens a connection that reserves so much address space. The driver
// panics where a limit of the process forbids that, and then less is tried.
func openConn(ctx context.Context, path string, space int64) (conn *sqlite3.Conn, err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if cause != syscall.ENOMEM {
			panic(cause)
		}
		if space/4 < leastAddressSpace {
			err = errors.New("there is too little address space for SQLite; raise ulimit -v")
			return
		}
		conn, err = openConn(ctx, path, space/4)
	}()
	return sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, space), path)
}

func (d *database) disconnect() error {
	err := d.conn.Close()
	d.conn = nil
	d.dropConveyor()
	return err
}

// removed reports whether the open file is gone from its path, as happens when
// the run that made it fails while this one waits.
func (d *database) removed() bool {
	now, err := os.Stat(d.path)
	return err != nil || !os.SameFile(d.opened, now)
}

// lockIfEmpty reports whether the file holds nothing and no other run is using
// it. If so, it has locked the file, so that this stays true.
func (d *database) lockIfEmpty() bool {
	// A journal on disk would outlast the file.
	err := d.conn.Exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE")
	if err != nil || d.removed() {
		return false
	}
	// The file may have a first page that only says which mode it is in.
	objects, err := d.query(context.Background(), "SELECT 1 FROM sqlite_schema LIMIT 1")
	return err == nil && len(objects) == 0
}

// removeFile removes the file that this run made, and disconnects.
func (d *database) removeFile() error {
	// The path may be a link that the user made, which must stay.
	file := d.conn.Filename("main").String()
	// Unix removes the file under the lock. Windows refuses until no one has it open.
	removeErr := os.Remove(file)
	err := d.disconnect()
	if removeErr != nil {
		_ = os.Remove(file)
	}
	return err
}
