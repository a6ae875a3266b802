package cli

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// placeKind tells apart the places that -o can name.
type placeKind uint8

const (
	onStdout    placeKind = iota
	inFile                // local, or an object in S3
	inDirectory           // local, or a prefix in S3
	onServer              // behind a URL whose scheme names the type
)

// destination is the output flags, understood and checked. Nothing is open yet.
type destination struct {
	flags outputFlags
	typ   *outputType
	// format is nil for a type that has a sink of its own.
	format table.Format

	kind placeKind
	// place is a path or a URL, and empty for standard output. A URL may hold a password.
	place string
	// extension is that of a file, in lower case and without a codec's ending.
	extension string
	// codec is the compression around a text format, if there is one.
	codec string
	// piped is set where the reader cannot seek.
	piped    bool
	ifExists sink.IfExists

	// notes tells of flags that have no effect.
	notes []table.Note
	// onWait is told what a destination keeps the run waiting for.
	onWait func(table.Note)
}

// chooseDestination works out what the output flags mean.
func (a *app) chooseDestination(f outputFlags) (destination, error) {
	// A URL is taken after --to as well as after -o.
	if strings.Contains(f.to, "://") && f.output == "" {
		f.output = f.to
		f.to = ""
	}
	typ, codec, err := parseTo(f.to)
	if err != nil {
		return destination{}, err
	}
	d := destination{flags: f, place: f.output, typ: typ, codec: codec}
	if err := d.ifExists.UnmarshalText([]byte(cmp.Or(f.ifExists, "fail"))); err != nil {
		return destination{}, err
	}
	if err := d.choosePlace(a.stdout); err != nil {
		return destination{}, err
	}
	if err := d.checkPlace(); err != nil {
		return destination{}, err
	}
	if err := d.chooseCodec(); err != nil {
		return destination{}, err
	}
	if f.jsonb && d.kind != onServer {
		d.notes = append(d.notes, table.Note{Kind: "format", Count: 1, Message: "--jsonb has no effect, as it is for PostgreSQL"})
	}
	d.format = d.newFormat()
	return d, nil
}

// choosePlace finds the kind of place that -o names, and settles the type.
func (d *destination) choosePlace(stdout *output) error {
	scheme, _, isURL := strings.Cut(d.place, "://")
	switch {
	case isURL && !isS3(d.place):
		return d.chooseServer(scheme)
	case d.typ != nil && d.typ.home == onServer:
		return table.Usagef("%s", d.typ.misplaced)
	case isStdout(d.place):
		return d.chooseStdout(stdout)
	case isDirectory(d.place), d.typ != nil && d.typ.home == inDirectory && typeOfExtension(path.Ext(d.place)) == nil:
		d.kind = inDirectory
		d.defaultTo(toParquet)
		return nil
	}
	return d.chooseFile()
}

func (d *destination) chooseServer(scheme string) error {
	typ := typeOfScheme(scheme)
	if typ == nil {
		return table.Usagef("-o: cannot write to %s:// URLs, only to %s", scheme, outputURLs())
	}
	d.kind = onServer
	d.overrule(typ)
	return nil
}

func (d *destination) chooseStdout(stdout *output) error {
	d.kind = onStdout
	d.place = ""
	d.piped = regularFile(stdout.to) == nil
	if !isTerminal(stdout.to) {
		d.defaultTo(toCSV)
		return nil
	}
	d.defaultTo(toTable)
	readable := d.typ.text || d.typ.name == toTable
	if !readable || d.codec != "" {
		return table.Usagef("this output is binary and would garble the terminal; name a file with -o, or redirect it")
	}
	return nil
}

func (d *destination) chooseFile() error {
	name, codec := cutCodec(d.place)
	d.kind = inFile
	d.extension = path.Ext(name)
	d.codec = cmp.Or(codec, d.codec)

	named := typeOfExtension(d.extension)
	borrowed := d.typ != nil && d.typ.borrows == d.extension
	if named != nil && !borrowed {
		d.overrule(named)
	}
	if isDevice(d.place) {
		d.piped = true
		d.defaultTo(toCSV)
	}
	if d.typ == nil {
		return table.Usagef("-o %s: the name does not tell the format; add an extension or --to, or a / for a directory", d.place)
	}
	return nil
}

// defaultTo sets the named type, unless the flags have picked one.
func (d *destination) defaultTo(name string) {
	if d.typ == nil {
		d.typ = typeOfName(name)
	}
}

// overrule sets the type that -o names, which wins over --to.
func (d *destination) overrule(typ *outputType) {
	if d.typ != nil && d.typ != typ {
		message := fmt.Sprintf("--to %s has no effect, as -o names the format %s", d.typ.name, typ.name)
		d.notes = append(d.notes, table.Note{Kind: "format", Count: 1, Message: message})
	}
	d.typ = typ
}

// checkPlace refuses a place that does not suit the type, or --if-exists.
func (d *destination) checkPlace() error {
	remoteFile := d.kind == inFile && isS3(d.place)
	if d.typ.open != nil && (d.kind != d.typ.home || remoteFile) {
		return table.Usagef("%s", d.typ.misplaced)
	}
	// A directory decides for itself, since it can append in parts.
	if d.addsRows() && !d.typ.appends && d.kind != inDirectory {
		if d.ifExists == sink.Append {
			return table.Usagef("--if-exists append needs a directory or a database: -o DIR/, %s", appendingTypes())
		}
		return table.Usagef("--if-exists %s needs a database: %s", d.ifExists, appendingTypes())
	}
	return nil
}

// addsRows reports whether the run is to add to tables that are already there.
func (d *destination) addsRows() bool {
	return d.ifExists == sink.Append || d.ifExists == sink.Merge
}

// chooseCodec lets --compression pick the codec of a text format, and refuses a
// compression that does not suit the output.
func (d *destination) chooseCodec() error {
	if d.codec != "" && !d.typ.text {
		return table.Usagef(".gz and .zst are for text formats, not %s", d.typ.name)
	}
	wanted := d.flags.compression
	if wanted == "" || wanted == "none" || wanted == d.codec || d.typ.compresses {
		return nil
	}
	if !d.typ.text || wanted == "snappy" || d.codec != "" {
		return table.Usagef("--compression %s does not suit this %s output", wanted, d.typ.name)
	}
	if d.kind == inFile {
		return table.Usagef("a text file is compressed by its name: end it in .gz or .zst")
	}
	d.codec = wanted
	return nil
}

// newFormat returns the type's encoder inside the codec, or nil where it has none.
func (d *destination) newFormat() table.Format {
	if d.typ.format == nil {
		return nil
	}
	format := d.typ.format(*d)
	switch d.codec {
	case "gzip":
		return sink.Gzip(format)
	case "zstd":
		return sink.Zstd(format)
	}
	return format
}

func isStdout(place string) bool { return place == "" || place == "-" || place == "/dev/stdout" }

// isDirectory reports whether place ends in a slash, is a whole bucket, or is a
// directory that exists.
func isDirectory(place string) bool {
	if os.IsPathSeparator(place[len(place)-1]) {
		return true
	}
	if rest, ok := strings.CutPrefix(place, s3Prefix); ok && !strings.Contains(rest, "/") {
		return true
	}
	info, err := os.Stat(place)
	return err == nil && info.IsDir()
}

// isDevice reports whether place is a device or a named pipe.
func isDevice(place string) bool {
	info, err := os.Stat(place)
	return err == nil && !info.Mode().IsRegular()
}
