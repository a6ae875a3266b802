package source

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// loggedTables lists the kinds of table that keep a log of which files count.
// Their folders also hold rows that were deleted, replaced or never committed,
// so reading every file gives a wrong result.
var loggedTables = []struct {
	kind string
	// sign is a glob that matches something in the table's folder.
	sign string
}{
	{"a Delta Lake table", "_delta_log"},
	{"an Iceberg table", "metadata/{v[0-9]*,[0-9]*-*}.metadata.json{,.gz}"},
	{"a Hudi table", ".hoodie{,_partition_metadata,_partition_metadata.parquet}"},
	{"the output of a Spark stream", "_spark_metadata"},
}

// refuseTables returns an error if a file lies in one of the [loggedTables].
func (d directory) refuseTables(files []Object) error {
	for _, folder := range d.foldersAround(files) {
		for _, t := range loggedTables {
			if len(d.find(folder, t.sign)) == 0 {
				continue
			}
			readsLog := func(f Format) bool { return f.Log != nil && f.Log.Folder == t.sign }
			if slices.ContainsFunc(d.formats, readsLog) {
				return fmt.Errorf("%s is %s, whose log says which of its files count; name that folder to read it, "+
					"and pick a part of it with option `where`", folder, t.kind)
			}
			return fmt.Errorf("%s is %s, whose log says which of its files count; unnest cannot read that log, "+
				"and the files alone may hold deleted or repeated rows; export the table to plain files first", folder, t.kind)
		}
	}
	return nil
}

// foldersAround returns each folder that could be the root of a table that
// holds one of the files.
func (d directory) foldersAround(files []Object) []string {
	if strings.Contains(d.pattern, "_delta_log/") || strings.Contains(d.pattern, "_spark_metadata/") {
		return nil // The glob asks for the log itself, which is plain JSON.
	}
	var folders []string
	seen := map[string]bool{}
	for _, file := range files {
		for key := d.key(file); key != ""; {
			key, _ = path.Split(strings.TrimSuffix(key, "/"))
			if seen[key] {
				break
			}
			seen[key] = true
			folders = append(folders, d.base+key)
		}
	}
	// The directory may itself be a partition of a table, or Iceberg's data folder.
	for folder := d.base; len(folders) > 0; {
		parent, name := path.Split(strings.TrimSuffix(folder, "/"))
		isPartOfTable := name == "data" || strings.Contains(name, "=")
		if !isPartOfTable || strings.HasSuffix(parent, "://") {
			break
		}
		folder = parent
		folders = append(folders, folder)
	}
	return folders
}

// transactionInName finds the transaction that Databricks wrote a file in.
var transactionInName = lazyRegexp(`^part-\d+-tid-(\d+)-`)

// findUncommitted returns the names of the files that Databricks would not
// read. It leaves the files of a job that failed, and those that a later job
// replaced, in their folder for days.
func (d directory) findUncommitted(ctx context.Context, files []Object) (map[string]bool, error) {
	uncommitted := map[string]bool{}
	logs := map[string]commitLog{}
	for _, file := range files {
		folder, name := path.Split(d.key(file))
		if !strings.Contains(name, "-tid-") {
			continue
		}
		match := transactionInName().FindStringSubmatch(name)
		if match == nil {
			continue
		}
		log, known := logs[folder]
		if !known {
			var err error
			log, err = d.readCommitLog(ctx, d.base+folder)
			if err != nil {
				return nil, err
			}
			logs[folder] = log
		}
		uncommitted[file.Name] = log.unfinished[match[1]] || log.removed[name]
	}
	return uncommitted, nil
}

// commitLog is what Databricks' markers say of the files in one folder.
type commitLog struct {
	// unfinished holds the transactions that were started and not committed.
	unfinished map[string]bool
	// removed holds the names of the files that a commit has replaced.
	removed map[string]bool
}

func (d directory) readCommitLog(ctx context.Context, folder string) (commitLog, error) {
	log := commitLog{unfinished: map[string]bool{}, removed: map[string]bool{}}
	transaction := func(marker Object) string { return marker.Name[strings.LastIndexByte(marker.Name, '_')+1:] }
	for _, marker := range d.find(folder, "_started_*[0-9]") {
		log.unfinished[transaction(marker)] = true
	}
	for _, marker := range d.find(folder, "_committed_*[0-9]") {
		delete(log.unfinished, transaction(marker))
		removed, err := readRemoved(ctx, marker)
		if err != nil {
			return commitLog{}, err
		}
		for _, name := range removed {
			log.removed[name] = true
		}
	}
	return log, nil
}

// readRemoved returns the files that a _committed_ marker takes away.
func readRemoved(ctx context.Context, marker Object) ([]string, error) {
	if marker.Size == 0 {
		return nil, nil
	}
	content, err := marker.Open(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	var commit struct {
		Removed []string `json:"removed"`
	}
	if err := json.UnmarshalRead(content, &commit); err != nil {
		return nil, fmt.Errorf("%s: cannot tell which files Databricks has committed: %w", marker.Name, err)
	}
	return commit.Removed, nil
}
