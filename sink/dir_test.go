package sink_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/internal/testkit/sinktest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/table"
)

var bare = text.CSV{NoHeader: true}

// files lists what dir holds, as NAME=CONTENT but for unnest's own records.
func files(t *testing.T, dir string) string {
	t.Helper()
	var list []string
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		if !strings.HasPrefix(name, "_unnest") {
			content, _ := os.ReadFile(filepath.Join(dir, name))
			name += "=" + strings.Join(strings.Fields(string(content)), ",")
		}
		list = append(list, name)
		return nil
	}))
	return strings.Join(list, " ")
}

func wantFiles(t *testing.T, dir, want string) {
	t.Helper()
	if got := files(t, dir); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func wantManifest(t *testing.T, dir, want string) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, "_unnest.json"))
	if got := strings.Join(strings.Fields(string(content)), ""); err != nil || !strings.Contains(got, want) {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

func refuses(t *testing.T, s table.Sink, want string, data ...sinktest.Data) {
	t.Helper()
	if _, err := sinktest.Run(t.Context(), s, data...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func put(t *testing.T, dir, name, content string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

func TestReplace(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	store := sink.Local(dir)
	run(t, sink.Dir(store, bare, sink.Fail), ids("t", 1, 2), ids("t__old"))
	wantManifest(t, dir, `{"version":3,"extension":".csv","tables":[{"name":"t","columns":[{"name":"_id","type":"int64"}],"rows":2,"last_id":2,"files":["t.csv"]},`)
	put(t, dir, "t__mine.csv", "mine")

	refuses(t, sink.Dir(store, bare, sink.Fail), "option `if_exists` replace", ids("t", 3))
	refuses(t, sink.Parts(store, bare, sink.Merge), "needs a database", ids("t", 3))
	refuses(t, sink.Dir(store, bare, sink.Append), "cannot append beside", ids("t", 3), ids("t__mine", 3))
	refuses(t, sink.Dir(store, bare, sink.Replace), "t__mine.csv is in the way", ids("t", 3), ids("t__mine", 3))
	wantFiles(t, dir, "_unnest.json t.csv=1,2 t__mine.csv=mine t__old.csv=")

	run(t, sink.Dir(store, bare, sink.Replace), ids("t", 4), ids("t__new", 5))
	wantFiles(t, dir, "_unnest.json t.csv=4 t__mine.csv=mine t__new.csv=5")
}

func TestNothingOutsideIsTouched(t *testing.T) {
	for _, file := range []string{"../victim", "a/../../victim", `..\\victim`, "ABSOLUTE", "up/victim", "link", "t.csv", ".", "_unnest.json"} {
		outer := t.TempDir()
		dir := filepath.Join(outer, "out")
		check(t, os.Mkdir(dir, 0o700))
		put(t, outer, "victim", "safe")
		if err := errors.Join(os.Symlink("..", dir+"/up"), os.Symlink("../victim", dir+"/link")); err != nil {
			t.Skip(err)
		}
		if file == "t.csv" {
			check(t, os.Symlink("../victim", dir+"/t.csv"))
		}
		file = strings.Replace(file, "ABSOLUTE", filepath.ToSlash(outer)+"/victim", 1)
		put(t, dir, "_unnest.json", `{"version":1,"tables":[{"name":"t","files":["`+file+`"]}]}`)
		before := files(t, outer)
		refuses(t, sink.Dir(sink.Local(dir), bare, sink.Replace), dir, ids("t", 1))
		wantFiles(t, outer, before)
	}
}

func TestUnknownManifests(t *testing.T) {
	for content, want := range map[string]string{`{"version":4}`: "format version 4", `{"version":1,`: "_unnest.json: unexpected end"} {
		dir := t.TempDir()
		put(t, dir, "_unnest.json", content)
		refuses(t, sink.Dir(sink.Local(dir), bare, sink.Replace), want, ids("t", 1))
	}
}

func FuzzFileNames(f *testing.F) {
	clean := sink.Dir(nil, bare, sink.Fail).Limits().Table.Clean
	for name, want := range map[string]string{
		"t__a.b 住所": "t__a.b 住所", "../../x": "_._.._x", "..": "__", "": "table_", "a\\b:c*\x00\u202e": "a_b_c___", "-rf ": "_rf_",
		"nul": "table_nul", "Com1 .x": "table_Com1 .x", "company": "company", "_UNNEST": "table__UNNEST", "e\u0301": "é",
	} {
		if f.Add(name); clean(name) != want {
			f.Errorf("%q: got %q, want %q", name, clean(name), want)
		}
	}
	f.Fuzz(func(t *testing.T, name string) {
		if got := clean(name); !filepath.IsLocal(got) || filepath.Base(got) != got || clean(got) != got {
			t.Errorf("%q gives %q", name, got)
		}
	})
}

func TestUnfittedNamesAreRefused(t *testing.T) {
	store := sink.Local(t.TempDir())
	refuses(t, sink.Dir(store, bare, sink.Fail), "safe file name", ids("../t"))
	refuses(t, partOf(t, store, []byte("{}"), 0), "safe file name", ids("t"), ids("T"))
}

func TestAppendParts(t *testing.T) {
	dir := t.TempDir()
	store := sink.Local(dir)
	run(t, sink.Parts(store, bare, sink.Fail), ids("t", 1, 2), ids("t__a", 1))
	run(t, sink.Parts(store, bare, sink.Append), ids("t", 3), ids("t__a"), ids("t__b", 1))
	run(t, sink.Parts(store, bare, sink.Append), ids("t", 4))
	refuses(t, sink.Parts(store, text.NDJSON{}, sink.Append), `holds ".csv" files`, ids("t", 5))
	refuses(t, sink.Parts(store, bare, sink.Append), "option `table`", ids("u", 5))
	wantFiles(t, dir, "_unnest.json t/part-00000.csv=1,2 t/part-00001.csv=3 t/part-00002.csv=4 t__a/part-00000.csv=1 t__b/part-00001.csv=1")
	wantManifest(t, dir, `"rows":4,"last_id":4,"parts":{"first":0,"last":2}},{"name":"t__a"`)

	run(t, sink.Dir(store, bare, sink.Replace), ids("t", 1))
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("replace left %v", entries)
	}
}

func TestRunsAtOnceLoseNoRows(t *testing.T) {
	dir := t.TempDir()
	var done atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if _, err := sinktest.Run(t.Context(), sink.Parts(sink.Local(dir), bare, sink.Append), ids("t", 1)); err == nil {
				done.Add(1)
			}
		})
	}
	group.Wait()
	if got := files(t, dir); done.Load() != 8 || strings.Count(got, "=1") != int(done.Load()) {
		t.Errorf("%d runs succeeded and left %s", done.Load(), got)
	}
}

func partOf(t *testing.T, store sink.Store, order []byte, index int) parts.Part {
	t.Helper()
	part, err := parts.Of(sink.Parts(store, bare, sink.Fail)).Part(order, index)
	check(t, err)
	return part
}

// writePart does what a task does, and returns its receipt.
func writePart(t *testing.T, store sink.Store, order []byte, index int, data sinktest.Data) []byte {
	t.Helper()
	part := partOf(t, store, order, index)
	_, err := sinktest.Stage(t.Context(), part, data)
	check(t, errors.Join(err, part.Commit(t.Context())))
	receipt, err := part.Receipt()
	check(t, errors.Join(err, part.Close()))
	return receipt
}

func TestReservedParts(t *testing.T) {
	dir := t.TempDir()
	store := sink.Local(dir)
	job := func(tasks ...int) error {
		driver := parts.Of(sink.Parts(store, bare, sink.Replace))
		check(t, driver.Open(t.Context(), "t"))
		order, err := driver.Reserve(t.Context(), []table.Table{ids("t", 0, 1).Table}, 2)
		check(t, err)
		for task := range 2 {
			writesTo := store
			if !slices.Contains(tasks, task) {
				writesTo = sink.Local(t.TempDir())
			}
			check(t, driver.Accept(writePart(t, writesTo, order, task, ids("t", task))))
		}
		return errors.Join(driver.Commit(t.Context()), driver.Close())
	}
	const low = "_unnest.json t/part-00000.csv=0 t/part-00001.csv=1"
	check(t, job(0, 1))
	wantFiles(t, dir, low)
	if err := job(0); err == nil || !strings.Contains(err.Error(), "part-00003.csv is missing") {
		t.Errorf("got %v", err)
	}
	wantFiles(t, dir, low)
	check(t, job(0, 1))
	wantFiles(t, dir, "_unnest.json t/part-00002.csv=0 t/part-00003.csv=1")
	wantManifest(t, dir, `"rows":2,"last_id":2,"files":["t/part-00002.csv","t/part-00003.csv"]`)
	check(t, job(0, 1))
	wantFiles(t, dir, low)
}

// dying is a store that takes so many changes and no more, as if its process
// were killed; or that fails only the next one.
type dying struct {
	sink.Store
	left *int
	once bool
}

var errDead = errors.New("dead")

func (d dying) step(do func() error) error {
	*d.left--
	if *d.left == -1 || *d.left < 0 && !d.once {
		return errDead
	}
	return do()
}

func (d dying) Remove(ctx context.Context, name string) error {
	return d.step(func() error { return d.Store.Remove(ctx, name) })
}

func (d dying) Create(ctx context.Context, name string) (sink.Upload, error) {
	if strings.HasPrefix(name, "_unnest.lock") {
		return d.Store.Create(ctx, name) // A lease is renewed at any time, so that is no step.
	}
	up, err := d.Store.Create(ctx, name)
	return dyingUpload{up, d}, err
}

type dyingUpload struct {
	sink.Upload
	store dying
}

func (u dyingUpload) Commit() error { return u.store.step(u.Upload.Commit) }

func TestNextRunMendsAKilledCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { testBrokenCommit(t, false) })
}

func TestNextRunMendsAFailedCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { testBrokenCommit(t, true) })
}

func testBrokenCommit(t *testing.T, once bool) {
	for steps := 0; ; steps++ {
		dir, left := t.TempDir(), steps
		store := leased{sink.Local(dir)}
		run(t, sink.Dir(store, bare, sink.Fail), ids("t", 1), ids("t__old", 1))
		_, err := sinktest.Run(t.Context(), sink.Dir(dying{store, &left, once}, bare, sink.Replace), ids("t", 2), ids("t__a", 2), ids("t__b", 2))
		if err == nil {
			break
		}
		got := strings.Replace(files(t, dir), " _unnest.lock", "", 1)
		untouched := got == "_unnest.json t.csv=1 t__old.csv=1"
		if !errors.Is(err, errDead) || !untouched && !strings.Contains(got, "_unnest.pending") {
			t.Fatalf("after %d steps: %v, and no sign of it in %s", steps, err, got)
		}
		run(t, sink.Dir(store, bare, sink.Replace), ids("t", 3), ids("t__a", 3))
		wantFiles(t, dir, "_unnest.json t.csv=3 t__a.csv=3")
	}
}

func TestFailedRunLeavesNoFolder(t *testing.T) {
	outer := t.TempDir()
	store := sink.Local(filepath.Join(outer, "out"))
	for _, s := range []table.Sink{sink.Dir(store, bare, sink.Fail), sink.Parts(store, bare, sink.Append)} {
		_, err := sinktest.Stage(t.Context(), s, ids("t", 1), ids("t__a", 1))
		check(t, errors.Join(err, s.Close()))
	}
	if entries, _ := os.ReadDir(outer); len(entries) > 0 {
		t.Errorf("a failed run left %v", entries)
	}
}
