package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/unnest/unnest/internal/testkit/testenv"
)

// These tests open the files that a release wrote, and go on where it stopped.

// laterOrders has a known order with a new item, and a new order. Neither has refunds.
const laterOrders = `{"orderId": 2, "total": 21.00, "placedAt": "2026-03-04T08:00:00Z", "items": [{"sku": "jug", "price": 21.00}]}
{"orderId": 4, "total": 3.25, "placedAt": "2026-03-05T08:00:00Z", "items": [{"sku": "tin", "price": 3.25, "tags": ["red"]}]}
`

const loadLaterOrders = "later.ndjson --spec shop.spec.yaml --table orders "

// enterRelease makes the test work in a copy of the released files.
func enterRelease(t *testing.T) {
	t.Helper()
	released, err := filepath.Abs("testdata/7647966")
	equal(t, err, nil)
	enter(t, texts{"later.ndjson": laterOrders})
	equal(t, os.CopyFS(".", os.DirFS(released)), nil)
}

// inSQLite runs statements on shop.sqlite. It returns the rows of all of them,
// with a space between rows and | between values.
func inSQLite(t *testing.T, sql string) string {
	t.Helper()
	conn, err := sqlite3.Open("shop.sqlite")
	equal(t, err, nil)
	defer conn.Close()
	var rows []string
	for sql != "" {
		stmt, rest, err := conn.Prepare(sql)
		equal(t, err, nil)
		for stmt.Step() {
			values := make([]string, stmt.ColumnCount())
			for i := range values {
				values[i] = stmt.ColumnText(i)
			}
			rows = append(rows, strings.Join(values, "|"))
		}
		equal(t, stmt.Close(), nil)
		sql = rest
	}
	return strings.Join(rows, " ")
}

func TestReleasedSQLite(t *testing.T) {
	const huge = "'1234567890123456.78'"
	for _, c := range []struct{ mode, orders, items, fired string }{
		{"append", "1|9.5 2|100.0 3|" + huge + " 4|21.0 5|3.25", "5|3.25 1|4.75 2|20.0 4|21.0 2|80.0", "21.0 3.25"},
		{"merge", "1|9.5 2|21.0 3|" + huge + " 4|3.25", "4|3.25 1|4.75 2|21.0", "3.25"},
		{"replace", "1|21.0 2|3.25", "2|3.25 1|21.0", "21.0 3.25"},
	} {
		t.Run(c.mode, func(t *testing.T) {
			enterRelease(t)
			inSQLite(t, `CREATE INDEX by_price ON orders__items (price);
				CREATE VIEW prices AS SELECT _parent_id, price FROM orders__items INDEXED BY by_price ORDER BY price;
				CREATE TABLE fired (total, order_id REFERENCES orders (_id));
				CREATE TRIGGER on_order AFTER INSERT ON orders BEGIN INSERT INTO fired (total) VALUES (new.total); END`)
			const usersObjects = "SELECT sql FROM sqlite_schema WHERE name IN ('by_price', 'prices', 'fired', 'on_order') ORDER BY name"
			before := inSQLite(t, usersObjects)

			_, messages, status := capture(t, "", strings.Fields(loadLaterOrders+"-o shop.sqlite --if-exists "+c.mode)...)
			equal(t, status, 0)
			equal(t, strings.Contains(messages, `"total": decimals of the stored rows kept as text, as SQLite's numbers would round them: 1`), c.mode != "replace")
			equal(t, inSQLite(t, "SELECT _id, quote(total) FROM orders ORDER BY _id"), c.orders)
			equal(t, inSQLite(t, "SELECT * FROM prices"), c.items)
			equal(t, inSQLite(t, "SELECT total FROM fired"), c.fired)
			equal(t, inSQLite(t, usersObjects), before)
			equal(t, inSQLite(t, "PRAGMA integrity_check"), "ok")
			if c.mode != "replace" {
				// This table got no rows.
				equal(t, inSQLite(t, "SELECT quote(max(price)), sum(price > 2) FROM orders__refunds"), "10.0|1")
			}

			// Another root waits for a run of its own.
			const versions = "SELECT DISTINCT root, version FROM _unnest ORDER BY root"
			equal(t, inSQLite(t, versions), "orders|2 rates|1")
			_, _, status = capture(t, `{"rate": 3}`, strings.Fields("-o shop.sqlite --table rates --if-exists append")...)
			equal(t, status, 0)
			equal(t, inSQLite(t, "SELECT rate FROM rates ORDER BY rate"), "0.5 3.0 12.0")
			equal(t, inSQLite(t, versions), "orders|2 rates|2")
		})
	}
}

func TestReleasedSQLiteWidensAsItMigrates(t *testing.T) {
	enterRelease(t)
	_, _, status := capture(t, `{"rate": 0.1234567890123456789}`, strings.Fields("-o shop.sqlite --table rates --if-exists append")...)
	equal(t, status, 0)
	equal(t, inSQLite(t, "SELECT quote(rate) FROM rates"), "0.5 12.0 '0.1234567890123456789'")
}

func TestReleasedSQLiteKeepsValuesWrittenByHand(t *testing.T) {
	enterRelease(t)
	inSQLite(t, "INSERT INTO rates VALUES ('n/a'), (0.125), (' 7 '), (NULL), (x'00')")
	_, _, status := capture(t, `{"rate": 3}`, strings.Fields("-o shop.sqlite --table rates --if-exists append")...)
	equal(t, status, 0)
	equal(t, inSQLite(t, "SELECT quote(rate) FROM rates"), "0.5 12.0 'n/a' 0.125 7.0 NULL X'00' 3.0")

	// The new type of the column would round these.
	for _, long := range []string{"0.1234567890123456789", "9007199254740993"} {
		inSQLite(t, "UPDATE orders__refunds SET price = '"+long+"'")
		run(t, loadLaterOrders+"-o shop.sqlite --if-exists append", 1, `migrate table "orders__refunds"`, long)
	}
}

func TestFailedRunDoesNotMigrate(t *testing.T) {
	enterRelease(t)
	inSQLite(t, "CREATE TRIGGER closed BEFORE INSERT ON orders__items BEGIN SELECT raise(ABORT, 'closed today'); END")
	before := read(t, "shop.sqlite")
	for _, mode := range []string{"append", "merge", "replace"} {
		run(t, loadLaterOrders+"-o shop.sqlite --if-exists "+mode, 1, "closed today")
		equal(t, read(t, "shop.sqlite") == before, true)
	}
}

func TestReleasedPostgres(t *testing.T) {
	psql := testenv.Tool(t, "psql")
	enterRelease(t)
	for mode, want := range map[string]string{
		"append": "1|9.50|4.75 2|100.00|100.00 3|1234567890123456.78| 4|21.00|21.00 5|3.25|3.25",
		"merge":  "1|9.50|4.75 2|21.00|21.00 3|1234567890123456.78| 4|3.25|3.25",
	} {
		url := testenv.Postgres(t)
		testenv.Output(t, psql, "-Xq", "-vON_ERROR_STOP=1", "-f", "shop.sql", url)
		run(t, loadLaterOrders+"-o "+url+" --if-exists "+mode, 0)
		rows := testenv.Output(t, psql, "-XAtc",
			"SELECT o._id, total, sum(price) FROM orders o LEFT JOIN orders__items ON _parent_id = o._id GROUP BY 1, 2 ORDER BY 1", url)
		equal(t, strings.Join(strings.Fields(rows), " "), want)
	}
}

func TestReleasedParts(t *testing.T) {
	enterRelease(t)
	run(t, loadLaterOrders+"--live -o parts/", 0)
	equal(t, run(t, "parts/orders --select total", 0), lines("total", "9.50", "100.00", "1234567890123456.78", "21.00", "3.25"))
	equal(t, run(t, "parts/orders__items --keep-names", 0), lines("_id,_parent_id,_index,_root_order_id,sku,price",
		"1,1,0,1,tea,4.75", "2,2,0,2,pot,80.00", "3,2,1,2,cup,20.00", "4,4,0,2,jug,21.00", "5,5,0,4,tin,3.25"))
}

func TestReleasedDirectoryTakesAnAppend(t *testing.T) {
	enterRelease(t)
	run(t, loadLaterOrders+"--if-exists append -o files/", 0)
	equal(t, entries(t, "files/*.parquet"), "")
	equal(t, run(t, "files/orders__items --keep-names", 0), lines("_id,_parent_id,_index,_root_order_id,sku,price",
		"1,1,0,1,tea,4.75", "2,2,0,2,pot,80.00", "3,2,1,2,cup,20.00", "4,4,0,2,jug,21.00", "5,5,0,4,tin,3.25"))
	equal(t, entries(t, "files/orders__refunds/*"), "files/orders__refunds/part-00000.parquet")
}

func TestReleasedPartsComeToAgreeOnTheirTypes(t *testing.T) {
	python := testenv.Python(t, "duckdb")
	enterRelease(t)
	equal(t, os.WriteFile("in.json", []byte(`{"n":4,"level":2,"note":7}`), 0o600), nil)
	run(t, "in.json --table readings --if-exists append -o drifted/", 0)
	const script = `import duckdb
print(duckdb.sql("select count(*), max(level), max(note) from read_parquet('drifted/readings/*', union_by_name=true)").fetchall())`
	equal(t, testenv.Output(t, python, "-c", script), "[(4, 10.5, 7)]\n")
}

// orderLines is what the release made of orders.ndjson with lines.spec.yaml.
var orderLines = lines("order_id,total,at,items_sku,items_price",
	"1,9.50,2026-03-01T09:15:00Z,tea,4.75",
	"2,100.00,2026-03-02T10:00:00Z,pot,80.00",
	"2,100.00,2026-03-02T10:00:00Z,cup,20.00",
	"3,1234567890123456.78,2026-03-03T11:30:00Z,,")

func TestReleasedSpec(t *testing.T) {
	enterRelease(t)
	equal(t, run(t, "orders.ndjson --spec lines.spec.yaml", 0), orderLines)
}

func TestReleasedSchema(t *testing.T) {
	enterRelease(t)
	// Without the schema, these numbers would keep the spelling that they have here.
	const order = `{"orderId": 7, "total": 2, "extra": 1, "items": [{"sku": "tea", "price": 0.5}]}`
	_, _, status := capture(t, order, strings.Fields("--arrays tables --schema shop.schema.yaml --table orders -o out/ --to csv")...)
	equal(t, status, 0)
	equal(t, read(t, "out/orders.csv"), lines("_id,order_id,total,placed_at", "1,7,2.00,"))
	equal(t, read(t, "out/orders__items.csv"), lines("_id,_parent_id,_index,sku,price", "1,1,0,tea,0.50"))
}

func TestReleasedJob(t *testing.T) {
	enterRelease(t)
	t.Setenv("OUT", ".")
	run(t, "run shop.job.yaml", 0)
	equal(t, read(t, "lines.csv"), orderLines)
	equal(t, inSQLite(t, "SELECT _id, total FROM orders ORDER BY _id"), "1|9.5 2|100.0 3|1234567890123456.78")
	equal(t, inSQLite(t, "SELECT sku FROM orders__items ORDER BY price"), "tea cup pot")
}
