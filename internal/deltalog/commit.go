package deltalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

// engine is how the history of a table calls this writer.
const engine = "unnest"

// Operation is what the history of a table shows of a commit.
type Operation struct {
	// Name is one of Spark's, such as WRITE, MERGE or OPTIMIZE.
	Name       string            `json:"operation"`
	Parameters map[string]string `json:"operationParameters"`
	// IsBlindAppend is set where the commit only adds rows, whatever the table holds.
	IsBlindAppend bool `json:"isBlindAppend"`
}

type commitInfo struct {
	Timestamp int64 `json:"timestamp"`
	Operation
	EngineInfo string `json:"engineInfo"`
}

func isOwnInfo(info CommitInfo) bool {
	var writer struct {
		EngineInfo string `json:"engineInfo"`
	}
	return json.Unmarshal(info, &writer, lenient) == nil && writer.EngineInfo == engine
}

// Commit is the next version of a table, which waits to be written.
type Commit struct {
	snapshot *Snapshot
	name     string
	content  []byte
	// staged is nil unless [Commit.Stage] has put the content on a disk.
	staged stagedFile
}

type stagedFile interface {
	CommitNew() error
	Close() error
}

// ErrTaken says that another writer has made the version first. Nothing was written.
var ErrTaken = errors.New("another writer has committed first")

// UnknownError says that a commit has failed, and that it may have arrived or may
// still do so. The files that it adds must stay.
type UnknownError struct{ Err error }

func (e *UnknownError) Error() string {
	return fmt.Sprintf("it is not known whether the commit has arrived: %v", e.Err)
}

func (e *UnknownError) Unwrap() error { return e.Err }

// Prepare returns the commit of the version after the snapshot's. The files that
// the actions add must never have been part of the table.
func (s *Snapshot) Prepare(operation Operation, actions []Action, now time.Time) (*Commit, error) {
	info, err := json.Marshal(commitInfo{Timestamp: now.UnixMilli(), Operation: operation, EngineInfo: engine}, lenient, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	content, err := Encode(append([]Action{{CommitInfo: (*CommitInfo)(&info)}}, actions...))
	return &Commit{snapshot: s, name: s.Log.CommitName(s.Version + 1), content: content}, err
}

// Stage takes the room that the commit needs on a disk, so that a full one is noticed
// before any of several tables has changed. The store's uploads must have CommitNew.
func (c *Commit) Stage(ctx context.Context) error {
	upload, err := c.snapshot.Log.Store.Create(ctx, c.name)
	if err != nil {
		return err
	}
	staged, ok := upload.(stagedFile)
	if !ok {
		return upload.Close()
	}
	c.staged = staged
	if _, err := upload.Write(c.content); err != nil {
		return err
	}
	return upload.Finish()
}

// Close gives up what Stage has taken.
func (c *Commit) Close() {
	if c.staged != nil {
		_ = c.staged.Close() // At worst a hidden file stays behind.
		c.staged = nil
	}
}

// attempts is how often a commit is sent to a store that gives no clear answer.
const attempts = 3

// Write makes the commit appear, unless its version is taken, and moves the snapshot
// to it. After any error but an [*UnknownError], the table is as it was.
func (c *Commit) Write(ctx context.Context) error {
	defer c.Close()
	var err error
	for range attempts {
		err = c.send(ctx)
		if err == nil {
			return c.snapshot.applyCommit(c.content)
		}
		if errors.Is(err, errors.ErrUnsupported) {
			return fmt.Errorf("a Delta table needs a store that can create a name only if it is free: %w", err)
		}

		// Even a name that is taken may be so by an earlier attempt.
		found, readErr := c.snapshot.Log.read(ctx, c.name)
		switch {
		case readErr == nil && bytes.Equal(found, c.content):
			return c.snapshot.applyCommit(c.content)
		case readErr == nil:
			return ErrTaken
		case errors.Is(readErr, fs.ErrNotExist) && isFromDisk(err):
			return err
		}
	}
	return &UnknownError{Err: err}
}

func (c *Commit) send(ctx context.Context) error {
	if c.staged == nil {
		return c.snapshot.Log.Store.CreateNew(ctx, c.name, c.content)
	}
	defer c.Close()
	return c.staged.CommitNew()
}

// isFromDisk reports whether a write has failed for good. Unlike a request to a
// server, it cannot still be on its way.
func isFromDisk(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok || errors.Is(err, syscall.ENOSPC)
}
