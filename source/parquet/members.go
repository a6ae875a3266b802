package parquet

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/value"
	"github.com/unnest/unnest/table"
)

// Members names the members of a file's records, in their order. It reads only the
// footer. name is how messages call the file.
func Members(name string, file *io.SectionReader) ([]string, error) {
	r, err := openSection(name, file, "")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, member := range r.schema.root.children {
		names = append(names, member.name)
	}
	return names, nil
}

// Elements returns the schema of a file as its footer has it.
func Elements(name string, file *io.SectionReader) (_ []format.SchemaElement, err error) {
	defer value.Recover(&err, name, formatName)
	footer, err := readFooter(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return footer.Schema, nil
}

// Selection says what is read of a file that is part of a table.
type Selection struct {
	// Members names those of the records that are read. No byte of the others is, and
	// a name that the file lacks is passed over.
	Members []string
	// OnlyInstants says that the table has no times without a zone, whatever the file
	// says. Those of the type INT96, which says nothing, are instants in any case.
	OnlyInstants bool
	// TempDir is where scratch files go.
	TempDir string
}

// ReadMembers returns the blocks of a selection. The first has no rows.
func ReadMembers(name string, file *io.SectionReader, s Selection) (source.Blocks, error) {
	r, err := openSection(name, file, s.TempDir)
	if err != nil {
		return nil, err
	}
	r.countsBareRows = true
	r.keepOnly(s.Members)
	for _, l := range r.schema.leaves {
		if l.physical == format.Int96 || s.OnlyInstants && l.isLocalTime() {
			l.renderInstants()
		}
	}
	if len(r.schema.root.children) > 0 && !r.schema.root.splits() {
		return nil, fmt.Errorf("%s: two of its columns have the same name", name)
	}
	return r, nil
}

func openSection(name string, file *io.SectionReader, tempDir string) (*reader, error) {
	if file.Size() == 0 {
		return nil, fmt.Errorf("%s: not a Parquet file: it is empty", name)
	}
	r := &reader{name: name, file: file, closer: io.NopCloser(file), stowage: stowage{dir: tempDir, free: pageBudget}}
	return r, r.start()
}

// keepOnly takes all other members out of the records.
func (r *reader) keepOnly(members []string) {
	wanted := make(map[string]bool, len(members))
	for _, name := range members {
		wanted[name] = true
	}
	var kept []*node
	for _, member := range r.schema.root.children {
		if wanted[member.name] {
			kept = append(kept, member)
			continue
		}
		for i := member.first; i < member.end; i++ {
			r.columns[i].unwanted = true
		}
	}
	r.schema.root.children = kept
}

func (l *leaf) isLocalTime() bool {
	t, ok := l.logical.(*format.TimestampType)
	return ok && l.isInteger() && t.Unit.Value != nil && !t.IsAdjustedToUTC
}

// renderInstants adds the zone UTC to the times that l renders without one.
func (l *leaf) renderInstants() {
	local := l.render
	l.render = func(dst, raw []byte) []byte {
		dst = local(dst, raw)
		return append(dst[:len(dst)-1], `Z"`...)
	}
	if l.word.Type.Kind == table.Timestamp {
		l.word.Type.Kind = table.TimestampTZ
	}
}
