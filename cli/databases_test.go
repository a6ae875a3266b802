package cli

import (
	"encoding/csv"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
)

// testDatabase is an empty database, with the client of its own makers.
type testDatabase struct {
	// place is what follows -o.
	place string
	// client is a command that runs the SQL after it, and prints rows as CSV.
	client []string
	// lake is set in its stead for a folder of Delta tables, which SQL can only read.
	lake string
}

// nullCell is how the clients print null.
const nullCell = "<null>"

// onEachDatabase runs a test as the subtests postgres and sqlite.
func onEachDatabase(t *testing.T, test func(t *testing.T, db testDatabase)) {
	t.Run("postgres", func(t *testing.T) { test(t, newPostgres(t)) })
	t.Run("sqlite", func(t *testing.T) { test(t, newSQLite(t)) })
}

// onDatabasesAndDelta adds the subtest delta, for a test that only reads.
func onDatabasesAndDelta(t *testing.T, test func(t *testing.T, db testDatabase)) {
	onEachDatabase(t, test)
	t.Run("delta", func(t *testing.T) { test(t, newDelta(t)) })
}

func newDelta(t *testing.T) testDatabase {
	testenv.Delta(t)
	lake := t.TempDir()
	return testDatabase{place: lake + "/ --to delta", lake: lake}
}

func newPostgres(t *testing.T) testDatabase {
	psql := testenv.Tool(t, "psql")
	url := testenv.Postgres(t)
	return testDatabase{place: url, client: []string{psql, url, "-Xqt", "--csv", "-P", "null=" + nullCell, "-v", "ON_ERROR_STOP=1", "-c"}}
}

func newSQLite(t *testing.T) testDatabase {
	sqlite := testenv.Tool(t, "sqlite3")
	path := filepath.Join(t.TempDir(), "test.sqlite")
	return testDatabase{place: path, client: []string{sqlite, "-bail", "-csv", "-nullvalue", nullCell, path}}
}

// ask runs SQL that must succeed, and returns its rows.
func (db testDatabase) ask(t *testing.T, sql string) [][]string {
	t.Helper()
	if db.lake != "" {
		return testenv.Delta(t).AskText(t, db.lake, sql, nullCell)
	}
	out := testenv.Output(t, db.client[0], append(db.client[1:], sql)...)
	if out == "\n" {
		return [][]string{{""}} // A reader of CSV would pass over the empty line.
	}
	rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	equal(t, err, nil)
	return rows
}

// askText is ask with commas between the cells and spaces between the rows.
func (db testDatabase) askText(t *testing.T, sql string) string {
	t.Helper()
	var rows []string
	for _, cells := range db.ask(t, sql) {
		rows = append(rows, strings.Join(cells, ","))
	}
	return strings.Join(rows, " ")
}
