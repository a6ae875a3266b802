package spark

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/source"
)

// file is an input as the driver listed it.
type file struct {
	// Name is as the user gave it, and Path holds in any working folder.
	Name, Path string
	Size       int64
	Version    string
	Partition  []source.Folder `json:",omitzero"`
	Logged     *source.Logged  `json:",omitzero"`
}

// split is the input of one task: whole files or, if To is set, a range of one.
type split struct {
	Files    []file
	From, To int64 `json:",omitzero"`
	// LinesBefore counts the file's lines before a range, after the first pass.
	LinesBefore int64 `json:",omitzero"`
}

// openCost is what opening a file weighs, in bytes, so that a split of small
// files takes no longer than others.
const openCost = 256 << 10

// splitter cuts the inputs into splits.
type splitter struct {
	options source.Options
	objects []source.Object
	files   []file
	// divisible has an entry for each file that has been looked into.
	divisible map[int]bool
	// wholeFiles forbids ranges. In lenient text, what looks like a seam may lie
	// inside a comment or a text.
	wholeFiles bool
}

func newSplitter(options source.Options, objects []source.Object) (*splitter, error) {
	s := &splitter{options: options, objects: objects, divisible: map[int]bool{}}
	for _, o := range objects {
		path, err := Absolute(o.Name)
		if err != nil {
			return nil, err
		}
		s.files = append(s.files, file{Name: o.Name, Path: path, Size: o.Size, Version: o.Version, Partition: o.Partition, Logged: o.Logged})
	}
	return s, nil
}

// Absolute returns a form of a path or URL that does not depend on the working folder.
func Absolute(name string) (string, error) {
	if isURL(name) || filepath.IsAbs(name) {
		return name, nil
	}
	// Cleaning LINK/../FILE would name another file.
	dir, err := filepath.Abs(".")
	return dir + string(filepath.Separator) + name, err
}

func isURL(name string) bool { return strings.Contains(name, "://") }

// cut returns splits of up to size bytes, and at least one for each slot, as
// far as the files allow. There is always one.
func (s *splitter) cut(ctx context.Context, size int64, slots int) ([]split, error) {
	var total int64
	for _, f := range s.files {
		total += f.Size + openCost
	}
	// Whole rounds of equal tasks leave no core idle at the end.
	rounds := max(1, divideUp(divideUp(total, size), int64(slots)))
	size = max(1, divideUp(total, rounds*int64(slots)))
	for {
		if err := s.lookInto(ctx, size); err != nil {
			return nil, err
		}
		splits := s.group(size)
		if len(splits) >= slots || size == 1 {
			return splits, nil
		}
		size /= 2
	}
}

func divideUp(a, b int64) int64 { return a/b + min(1, a%b) }

// group makes splits of about size bytes. It cuts a larger file into ranges where
// it can, and puts smaller ones together.
func (s *splitter) group(size int64) (splits []split) {
	var room int64 // in the last split
	for i, f := range s.files {
		weight := f.Size + openCost
		switch {
		case f.Size > size && s.divisible[i]:
			length := divideUp(f.Size, divideUp(f.Size, size))
			for from := int64(0); from < f.Size; from += length {
				splits = append(splits, split{Files: s.files[i : i+1], From: from, To: min(from+length, f.Size)})
			}
			room = 0
		case weight <= room:
			last := &splits[len(splits)-1]
			last.Files = s.files[i-len(last.Files) : i+1]
			room -= weight
		default:
			splits = append(splits, split{Files: s.files[i : i+1]})
			room = size - weight
		}
	}
	if splits == nil {
		return []split{{}}
	}
	return splits
}

// lookInto finds out which of the files larger than size have ranges.
func (s *splitter) lookInto(ctx context.Context, size int64) error {
	const atOnce = 32
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	found := map[int]*bool{}
	for i, o := range s.objects {
		if _, known := s.divisible[i]; !known && o.Size > size && !s.wholeFiles {
			divisible := new(bool)
			found[i] = divisible
			group.Go(func() (err error) {
				*divisible, err = s.holdsObjectLines(ctx, o)
				return err
			})
		}
	}
	err := group.Wait()
	for i, divisible := range found {
		s.divisible[i] = *divisible
	}
	return err
}

// holdsObjectLines reports whether the stored bytes of o are UTF-8 NDJSON that
// starts with an object. Nothing compressed starts with a brace.
func (s *splitter) holdsObjectLines(ctx context.Context, o source.Object) (bool, error) {
	const longestFirstLine = 1 << 20
	in, err := s.options.Input(o)
	if err != nil || in.Text == nil || s.options.Encoding != "" {
		return false, err
	}
	r, err := o.Open(ctx, 0)
	if err != nil {
		return false, err
	}
	defer r.Close()
	line, err := bufio.NewReader(io.LimitReader(r, longestFirstLine)).ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	line = bytes.TrimLeft(bytes.TrimPrefix(line, []byte("\uFEFF")), " \t\r")
	if !bytes.HasPrefix(line, []byte("{")) {
		return false, nil
	}
	return cut.Decide(scan.Terminate(line), cut.Clues{Lines: in.Lines}) == framing.Lines, nil
}

func (s split) String() string {
	if len(s.Files) == 1 {
		return s.Files[0].Name
	}
	return "one of " + s.Files[0].Name + " to " + s.Files[len(s.Files)-1].Name
}

func (s split) size() (bytes int64) {
	for _, f := range s.Files {
		bytes += f.Size
	}
	return cmp.Or(s.To-s.From, bytes)
}
