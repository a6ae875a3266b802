//go:build unix

package cli

import (
	"regexp"
	"strings"
	"testing"
)

// TestDailyLoadOnPostgreSQL runs the manual's daily load, which is shown with SQLite.
func TestDailyLoadOnPostgreSQL(t *testing.T) {
	db := newPostgres(t)
	section := regexp.MustCompile("(?s)## A daily load.*?\n## ").FindString(read(t, "../docs/databases.md"))
	section = strings.ReplaceAll(section, "sqlite3 shop.sqlite", `psql "$DATABASE_URL" -XAqtc`)
	section = strings.ReplaceAll(section, "shop.sqlite", "${DATABASE_URL}")
	t.Setenv("DATABASE_URL", db.place)
	enter(t)
	checkPage(t, section)
	equal(t, db.askText(t, "select count(*) from sold"), "3")
}

func TestAFailedRequestDoesNotEmptyTheTables(t *testing.T) {
	onDatabasesAndDelta(t, func(t *testing.T, db testDatabase) {
		enter(t, texts{
			"good.json":   `{"data": [{"n": 1}]}`,
			"failed.json": `{"data": null, "errors": [{"message": "rate limit"}]}`,
			"empty.json":  `{"data": []}`,
		})
		load := " --records data --table t -o " + db.place + " --if-exists "
		run(t, "good.json"+load+"replace", 0)
		run(t, "failed.json"+load+"replace", 1, "failed.json:1", "only null at that path")
		run(t, "failed.json"+load+"append", 0, "without records")
		run(t, "good.json failed.json"+load+"replace", 0, "without records")
		equal(t, db.askText(t, "select n from t"), "1")
		run(t, "empty.json failed.json"+load+"replace", 0)
		equal(t, db.askText(t, "select count(*) from t"), "0")
	})
}
