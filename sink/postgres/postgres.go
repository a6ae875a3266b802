// Package postgres loads tables into PostgreSQL.
//
// A run is one transaction on one connection, so it shows either whole or not at
// all. It starts by taking an advisory lock for its root table, which makes runs
// under one name take turns. Each table's rows are then encoded on all cores
// and sent in one binary COPY.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/internal/sqlsink"
	"github.com/unnest/unnest/table"
)

// New returns a sink for the database at a postgres:// URL. What the URL leaves
// out comes from the PG* variables and the password file, as in psql. Tables go
// into the first schema of the search path.
//
// The sink connects in Open, and can be opened again after Close. No error that
// it returns shows the password.
func New(url string, ifExists sink.IfExists, options ...Option) table.Sink {
	d := &database{url: url}
	for _, option := range options {
		option(d)
	}
	return sqlsink.New(d, ifExists)
}

// Option is a setting for [New].
type Option func(*database)

// OnWait has the sink call notify when it has been held up for two seconds, and
// again when the reason changes. The note names the lock and the sessions in the
// way, but not their queries. To find those, the sink opens a second connection
// for as long as a slow statement lasts.
//
// The calls come from another goroutine, one at a time, and never after the run.
func OnWait(notify func(table.Note)) Option {
	return func(d *database) { d.onWait = notify }
}

// database is what [sqlsink] needs of PostgreSQL. That package decides which
// tables to create, change or merge into.
type database struct {
	url    string
	onWait func(table.Note)
	jsonb  bool

	// The other fields last from Open to Close.
	config *pgconn.Config
	conn   *pgconn.PgConn
	// address is the server that conn reached, and pid is its process there.
	address, pid string
	// schema is where the tables go.
	schema string
	// copying is the latest COPY, which has the connection until it ends.
	copying *writer
	// scratches holds the temporary tables of a merge by their names.
	scratches map[string]*scratch
	// secured has the SQL of the tables whose row-level security applies to this run.
	secured map[string]bool
	// hasRetyped is set once the run has tried to change a type.
	hasRetyped bool
	// cannotInquire is set once a second connection has failed to ask about a wait.
	cannotInquire bool
}

func (d *database) Open(ctx context.Context) error {
	if err := d.connect(ctx); err != nil {
		return err
	}
	rows, err := d.Query(ctx, "SELECT current_schema()")
	if err != nil {
		return err
	}
	d.schema = rows[0][0]
	if d.schema == "" {
		return errors.New("PostgreSQL: no schema of the search path exists, or this user may use none of them")
	}
	return nil
}

func (d *database) connect(ctx context.Context) error {
	configs, err := parseURL(d.url)
	if err != nil {
		return err
	}
	stop := d.watchConnect(ctx)
	conn, config, err := connectToAny(ctx, configs)
	stop()
	if err != nil {
		return markIfPassing(fmt.Errorf("PostgreSQL: %w", err))
	}
	d.config, d.conn = config, conn
	d.address, d.pid = conn.ConnectionInfo().Address, fmt.Sprint(conn.PID())
	return nil
}

func (d *database) Begin(ctx context.Context, root string) error {
	// A stricter isolation would hide what the last holder of the lock wrote.
	if _, err := d.Query(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED"); err != nil {
		return err
	}
	// The setting makes a float's text exact, which Alter relies on. The process
	// is asked for because a pooler makes one up, and picks the real one only now.
	rows, err := d.Query(ctx, "SELECT pg_backend_pid(), set_config('extra_float_digits', '3', true)")
	if err != nil {
		return err
	}
	d.pid = rows[0][0]
	return d.lock(ctx, root)
}

// LockCatalog takes the lock of the empty name, which no root has.
func (d *database) LockCatalog(ctx context.Context) error { return d.lock(ctx, "") }

// lock takes an advisory lock until the transaction ends. Unlike a lock on a
// table, it needs no table to exist yet.
func (d *database) lock(ctx context.Context, name string) error {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte("unnest\x00" + d.schema + "\x00" + name))
	key := int64(hash.Sum64())
	_, err := d.Query(ctx, "SELECT pg_advisory_xact_lock($1)", strconv.FormatInt(key, 10))
	return err
}

func (d *database) Query(ctx context.Context, sql string, args ...string) ([][]string, error) {
	stop := d.watch(ctx)
	rows, err := query(ctx, d.conn, sql, args...)
	stop()
	if err != nil {
		return nil, d.explain(err)
	}
	return rows, nil
}

// exec runs statements in turn.
func (d *database) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := d.Query(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// column returns the first value of each row of a query.
func (d *database) column(ctx context.Context, sql string, args ...string) ([]string, error) {
	rows, err := d.Query(ctx, sql, args...)
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i] = row[0]
	}
	return values, err
}

// query runs one statement, with its arguments and its result as text.
func query(ctx context.Context, conn *pgconn.PgConn, sql string, args ...string) ([][]string, error) {
	values := make([][]byte, len(args))
	for i, arg := range args {
		values[i] = []byte(arg)
	}
	result := conn.ExecParams(ctx, sql, values, nil, nil, nil).Read()
	if result.Err != nil {
		return nil, result.Err
	}
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, nil
}

func (d *database) Commit(ctx context.Context) error {
	// Behind a pooler, temporary tables would outlive this connection. This
	// also fails after an earlier error, where COMMIT would quietly roll back.
	if _, err := d.Query(ctx, "DISCARD TEMP"); err != nil {
		return err
	}
	// Once COMMIT is sent, only its answer tells whether the rows are in, so an
	// interrupt must not cut the wait short.
	_, err := d.Query(context.WithoutCancel(ctx), "COMMIT")
	if err != nil && d.conn.IsClosed() {
		return fmt.Errorf("%w; this was during COMMIT, so check whether the rows arrived before appending them again", err)
	}
	return err
}

// Close needs no ROLLBACK, since the server rolls back however a connection ends.
func (d *database) Close() error {
	if d.copying != nil {
		d.copying.abort()
	}
	if d.conn != nil {
		hangUp(d.conn)
	}
	*d = database{url: d.url, onWait: d.onWait, jsonb: d.jsonb}
	return nil
}

// hangUp closes a connection, without waiting long for a server that is gone.
func hangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}
