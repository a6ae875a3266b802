package source

import (
	"cmp"
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/unnest/unnest/table"
)

// Format is a way to store records. JSON and NDJSON are built in; the packages
// below this one have the others.
type Format struct {
	// Name is what [Options.From] calls the format.
	Name string
	// Extensions are those of its files, in lower case and with their dot.
	Extensions []string
	// Open starts to read a file.
	Open func(ctx context.Context, f *File) (Blocks, error)
	// Resume, if set, reads only the rows of a file that come after a bookmark.
	Resume func(ctx context.Context, f *File, mark Bookmark) (Blocks, error)
	// Log is set for a format of tables that keep a log. Open reads the files that it lists.
	Log *LogReader
}

var (
	jsonFormat   = Format{Name: "json", Extensions: []string{".json"}}
	ndjsonFormat = Format{Name: "ndjson", Extensions: []string{".ndjson", ".jsonl"}}
)

// Options says how to find and read inputs. The zero value reads JSON from
// local files.
type Options struct {
	// Formats are the formats to know besides JSON and NDJSON.
	Formats []Format
	// From names the format of every input. Without it the extension decides,
	// and JSON is the default.
	From string
	// Encoding names the encoding of text that has no byte-order mark. The
	// default is UTF-8.
	Encoding string
	// Stdin is the input called "-".
	Stdin io.Reader
	// Endless says that a stream may be silent for ever. [Options.List] then does not
	// wait for its first bytes to see whether it is an archive.
	Endless bool
	// KeepArchives lists an archive itself, unopened, in place of its members. It
	// is for a caller that only needs to know which files a run would read.
	KeepArchives bool
	// Stores maps the scheme of a URL, such as "s3", to its store.
	Stores map[string]Store
	// TempDir takes a copy of what cannot be read in place or in one pass.
	TempDir string
	// Copies, if set, lets the inputs that are streams be opened more than once.
	Copies *Copies
	// BytesRead, if set, is raised by the bytes read, counted as they are stored.
	BytesRead *atomic.Int64
}

// Inputs returns an input for each object that [Options.List] finds.
func (o Options) Inputs(ctx context.Context, names ...string) ([]Input, error) {
	// A wrong option is reported ahead of a missing file.
	if _, err := o.Input(Object{}); err != nil {
		return nil, err
	}
	objects, err := o.List(ctx, names...)
	if err != nil {
		return nil, err
	}
	inputs := make([]Input, len(objects))
	for i, object := range objects {
		inputs[i], err = o.Input(object)
		if err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// Reader returns an input that reads r, once, and leaves it open. name stands
// in messages, and picks the format as a file's name does.
func (o Options) Reader(name string, r io.Reader) (Input, error) {
	r, _ = watchIfFile(name, r)
	return o.Input(streamObject(name, r))
}

// Input returns the input that reads one object.
func (o Options) Input(object Object) (Input, error) {
	stem, extension := splitName(cmp.Or(object.Formerly, object.Name))
	if object.Logged != nil {
		o.From = object.Logged.Table.Format
	}
	format, err := o.format(extension)
	if err != nil {
		return Input{}, err
	}
	charset, err := findEncoding(o.Encoding)
	if err != nil {
		return Input{}, err
	}
	if object.table != "" {
		stem = object.table
	}
	if o.Copies != nil && object.Version == "" && object.Size == 0 && !object.blank && object.Archive == "" {
		object = o.Copies.of(object, o.TempDir)
	}
	file := &File{object: object, charset: charset, tempDir: o.TempDir, count: o.BytesRead, resume: format.Resume}
	if object.Logged != nil {
		file.options = new(o)
	}
	in := Input{
		Name:      object.Name,
		Table:     stem,
		Archive:   object.Archive,
		Size:      object.Size,
		Waits:     object.waits,
		Partition: object.Partition,
		Notes:     object.notes,
	}
	if object.Version != "" || object.blank {
		in.File = file
	}
	if format.Open == nil {
		in.Text = file.Text
		in.Lines = format.Name == ndjsonFormat.Name
	} else {
		in.Blocks = func(ctx context.Context) (Blocks, error) { return format.Open(ctx, file) }
	}
	return in, nil
}

func (o Options) allFormats() []Format {
	return append([]Format{jsonFormat, ndjsonFormat}, o.Formats...)
}

// knowsExtension reports whether an extension is that of a format.
func (o Options) knowsExtension(extension string) bool {
	return slices.ContainsFunc(o.allFormats(), func(f Format) bool { return slices.Contains(f.Extensions, extension) })
}

// format returns the format that From names, or else that of the extension.
func (o Options) format(extension string) (Format, error) {
	formats := o.allFormats()
	from := strings.ToLower(o.From)
	if from != "" {
		extension = "." + from // So "jsonl" and "feather" name their formats too.
	}
	for _, f := range formats {
		if f.Name == from || slices.Contains(f.Extensions, extension) {
			return f, nil
		}
	}
	if from == "" {
		return jsonFormat, nil
	}
	var names []string
	for _, f := range formats {
		names = append(names, f.Name)
	}
	return Format{}, table.Usagef("option `from`: unknown format %q; the formats are %s", o.From, strings.Join(names, ", "))
}

var compressedExtensions = []string{".gz", ".gzip", ".zst", ".zstd", ".bz2", ".bzip2", ".xz"}

// splitName splits a base name into its stem and the extension of its format,
// which may stand before that of a compression.
func splitName(name string) (stem, extension string) {
	stem = name[strings.LastIndexAny(name, "/"+string(filepath.Separator))+1:]
	for {
		extension = path.Ext(stem)
		stem = strings.TrimSuffix(stem, extension)
		extension = strings.ToLower(extension)
		if !slices.Contains(compressedExtensions, extension) {
			return stem, extension
		}
	}
}
