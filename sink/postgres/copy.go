package postgres

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/unnest/unnest/internal/plumbing/cacheline"
	"github.com/unnest/unnest/sink/internal/sqlsink"
	"github.com/unnest/unnest/table"
)

const (
	// copyHeader is the signature of binary COPY, with no flags and no extension.
	copyHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	// copyTrailer is a row of -1 fields, which ends the data.
	copyTrailer = "\xff\xff"
)

// writer is one COPY. The driver pulls its data, so it runs in a goroutine of
// its own, at the far end of a pipe.
type writer struct {
	table *table.Table
	pipe  *io.PipeWriter
	// watch is called only while the writer waits for the server. A long COPY that
	// keeps moving then needs no second connection.
	watch  func() (stop func())
	cancel context.CancelFunc
	// done is closed when the COPY has ended. Only then may err be read.
	done chan struct{}
	err  error
	// nuls counts the NUL characters that the encoders have replaced.
	nuls atomic.Int64
	// isJSONB says which columns are jsonb, and repeatedKeys counts the values that this shortens.
	isJSONB      []bool
	repeatedKeys atomic.Int64
}

func (d *database) Load(ctx context.Context, target string, t *table.Table, fresh bool) (table.Writer, error) {
	if d.secured[target] {
		return d.loadSecured(ctx, target, t)
	}
	isJSONB, err := d.jsonbColumns(ctx, target, t)
	if err != nil {
		return nil, err
	}
	// FREEZE spares the server from rewriting every page when it is first read. It is
	// refused for a table that forgot its truncation when a change of type was undone.
	freeze := fresh && !d.hasRetyped
	sql := fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary, FREEZE %t)", target, sqlsink.ColumnList(t), freeze)
	ctx, cancel := context.WithCancel(ctx)
	data, pipe := io.Pipe()
	w := &writer{
		table:   t,
		isJSONB: isJSONB,
		pipe:    pipe,
		watch:   func() func() { return d.watch(ctx) },
		cancel:  cancel,
		done:    make(chan struct{}),
	}
	d.copying = w

	// Whatever ends the COPY also frees an encoder that is writing to the pipe.
	context.AfterFunc(ctx, func() { data.CloseWithError(ctx.Err()) })
	go func() {
		defer close(w.done)
		defer cancel()
		if _, err := d.conn.CopyFrom(ctx, data, sql); err != nil {
			// After an interrupt, the driver's error is only a consequence.
			cause := cmp.Or(ctx.Err(), err)
			w.err = fmt.Errorf("table %q: %w", t.Name, d.explain(cause))
		}
	}()

	if err := w.send([]byte(copyHeader)); err != nil {
		return nil, err
	}
	return w, nil
}

// send hands data to the driver. Where the COPY has failed, it returns the reason.
func (w *writer) send(data []byte) error {
	stop := w.watch()
	defer stop()
	if _, err := w.pipe.Write(data); err != nil {
		<-w.done
		return cmp.Or(w.err, err)
	}
	return nil
}

// abort ends the COPY if it is still running, and frees the connection.
func (w *writer) abort() {
	w.cancel()
	<-w.done
}

func (w *writer) Encoder() table.Encoder {
	return &encoder{writer: w, cells: cacheline.Own[table.Cell](len(w.table.Columns))}
}

func (w *writer) Close() ([]table.Note, error) {
	if err := w.send([]byte(copyTrailer)); err != nil {
		return nil, err
	}
	_ = w.pipe.Close()
	stop := w.watch()
	<-w.done
	stop()
	if w.err != nil {
		return nil, w.err
	}

	var notes []table.Note
	nuls, repeatedKeys := w.nuls.Load(), w.repeatedKeys.Load()
	if nuls > 0 {
		subject := fmt.Sprintf("table %q: NUL characters replaced with U+FFFD, as PostgreSQL has no NUL in text", w.table.Name)
		notes = append(notes, table.Counted("nul_replaced", subject, nuls))
	}
	if repeatedKeys > 0 {
		notes = append(notes, repeatedKeysNote(w.table.Name, "new", repeatedKeys))
	}
	return notes, nil
}

// loadSecured takes the rows through a temporary table, because COPY refuses a
// table whose policies apply. The INSERT from there obeys them.
func (d *database) loadSecured(ctx context.Context, target string, t *table.Table) (table.Writer, error) {
	const stage = "pg_temp._unnest_secured"
	columns := sqlsink.ColumnList(t)
	if err := d.exec(ctx, "CREATE TABLE "+stage+" AS SELECT "+columns+" FROM "+target+" WITH NO DATA"); err != nil {
		return nil, err
	}
	w, err := d.Load(ctx, stage, t, false)
	if err != nil {
		return nil, err
	}
	insert := func() error {
		return d.exec(ctx, "INSERT INTO "+target+" ("+columns+") SELECT * FROM "+stage, "DROP TABLE "+stage)
	}
	return securedWriter{Writer: w, insert: insert}, nil
}

type securedWriter struct {
	table.Writer
	insert func() error
}

func (w securedWriter) Close() ([]table.Note, error) {
	notes, err := w.Writer.Close()
	if err != nil {
		return nil, err
	}
	return notes, w.insert()
}
