package cli

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// openSink returns the sink for d.
func (a *app) openSink(d destination) (table.Sink, error) {
	switch {
	case d.typ.open != nil:
		return d.typ.open(a, d)
	case d.kind == onStdout:
		return sink.Stream(a.stdout, d.format), nil
	case d.kind == inFile:
		return a.openFileSink(d)
	}
	store, err := a.openStore(d.place)
	if err != nil {
		return nil, err
	}
	return sink.Dir(store, d.format, d.ifExists, sink.OnWait(d.onWait)), nil
}

// openFileSink returns the sink for one file, or for one object in S3.
func (a *app) openFileSink(d destination) (table.Sink, error) {
	// Unlike a table or a directory, a file is replaced unless the user says otherwise.
	mustBeNew := d.flags.ifExists == "fail"
	if !mustBeNew && !isS3(d.place) {
		return sink.File(d.place, d.format), nil
	}
	dir, name := filepath.Split(d.place)
	if isS3(d.place) {
		dir, name = path.Split(d.place)
	}
	store, err := a.openStore(cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	if mustBeNew {
		return sink.NewObject(store, name, d.format), nil
	}
	return sink.Object(store, name, d.format), nil
}

// openStore returns the store of a local directory or an S3 prefix.
func (a *app) openStore(place string) (sink.Store, error) {
	if isS3(place) {
		return a.s3Client().Prefix(place)
	}
	return sink.Local(place), nil
}

const s3Prefix = s3.Scheme + "://"

func isS3(place string) bool { return strings.HasPrefix(place, s3Prefix) }

// declareS3 gives a command the flags of S3, which hold for its inputs and outputs alike.
func (a *app) declareS3(cmd *cobra.Command) {
	g := flagGroup{cmd, "S3"}
	g.add("s3-instance-role", "", "On EC2, use the instance's role where there are no other credentials", setSwitch(&a.s3Options.InstanceRole))
}
