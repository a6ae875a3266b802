package source

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// folderStore serves the working folder under URLs that start with storeRoot.
type folderStore struct{}

const storeRoot = "test://bucket/"

func (folderStore) Stat(_ context.Context, url string) (Object, error) {
	name := strings.TrimPrefix(url, storeRoot)
	info, err := os.Stat(name)
	if err != nil || info.IsDir() {
		return Object{}, fs.ErrNotExist
	}
	object := fileObject(name, info)
	object.Name = url
	return object, nil
}

func (s folderStore) List(ctx context.Context, prefix string) (objects []Object, err error) {
	err = filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		url := storeRoot + filepath.ToSlash(name)
		if err == nil && !entry.IsDir() && strings.HasPrefix(url, prefix) {
			objects = append(objects, must(s.Stat(ctx, url)))
		}
		return err
	})
	return objects, err
}

// lister returns the inputs of a name, and their names without [storeRoot].
type lister func(name string) (inputs []Input, names []string, err error)

// inBothPlaces makes the files, and runs test on them as local and as remote ones.
func inBothPlaces(t *testing.T, files []string, test func(*testing.T, lister)) {
	t.Chdir(t.TempDir())
	for _, name := range files {
		write(t, name, `{"version": 1}`) // This also serves as a manifest.
	}
	for place, root := range map[string]string{"local": "", "remote": storeRoot} {
		t.Run(place, func(t *testing.T) {
			test(t, func(name string) (inputs []Input, names []string, err error) {
				inputs, err = Options{Stores: map[string]Store{"test": folderStore{}}}.Inputs(t.Context(), root+name)
				for _, in := range inputs {
					names = append(names, filepath.ToSlash(strings.TrimPrefix(in.Name, root)))
				}
				return inputs, names, err
			})
		})
	}
}

func expectNames(t *testing.T, list lister, name string, want ...string) []Input {
	t.Helper()
	inputs, got, err := list(name)
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%s: got %q, %v, want %q", name, got, err, want)
	}
	return inputs
}

func TestPartitionFolders(t *testing.T) {
	partitions := map[string][]Folder{
		"top=0/a.json":                              nil,
		"top=0/x=1.json":                            nil,
		"top=0/=1/a.json":                           nil,
		"top=0/day=2031-01-01/raw/h=07/a.json":      {{Name: "day", Value: "2031-01-01"}, {Name: "h", Value: "07"}},
		"top=0/k%3A=a%2Fb%3Dc %25%C3%A9+/a.json":    {{Name: "k:", Value: "a/b=c %é+"}},
		"top=0/_k=5%/j=100%beef/e=a=b/a.json":       {{Name: "_k", Value: "5%"}, {Name: "j", Value: "100%beef"}, {Name: "e", Value: "a=b"}},
		"top=0/k=__HIVE_DEFAULT_PARTITION__/a.json": {{Name: "k", Value: ""}},
	}
	files := slices.Sorted(maps.Keys(partitions))
	inBothPlaces(t, files, func(t *testing.T, list lister) {
		for _, name := range []string{"top=0", "top=0/", "top=0/*", "top=0/**", "top=0/**/*.json"} {
			for i, in := range expectNames(t, list, name, files...) {
				if want := partitions[files[i]]; !reflect.DeepEqual(in.Partition, want) {
					t.Errorf("%s in %s: got %+v, want %+v", in.Name, name, in.Partition, want)
				}
			}
		}
		const file = "top=0/day=2031-01-01/raw/h=07/a.json"
		for name, want := range map[string]int{file: 0, "top=0/day=2031-01-01": 1, "top=0/day=2031-*/raw": 2, "*/day=*": 3} {
			if got := expectNames(t, list, name, file)[0].Partition; len(got) != want {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	})
}

func TestMarkersAreNoInputs(t *testing.T) {
	data := []string{"d/_2031.json", "d/_committed_orders.json", "d/_metadata/a.json", "d/_tmp.json", "d/k=1/000000_0"}
	markers := []string{
		"d/_SUCCESS", "d/_temporary/0/a.json", "d/k=1/_committed_12", "d/k=1/_started_12", "d/_committed_vacuum3", "d/k=1/_metadata",
		"d/_common_metadata", "d/k=1_$folder$", "d/a.json._COPYING_", "d/_tmp.-ext-10000/a.json", "d/__magic_job-1/a.json",
		"d/_unnest.json", "d/_unnest.pending", "d/_unnest.lock", "d/_unnest.lock.1", "d/_unnest.checkpoint.A2B3",
		"d/.a.json.crc", "d/.hive-staging_1/a.json",
	}
	inBothPlaces(t, append(markers, data...), func(t *testing.T, list lister) {
		for _, name := range []string{"d", "d/*", "d/**"} {
			if notes := expectNames(t, list, name, data...)[0].Notes; notes != nil {
				t.Errorf("%s: got the notes %v", name, notes)
			}
		}
		expectNames(t, list, "d/**/*.json", data[:4]...)
		expectNames(t, list, "d/_SUCCESS", "d/_SUCCESS")
		expectNames(t, list, "d/_temporary", "d/_temporary/0/a.json")
		expectNames(t, list, "*/_temporary/*/*", "d/_temporary/0/a.json")
		expectNames(t, list, "d/*/_committed_*", "d/k=1/_committed_12")
	})
}

// Some programs mark a folder by an empty object under its very name.
func TestEmptyObjectThatStandsForAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "d/a.json", "{}")
	got := must(Options{Stores: map[string]Store{"test": markedStore{}}}.List(t.Context(), storeRoot+"d"))
	if len(got) != 1 || got[0].Name != storeRoot+"d/a.json" {
		t.Errorf("got %v", got)
	}
}

// markedStore has an empty object under every name.
type markedStore struct{ folderStore }

func (markedStore) Stat(_ context.Context, url string) (Object, error) { return Object{Name: url}, nil }

func TestOtherKindsAreNoted(t *testing.T) {
	data := []string{"d/a.json", "d/b", "d/c.txt", "d/d.log.gz", "d/e.xlsx"}
	others := []string{"d/LICENSE", "d/README.md", "d/img/logo.PNG", "d/load.js"}
	inBothPlaces(t, append(others, data...), func(t *testing.T, list lister) {
		notes := expectNames(t, list, "d", data...)[0].Notes
		if len(notes) != 1 || notes[0].Count != 4 || !strings.Contains(notes[0].Message, "LICENSE") {
			t.Errorf("got the notes %v", notes)
		}
		expectNames(t, list, "d/README.md", "d/README.md")
		expectNames(t, list, "d/img", "d/img/logo.PNG")
		expectNames(t, list, "d/*.{json,js}", "d/a.json", "d/load.js")
	})
	withScripts := Options{Formats: []Format{{Name: "js", Extensions: []string{".js"}}}}
	if got := must(withScripts.List(t.Context(), "d")); len(got) != len(data)+1 {
		t.Errorf("with a format for .js: got %d objects", len(got))
	}
}

func TestTablesWithALogAreRefused(t *testing.T) {
	files := []string{
		"lake/delta/_delta_log/0.json", "lake/delta/k=1/j=2/part-0.parquet", "lake/delta/part-0.parquet", "new/_delta_log/0.json",
		"ice/metadata/00001-ab.metadata.json", "ice/data/k=1/a.parquet", "hudi/.hoodie/hoodie.properties",
		"hudi/2031/.hoodie_partition_metadata", "hudi/2031/a.parquet", "stream/_spark_metadata/0", "stream/a.json",
		"lake/a.csv", "plain/data/a.json", "plain/metadata/a.metadata.json",
	}
	inBothPlaces(t, files, func(t *testing.T, list lister) {
		for kind, names := range map[string][]string{
			"Delta":   {"lake", "lake/delta", "lake/delta/part-*", "lake/*/*/*/*.parquet", "lake/delta/k=1/j=2", "lake/delta/k=1/*", "new"},
			"Iceberg": {"ice", "ice/data", "ice/data/k=1/*.parquet"},
			"Hudi":    {"hudi", "hudi/2031"},
			"Spark":   {"stream", "stream/*.json"},
		} {
			for _, name := range names {
				if _, got, err := list(name); err == nil || !strings.Contains(err.Error(), kind) {
					t.Errorf("%s: got %q, %v", name, got, err)
				}
			}
		}
		expectNames(t, list, "lake/**/*.csv", "lake/a.csv")
		expectNames(t, list, "lake/delta/part-0.parquet", "lake/delta/part-0.parquet")
		expectNames(t, list, "lake/delta/_delta_log", "lake/delta/_delta_log/0.json")
		expectNames(t, list, "lake/*/_delta_log/*.json", "lake/delta/_delta_log/0.json")
		expectNames(t, list, "plain", "plain/data/a.json", "plain/metadata/a.metadata.json")
	})
}

func TestOnlyCommittedFilesOfDatabricks(t *testing.T) {
	const replaced, current, failed = "part-00000-tid-1-a.json", "part-00000-tid-2-b.json", "part-00000-tid-3-c.json"
	files := []string{"d/" + replaced, "d/" + current, "d/" + failed, "d/_committed_1", "d/_started_2", "d/_started_3"}
	inBothPlaces(t, files, func(t *testing.T, list lister) {
		write(t, "d/_committed_2", `{"added":["`+current+`"],"removed":["`+replaced+`"]}`)
		for _, name := range []string{"d", "d/part-*"} {
			if notes := expectNames(t, list, name, "d/"+current)[0].Notes; len(notes) != 1 || notes[0].Count != 2 {
				t.Errorf("%s: got the notes %v", name, notes)
			}
		}
	})
}
