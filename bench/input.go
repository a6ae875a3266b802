package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/unnest/unnest/bench/shape"
)

const (
	mib = 1 << 20
	gib = 1 << 30
)

// input describes a generated file. Equal descriptions are one file.
type input struct {
	// shape is a key of shapes, or the path of a file of real data.
	shape string
	// form is the end of the file's name. It is a key of layouts, perhaps with
	// .gz or .zst; manyFiles or manyMembers; or a format that the clerk makes from NDJSON.
	form string
	size shape.Size
}

const (
	manyFiles = "files"
	// ownParquet is written by unnest, since the clerk takes minutes for thousands of columns.
	ownParquet = "own.parquet"
	fileCount  = 20_000
	giantSize  = 50 * mib
)

var shapes = map[string]shape.Shape{
	"narrow": shape.Narrow, "numeric": shape.Numeric, "sparse": shape.Sparse,
	"orders": shape.Orders, "tagged": shape.Tagged, "envelope": shape.Envelope, "hundred": shape.Hundred,
	"series": shape.Series, "columns": shape.Columns, "tree": shape.Tree,
	"shuffled": shape.Shuffled, "scattered": shape.Scattered, "rare": shape.Rare, "floats": shape.Floats, "escaped": shape.Escaped,
	"wide": shape.Wide, "lists": shape.ManyLists, "items": shape.ManyItems, "huge": shape.Giant(hugeSize),
	"row": shape.Row, "mongo": shape.Mongo, "dynamodb": shape.DynamoDB,
}

var layouts = map[string]shape.Layout{
	"ndjson": shape.Lines, "list.json": shape.List, "pretty.json": shape.Pretty,
	"wrapped.json": shape.Wrapped, "damaged.ndjson": shape.Damaged, "drifted.ndjson": shape.Drifted,
	"year.ndjson": shape.Year,
	"rows.ndjson": shape.HeaderRow, "rows.json": shape.HeaderAndRows,
}

// file is an input that has been made.
type file struct {
	Path    string
	Records int64
	Bytes   int64
	// Largest is a bound on the bytes in one document, where that is beyond
	// what peers expect.
	Largest int64
}

// prepare leaves out the workloads that lack something and makes the inputs of
// the others, so that nothing else runs while they are timed.
func (s *session) prepare(ctx context.Context, chosen []workload) ([]workload, error) {
	chosen = slices.DeleteFunc(chosen, func(w workload) bool {
		err := s.provide(w.need())
		if err != nil {
			log.Printf("%s: left out: %v", w.name, err)
		}
		return err != nil
	})
	var declare func(in input)
	var order []input
	declare = func(in input) {
		if s.inputs[in] != nil {
			return
		}
		if base, ok := in.base(); ok {
			declare(base)
		}
		s.inputs[in], order = sync.OnceValues(func() (file, error) { return s.cached(in) }), append(order, in)
	}
	for _, w := range chosen {
		for _, c := range w.contenders() {
			declare(w.jobOf(c).input)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for _, in := range order {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			_, err := s.inputs[in]()
			return err
		})
	}
	return chosen, group.Wait()
}

// base returns the NDJSON that the clerk makes an input from.
func (in input) base() (input, bool) {
	converted := slices.Contains([]string{"csv", "tsv", "flat.csv", "parquet", ownParquet, "arrow"}, in.form) && shapes[in.shape] != nil
	return input{in.shape, "ndjson", in.size}, converted
}

// cached returns an input, and makes it unless a note beside it says that it
// is whole. After a change to a shape, remove the cache.
func (s *session) cached(in input) (f file, err error) {
	size := in.size
	size.Bytes = int64(float64(size.Bytes) * s.scale)
	path := filepath.Join(s.cache, fmt.Sprintf("%s-%d.%s", filepath.Base(in.shape), size.Bytes+int64(size.Records), in.form))
	note, err := os.ReadFile(path + ".made")
	if err == nil {
		err = json.Unmarshal(note, &f)
		return f, err
	}
	log.Print("making ", path)
	if base, ok := in.base(); ok {
		f, err = s.inputs[base]()
		if err == nil {
			err = s.convert(f.Path, path, in.form)
		}
	} else {
		f.Records, err = s.generate(in, size, path)
	}
	if err != nil {
		return f, fmt.Errorf("%s: %w", path, err)
	}
	f.Path = path
	f.Bytes, err = sizeOf(path)
	if err != nil {
		return f, err
	}
	if in.form == "wrapped.json" || in.form == "rows.json" || f.Records == 1 {
		f.Largest = f.Bytes + mib
	} else if in.shape == "giant" {
		f.Largest = 2 * f.Bytes / f.Records
	}
	note, _ = json.Marshal(f)
	return f, os.WriteFile(path+".made", note, 0o644)
}

func (s *session) convert(source, path, form string) error {
	if form == ownParquet {
		return quietly(exec.Command(filepath.Join(s.work, "unnest"), source, "-o", path, "--if-exists", "replace"))
	}
	return s.clerk.call(nil, "convert", source, path, form)
}

func (s *session) generate(in input, size shape.Size, path string) (records int64, err error) {
	members := shapes[in.shape]
	switch {
	case in.shape == "giant":
		members = shape.Giant(int(giantSize * s.scale))
	case in.form == "csv":
		return 0, repeatCSV(in.shape, size.Bytes, path)
	case members == nil:
		objects, err := realRecords(in.shape)
		if err != nil {
			return 0, err
		}
		members = shape.Repeat(objects)
	}
	r := shape.NewRecord()
	write := func(path string, layout shape.Layout, size shape.Size) error {
		return create(path, func(w io.Writer) error { return r.Write(w, members, layout, size) })
	}
	if in.form == manyMembers {
		count := max(2, int(memberCount*s.scale))
		each := shape.Size{Bytes: size.Bytes / int64(count)}
		fill := func(w io.Writer) error { return r.Write(w, members, shape.Lines, each) }
		err = create(path, func(w io.Writer) error { return writeZip(w, count, fill) })
		return int64(r.N), err
	}
	if in.form != manyFiles {
		err = write(path, layouts[strings.TrimSuffix(strings.TrimSuffix(in.form, ".gz"), ".zst")], size)
		return int64(r.N), err
	}
	err = os.MkdirAll(path, 0o755)
	count := max(2, int(fileCount*s.scale))
	for i := 0; i < count && err == nil; i++ {
		err = write(filepath.Join(path, fmt.Sprintf("%05d.ndjson", i)), shape.Lines, shape.Size{Bytes: size.Bytes / int64(count)})
	}
	return int64(r.N), err
}

// create writes a file, compressed as its name says.
func create(path string, fill func(io.Writer) error) (err error) {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	// A large file goes to the disk now, and not while something is timed.
	defer func() {
		at, _ := f.Seek(0, io.SeekCurrent)
		if at > mib {
			err = errors.Join(err, f.Sync())
		}
		err = errors.Join(err, f.Close())
	}()
	var w io.WriteCloser
	switch filepath.Ext(path) {
	case ".gz":
		w = gzip.NewWriter(f)
	case ".zst":
		w, err = zstd.NewWriter(f)
		if err != nil {
			return err
		}
	default:
		return fill(f)
	}
	return errors.Join(fill(w), w.Close())
}

// sizeOf returns the bytes in a file, or in all the files of a folder.
func sizeOf(path string) (total int64, err error) {
	err = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	})
	return total, err
}

func repeatCSV(source string, size int64, path string) error {
	text, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	header, body, _ := bytes.Cut(bytes.TrimRight(text, "\n"), []byte("\n"))
	body = append([]byte("\n"), body...)
	return os.WriteFile(path, slices.Concat(header, bytes.Repeat(body, 1+int(size)/len(body)), []byte("\n")), 0o644)
}

// realRecords returns the compact records of a JSON file: its values, or the
// items of its one list, or those of the longest list in its one object.
func realRecords(path string) ([][]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var text io.Reader = f
	if filepath.Ext(path) == ".gz" {
		text, err = gzip.NewReader(f)
		if err != nil {
			return nil, err
		}
	}
	var values []json.RawMessage
	for decoder := json.NewDecoder(text); decoder.More(); {
		values = append(values, nil)
		if err := decoder.Decode(&values[len(values)-1]); err != nil {
			return nil, err
		}
	}
	if len(values) == 1 {
		list := values[0]
		var members map[string]json.RawMessage
		if json.Unmarshal(list, &members) == nil {
			list = nil
			for _, member := range members {
				if member[0] == '[' && len(member) > len(list) {
					list = member
				}
			}
		}
		if list != nil {
			values = nil
			if err := json.Unmarshal(list, &values); err != nil {
				return nil, err
			}
		}
	}
	var objects [][]byte
	for _, value := range values {
		var compact bytes.Buffer
		if value[0] == '{' && json.Compact(&compact, value) == nil {
			objects = append(objects, compact.Bytes())
		}
	}
	if len(objects) == 0 {
		return nil, errors.New("no objects to repeat")
	}
	return objects, nil
}
