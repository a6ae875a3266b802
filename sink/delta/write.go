package delta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// batchesPerFile divides a large run into files of some hundred megabytes, so that a
// merge or a delete need not rewrite all of it. Tests lower it.
var batchesPerFile = 512

// holdsOnlyNulls reports whether the type of c is just a placeholder. Files leave such
// a column out, so that none must be rewritten when it gets its first value.
func holdsOnlyNulls(c table.Column) bool {
	return c.Held.Classes == 0 && len(c.Paths) > 0 && !c.Declared
}

// write returns the writer of the run's rows. t is as [table.Sink.Write] gets it.
func (tx *transaction) write(ctx context.Context, t *table.Table) (table.Writer, error) {
	values := map[string]*string{}
	var notes []table.Note
	for i, c := range t.PartitionBy {
		value := t.Partition.Values[i]
		values[c.Name] = nil
		if value.IsNull() {
			continue
		}
		values[c.Name] = new(string(value.Text))
		if len(value.Text) == 0 {
			const subject = "rows whose partition value is empty text, which Delta lets its readers take for null"
			notes = append(notes, table.Counted("empty_partition", subject, t.Rows))
		}
	}
	w := tx.newWriter(ctx, t, holdsOnlyNulls, table.LoggedFolders.Folder(t, t.Partition), values)
	w.notes = notes
	w.closed = func() {
		tx.mu.Lock()
		defer tx.mu.Unlock()
		tx.Added = append(tx.Added, w.written...)
	}
	return w, nil
}

// writer writes rows of one partition to as many files as they need, which may be none.
type writer struct {
	ctx context.Context
	tx  *transaction
	// table has the columns of the files, and places has the index there of each column
	// of the batches, or -1.
	table  table.Table
	places []int32
	folder string
	values map[string]*string
	// closed, if set, is called once all files are written.
	closed func()
	notes  []table.Note

	mu sync.Mutex
	// open has the files that have been started and not ended, by their numbers.
	open    map[int]*openFile
	written []*deltalog.Add
}

type openFile struct {
	name   string
	upload sink.Upload
	size   int64
	writer table.Writer
}

func (f *openFile) Write(p []byte) (int, error) {
	f.size += int64(len(p))
	return f.upload.Write(p)
}

// newWriter returns a writer for batches with the columns of t, of which the files leave
// out those that are absent. folder lies below the table's, and is empty or ends in "/".
func (tx *transaction) newWriter(ctx context.Context, t *table.Table, isAbsent func(table.Column) bool, folder string, values map[string]*string) *writer {
	w := &writer{ctx: ctx, tx: tx, table: *t, folder: folder, values: values, open: map[int]*openFile{}}
	// A replace may keep the stored type and spelling of a column.
	standing := map[string]table.Column{}
	for _, c := range tx.Table.Columns {
		standing[strings.ToLower(c.Name)] = c
	}
	w.table.Columns = nil
	for _, c := range t.Columns {
		if isAbsent(c) {
			w.places = append(w.places, -1)
			continue
		}
		w.places = append(w.places, int32(len(w.table.Columns)))
		inFile := standing[strings.ToLower(c.Name)]
		if inFile.Type.Kind == table.JSON {
			inFile.Type.Kind = table.String // The file is the same, and the column gets bounds.
		}
		w.table.Columns = append(w.table.Columns, inFile)
	}
	// Without a column, a file could not say how many rows it has.
	if len(w.table.Columns) == 0 {
		w.table.Columns = []table.Column{filler}
		if len(t.Columns) > 0 {
			w.table.Columns[0] = standing[strings.ToLower(t.Columns[0].Name)]
		}
	}
	return w
}

func (w *writer) Encoder() table.Encoder { return &encoder{writer: w, number: -1} }

// encoderOf returns a new encoder for the file with that number, which it starts if need be.
func (w *writer) encoderOf(number int) (table.Encoder, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if file := w.open[number]; file != nil {
		return file.writer.Encoder(), nil
	}
	l := w.tx.lake
	file := &openFile{name: w.folder + newFileName()}
	var err error
	// A small file ends in the background, when the writer's context may be over.
	file.upload, err = l.files.create(context.WithoutCancel(w.ctx), w.tx.Table.Name+"/"+file.name)
	if err != nil {
		return nil, err
	}
	file.writer, err = l.format().NewWriter(w.ctx, file, &w.table)
	if err != nil {
		return nil, err
	}
	w.open[number] = file
	return file.writer.Encoder(), nil
}

// end ends the file with that number, if it is open. Calls do not overlap.
func (w *writer) end(number int) error {
	w.mu.Lock()
	file := w.open[number]
	delete(w.open, number)
	w.mu.Unlock()
	if file == nil {
		return nil
	}
	if _, err := file.writer.Close(); err != nil {
		return err
	}
	counter, ok := file.writer.(table.StatisticsWriter)
	if !ok {
		return errors.New("the Parquet writer has no statistics")
	}
	found, err := counter.Statistics()
	if err != nil {
		return err
	}
	if err := w.checkNulls(found); err != nil {
		return inTable(w.tx.snapshot, err)
	}
	stats, err := w.stats(found).Encode()
	if err != nil {
		return err
	}
	l := w.tx.lake
	w.written = append(w.written, &deltalog.Add{
		Path: deltalog.PathOf(file.name), PartitionValues: w.values, Size: file.size,
		ModificationTime: l.now().UnixMilli(), DataChange: true, Stats: stats,
	})
	return l.files.show(w.tx.Table.Name+"/"+file.name, file.upload, file.size)
}

func (w *writer) Close() ([]table.Note, error) {
	// Every file but the last was ended by the first batch of the next.
	for number := range w.open {
		if err := w.end(number); err != nil {
			return nil, err
		}
	}
	if w.closed != nil {
		w.closed()
	}
	return w.notes, nil
}

// checkNulls holds a file to the columns that the user has made NOT NULL.
func (w *writer) checkNulls(found table.Statistics) error {
	for _, field := range w.tx.schema {
		if field.Nullable || w.values[field.Name] != nil {
			continue
		}
		i := slices.IndexFunc(w.table.Columns, func(c table.Column) bool { return c.Name == field.Name })
		if i < 0 || found.Columns[i].Nulls > 0 {
			return fmt.Errorf("its column %q is NOT NULL, and some rows have no value for it", field.Name)
		}
	}
	return nil
}

// stats returns what the log says of a file. As in other writers, that covers only the
// table's first columns, since every reader loads it for all files. A merge needs the
// ids and the key too, wherever they stand.
func (w *writer) stats(found table.Statistics) deltalog.Stats {
	inFile := map[string]table.ColumnStatistics{}
	for i, c := range w.table.Columns {
		inFile[c.Name] = found.Columns[i]
	}
	t := w.tx.Table.InFiles()
	indexed := w.tx.snapshot.Metadata.IndexedColumns()
	stats := deltalog.NewStats(found.Rows)
	for i, c := range t.Columns {
		isID := c.Name == table.ID || c.Name == table.ParentID || c.Name == table.RootID
		if i >= indexed && !isID && !slices.Contains(t.Key, c.Name) {
			continue
		}
		column, isPresent := inFile[c.Name]
		if !isPresent {
			column.Nulls = found.Rows
		}
		stats.Set(c, column)
	}
	return stats
}

// encoder passes each batch on to an encoder of its file.
type encoder struct {
	writer *writer
	// number is that of the file that inner belongs to.
	number int
	inner  table.Encoder
	batch  table.Batch
	slots  []int32
}

func (e *encoder) Encode(b *table.Batch) error {
	packed := (*row.Batch)(b)
	number, seq := packed.InFiles(batchesPerFile)
	if number != e.number {
		inner, err := e.writer.encoderOf(number)
		if err != nil {
			return err
		}
		e.inner = inner
		e.number = number
	}
	moved := packed.Moved(e.writer.places, e.slots)
	moved.Seq = seq
	e.slots = moved.Slots()
	e.batch = table.Batch(moved)
	return e.inner.Encode(&e.batch)
}

func (e *encoder) Flush() error {
	if e.batch.Seq == 0 {
		if err := e.writer.end(e.number - 1); err != nil {
			return err
		}
	}
	return e.inner.Flush()
}
