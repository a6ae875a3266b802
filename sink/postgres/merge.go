package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/unnest/unnest/sink/internal/sqlsink"
	"github.com/unnest/unnest/table"
)

// This file is [sqlsink.MergeDatabase].

// plannerSettings holds for the rest of a merge's transaction. By default the
// planner reckons with a spinning disk, and reads millions of rows sooner than look
// up thousands. It may also take longer to compile a statement than to run it.
const plannerSettings = "SELECT set_config('random_page_cost', '1.1', true), set_config('jit', 'off', true)"

// scratch is a temporary table of a merge.
type scratch struct {
	target  string
	columns []sqlsink.ScratchColumn
	// used counts all columns that it has ever had. Dropped ones count towards the limit.
	used int
}

// Scratch changes the columns of the last such table for as long as that has room.
// Even a table that is dropped keeps its locks until the commit, and a server has
// only some thousands of those.
func (d *database) Scratch(ctx context.Context, name string, columns []sqlsink.ScratchColumn) (string, error) {
	s := d.scratches[name]
	var statements []string
	if s != nil {
		statements = append(statements, "TRUNCATE "+s.target)
	}
	if s == nil || !slices.Equal(s.columns, columns) && s.used+len(columns) > d.Limits().MaxColumns {
		s = &scratch{target: d.Temporary(name + "_" + rand.Text()), used: 1}
		statements = append(statements,
			"CREATE TABLE "+s.target+" ("+sqlsink.Number+" bigint)",
			"CREATE INDEX ON "+s.target+" ("+sqlsink.Number+")",
			plannerSettings)
		if d.scratches == nil {
			d.scratches = map[string]*scratch{}
		}
		d.scratches[name] = s
	}
	if !slices.Equal(s.columns, columns) {
		statements = append(statements, s.changeColumns(columns))
	}
	return s.target, d.exec(ctx, statements...)
}

// changeColumns returns the statement that gives s those columns in place of its own.
func (s *scratch) changeColumns(columns []sqlsink.ScratchColumn) string {
	var actions []string
	for _, c := range s.columns {
		actions = append(actions, "DROP COLUMN "+c.Name)
	}
	for _, c := range columns {
		actions = append(actions, "ADD COLUMN "+c.Name+" "+c.Type)
	}
	s.columns = columns
	s.used += len(columns)
	return "ALTER TABLE " + s.target + " " + strings.Join(actions, ", ")
}

// StoredTypes tells json from jsonb, which spell one value in different ways.
func (d *database) StoredTypes(ctx context.Context, t *table.Table) ([]string, error) {
	isJSONB, err := d.jsonbColumns(ctx, d.Table(t.Name), t)
	if err != nil {
		return nil, err
	}
	types := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		switch {
		case isJSONB[i]:
			types[i] = "jsonb"
		case c.Type.Kind == table.JSON:
			types[i] = "json"
		default:
			types[i] = d.Type(c.Type)
		}
	}
	return types, nil
}

func (d *database) UniqueColumns(ctx context.Context, name string) ([][]string, error) {
	rows, err := d.Query(ctx, `SELECT indexrelid, attname FROM pg_index
		JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
		WHERE indrelid = $1::regclass AND indisunique ORDER BY 1`, d.Table(name))
	return sqlsink.GroupByFirst(rows), err
}

// fillFactor leaves a tenth of each page free. A row's new version then fits beside
// the old one, and no index has to be told of it.
const fillFactor = "fillfactor=90"

func (*database) RoomForUpdates() string { return " WITH (" + fillFactor + ")" }

// AllowUpdates gives a published table a replica identity if it has none. Without
// one the server refuses to update or delete, as a subscriber could not find the row.
func (d *database) AllowUpdates(ctx context.Context, name string, hasIDs bool) error {
	lacking, err := d.Query(ctx, `SELECT 1 FROM pg_class c
		WHERE oid = $1::regclass AND EXISTS (SELECT FROM pg_publication) AND relreplident <> 'f'
		AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid
			AND (indisreplident OR indisprimary AND indimmediate AND c.relreplident = 'd'))
		AND EXISTS (SELECT FROM pg_publication_tables JOIN pg_publication USING (pubname)
			WHERE schemaname = $2 AND tablename = $3 AND (pubupdate OR pubdelete))`, d.Table(name), d.schema, name)
	if err != nil || len(lacking) == 0 {
		return err
	}
	setIdentity := "ALTER TABLE " + d.Table(name) + " REPLICA IDENTITY "
	if hasIDs {
		index := sqlsink.Quote("_unnest_identity_" + strings.ToLower(rand.Text()[:12]))
		err = d.exec(ctx, "CREATE UNIQUE INDEX "+index+" ON "+d.Table(name)+" (_id)", setIdentity+"USING INDEX "+index)
	} else {
		// The key is not unique where rows are exploded or were appended.
		err = d.exec(ctx, setIdentity+"FULL")
	}
	if err != nil {
		return fmt.Errorf("the published table %q needs a replica identity: %w", name, err)
	}
	return nil
}

func (d *database) Only(name string) string { return "ONLY " + d.Table(name) }

func (*database) RowPlace() (column, sqlType, hold string) {
	return "ctid", "tid", "FOR NO KEY UPDATE OF t"
}

// AsText goes through JSON for dates and times, as that ignores the session's DateStyle.
func (*database) AsText(column string, t table.Type) string {
	switch t.Kind {
	case table.Date, table.Timestamp:
		return "(to_json(" + column + ") #>> '{}')"
	case table.TimestampTZ:
		return "((to_json(" + column + " AT TIME ZONE 'UTC') #>> '{}') || 'Z')"
	case table.Bytes:
		return "translate(encode(" + column + ", 'base64'), chr(10), '')"
	default:
		return column + "::text"
	}
}

// Fingerprint takes the text of a row, which works for json too and under any collation.
func (*database) Fingerprint(columns []string) string {
	return "(ROW(" + strings.Join(columns, ", ") + `)::text COLLATE "C")`
}

func (d *database) Differ(a, b []string) string { return d.Fingerprint(a) + " <> " + d.Fingerprint(b) }
