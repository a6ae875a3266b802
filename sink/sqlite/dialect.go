package sqlite

import (
	"fmt"
	"strings"

	"github.com/unnest/unnest/sink/internal/sqlsink"
	"github.com/unnest/unnest/table"
)

// maxColumns is the most that SQLite takes in a table.
const maxColumns = 2000

func (*database) Limits() table.Limits {
	return table.Limits{
		Name:       "SQLite",
		MaxColumns: maxColumns,
		Column:     table.NameLimits{FoldCase: true, Clean: cleanColumn},
		Table:      table.NameLimits{FoldCase: true, Clean: cleanTable},
		// Decoded values take several times the room of their batch.
		BatchBytes: 256 << 10,
	}
}

func cleanColumn(name string) string {
	// DeleteJoined and Alter need this name to mean the row itself.
	if foldASCII(name) == "_rowid_" {
		return name + "_"
	}
	return sqlsink.Clean(name)
}

func cleanTable(name string) string {
	// SQLite keeps the first prefix for itself. A table with the second would hide
	// the functions that Describe calls.
	for _, prefix := range []string{"sqlite_", "pragma_"} {
		if strings.HasPrefix(foldASCII(name), prefix) {
			name = "_" + name
		}
	}
	return sqlsink.Clean(name)
}

// foldASCII folds case as SQLite does in names, which is only for ASCII letters.
func foldASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func (*database) Fold(name string) string { return foldASCII(name) }

func (*database) Table(name string) string { return "main." + sqlsink.Quote(name) }

func (*database) Temporary(name string) string { return "temp." + sqlsink.Quote(name) }

// Type keeps to SQLite's own names. Any other, such as DECIMAL or JSON, gives a
// column numeric affinity, which rounds text that looks like a number.
func (*database) Type(t table.Type) string {
	switch t.Kind {
	case table.Bool, table.Int64:
		return "INTEGER"
	case table.Float64:
		return "REAL"
	case table.Decimal:
		return decimalColumnType(t)
	case table.Bytes:
		return "BLOB"
	default:
		return "TEXT"
	}
}

func (d *database) TypeInVersion(version int, t table.Type) string {
	if version == 1 && t.Kind == table.Decimal {
		return "TEXT"
	}
	return d.Type(t)
}

// IDType makes _id the row's own key, which needs no index beside the table.
func (*database) IDType() (sql string, indexed bool) { return "INTEGER PRIMARY KEY", true }

// Comparable reduces a time, which is stored as it was spelled, to its day,
// its time of day and the value of its fraction.
func (*database) Comparable(column string, t table.Type) string {
	if sqlsink.IsTime(t.Kind) {
		return fmt.Sprintf("(substr(%[1]s, 1, 10) || substr(%[1]s, 12, 8) || CAST('0' || substr(%[1]s, 20) AS REAL))", column)
	}
	return column
}

func (*database) DefinitionType() string { return "TEXT" }

// CheckDeferred gives no statement, as only foreign keys can be deferred, and those are turned off.
func (*database) CheckDeferred() string { return "" }

// DeleteJoined uses a subquery, as SQLite has no join in DELETE. CROSS JOIN makes
// it go through the small table and look rows up in the large one.
func (*database) DeleteJoined(large, small, condition string) string {
	matching := "SELECT t._rowid_ FROM " + small + " AS w CROSS JOIN " + large + " AS t WHERE " + condition
	return "DELETE FROM " + large + " WHERE _rowid_ IN (" + matching + ")"
}

// Analyze is not needed, as the statements of a merge fix their own order of tables.
func (*database) Analyze(string, []string) string { return "" }

// Comment gives no statement, as SQLite has no comments on columns.
func (*database) Comment(_, _, _ string) string { return "" }

// Index names the schema on the index, since SQLite allows none on its table.
func (d *database) Index(indexName, tableName string, expressions []string) string {
	return "CREATE INDEX " + d.Table(indexName) + " ON " + sqlsink.Quote(tableName) + " (" + strings.Join(expressions, ", ") + ")"
}
