package sqlsink_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/delta"
	"github.com/unnest/unnest/sink/postgres"
	"github.com/unnest/unnest/sink/sqlite"
	"github.com/unnest/unnest/table"
)

// database is a real, empty database, which the tests read with its own client.
type database struct {
	*testing.T
	place string // a URL or a path
}

func onPostgres(t *testing.T) database {
	testenv.Tool(t, "psql")
	return database{t, testenv.Postgres(t)}
}

func onSQLite(t *testing.T) database {
	testenv.Tool(t, "sqlite3")
	return database{t, filepath.Join(t.TempDir(), "a ?#%41.sqlite")}
}

func onBoth(t *testing.T, test func(db database)) {
	t.Run("postgres", func(t *testing.T) { test(onPostgres(t)) })
	t.Run("sqlite", func(t *testing.T) { test(onSQLite(t)) })
}

// onAll adds a folder of Delta tables, which must merge by the same rules. SQL can only read those.
func onAll(t *testing.T, test func(db database)) {
	onBoth(t, test)
	t.Run("delta", func(t *testing.T) {
		testenv.Delta(t)
		test(database{t, t.TempDir() + "/"})
	})
}

func (db database) isDelta() bool { return strings.HasSuffix(db.place, "/") }

func (db database) isPostgres() bool { return strings.HasPrefix(db.place, "postgres") }

// either picks the text for this database.
func (db database) either(forPostgres, forSQLite string) string {
	if db.isPostgres() {
		return forPostgres
	}
	return forSQLite
}

func (db database) sink(mode sink.IfExists) table.Sink {
	if db.isDelta() {
		return delta.New(sink.Local(db.place), mode, delta.Options{})
	}
	if db.isPostgres() {
		return postgres.New(db.place, mode)
	}
	return sqlite.New(db.place, mode)
}

// sql returns a line for each row, with | between values and ~ for null.
func (db database) sql(text string) string {
	db.Helper()
	if db.isDelta() {
		var rows []string
		for _, cells := range testenv.Delta(db).AskText(db, db.place, text, "~") {
			rows = append(rows, strings.Join(cells, "|"))
		}
		return strings.Join(rows, "\n")
	}
	var out string
	if db.isPostgres() {
		out = testenv.Output(db, "psql", "-XAtq", "-Pnull=~", "-vON_ERROR_STOP=1",
			"-c", "SET timezone = 'UTC'; SET datestyle = ISO; SET client_encoding = UTF8", "-c", text, db.place)
	} else {
		out = testenv.Output(db, "sqlite3", "-init", os.DevNull, "-bail", "-list", "-nullvalue", "~", db.place, text)
	}
	return strings.TrimSuffix(out, "\n")
}

func (db database) expect(query string, rows ...string) {
	db.Helper()
	if got, want := db.sql(query), strings.Join(rows, "\n"); got != want {
		db.Errorf("%s\n got: %q\nwant: %q", query, got, want)
	}
}

// expectInDatabase is expect for what Delta has otherwise: unnest's own tables, and ids without gaps.
func (db database) expectInDatabase(query string, rows ...string) {
	db.Helper()
	if !db.isDelta() {
		db.expect(query, rows...)
	}
}

func (db database) tablesQuery() string {
	return db.either("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1",
		"SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1")
}

// drop removes a table.
func (db database) drop(name string) {
	db.Helper()
	if db.isDelta() {
		db.succeeds(os.RemoveAll(db.place + name))
	} else {
		db.sql("DROP TABLE " + name)
	}
}

// dump returns all rows of all tables. In Delta those are the rows of t, since a merge
// gives all child rows new ids there.
func (db database) dump() string {
	db.Helper()
	if db.isDelta() {
		return db.sql("SELECT * FROM t ORDER BY ALL")
	}
	var query strings.Builder
	for name := range strings.SplitSeq(db.sql(db.tablesQuery()), "\n") {
		query.WriteString("SELECT '" + name + `'; SELECT * FROM "` + name + `" ORDER BY 1;`)
	}
	return db.sql(query.String())
}

func (db database) succeeds(err error) {
	db.Helper()
	if err != nil {
		db.Fatal(err)
	}
}

func (db database) fails(err error, words ...string) {
	db.Helper()
	if err == nil {
		db.Fatalf("no error, want one with %q", words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			db.Errorf("error %q lacks %q", err, word)
		}
	}
}

func (db database) noted(notes []table.Note, kind string, want int64) {
	db.Helper()
	var got int64
	for _, n := range notes {
		if n.Kind == kind {
			got += n.Count
		}
	}
	if got != want {
		db.Errorf("notes %v count %d of %s, want %d", notes, got, kind, want)
	}
}

func (db database) unchanged(dump string) {
	db.Helper()
	if now := db.dump(); now != dump {
		db.Errorf("the tables have changed\n now: %.2000s\nwere: %.2000s", now, dump)
	}
}
