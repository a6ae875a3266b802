package sqlite

import (
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/unnest/unnest/sink/internal/sqlsink"
	"github.com/unnest/unnest/table"
)

// This file is [sqlsink.MergeDatabase].

// mergeCache gives a merge 32 MiB. It comes back to the pages that it has looked up,
// and each time that changed ones overflow the cache, the journal must be synced.
const mergeCache = "PRAGMA main.cache_size = -32768"

func (d *database) Scratch(ctx context.Context, name string, columns []sqlsink.ScratchColumn) (string, error) {
	target := d.Temporary(name)
	definitions := sqlsink.Number + " INTEGER"
	for _, c := range columns {
		definitions += ", " + c.Name + " " + c.Type
	}
	for _, sql := range []string{
		mergeCache,
		"DROP TABLE IF EXISTS " + target,
		"CREATE TABLE " + target + " (" + definitions + ")",
		"CREATE INDEX " + d.Temporary(name+"_index") + " ON " + sqlsink.Quote(name) + " (" + sqlsink.Number + ")",
	} {
		if _, err := d.Query(ctx, sql); err != nil {
			return "", err
		}
	}
	return target, nil
}

func (d *database) StoredTypes(_ context.Context, t *table.Table) ([]string, error) {
	types := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		types[i] = d.Type(c.Type)
	}
	return types, nil
}

func (d *database) UniqueColumns(ctx context.Context, name string) ([][]string, error) {
	rows, err := d.Query(ctx, `SELECT i.name, c.name FROM pragma_index_list($1, 'main') AS i, pragma_index_info(i.name, 'main') AS c
		WHERE i."unique" ORDER BY 1`, name)
	return sqlsink.GroupByFirst(rows), err
}

// RoomForUpdates is empty, as SQLite writes a row over its old version.
func (*database) RoomForUpdates() string { return "" }

// AllowUpdates has nothing to do.
func (*database) AllowUpdates(context.Context, string, bool) error { return nil }

func (d *database) Only(name string) string { return d.Table(name) }

// RowPlace needs nothing to hold rows, since the run is the file's only writer.
func (*database) RowPlace() (column, sqlType, hold string) { return "_rowid_", "INTEGER", "" }

// textFunction is the name of [asText] in SQL.
const textFunction = "unnest_text"

func (*database) AsText(column string, t table.Type) string {
	return fmt.Sprintf("%s(%s, %d)", textFunction, column, t.Kind)
}

// asText gives a stored value of some kind the text of its cell. SQLite's own text
// for a float is not the shortest, and so not the decimal that it stands for.
func asText(result sqlite3.Context, args ...sqlite3.Value) {
	stored, kind := args[0], table.Kind(args[1].Int())
	switch {
	case kind == table.Bool:
		result.ResultText(strconv.FormatBool(stored.Bool()))
	case stored.Type() == sqlite3.FLOAT:
		result.ResultText(strconv.FormatFloat(stored.Float(), 'g', -1, 64))
	case stored.Type() == sqlite3.BLOB:
		result.ResultText(base64.StdEncoding.EncodeToString(stored.RawBlob()))
	default:
		result.ResultText(stored.Text())
	}
}

// Fingerprint joins halves, because SQLite limits how deep an expression is.
func (d *database) Fingerprint(columns []string) string {
	if len(columns) == 1 {
		return "quote(" + columns[0] + ")"
	}
	half := len(columns) / 2
	return "(" + d.Fingerprint(columns[:half]) + " || ',' || " + d.Fingerprint(columns[half:]) + ")"
}

func (*database) Differ(a, b []string) string {
	return "(" + strings.Join(a, ", ") + ") IS NOT (" + strings.Join(b, ", ") + ")"
}
