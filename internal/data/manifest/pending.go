package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

const (
	// PendingName is that of the pending list.
	PendingName = Prefix + ".pending"
	// StagedPrefix starts the name of a folder in which files wait for their place.
	StagedPrefix = Prefix + ".staged."
)

// Pending is the content of _unnest.pending, which is there while a run changes the
// directory. If the run is killed, it tells the next one what is left to do.
type Pending struct {
	// Files are those that come or go. Each stays only if the manifest lists it.
	Files
	// Staged names the folder of the files that take their places after the commit,
	// if there are any. They do so only if the manifest names the same folder.
	Staged string `json:"staged,omitempty"`
}

// ParsePending reads a pending list. Before version 3 that was a list of names.
func ParsePending(content []byte) (p Pending, err error) {
	if bytes.HasPrefix(content, []byte("[")) {
		err = json.Unmarshal(content, &p.Names)
	} else {
		err = json.Unmarshal(content, &p)
	}
	if err != nil {
		return p, err
	}
	isStagedFolder := strings.HasPrefix(p.Staged, StagedPrefix) && staysInside(p.Staged) && !strings.Contains(p.Staged, "/")
	if p.Staged != "" && !isStagedFolder {
		return p, fmt.Errorf("it is damaged: %q is not a folder of unnest's", p.Staged)
	}
	return p, p.check()
}
