package delta

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/testkit/sinktest"
	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

var allFaults = flag.Bool("faults", false, "meet every kind of fault in S3 too")

func lakeIn(newStore func(*testing.T) sink.Store) sinktest.Lake {
	return sinktest.Lake{
		NewStore:  newStore,
		Appending: func(store sink.Store) table.Sink { return New(store, sink.Append, Options{}) },
		Files: func(t *testing.T, store sink.Store, name string) (files []string) {
			for _, add := range snapshotOf(t, store, name).Files() {
				file, _ := add.Name()
				files = append(files, name+"/"+file)
			}
			return files
		},
		Tidy: func(t *testing.T, store sink.Store) {
			if left := namesIn(t, store, "_unnest", pendingName); len(left) > 0 {
				t.Errorf("%v is left behind", left)
			}
		},
	}
}

// inOneBucket returns a way to make stores that share a bucket.
func inOneBucket(t *testing.T) func(*testing.T) sink.Store {
	bucket, client := testenv.S3(t), s3.New()
	return func(t *testing.T) sink.Store {
		store, err := client.Prefix("s3://" + bucket + "/" + rand.Text())
		must(t, err)
		return store
	}
}

func TestFaultAtEveryStep(t *testing.T) {
	every := []sinktest.Fault{sinktest.Kill, sinktest.FullDisk, sinktest.LostAnswer}
	t.Run("disk", func(t *testing.T) { lakeIn(onDisk).Faults(t, every...) })
	t.Run("partitions", func(t *testing.T) {
		lake := lakeIn(onDisk)
		lake.Flags = []config.Setting{{Flag: "partition-by", Value: "site"}}
		lake.Faults(t, sinktest.Kill)
	})
	t.Run("S3", func(t *testing.T) {
		if !*allFaults {
			every = every[:1]
		}
		lakeIn(inOneBucket(t)).Faults(t, every...)
	})
}

func TestSixWriters(t *testing.T) {
	t.Run("disk", func(t *testing.T) { lakeIn(onDisk).Writers(t) })
	t.Run("S3", func(t *testing.T) { lakeIn(inOneBucket(t)).Writers(t) })
}

// intercepted is a store whose commits to one table pass through a function.
type intercepted struct {
	sink.Store
	table  string
	commit func(write func() error) error
}

func (s intercepted) isCommit(name string) bool {
	return strings.HasPrefix(name, s.table+"/_delta_log/") && strings.HasSuffix(name, ".json")
}

func (s intercepted) CreateNew(ctx context.Context, name string, content []byte) error {
	write := func() error { return s.Store.CreateNew(context.WithoutCancel(ctx), name, content) }
	if !s.isCommit(name) {
		return write()
	}
	return s.commit(write)
}

// Create hides the method by which a commit would get past CreateNew.
func (s intercepted) Create(ctx context.Context, name string) (sink.Upload, error) {
	upload, err := s.Store.Create(ctx, name)
	return struct{ sink.Upload }{upload}, err
}

// once returns a commit that lets another writer go first, one time.
func once(other func()) func(func() error) error {
	isDone := false
	return func(write func() error) error {
		if !isDone {
			isDone = true
			other()
		}
		return write()
	}
}

func never(func() error) error { return sinktest.ErrFault }

const (
	compact = `for name in ("t", "t__l"): lake.table(name).optimize.compact()` + "\n"
	vacuum  = `for name in ("t", "t__l"): lake.table(name).vacuum(0, False, False, full=%s)`
)

// TestAnotherWriterBetweenRootAndChild lets deltalake commit after the root has a run's
// rows and before the child has. The run either goes on then, or has been killed.
func TestAnotherWriterBetweenRootAndChild(t *testing.T) {
	for _, c := range []struct {
		name           string
		mode           sink.IfExists
		records, other string
		// want has the children, each with its parent's key.
		want string
	}{
		{"append and compaction", sink.Append, `{"k":3,"l":[5]}`, compact, "1,1 1,2 2,3 2,4 3,5"},
		{"widening and compaction", sink.Append, `{"k":3,"l":[5.5]}`, compact + strings.Replace(vacuum, "%s", "False", 1), "1,1.0 1,2.0 2,3.0 2,4.0 3,5.5"},
		{"widening and delete", sink.Append, `{"k":3,"l":[5.5]}`, `lake.table("t__l").delete("value = 2")`, "1,1.0 2,3.0 2,4.0 3,5.5"},
		{
			"widening and append", sink.Append, `{"k":3,"l":[5.5]}`,
			`lake.write("t__l", {"_id": [99], "_parent_id": [1], "_root_k": [1], "_index": [2], "value": [9]}, mode="append")`,
			"1,1.0 1,2.0 1,9.0 2,3.0 2,4.0 3,5.5",
		},
		{
			"widening and a new column", sink.Append, `{"k":3,"l":[5.5]}`,
			`lake.table("t__l").alter.add_columns([deltalake.Field("mine", "string")])`, "1,1.0 1,2.0 2,3.0 2,4.0 3,5.5",
		},
		{"merge, compaction and delete", sink.Merge, `{"k":1,"l":[5]}`, compact + `lake.table("t__l").delete("value = 4")`, "1,5 2,3"},
		{"replace and compaction", sink.Replace, `{"k":3,"l":["x"]}`, compact, "3,x"},
	} {
		for _, how := range []string{"live", "killed"} {
			t.Run(c.name+"/"+how, func(t *testing.T) {
				store := onDisk(t)
				flags := []string{"arrays tables", "key k"}
				load(t, store, sink.Append, `{"k":1,"l":[1,2]}`, flags...)
				load(t, store, sink.Append, `{"k":2,"l":[3,4]}`, flags...)
				other := func() { python(t, store, c.other) }
				if how == "live" {
					load(t, intercepted{store, "t__l", once(other)}, c.mode, c.records, flags...)
				} else {
					_, err := tryRun(t, New(intercepted{store, "t__l", never}, c.mode, Options{}), c.records, flags...)
					if err == nil || !strings.Contains(err.Error(), "do not load them again") {
						t.Fatalf("the run gave %v", err)
					}
					other()
					load(t, store, sink.Append, ``, flags...)
				}
				hasRows(t, store, "t__l", "_root_k,value", c.want)
				python(t, store, `
					parents = set(lake.scan("t").select("_id", "k").collect().rows())
					assert set(lake.scan("t__l").select("_parent_id", "_root_k").collect().rows()) <= parents`)
			})
		}
	}
}

func TestACommitIsUndoneWhereAVacuumHasTakenItsFiles(t *testing.T) {
	store := onDisk(t)
	load(t, store, sink.Append, `{"n":1,"l":[1]}`, "arrays tables")
	if _, err := tryRun(t, New(intercepted{store, "t__l", never}, sink.Append, Options{}), `{"n":2,"l":[2]}`, "arrays tables"); err == nil {
		t.Fatal("the run has succeeded")
	}
	python(t, store, compact+strings.Replace(vacuum, "%s", "True", 1))
	load(t, store, sink.Append, `{"n":3,"l":[3]}`, "arrays tables")
	python(t, store, `
		lake.check("t", {"_id": [1, 3], "n": [1, 3]})
		lake.check("t__l", {"_parent_id": [1, 3], "value": [1, 3]})`)
}

func TestAConflictOnTheFirstTableCommitsNothing(t *testing.T) {
	store := onDisk(t)
	load(t, store, sink.Append, `{"n":1,"l":[1]}`, "arrays tables")
	before := namesIn(t, store, "", "unnest-")
	other := func() { python(t, store, `lake.table("t").alter.add_constraint({"small": "n < 2"})`) }
	_, err := tryRun(t, strictly(t, intercepted{store, "t", once(other)}, sink.Append), `{"n":2,"l":[2]}`, "arrays tables")
	if err == nil || !strings.Contains(err.Error(), "checkConstraints") {
		t.Errorf("the run gave %v", err)
	}
	hasRows(t, store, "t__l", "value", "1")
	if now := slices.Concat(namesIn(t, store, "", "unnest-"), namesIn(t, store, "", pendingName)); !slices.Equal(now, before) {
		t.Errorf("the files are %v, want %v", now, before)
	}
}

func TestACommitThatArrivesLateIsShutOut(t *testing.T) {
	store := inS3(t)
	load(t, store, sink.Append, `{"n":1,"l":[1]}`, "arrays tables")
	var late func() error
	delayed := func(write func() error) error {
		late = write
		return sinktest.ErrFault
	}
	_, err := tryRun(t, strictly(t, intercepted{store, "t", delayed}, sink.Append), `{"n":2,"l":[2]}`, "arrays tables")
	if !isUnknown(err) {
		t.Fatalf("the run gave %v", err)
	}
	next := strictly(t, store, sink.Append)
	must(t, errors.Join(next.Open(t.Context(), "t"), next.Close()))
	if err := late(); !errors.Is(err, fs.ErrExist) {
		t.Errorf("the late commit gave %v", err)
	}
	hasRows(t, store, "t", "n", "1")
	if files := namesIn(t, store, "", "unnest-"); len(files) != 2 {
		t.Errorf("the data files are %v", files)
	}
}

// fullAt is a disk that has no room for the objects of one folder.
type fullAt struct {
	sink.Store
	folder string
}

func (s fullAt) Create(ctx context.Context, name string) (sink.Upload, error) {
	if strings.HasPrefix(name, s.folder) {
		return nil, syscall.ENOSPC
	}
	return s.Store.Create(ctx, name)
}

func (s fullAt) CreateNew(ctx context.Context, name string, content []byte) error {
	if strings.HasPrefix(name, s.folder) {
		return syscall.ENOSPC
	}
	return s.Store.CreateNew(ctx, name, content)
}

func TestAFullDiskChangesNothing(t *testing.T) {
	store := onDisk(t)
	load(t, store, sink.Append, `{"n":1,"l":[1]}`, "arrays tables")
	before := namesIn(t, store, "", "")
	for _, folder := range []string{"t/", "t__l/", "t/_delta_log/", "t__l/_delta_log/", "_unnest/t/" + pendingName} {
		refuses(t, fullAt{store, folder}, sink.Append, `{"n":2.5,"l":[2.5]}`, "no space", "arrays tables")
		if now := namesIn(t, store, "", ""); !slices.Equal(now, before) {
			t.Errorf("without room in %s, the files are %v, want %v", folder, now, before)
		}
	}
}
