package source

import (
	"context"
	"encoding/hex"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/table"
)

// setPartitions gives each file the NAME=VALUE folders that it lies in.
func (d directory) setPartitions(ctx context.Context, files []Object) {
	written := map[string]*table.Table{}
	for i, file := range files {
		key := d.key(file)
		if !strings.Contains(path.Dir(key), "=") {
			continue
		}
		folder := tableFolderOf(d.base + key)
		t, known := written[folder]
		if !known {
			t = d.writtenTable(ctx, folder)
			written[folder] = t
		}
		files[i].Partition = partitionOf(key, t)
	}
}

// tableFolderOf returns the path of a file up to the NAME=VALUE folders that stand right above it.
func tableFolderOf(file string) string {
	folder, _ := path.Split(file)
	for {
		parent, name := path.Split(strings.TrimSuffix(folder, "/"))
		if !strings.Contains(name, "=") {
			return folder
		}
		folder = parent
	}
}

// writtenTable returns the table that unnest has written to a folder. Where no manifest
// tells of one, it has no columns.
func (d directory) writtenTable(ctx context.Context, folder string) *table.Table {
	parent, name := path.Split(strings.TrimSuffix(folder, "/"))
	if parent == "" || strings.HasSuffix(parent, "://") {
		return &table.Table{}
	}
	for _, found := range d.find(parent, manifest.Name) {
		// The folders can be read without it, as those of any other writer are.
		if m, err := readManifest(ctx, found); err == nil && m.Entry(name) != nil {
			return &m.Entry(name).Table
		}
	}
	return &table.Table{}
}

func readManifest(ctx context.Context, object Object) (manifest.Manifest, error) {
	r, err := object.Open(ctx, 0)
	if err != nil {
		return manifest.Manifest{}, err
	}
	defer r.Close()
	content, err := io.ReadAll(r)
	if err != nil {
		return manifest.Manifest{}, err
	}
	return manifest.Parse(content)
}

// partitionOf returns the NAME=VALUE folders in the key of a file of t.
func partitionOf(key string, t *table.Table) []Folder {
	var partition []Folder
	for folder := range strings.SplitSeq(path.Dir(key), "/") {
		name, value, found := strings.Cut(folder, "=")
		if !found || name == "" {
			continue
		}
		f := Folder{Name: unescapeFolder(name)}
		if value != table.NullFolder {
			f.Value = unescapeFolder(value)
			f.describeAs(t)
		}
		partition = append(partition, f)
	}
	return partition
}

// describeAs adds what t says of the folder's column.
func (f *Folder) describeAs(t *table.Table) {
	i := slices.IndexFunc(t.PartitionBy, func(c table.PartitionColumn) bool { return c.Name == f.Name })
	if i < 0 {
		return
	}
	f.IsText = slices.ContainsFunc(t.Columns, func(c table.Column) bool { return c.Name == f.Name && c.Type.Kind == table.String })
	if strings.Contains(f.Value, table.ShortenedMark) {
		f.WholeIn = t.PartitionBy[i].Text
	}
}

var folderEscape = lazyRegexp(`%[[:xdigit:]]{2}`)

// unescapeFolder undoes %XX. As in Hive, and unlike in a URL, any other percent
// sign stands for itself.
func unescapeFolder(text string) string {
	plain := folderEscape().ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := hex.DecodeString(escape[1:]) // The expression has checked the digits.
		return string(decoded)
	})
	if !utf8.ValidString(plain) {
		return text // These were no escapes, as in "100%beef".
	}
	return plain
}
