package parquet

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/value"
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

// ReadMembers returns the blocks of a file with only the named members of its records,
// and reads no byte of the others. A name that the file lacks is passed over. tempDir
// is where scratch files go.
func ReadMembers(name string, file *io.SectionReader, tempDir string, members []string) (source.Blocks, error) {
	r, err := openSection(name, file, tempDir)
	if err != nil {
		return nil, err
	}
	r.countsBareRows = true
	r.keepOnly(members)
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
