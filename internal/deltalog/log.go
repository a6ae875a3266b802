package deltalog

import (
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"

	"github.com/unnest/unnest/sink"
)

// Log is the log of the table in one folder of a store. The table need not exist.
type Log struct {
	Store sink.Store
	// Folder is the table's, without a "/" at its end. It is empty for the store itself.
	Folder string
}

// Locate returns the path or URL of the table, for messages.
func (l Log) Locate() string { return l.Store.Locate(l.Folder) }

// folder returns the name in the store of the log's own folder.
func (l Log) folder() string { return path.Join(l.Folder, "_delta_log") }

// CommitName returns the name in the store of the commit of a version.
func (l Log) CommitName(version int64) string {
	return fmt.Sprintf("%s/%020d.json", l.folder(), version)
}

func (l Log) checkpointName(version int64) string {
	return fmt.Sprintf("%s/%020d.checkpoint.parquet", l.folder(), version)
}

func (l Log) checkpointPartName(version int64, part, parts int) string {
	return fmt.Sprintf("%s/%020d.checkpoint.%010d.%010d.parquet", l.folder(), version, part, parts)
}

func (l Log) pointerName() string { return l.folder() + "/_last_checkpoint" }

// entry is what the name of a file in the log tells.
type entry struct {
	version  int64
	isCommit bool
	// parts is the number of files that a checkpoint has, and 0 for anything else.
	parts int
	// isV2 is set for a checkpoint that needs the feature v2Checkpoint.
	isV2 bool
}

var entryPattern = regexp.MustCompile(`^(\d{20})\.(?:(json)|(checkpoint\.parquet)|checkpoint\.\d{10}\.(\d{10})\.parquet|(checkpoint\..+)|.+)$`)

// parseEntry reports false for a file that belongs to no version.
func (l Log) parseEntry(name string) (entry, bool) {
	folder, base := path.Split(name)
	match := entryPattern.FindStringSubmatch(base)
	if match == nil || folder != l.folder()+"/" {
		return entry{}, false
	}
	version, err := strconv.ParseInt(match[1], 10, 64)
	e := entry{version: version, isCommit: match[2] != "", isV2: match[5] != ""}
	e.parts, _ = strconv.Atoi(match[4])
	if match[3] != "" {
		e.parts = 1
	}
	return e, err == nil
}

// ReadCommit returns the actions of one version. The error matches [io/fs.ErrNotExist]
// where the log does not have it.
func (l Log) ReadCommit(ctx context.Context, version int64) ([]Action, error) {
	name := l.CommitName(version)
	content, err := l.read(ctx, name)
	if err != nil {
		return nil, err
	}
	actions, err := decode(content)
	if err != nil {
		return nil, l.errDamaged(name, err)
	}
	return actions, nil
}

// read returns a whole object.
func (l Log) read(ctx context.Context, name string) ([]byte, error) {
	r, err := l.Store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func (l Log) errDamaged(name string, err error) error {
	// The cause is not wrapped, since it may be an EOF or a missing file.
	return fmt.Errorf("the Delta log is damaged: %s: %s", l.Store.Locate(name), err.Error())
}
