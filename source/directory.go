package source

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/unnest/unnest/table"
)

// directory is a named directory, or the fixed base of a glob. It decides which
// of the files below it are inputs, by the same rules on every kind of storage.
//
// Paths below it are called keys. Their separator is the slash, and the key of
// a folder ends in one.
type directory struct {
	// base is the whole path or URL of the directory, with a slash at its end.
	base string
	// pattern is the rest of the glob. It is empty for a named directory.
	pattern string
	// formats are those of [Options]. Their files are data, whatever their extension.
	formats []Format
	// key returns the key of an object below the directory.
	key func(Object) string
	// find returns what matches a glob in a folder, which is spelled like base.
	// It looks for clues only, so a folder that cannot be listed has none.
	find func(folder, pattern string) []Object
	// stat returns the object with a name that is spelled like base. It is nil where
	// none can come after the listing.
	stat func(ctx context.Context, name string) (Object, error)
}

// choose picks the inputs from the files that were found, and gives each its
// partition. The files have passed [directory.hides] already.
func (d directory) choose(ctx context.Context, files []Object) (listing, error) {
	// A glob can match both a folder and what it holds.
	sortByName(files)
	files = slices.CompactFunc(files, func(a, b Object) bool { return a.Name == b.Name })
	files, logged, err := d.takeTables(ctx, files)
	if err != nil {
		return listing{}, err
	}
	if err := d.refuseTables(files); err != nil {
		return listing{}, err
	}
	uncommitted, err := d.findUncommitted(ctx, files)
	if err != nil {
		return listing{}, err
	}
	pending, err := d.findPending(ctx, files)
	if err != nil {
		return listing{}, err
	}
	found := listing{objects: files}
	found.passOver("uncommitted_files", "files that a run of unnest has not committed or has replaced", func(file Object) bool {
		return pending[file.Name]
	})
	found.passOver("uncommitted_files", "files that Databricks has not committed or has replaced", func(file Object) bool {
		return uncommitted[file.Name]
	})
	// Where no file looks like data, the names must be misleading.
	if len(logged) > 0 || slices.ContainsFunc(found.objects, func(file Object) bool { return !d.isOtherKind(file) }) {
		found.passOver("other_files", "files that are not data", d.isOtherKind)
	}
	d.setPartitions(ctx, found.objects)
	found.objects = append(found.objects, logged...)
	return found, ctx.Err()
}

// passOver takes the unwanted objects out of l, and leaves a note of them.
func (l *listing) passOver(kind, what string, unwanted func(Object) bool) {
	first := slices.IndexFunc(l.objects, unwanted)
	if first < 0 {
		return
	}
	example, before := l.objects[first].Name, len(l.objects)
	l.objects = slices.DeleteFunc(l.objects, unwanted)
	count := int64(before - len(l.objects))
	note := table.Counted(kind, "passed over "+what, count).WithFirst(example)
	l.notes = append(l.notes, note.WithAdvice("name a file by itself to read it"))
}

// markers matches the names of what programs keep beside their data. The name
// of a folder ends in a slash. An underscore alone makes no marker, since files
// of data have such names too.
var markers = lazyRegexp(`^(` + strings.Join([]string{
	`\..*`, // anything hidden, which includes checksums and staging folders
	`_unnest(/|\.(json|pending|lock(\.\d+)?|checkpoint\.\w+|staged\.\w+/))`, // unnest
	`_SUCCESS|_temporary/|.*\._COPYING_`,                                    // Hadoop and Spark
	`__MACOSX/`,                                                             // the archives of macOS
	`__magic(_job-.*)?/`,                                                    // Hadoop's committer for S3
	`.*_\$folder\$`,                                                         // Hadoop's and EMR's stand-in for a folder on S3
	`_(started|committed)_[^./]*`,                                           // Databricks
	`_(task_)?tmp\.(-ext-)?\d[\d_]*/?`,                                      // Hive
	`_impala_insert_staging/`,                                               // Impala
	`_metadata|_common_metadata`,                                            // the summaries of a Parquet dataset
}, "|") + `)$`)

// isMarker spares most names the regular expression.
func isMarker(name string) bool {
	mayBe := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.HasSuffix(name, "_") || strings.HasSuffix(name, "$")
	return mayBe && markers().MatchString(name)
}

// hides reports whether a key is that of a marker, or lies in one.
func (d directory) hides(key string) bool {
	for name := range strings.SplitAfterSeq(key, "/") {
		if isMarker(name) && !d.asksFor(name) {
			return true
		}
	}
	return false
}

// reaches reports whether an object lies below the directory, matches its pattern
// and is not hidden.
func (d directory) reaches(object Object) bool {
	key, isBelow := strings.CutPrefix(object.Name, d.base)
	return isBelow && (d.pattern == "" || matchesKey(d.pattern, key)) && !d.hides(key)
}

// asksFor reports whether the glob spells out a marker, as ".h*" does ".hidden".
func (d directory) asksFor(marker string) bool {
	for part := range strings.SplitAfterSeq(d.pattern, "/") {
		if isMarker(part) && doublestar.MatchUnvalidated(part, marker) {
			return true
		}
	}
	return false
}

// otherKinds lists the extensions of files that are plainly no records. Formats
// of data that unnest cannot read, such as .xlsx and .avro, do not belong here:
// such a file must fail the run.
var otherKinds = strings.Fields(`
	.md .markdown .rst .adoc .pdf .doc .docx .odt .rtf .ppt .pptx .html .htm .css
	.png .jpg .jpeg .gif .svg .webp .bmp .ico .tif .tiff .heic .mp3 .mp4 .mov .wav
	.py .pyc .ipynb .sh .bash .bat .ps1 .r .rb .pl .go .java .scala .jar .exe .sql .js
	.toml .ini .cfg .conf .yaml .yml .crc .md5 .sha1 .sha256 .sha512 .sig`)

// otherNames lists the files that are no records although their extension,
// which is .txt or none, does not say so.
var otherNames = strings.Fields("readme license licence copying notice makefile dockerfile md5sums sha256sums")

// isOtherKind reports whether a file is plainly no data.
func (d directory) isOtherKind(file Object) bool {
	stem, extension := splitName(file.Name)
	if extension == "" || extension == ".txt" {
		return slices.Contains(otherNames, strings.ToLower(stem))
	}
	readsIt := func(f Format) bool { return slices.Contains(f.Extensions, extension) }
	if !slices.Contains(otherKinds, extension) || slices.ContainsFunc(d.formats, readsIt) {
		return false
	}
	// A glob such as *.{json,js} asks for the extensions that it spells out.
	words := strings.FieldsFunc(strings.ToLower(path.Base(d.pattern)), func(r rune) bool { return strings.ContainsRune(".{,}", r) })
	return !slices.Contains(words, extension[1:])
}

// lazyRegexp compiles an expression on first use, which keeps the cost out of
// the start of runs that read no directory.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
