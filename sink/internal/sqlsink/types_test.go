package sqlsink_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/unnest/unnest/internal/testkit/sinktest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// column loads a table whose column v has one type, as the engine would. The
// text "~" is null.
func (db database) column(name string, mode sink.IfExists, typ string, texts ...string) ([]table.Note, error) {
	parsed, err := table.ParseType(typ)
	db.succeeds(err)
	t := table.Table{Name: name, Rows: int64(len(texts)), Columns: []table.Column{{Name: "v", Type: parsed, Paths: []string{"v"}}}}
	rows := make([][]table.Cell, len(texts))
	for i, text := range texts {
		if rows[i] = make([]table.Cell, 1); text != "~" {
			rows[i][0] = table.Cell{Tag: table.TagText, Text: []byte(text)}
		}
	}
	return db.write(mode, t, table.NewBatch(rows))
}

func (db database) write(mode sink.IfExists, t table.Table, b *table.Batch) ([]table.Note, error) {
	ctx, s := db.Context(), db.sink(mode)
	defer func() { db.succeeds(s.Close()) }()
	db.succeeds(s.Open(ctx, t.Name))
	stored, err := s.Lock(ctx)
	db.succeeds(err)
	t, err = sinktest.OnTopOf(stored, t)
	db.succeeds(err)
	if err := s.Begin(ctx, []table.Table{t}); err != nil {
		return nil, err
	}
	w, err := s.Write(ctx, &t)
	db.succeeds(err)
	e := w.Encoder()
	db.succeeds(e.Encode(b))
	db.succeeds(e.Flush())
	notes, err := w.Close()
	db.succeeds(err)
	return notes, s.Commit(ctx)
}

func (db database) values(name string) string {
	return "SELECT " + db.either("v", "CASE typeof(v) WHEN 'real' THEN v ELSE quote(v) END") + " FROM " + name
}

func TestTypes(t *testing.T) {
	cases := []struct{ typ, in, postgres, sqlite string }{
		{"bool", "true;false;~", "t;f;~", "1;0;NULL"},
		{"int64", "-9223372036854775808;9223372036854775807", "", ""},
		{"float64", "0.1;1e2;NaN;-Infinity", "0.1;100;NaN;-Infinity", "0.1;100.0;'NaN';-Inf"},
		{"decimal(30,5)", "0;-0.00001;1e20", "0.00000;-0.00001;100000000000000000000.00000", "0.0;-1.0e-05;1.0e+20"},
		{"string", `;007;1e5;\N;é'`, "", `'';'007';'1e5';'\N';'é'''`},
		{"date", "0001-01-01;9999-12-31", "", "'0001-01-01';'9999-12-31'"},
		{"timestamp", "1969-12-31 23:59:59.000001", "", "'1969-12-31 23:59:59.000001'"},
		{"timestamptz", "2024-01-01T00:00:00.120Z;2024-01-01T00:00:00+02:00",
			"2024-01-01 00:00:00.12+00;2023-12-31 22:00:00+00", "'2024-01-01T00:00:00.120Z';'2023-12-31T22:00:00Z'"},
		{"bytes", "AP8=;", `\x00ff;\x`, "X'00FF';X''"},
		{"json", `{"a":1,"a":2};1.0`, "", `'{"a":1,"a":2}';'1.0'`},
	}
	onBoth(t, func(db database) {
		for _, c := range cases {
			_, err := db.column("t", sink.Replace, c.typ, strings.Split(c.in, ";")...)
			db.succeeds(err)
			want := db.either(c.postgres, c.sqlite)
			if want == "" {
				want = c.in
			}
			db.expect(db.values("t"), strings.Split(want, ";")...)
		}
	})
}

func TestDecimalsOfEveryScale(t *testing.T) {
	onBoth(t, func(db database) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, scale := range []int{0, 1, 2, 3, 4, 5, 19, 37, 38} {
			var in, want []string
			for range 700 {
				digits := []byte([]string{"", "-"}[random.IntN(2)] + "1")
				for range random.IntN(38) {
					digits = append(digits, "0000123456789"[random.IntN(13)])
				}
				text := fmt.Sprintf("%se-%d", digits, scale)
				exact, _ := new(big.Rat).SetString(text)
				in, want = append(in, text), append(want, exact.FloatString(scale))
			}
			_, err := db.column("t", sink.Replace, fmt.Sprintf("decimal(38,%d)", scale), in...)
			db.succeeds(err)
			db.expectDecimals("SELECT v FROM t", want...)
		}
	})
}

func TestForcedChangesAreCounted(t *testing.T) {
	db := onPostgres(t)
	notes, err := db.column("a", sink.Fail, "string", "\x00a\x00", `\u0000`)
	db.succeeds(err)
	db.noted(notes, "nul_replaced", 2)
	db.expect("SELECT v FROM a", "\uFFFDa\uFFFD", `\u0000`)
	notes, err = db.column("b", sink.Fail, "json", `["\u0000\\u0000\\\u0000"]`)
	db.succeeds(err)
	db.noted(notes, "nul_replaced", 2)
	db.expect("SELECT v ->> 0 FROM b", "\uFFFD\\u0000\\\uFFFD")

	db = onSQLite(t)
	notes, err = db.column("a", sink.Fail, "float64", "NaN", "1", "-0.0", "0.0")
	db.succeeds(err)
	db.noted(notes, "nan_as_text", 1)
	db.noted(notes, "negative_zero", 1)
	_, err = db.column("b", sink.Fail, "string", "a\x00b")
	db.succeeds(err)
	db.expect("SELECT hex(v) FROM b", "610062")
}

// A converted value must equal the same value loaded under the new type.
func TestChangeOfType(t *testing.T) {
	cases := []struct{ from, old, to, same string }{
		{"int64", "9007199254740992", "float64", ""},
		{"int64", "-9223372036854775808", "decimal(25,2)", ""},
		{"float64", "0.30000000000000004", "decimal(38,17)", ""},
		{"float64", "1.2345678901234567e20", "decimal(38,2)", ""},
		{"float64", "1e-7", "decimal(38,7)", ""},
		{"float64", "3", "int64", ""},
		{"decimal(22,1)", "123456789012345678901.5", "decimal(30,4)", ""},
		{"decimal(3,2)", "1.25", "float64", ""},
		{"string", "~", "int64", ""},
		{"string", "~", "timestamptz", ""},
		{"date", "~", "bool", ""},
		{"date", "2024-02-29", "timestamp", ""},
		{"date", "2024-02-29", "timestamptz", ""},
		{"bool", "true", "string", ""},
		{"int64", "12", "string", ""},
		{"float64", "0.30000000000000004", "string", ""},
		{"float64", "-Infinity", "string", ""},
		{"decimal(4,2)", "1.50", "string", ""},
		{"date", "2024-02-29", "string", ""},
		{"timestamp", "2024-02-29T01:02:03.5", "string", ""},
		{"timestamptz", "2024-02-29T01:02:03Z", "string", ""},
		{"bytes", strings.Repeat("AP8A", 30), "string", ""},
		{"json", `{"a":"b"}`, "string", ""},
		{"json", `"a\"b"`, "string", `a"b`},
		{"bool", "false", "json", ""},
		{"decimal(4,2)", "1.50", "json", ""},
		{"float64", "NaN", "json", `"NaN"`},
		{"string", `12 "a"`, "json", `"12 \"a\""`},
		{"string", "12", "json", `"12"`},
		{"date", "2024-02-29", "json", `"2024-02-29"`},
	}
	onBoth(t, func(db database) {
		if db.isPostgres() {
			db.sql("ALTER DATABASE " + db.sql("SELECT current_database()") + " SET timezone = 'Asia/Tokyo'")
			db.sql("ALTER DATABASE " + db.sql("SELECT current_database()") + " SET datestyle = German")
			db.sql("ALTER DATABASE " + db.sql("SELECT current_database()") + " SET extra_float_digits = 0")
		}
		for _, c := range cases {
			if c.same == "" {
				c.same = c.old
			}
			_, err := db.column("t", sink.Replace, c.from, c.old)
			db.succeeds(err)
			_, err = db.column("t", sink.Append, c.to, c.same)
			db.succeeds(err)
			if rows := strings.Split(db.sql(db.values("t")), "\n"); len(rows) != 2 || rows[0] != rows[1] {
				db.Errorf("%s to %s gave %q", c.from, c.to, rows)
			}
		}
	})
}

func TestChangeOfTypeNeverAltersAValue(t *testing.T) {
	cases := []struct{ from, old, to string }{
		{"int64", "9007199254740993", "float64"},
		{"float64", "0.125", "decimal(38,2)"},
		{"float64", "1000", "decimal(4,2)"},
		{"float64", "Infinity", "decimal(38,2)"},
		{"float64", "1.5", "int64"},
		{"string", "a", "int64"},
		{"timestamp", "2024-02-29T01:02:03", "date"},
	}
	onBoth(t, func(db database) {
		for _, c := range cases {
			_, err := db.column("t", sink.Replace, c.from, c.old)
			db.succeeds(err)
			before := db.dump()
			_, err = db.column("t", sink.Append, c.to, "~")
			db.fails(err, `column "v"`)
			db.unchanged(before)
		}
	})
}

func TestChangeOfTypeKeepsWhatUsersAddedInSQLite(t *testing.T) {
	db := onSQLite(t)
	_, err := db.column("t", sink.Fail, "int64", "1")
	db.succeeds(err)
	db.sql(`ALTER TABLE t ADD COLUMN remark TEXT DEFAULT 'none'; UPDATE t SET remark = 'mine', rowid = 7;
		CREATE INDEX by_v ON t (v); CREATE VIEW seen AS SELECT * FROM t; CREATE TABLE log (v);
		CREATE TRIGGER logged AFTER INSERT ON t BEGIN INSERT INTO log VALUES (new.v); END`)
	_, err = db.column("t", sink.Append, "float64", "2.5")
	db.succeeds(err)
	db.expect("SELECT * FROM seen; SELECT * FROM log; SELECT count(*) FROM t INDEXED BY by_v; PRAGMA integrity_check",
		"1.0|mine", "2.5|none", "2.5", "2", "ok")
	db.expect("SELECT rowid FROM t ORDER BY 1", "7", "8")
}

// Such a batch is many times larger once it is encoded.
func TestSparseBatch(t *testing.T) {
	onBoth(t, func(db database) {
		const columns, count = 1000, 2500
		wide := table.Table{Name: "t", Rows: count}
		for i := range columns {
			wide.Columns = append(wide.Columns, table.Column{Name: fmt.Sprint("c", i), Type: table.Type{Kind: table.Int64}})
		}
		wide.Columns[0].Description = `it's a \ "number"`
		rows := make([][]table.Cell, count)
		for i := range rows {
			rows[i] = make([]table.Cell, 1+i%columns)
			rows[i][i%columns] = table.Cell{Tag: table.TagNumber, Text: fmt.Append(nil, i)}
		}
		_, err := db.write(sink.Fail, wide, table.NewBatch(rows))
		db.succeeds(err)
		db.expect("SELECT count(*), sum(c0), sum(c499), count(c999) FROM t", "2500|3000|4497|2")
		if db.isPostgres() {
			db.expect("SELECT col_description('t'::regclass, 1)", wide.Columns[0].Description)
		}
	})
}
