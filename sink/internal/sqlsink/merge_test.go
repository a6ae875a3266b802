package sqlsink_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

func explode(path string) unnest.Option { return unnest.Paths(unnest.Rule{Path: path, As: "explode"}) }
func child(path string) unnest.Option   { return unnest.Paths(unnest.Rule{Path: path, As: "child"}) }

func newest(column string) unnest.Option {
	return unnest.Edit(func(s *unnest.Spec) { s.Newest = column })
}

func deleteWhen(path, glob string) unnest.Option {
	return unnest.Edit(func(s *unnest.Spec) { s.DeleteWhen = append(s.DeleteWhen, spec.Condition{Path: path, Glob: glob}) })
}

// fromYAML returns the options of a spec.
func fromYAML(t *testing.T, text string) unnest.Option {
	read, err := spec.Read("spec", []byte(text), "")
	if err != nil {
		t.Fatal(err)
	}
	return unnest.Edit(func(s *unnest.Spec) { *s = read })
}

// merges merges some input, and checks what the report counts.
func (db database) merges(want table.Merged, input string, options ...unnest.Option) {
	db.Helper()
	if got := *db.load(sink.Merge, input, options...).Merged; got != want {
		db.Errorf("%s\nthe report counts %+v, want %+v", input, got, want)
	}
}

func TestMerge(t *testing.T) {
	onAll(t, func(db database) {
		db.load(sink.Fail, `{"k":1,"v":"a","l":[{"m":[1,2]}],"gone":[1]} {"k":2,"v":"b","l":[{"m":[3]}],"gone":[2]}`, children, key("k"))
		const update = `{"k":3,"v":"lost","l":[{"m":[4]}]} {"k":1,"v":"c","l":[{"m":[5]}]} {"k":3,"v":"d","l":[{"m":[6]}]}`
		db.noted(db.load(sink.Merge, update, children, key("k")).Notes, "duplicate_key", 1)
		db.expect("SELECT k, v FROM t ORDER BY _id; SELECT _id FROM t WHERE k = 1", "1|c", "2|b", "3|d", "1")
		db.expect("SELECT _parent_id, value FROM t__gone", "2|2")
		db.expectInDatabase("SELECT l._parent_id, m._root_id, m._root_k, value FROM t__l__m m LEFT JOIN t__l l ON l._id = m._parent_id ORDER BY 1",
			"1|1|1|5", "2|2|2|3", "3|3|3|6")

		before := db.dump()
		db.load(sink.Merge, update, children, key("k"))
		db.unchanged(before)
		db.fails(db.try(sink.Merge, `{"v":"no key"}`, children, key("k")), "k")
		db.unchanged(before)
	})
}

func TestMergeWithoutIDs(t *testing.T) {
	onAll(t, func(db database) {
		db.load(sink.Append, `{"at":"2024-01-01T00:00:00.5Z","j":[1],"v":1} {"at":"2024-01-01T00:00:00.5Z","j":[1],"v":2}
			{"at":"2024-01-01T00:00:00.5Z","j":[2],"v":3} {"at":"2024-01-01T00:00:00.500001Z","j":[1],"v":4}`)
		db.load(sink.Merge, `{"at":"2024-01-01 00:00:00.500+00:00","j":[1],"v":5}`, key("j", "at"))
		db.expect("SELECT v FROM t ORDER BY 1", "3", "4", "5")
	})
}

func TestMergeAfterAMiddleTableWasDropped(t *testing.T) {
	onAll(t, func(db database) {
		db.load(sink.Fail, `{"k":1,"l":[{"m":[1]}]}`, children, key("k"))
		db.drop("t__l")
		db.load(sink.Merge, `{"k":2,"l":[{"m":[2]}]}`, children, key("k"))
		db.expect("SELECT value FROM t__l__m m JOIN t__l l ON l._id = m._parent_id", "2")
	})
}

func TestMergeOfSplitTables(t *testing.T) {
	onAll(t, func(db database) {
		options := []unnest.Option{children, key("k"), unnest.Edit(func(s *unnest.Spec) { s.SplitBy = "s" })}
		db.load(sink.Merge, `{"s":"a","k":1,"l":[1]} {"s":"b","k":1,"l":[2]}`, options...)
		db.load(sink.Merge, `{"s":"b","k":1,"l":[3]}`, options...)
		db.expect("SELECT value FROM t__a__l; SELECT value FROM t__b__l", "1", "3")
	})
}

func TestMergeByAKeyInsideAnExplodedItem(t *testing.T) {
	onAll(t, func(db database) {
		options := []unnest.Option{key("o", "days_d"), explode("days"), explode("days[].l"), child("days[].tags")}
		db.merges(table.Merged{Inserted: 2, Stale: 1}, `{"o":1,"days":[{"d":1,"l":[0]},{"d":2,"l":[1,2],"tags":[7]},{"d":1,"l":[3,4],"tags":[8]}]}`, options...)
		db.merges(table.Merged{Inserted: 1, Updated: 1}, `{"o":1,"days":[{"d":2,"l":[5]},{"d":3,"l":[6],"tags":[9]}]}`, options...)
		db.expect("SELECT days_d, days_l FROM t ORDER BY 1, 2", "1|3", "1|4", "2|5", "3|6")
		db.expect("SELECT days_d, value FROM t__days_tags c LEFT JOIN t ON t._id = c._parent_id ORDER BY 1", "1|8", "3|9")
	})
}

func TestMergeOfARecordThatGivesNoRow(t *testing.T) {
	onAll(t, func(db database) {
		options := fromYAML(db.T, "{key: [k], newest: v, paths: {l: {as: explode, keep_empty: false}, c: child}}")
		db.load(sink.Merge, `{"k":1,"v":1,"l":[1,2],"c":[1]} {"k":2,"v":1,"l":[3],"c":[2]}`, options)
		db.merges(table.Merged{Deleted: 1}, `{"k":1,"v":3,"l":[],"c":[5]} {"l":[]}`, options)
		db.merges(table.Merged{Stale: 1}, `{"k":1,"v":2,"l":[4]}`, options)
		db.expect("SELECT l FROM t; SELECT value FROM t__c", "3", "2")
	})
}

func TestMergeIntoAKeyThatWasAppendedTwice(t *testing.T) {
	onAll(t, func(db database) {
		db.load(sink.Append, `{"k":1,"v":5,"l":[1]} {"k":1,"v":7,"l":[2]} {"k":2,"v":1} {"k":2,"v":1}`, children)
		db.merges(table.Merged{Stale: 1}, `{"k":1,"v":6}`, children, key("k"), newest("v"))
		db.merges(table.Merged{Updated: 1}, `{"k":1,"v":8,"l":[3]}`, children, key("k"), newest("v"))
		db.expect("SELECT v, value FROM t LEFT JOIN t__l ON _parent_id = t._id ORDER BY t._id; SELECT count(*) FROM t__l", "8|3", "1|~", "1|~", "1")
		db.expectInDatabase("SELECT _id FROM t ORDER BY 1", "1", "3", "4")
	})
}

func TestMergeRefusesAnotherKeyBeforeItReads(t *testing.T) {
	onAll(t, func(db database) {
		db.load(sink.Merge, `{"adId":1,"d":{"x":"a"}}`, key("ad_id", "d_x"))
		// An append changes the stored key no more than a merge does.
		db.load(sink.Append, `{"adId":2,"d":{"x":"a"}}`)
		db.load(sink.Append, `{"adId":3,"d":{"x":"a"}}`, key("ad_id"))
		for _, other := range [][]string{{"ad_id"}, {"ad_id", "d_x", "more"}, {"else"}} {
			err := db.try(sink.Merge, `not JSON`, key(other...))
			db.fails(err, "has the key (ad_id, d_x)")
			if !errors.As(err, new(*table.UsageError)) {
				db.Errorf("%v is no usage error", err)
			}
		}
		db.merges(table.Merged{Updated: 1}, `{"adId":1,"d":{"x":"a"}}`, key(".d.x", "adId"))
		db.fails(db.try(sink.Merge, `{"adId":1,"d":{"x":"a"}}`, key("adId", "d_x"), unnest.Rename("adId", "moved")), "key")
	})
}

func TestOptionsOfAMergeAreRefusedWithoutOne(t *testing.T) {
	db := onSQLite(t)
	db.fails(db.try(sink.Append, `{"k":1}`, key("k"), newest("v")), "option `newest` needs option `if_exists` merge")
	db.fails(db.try(sink.Replace, `{"k":1}`, key("k"), deleteWhen("v", "1")), "option `delete_when` needs")
	n, err := unnest.New(key("k"), deleteWhen("v", "1"))
	db.succeeds(err)
	_, err = n.Normalize(t.Context(), strings.NewReader(`{"k":1}`))
	db.fails(err, "option `delete_when` needs")
}

func TestVersionsCompareByTheirType(t *testing.T) {
	// Each list rises. The first version decides the type, unless one is declared.
	rising := []struct{ types, versions string }{
		{"", `-10 -9 0 9 10 9007199254740993`},
		{"", `-1.25 -1.2 1e-7 0.30000000000000004 2 1e21`},
		{"v: 'decimal(38,2)'", `"-123456789012345678901.5" 9.5 100 "123456789012345678901.25" "123456789012345678901.26" "1000000000000000000000"`},
		{"", `"" "10" "9" "B" "a" "é"`},
		{"", `false true`},
		{"v: bytes", `"AA==" "Pw==" "/w=="`},
		{"", `"0900-01-01" "2031-01-01" "2031-01-01 00:00:00.5" "2031-01-01T00:00:01"`},
		{"", `"2031-03-30T00:30:00Z" "2031-03-30T00:30:00.5Z" "2031-03-30T02:45:00+02:00" "2031-03-30T01:00:00.0000001Z" "2031-03-30T01:00:00.0000002Z"`},
		{"", `"2031-10-26T02:30:00+02:00" "2031-10-26T02:15:00+01:00" "2031-10-25T22:00:00-0400" "2031-10-26T02:00:01UTC"`},
	}
	onAll(t, func(db database) {
		for i, c := range rising {
			name := fmt.Sprint("t", i)
			options := fromYAML(db.T, "{key: [k], newest: .v, delete_when: [gone=true], types: {"+c.types+"}}")
			versions := strings.Split(strings.ReplaceAll(c.versions, "01 00", "01_00"), " ")
			merge := func(want table.Merged, input string) {
				report, err := db.run(db.sink(sink.Merge), name, strings.ReplaceAll(input, "01_00", "01 00"), options)
				db.succeeds(err)
				if *report.Merged != want {
					db.Errorf("%s: the report counts %+v, want %+v", input, *report.Merged, want)
				}
			}
			// Key 1 has a row with each version in turn, and key 2 a deletion.
			both := func(version string) string {
				return `{"k":1,"v":` + version + `} {"k":2,"gone":true,"v":` + version + "}\n"
			}
			merge(table.Merged{Inserted: 1, Deleted: 1}, both(versions[0]))
			merge(table.Merged{Stale: 2}, both("null"))
			for j := 1; j < len(versions); j++ {
				merge(table.Merged{Updated: 1, Deleted: 1, Stale: 2}, both(versions[j])+both(versions[j-1]))
				merge(table.Merged{Stale: 2}, both(versions[j-1]))
			}
			merge(table.Merged{Updated: 1, Deleted: 1}, both(versions[len(versions)-1]))
		}
	})
}

func TestAVersionThatDoesNotFitIsABadRecord(t *testing.T) {
	onAll(t, func(db database) {
		options := []unnest.Option{key("k"), newest("v"), deleteWhen("gone", "true")}
		db.load(sink.Merge, `{"k":1,"v":5}`, options...)
		db.fails(db.try(sink.Merge, `{"k":1,"v":"n/a"}`, options...), "option `newest`")
		db.fails(db.try(sink.Merge, `{"k":1,"v":"n/a","gone":true}`, options...), "option `newest`")
		db.noted(db.load(sink.Merge, `{"k":1,"v":4}`, key("k"), newest("typo")).Notes, "no_version", 1)
	})
}

func TestADeletionChangesNoColumn(t *testing.T) {
	onAll(t, func(db database) {
		options := []unnest.Option{children, key("k"), newest("v"), deleteWhen("at", "*"), deleteWhen("op", "d")}
		db.load(sink.Merge, `{"k":1,"v":1,"n":1,"at":null} {"k":2,"v":1} {"k":7,"v":1} {"k":8,"v":1}`, options...)
		db.merges(table.Merged{Deleted: 4, Stale: 1, Inserted: 1}, `{"k":"2","v":1.5,"op":"d","n":"x","l":[1],"e":{}} {"k":"007","v":2,"op":"d"}
			{"k":"abc","v":2,"at":"today"} {"k":8.0,"v":1,"op":"d"} {"k":1,"op":"d"} {"k":9,"v":1,"n":2}`, options...)
		db.expect("SELECT * FROM t ORDER BY k", "1|1|1|1|~", "3|7|1|~|~", "5|9|1|2|~")
		db.expectInDatabase(db.tablesQuery(), "_unnest", "_unnest_deleted", "t")
		db.fails(db.try(sink.Merge, `{"op":"d"}`, options...), "the key is null or missing")

		// The deletions are still known once the key has become text.
		db.merges(table.Merged{Stale: 2, Inserted: 1}, `{"k":"abc","v":1} {"k":2,"v":1} {"k":"8","v":1}`, options...)
		db.expectInDatabase("SELECT identity FROM _unnest_deleted ORDER BY 1", "007", "2", "abc")
		db.load(sink.Replace, `{"k":"x","v":1}`, children, key("k"))
		db.merges(table.Merged{Inserted: 1}, `{"k":"abc","v":1}`, options...)
	})
}

func TestADeletionNeedsOnlyItsKeyToPassASchema(t *testing.T) {
	onAll(t, func(db database) {
		options := fromYAML(db.T, `{key: [k], delete_when: [gone=true], conform: strict,
			schema: {columns: [{name: k, type: int64}, {name: n, type: int64, nullable: false}]}}`)
		db.load(sink.Merge, `{"k":1,"n":1} {"k":2,"n":2} {"k":3,"n":3}`, options)
		db.merges(table.Merged{Deleted: 2}, `{"k":1,"gone":true} {"k":2,"n":"x","gone":true,"more":[]}`, options)
		db.expect("SELECT * FROM t", "3|3")
		db.fails(db.try(sink.Merge, `{"k":"x","gone":true}`, options), "column k")
	})
}

func TestADeletionMayComeBeforeItsTable(t *testing.T) {
	onAll(t, func(db database) {
		options := fromYAML(db.T, "{key: [k], newest: v, delete_when: [gone=true], split_by: s}")
		db.load(sink.Merge, `{"s":"a","k":1,"v":1}`, options)
		db.merges(table.Merged{Deleted: 2}, `{"s":"a","k":1,"v":2,"gone":true} {"s":"b","k":1,"v":10,"gone":true}`, options)
		db.expectInDatabase(db.tablesQuery(), "_unnest", "_unnest_deleted", "t__a")
		db.merges(table.Merged{Stale: 2, Inserted: 1}, `{"s":"a","k":1,"v":1} {"s":"b","k":1,"v":9} {"s":"c","k":1,"v":1}`, options)

		// A table that the user has dropped starts anew.
		db.drop("t__a")
		db.merges(table.Merged{Inserted: 1}, `{"s":"a","k":1,"v":1}`, options)
	})
}

func TestMergeSetsWhatARecordLacksToNull(t *testing.T) {
	onAll(t, func(db database) {
		db.load(sink.Merge, `{"k":1,"n":1,"s":"a"}`, key("k"))
		db.load(sink.Merge, `{"k":1,"n":"n/a"}`, key("k"))
		db.expect("SELECT n, n__text, s FROM t", "~|n/a|~")
		db.load(sink.Merge, `{"k":1,"n":2}`, key("k"))
		db.expect("SELECT n, n__text, s FROM t", "2|~|~")
	})
}

func TestMergeOfMoreRecordsThanAPage(t *testing.T) {
	onAll(t, func(db database) {
		input := func(count int, version func(k int) int) string {
			var text strings.Builder
			for k := range count {
				fmt.Fprintf(&text, `{"k":%d,"v":%d,"l":[%[1]d]}`+"\n", k, version(k))
			}
			return text.String()
		}
		options := []unnest.Option{children, key("k"), newest("v")}
		db.merges(table.Merged{Inserted: 20000}, input(20000, func(int) int { return 1 }), options...)
		db.merges(table.Merged{Inserted: 15000, Updated: 10000, Stale: 10000}, input(35000, func(k int) int { return k % 2 * 2 }), options...)
		db.expect("SELECT count(*), sum(v) FROM t JOIN t__l ON t._id = _parent_id AND k = value; SELECT count(*) FROM t__l", "35000|45000", "35000")
		db.expectInDatabase("SELECT count(*) FROM t WHERE _id = k + 1", "35000")
	})
}
