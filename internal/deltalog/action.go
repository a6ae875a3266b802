// Package deltalog reads and writes the transaction log of one Delta Lake table, as
// PROTOCOL.md of delta-io/delta describes it. It knows nothing of runs or rows.
//
// A table is a folder of Parquet files and the log in its _delta_log. Each version
// is a commit: a file with one action on each line, which only one writer can create.
// A checkpoint holds the sum of all commits up to its version, so that a [Snapshot]
// is the latest checkpoint and the few commits after it.
package deltalog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Action is one line of a commit, or one row of a checkpoint. One field is set, or
// none for an action that this package has no use for.
type Action struct {
	CommitInfo *CommitInfo `json:"commitInfo,omitzero"`
	Protocol   *Protocol   `json:"protocol,omitzero"`
	Metadata   *Metadata   `json:"metaData,omitzero"`
	Txn        *Txn        `json:"txn,omitzero"`
	Add        *Add        `json:"add,omitzero"`
	Remove     *Remove     `json:"remove,omitzero"`
}

// CommitInfo is what a table's history shows of a commit. It may be any JSON, so
// another writer's cannot be relied on to have a certain form.
type CommitInfo = jsontext.Value

// Metadata describes the table. Each one replaces the one before as a whole.
type Metadata struct {
	ID               string            `json:"id"`
	Name             *string           `json:"name,omitzero"`
	Description      *string           `json:"description,omitzero"`
	Format           FileFormat        `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	CreatedTime      *int64            `json:"createdTime,omitzero"`
	Configuration    map[string]string `json:"configuration"`
}

// Equal reports whether m and other say the same of columns and properties.
func (m *Metadata) Equal(other *Metadata) bool {
	return m.ID == other.ID && m.SchemaString == other.SchemaString &&
		slices.Equal(m.PartitionColumns, other.PartitionColumns) && maps.Equal(m.Configuration, other.Configuration)
}

// FileFormat names the format of the data files, which is always Parquet.
type FileFormat struct {
	Provider string            `json:"provider"`
	Options  map[string]string `json:"options"`
}

// Txn is a number that an application commits together with its changes.
type Txn struct {
	AppID       string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated *int64 `json:"lastUpdated,omitzero"`
}

// Add makes a data file part of the table. Times are milliseconds since 1970.
type Add struct {
	// Path is a URI, which [Add.Name] decodes.
	Path string `json:"path"`
	// PartitionValues has nil for a null.
	PartitionValues  map[string]*string `json:"partitionValues"`
	Size             int64              `json:"size"`
	ModificationTime int64              `json:"modificationTime"`
	DataChange       bool               `json:"dataChange"`
	// Stats is JSON, which [ParseStats] reads. It may be empty.
	Stats string             `json:"stats,omitzero"`
	Tags  map[string]*string `json:"tags,omitempty"`
	// DeletionVector is set where some of the file's rows do not count.
	DeletionVector *struct{} `json:"deletionVector,omitzero"`
}

// ConvertedTag is the key among the Tags of a file that has just the rows of another,
// with other types. Its value is the Path of that file, which the same commit removes.
const ConvertedTag = "unnest.converted"

// Remove takes a data file out of the table. It then stays in the log as a
// tombstone, for as long as readers of earlier versions may need the file.
type Remove struct {
	Path                 string             `json:"path"`
	DeletionTimestamp    int64              `json:"deletionTimestamp"`
	DataChange           bool               `json:"dataChange"`
	ExtendedFileMetadata bool               `json:"extendedFileMetadata,omitzero"`
	PartitionValues      map[string]*string `json:"partitionValues,omitzero"`
	Size                 int64              `json:"size,omitzero"`
}

// Removal returns the action that removes the file. dataChange is false where the
// same commit adds its rows again.
func (a *Add) Removal(now time.Time, dataChange bool) *Remove {
	return &Remove{
		Path: a.Path, DeletionTimestamp: now.UnixMilli(), DataChange: dataChange,
		ExtendedFileMetadata: true, PartitionValues: a.PartitionValues, Size: a.Size,
	}
}

// Name returns the file's name below the table's folder. It reports false for a
// file that lies elsewhere, as those of a shallow clone do.
func (a *Add) Name() (name string, inside bool) { return nameOf(a.Path) }

// Name is like [Add.Name].
func (r *Remove) Name() (name string, inside bool) { return nameOf(r.Path) }

func nameOf(path string) (name string, inside bool) {
	name = decodePath(path)
	isAbsolute := strings.HasPrefix(path, "/") || strings.Contains(path, ":/")
	return name, !isAbsolute && !strings.Contains("/"+name, "/../")
}

// decodePath gives the same text for all spellings of a path.
func decodePath(path string) string {
	decoded, err := url.PathUnescape(path)
	if err != nil {
		return path
	}
	return decoded
}

// PathOf returns the Path of the file with that name below the table's folder.
func PathOf(name string) string {
	return (&url.URL{Path: name}).EscapedPath()
}

// lenient takes what other writers' JSON libraries let through.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Encode returns the content of a commit.
func Encode(actions []Action) ([]byte, error) {
	var content bytes.Buffer
	encoder := jsontext.NewEncoder(&content, lenient)
	for _, action := range actions {
		if err := json.MarshalEncode(encoder, action, json.Deterministic(true)); err != nil {
			return nil, err
		}
	}
	return content.Bytes(), nil
}

// decode reads a series of actions.
func decode(text []byte) ([]Action, error) {
	var actions []Action
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), lenient)
	for {
		var action Action
		err := json.UnmarshalDecode(decoder, &action)
		if errors.Is(err, io.EOF) {
			return actions, nil
		}
		if err != nil {
			return nil, fmt.Errorf("action %d: %w", len(actions)+1, err)
		}
		actions = append(actions, action)
	}
}
