package postgres

import (
	"context"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/sink/internal/sqlsink"
	"github.com/unnest/unnest/table"
)

// listedTables is the SQL for the object ids of the tables in the parameter $1,
// which [database.tableList] makes.
const listedTables = "(SELECT json_array_elements_text($1)::regclass::oid)"

func (d *database) tableList(names []string) string {
	qualified := make([]string, len(names))
	for i, name := range names {
		qualified[i] = d.Table(name)
	}
	return jsonList(qualified)
}

// jsonList passes a list as one parameter.
func jsonList(texts []string) string {
	// Names are valid UTF-8, so this cannot fail.
	list, _ := json.Marshal(texts)
	return string(list)
}

func (d *database) Describe(ctx context.Context, name string) (*sqlsink.Relation, error) {
	// The cast to text keeps the server from cutting a long name short before it compares.
	relations, err := d.Query(ctx, `SELECT c.oid, EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND conname = $3),
			nullif(pg_get_userbyid(c.relowner), current_user), pg_has_role(c.relowner, 'USAGE')
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relname = $2::text`,
		d.schema, name, sqlsink.Mark)
	if err != nil || len(relations) == 0 {
		return nil, err
	}
	relation := relations[0]
	oid := relation[0]
	found := &sqlsink.Relation{Marked: relation[1] == "t", Owner: relation[2], Unalterable: relation[3] == "f"}

	columns, err := d.Query(ctx, `SELECT attname, format_type(atttypid, atttypmod), attnotnull,
			array_position((SELECT conkey FROM pg_constraint WHERE conrelid = $1 AND contype = 'p'), attnum)
		FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, oid)
	if err != nil {
		return nil, err
	}
	for _, row := range columns {
		column := sqlsink.RelationColumn{Name: row[0], Type: row[1], NotNull: row[2] == "t"}
		column.KeyPlace, _ = strconv.Atoi(row[3])
		// Either type holds json, whichever this run would make.
		if column.Type == "json" || column.Type == "jsonb" {
			column.Type = d.Type(table.Type{Kind: table.JSON})
		}
		found.Columns = append(found.Columns, column)
	}

	indexes, err := d.Query(ctx, "SELECT relname FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid WHERE indrelid = $1", oid)
	for _, row := range indexes {
		found.Indexes = append(found.Indexes, row[0])
	}
	return found, err
}

// usersDependents selects what depends on the table $1, but for its own parts, its
// mark, unnest's indexes and NOT NULL, which is judged by the catalog.
const usersDependents = `SELECT FROM pg_depend d
	WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = $1::regclass AND (d.deptype <> 'i' OR d.refobjsubid > 0)
	AND NOT (d.classid = 'pg_class'::regclass AND EXISTS (
		SELECT FROM pg_class WHERE oid = d.objid AND relkind = 'i' AND starts_with(relname, '_unnest_')))
	AND NOT (d.classid = 'pg_constraint'::regclass AND EXISTS (
		SELECT FROM pg_constraint WHERE oid = d.objid AND (contype = 'n' OR conname = '` + sqlsink.Mark + `')))`

// tableUsesQuery tells whether the table $1 has anything that a new one would lack.
// Grants that a new one would get by default do not count.
const tableUsesQuery = `SELECT EXISTS (` + usersDependents + `)
		OR relrowsecurity OR relforcerowsecurity OR (reloptions <> '{` + fillFactor + `}') IS TRUE OR reltablespace <> 0
		OR relpersistence <> 'p' OR relreplident <> 'd' OR relkind <> 'r'
		OR obj_description(c.oid, 'pg_class') IS NOT NULL
		OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid)
		OR EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid = reltype AND deptype = 'n')
		OR relacl IS NOT NULL AND ARRAY(SELECT aclexplode(relacl)::text ORDER BY 1) <> ARRAY(
			SELECT aclexplode(acldefault('r', relowner))::text
			UNION SELECT aclexplode(defaclacl)::text FROM pg_default_acl
			WHERE defaclrole = relowner AND defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace) ORDER BY 1)
		OR relacl IS NULL AND EXISTS (SELECT FROM pg_default_acl
			WHERE defaclrole = relowner AND defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace))
	FROM pg_class c WHERE c.oid = $1::regclass`

// columnUsesQuery gives each column of the table $1, its comment, and whether
// something depends on it. The server does not know which columns a trigger's
// function reads, so each one that it names counts.
const columnUsesQuery = `SELECT attname, col_description(attrelid, attnum),
		attacl IS NOT NULL OR attinhcount > 0 OR attoptions IS NOT NULL
		OR EXISTS (` + usersDependents + ` AND d.refobjsubid = attnum)
		OR EXISTS (SELECT FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid,
				LATERAL lower(prosrc || ' ' || replace(encode(tgargs, 'escape'), chr(92) || '000', ' ')) AS source
			WHERE tgrelid = attrelid AND NOT tgisinternal
			AND (lower(attname) = ANY (regexp_split_to_array(source, '[^[:alnum:]_]+')) OR strpos(source, '"' || lower(attname) || '"') > 0))
	FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped`

func (d *database) Uses(ctx context.Context, name string) (*sqlsink.Uses, error) {
	rows, err := d.Query(ctx, tableUsesQuery, d.Table(name))
	if err != nil {
		return nil, err
	}
	uses := &sqlsink.Uses{Table: rows[0][0] == "t", Columns: map[string]bool{}, Comments: map[string]string{}}
	columns, err := d.Query(ctx, columnUsesQuery, d.Table(name))
	for _, row := range columns {
		uses.Comments[row[0]] = row[1]
		uses.Columns[row[0]] = row[2] == "t"
	}
	return uses, err
}
