// Package sqlite loads tables into an SQLite file, without cgo.
//
// A run is one transaction on one connection, so it shows either whole or not at
// all. Rows are decoded on all cores, and the connection inserts them many to a
// statement; see conveyor.go. SQLite cannot change a column's type, so a table whose types change
// is copied within that transaction.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/internal/sqlsink"
	"github.com/unnest/unnest/table"
)

// New returns a sink for the database in a file. It makes the file if there is
// none, and removes that again if the run fails. While another connection is
// writing to the file, it waits. A database that a live feed makes is in WAL mode.
//
// The sink can be opened again after Close.
func New(path string, ifExists sink.IfExists, options ...Option) table.Sink {
	d := &database{path: path}
	for _, option := range options {
		option(d)
	}
	return sqlsink.New(d, ifExists)
}

// Option is a setting for [New].
type Option func(*database)

// OnWait has the sink call notify each time that it has waited two seconds for a
// lock on the file. The note says whether a writer or readers are in the way.
// The calls come one at a time, and the sink does not go on until each returns.
func OnWait(notify func(table.Note)) Option {
	return func(d *database) { d.onWait = notify }
}

// database is what [sqlsink] needs of SQLite. That package decides which tables
// to create, change or merge into.
type database struct {
	path   string
	onWait func(table.Note)
	// feed is set while the runs are the ticks of a live feed.
	feed *feed

	// The other fields last from Open to Close.

	// conn stays nil until Begin where there is no file yet.
	conn *sqlite3.Conn
	// opened is the file that conn has, which path may cease to name.
	opened fs.FileInfo
	// created is set while the file is one that this run may have made, and has not committed to.
	created bool
	// writing is set once this run is the one writer of the file.
	writing bool
	// loading is the latest writer, whose statements must be closed before conn can be.
	loading *writer
	// conveyor is nil until a table is loaded.
	conveyor *conveyor
	// hasTriggers is set where a user has added a trigger to the file.
	hasTriggers bool
}

// Begin takes the lock on the file. The run that made the file removes it if it
// fails, perhaps while this one waits. A lock on that file would guard nothing,
// so Begin then starts again with a new one.
func (d *database) Begin(ctx context.Context, _ string) error {
	for {
		if d.conn == nil {
			if err := d.connect(ctx); err != nil {
				return d.explain(ctx, err)
			}
		}
		if !d.removed() {
			err := d.beginWriting(ctx)
			if !d.removed() {
				d.writing = err == nil
				if err != nil {
					return err
				}
				return d.loadFullText(ctx)
			}
		}
		if err := d.disconnect(); err != nil {
			return d.explain(ctx, err)
		}
	}
}

func (d *database) beginWriting(ctx context.Context) error {
	if d.feed != nil {
		if err := d.useWALIfNew(ctx); err != nil {
			return d.explain(ctx, err)
		}
	}
	_, err := d.Query(ctx, "BEGIN IMMEDIATE")
	return err
}

// LockCatalog has nothing to do, since Begin has locked the whole file.
func (*database) LockCatalog(context.Context) error { return nil }

func (d *database) Query(ctx context.Context, sql string, args ...string) ([][]string, error) {
	rows, err := d.query(ctx, sql, args...)
	return rows, d.explain(ctx, err)
}

func (d *database) query(ctx context.Context, sql string, args ...string) ([][]string, error) {
	d.conn.SetInterrupt(ctx)
	stmt, _, err := d.conn.Prepare(sql)
	if err != nil {
		return nil, err
	}
	defer stmt.Close()
	for i, arg := range args {
		if err := stmt.BindText(i+1, arg); err != nil {
			return nil, err
		}
	}
	var rows [][]string
	for stmt.Step() {
		row := make([]string, stmt.ColumnCount())
		for i := range row {
			row[i] = stmt.ColumnText(i)
		}
		rows = append(rows, row)
	}
	return rows, stmt.Err()
}

func (d *database) Describe(ctx context.Context, name string) (*sqlsink.Relation, error) {
	if d.conn == nil {
		return nil, nil
	}
	// Views and indexes take their names from the same pool as tables, and triggers do not.
	objects, err := d.Query(ctx, `SELECT type = 'table' AND instr(sql, $1) FROM main.sqlite_schema
		WHERE type <> 'trigger' AND name = $2 COLLATE NOCASE`, sqlsink.Mark, name)
	if len(objects) == 0 {
		// Before the transaction, a file that was just removed holds no tables,
		// whatever error it gave. Begin will make a new one.
		if d.conn.GetAutocommit() && d.removed() {
			return nil, nil
		}
		return nil, err
	}
	found := &sqlsink.Relation{Marked: objects[0][0] == "1"}

	columns, err := d.Query(ctx, `SELECT name, type, "notnull", pk FROM pragma_table_xinfo($1, 'main')`, name)
	if err != nil {
		return nil, err
	}
	for _, row := range columns {
		column := sqlsink.RelationColumn{Name: row[0], Type: strings.ToUpper(row[1]), NotNull: row[2] == "1"}
		column.KeyPlace, _ = strconv.Atoi(row[3])
		if column.Type == "ANY" {
			column.Type = "" // That is how a strict table spells a column without a type.
		}
		found.Columns = append(found.Columns, column)
	}

	indexes, err := d.Query(ctx, "SELECT name FROM pragma_index_list($1, 'main')", name)
	for _, row := range indexes {
		found.Indexes = append(found.Indexes, row[0])
	}
	return found, err
}

func (d *database) Commit(ctx context.Context) error {
	if _, err := d.Query(ctx, "COMMIT"); err != nil {
		return err
	}
	d.created = false
	if d.feed != nil {
		d.feed.keepOpen(ctx, d.path)
	}
	return nil
}

func (d *database) Close() error {
	defer func() { *d = database{path: d.path, onWait: d.onWait, feed: d.feed} }()
	if d.conn == nil {
		return nil
	}
	if d.loading != nil {
		d.loading.closeStatements()
	}
	d.rollBack()
	if d.created && d.lockIfEmpty() {
		return d.removeFile()
	}
	return d.disconnect()
}

// rollBack undoes whatever was not committed, even after an interrupt, and
// without waiting for anyone.
func (d *database) rollBack() {
	d.conn.SetInterrupt(context.Background())
	_ = d.conn.BusyHandler(nil)
	// This fails where the transaction has ended already.
	_ = d.conn.Exec("ROLLBACK")
	// After a failed write, it is the next read that plays the journal back.
	_ = d.conn.Exec("PRAGMA schema_version")
}

// explain names the file in an error, or returns the reason for an interrupt.
func (d *database) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, sqlite3.FULL), errors.Is(err, sqlite3.IOERR_WRITE):
		return table.Unavailable(fmt.Errorf("%s: %w; check the free space there and in the temporary folder", d.path, err))
	case errors.Is(err, sqlite3.BUSY), errors.Is(err, sqlite3.IOERR_SHMSIZE):
		return table.Unavailable(fmt.Errorf("%s: %w", d.path, err))
	default:
		return fmt.Errorf("%s: %w", d.path, err)
	}
}
