package delta

import (
	"context"
	"crypto/rand"
	"io"
	"iter"
	"path"
	"slices"

	"github.com/unnest/unnest/sink/internal/datafile"
	"github.com/unnest/unnest/sink/internal/filemerge"
	"github.com/unnest/unnest/sink/internal/rowwise"
	"github.com/unnest/unnest/table"
)

// A merge with versions remembers each deleted key, so that an older record cannot
// bring it back. Those keys lie in Parquet files that the state lists.

// deletedFile is one of those files.
type deletedFile struct {
	attachment
	// Path is that of the root table, which tells the tables of a split apart.
	Path string `json:"path,omitempty"`
	Rows int64  `json:"rows"`
}

// keptDeletions returns the files that still count. A table that is replaced, or whose
// folder the user has removed, starts anew.
func (l *lake) keptDeletions() []deletedFile {
	if !l.appends() {
		return nil
	}
	isGone := map[string]bool{}
	for _, t := range l.state.Tables {
		if t.Parent == "" && !l.snapshots[t.Name].Exists() {
			isGone[t.Path] = true
		}
	}
	var kept []deletedFile
	for _, file := range l.state.Deleted {
		if !isGone[file.Path] {
			kept = append(kept, file)
		}
	}
	return kept
}

// deletions is the [filemerge.Files] of one root's deletions, for one merge. That writes
// at most one file, with the new deletions and all that is left of some stored files.
type deletions struct {
	ctx  context.Context
	lake *lake
	path string
	// files goes from the oldest to the newest. absorbed has the indexes of those that
	// the new file replaces.
	files    []deletedFile
	absorbed map[int]bool

	// These are set from the new file's first row on.
	file *openFile
	out  *rowwise.Writer
	rows int64
}

func (l *lake) newDeletions(ctx context.Context, path string) *deletions {
	d := &deletions{ctx: ctx, lake: l, path: path, absorbed: map[int]bool{}}
	for _, file := range l.next.Deleted {
		if file.Path == path {
			d.files = append(d.files, file)
		}
	}
	return d
}

func (d *deletions) Len() int { return len(d.files) }

func (*deletions) Bounds(int, table.Column) (low, high table.Cell) { return low, high }

func (d *deletions) Rows(ctx context.Context, file int, columns []table.Column) iter.Seq2[[]table.Cell, error] {
	store := d.lake.store
	name := d.lake.ownName(path.Base(d.files[file].File))
	open := func(ctx context.Context, offset int64) (io.ReadCloser, error) { return store.OpenAt(ctx, name, offset) }
	stored := datafile.File{Name: store.Locate(name), Size: int64(d.files[file].Size), Open: open}
	return stored.Rows(ctx, columns)
}

func (d *deletions) Remove(ctx context.Context, file int, goes func(row int64) bool) error {
	d.absorbed[file] = true
	keep := keepUnless(goes)
	for cells, err := range d.Rows(ctx, file, filemerge.DeletedColumns()) {
		if err == nil && keep(cells) {
			err = d.add(cells)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// add adds a row to the new file.
func (d *deletions) add(row []table.Cell) error {
	if d.file == nil {
		if err := d.start(); err != nil {
			return err
		}
	}
	d.rows++
	d.out.Add(row...)
	return d.out.EndRow()
}

func (d *deletions) start() (err error) {
	l := d.lake
	file := &openFile{name: attachmentPrefix + rand.Text()}
	// A small file ends in the background, when the merge's context is over.
	file.upload, err = l.files.create(context.WithoutCancel(d.ctx), l.ownName(file.name))
	if err != nil {
		return err
	}
	t := &table.Table{Columns: filemerge.DeletedColumns()}
	file.writer, err = l.format().NewWriter(d.ctx, file, t)
	if err != nil {
		return err
	}
	d.file = file
	d.out = rowwise.NewWriter(file.writer.Encoder(), len(t.Columns))
	return nil
}

// finish ends the new file, and lists it in the next state in place of those it has absorbed.
func (d *deletions) finish() error {
	if err := d.absorbSmall(); err != nil {
		return err
	}
	l := d.lake
	for i := range d.absorbed {
		l.next.Deleted = slices.DeleteFunc(l.next.Deleted, func(file deletedFile) bool { return file == d.files[i] })
	}
	if d.file == nil {
		return nil
	}
	if err := d.out.Flush(); err != nil {
		return err
	}
	if _, err := d.file.writer.Close(); err != nil {
		return err
	}
	added := attachment{File: d.file.name, Size: int(d.file.size)}
	l.next.Deleted = append(l.next.Deleted, deletedFile{attachment: added, Path: d.path, Rows: d.rows})
	return l.files.show(l.ownName(added.File), d.file.upload, d.file.size)
}

// absorbSmall takes in the newest files for as long as they are not much larger than the
// new one. So the files stay few, and each deletion is copied only a few times.
func (d *deletions) absorbSmall() error {
	for i, file := range slices.Backward(d.files) {
		if d.absorbed[i] {
			continue
		}
		if file.Rows > 2*d.rows {
			break
		}
		if err := d.Remove(d.ctx, i, func(int64) bool { return false }); err != nil {
			return err
		}
	}
	return nil
}
