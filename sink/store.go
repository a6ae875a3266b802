package sink

import (
	"context"
	"io"
	"iter"
	"time"
)

// Store holds named objects under one place: a folder, or a prefix in a
// bucket. Names are relative to that place, with "/" between their parts. A
// change that has returned without an error outlasts a power cut, and every
// reader sees it. A store is safe for concurrent use.
type Store interface {
	// Locate returns the path or URL that messages show for name, which is
	// empty for the store itself. The result holds no password.
	Locate(name string) string
	// Empty reports whether the store holds nothing. A folder that does not
	// exist is empty; a bucket that cannot be reached is an error.
	Empty(ctx context.Context) (bool, error)
	// Exists reports whether name is taken. Like every method that takes a name,
	// it fails for one that leads out of the store. A store that cannot be reached
	// gives an error, and never false.
	Exists(ctx context.Context, name string) (bool, error)
	// Open reads an object. The error for a missing one matches
	// [io/fs.ErrNotExist]. A reader never mixes two versions of an object: if one
	// replaces another meanwhile, it gives the old one or fails.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// OpenAt is like Open, but starts at an offset. One at or past the end gives
	// no bytes. Two calls may read two versions, if the object is replaced between them.
	OpenAt(ctx context.Context, name string, offset int64) (io.ReadCloser, error)
	// Stat describes an object. The error for a missing one matches [io/fs.ErrNotExist].
	Stat(ctx context.Context, name string) (ObjectInfo, error)
	// List yields the objects at any depth below folder whose names are above
	// after, in the order of the names' bytes, and ends at an error. Both are names
	// in the store, without a "/" at the end, and either may be empty. A folder
	// that does not exist holds nothing. An object that comes or goes meanwhile may
	// or may not be among the results.
	//
	// A bucket starts its listing at after. A disk must read all the names of a
	// folder, so Exists is the cheaper way to find the next of a numbered series.
	List(ctx context.Context, folder, after string) iter.Seq2[ObjectInfo, error]
	// Create starts an object, which replaces any of that name on Commit. It need
	// not reach the store, so a refusal may come only from the upload. The end of
	// ctx may fail the upload's Write and Finish, but not its Commit or Close.
	Create(ctx context.Context, name string) (Upload, error)
	// CreateNew writes an object only if its name is free. The object appears
	// whole or not at all, and of several callers that race for one name, in any
	// processes, at most one succeeds.
	//
	//   - An error that matches [io/fs.ErrExist] means that another writer has
	//     the name, and that this call changed nothing.
	//   - One that matches [errors.ErrUnsupported] means that the store refuses
	//     such writes, and that nothing changed.
	//   - After any other error the outcome is unknown: the object may be there,
	//     or may still arrive. Read it to find out, and keep what it refers to.
	//
	// The promise is only as good as the store. A bucket whose server ignores
	// If-None-Match replaces the object without an error. On a disk without hard
	// links, such as FAT, the file is empty for a moment, and a kill leaves it so.
	CreateNew(ctx context.Context, name string, content []byte) error
	// Remove deletes an object. A missing one is no error. After an error the
	// object may or may not be there, and the call can be repeated.
	Remove(ctx context.Context, name string) error
}

// ObjectInfo describes an object of a [Store].
type ObjectInfo struct {
	// Name is the object's name in the store.
	Name string
	Size int64
	// Modified is by the store's clock, and may be cut to whole seconds.
	Modified time.Time
}

// Upload is an object that is being written. Its calls are Write, Finish and
// Commit in that order, one at a time, and always Close. After an error only
// Close is left.
//
// An upload may also have the method CommitNew() error, which stands in for
// Commit and fails as [Store.CreateNew] does.
type Upload interface {
	// Write may buffer, so it may be a later call that reports its failure.
	io.Writer
	// Finish ends the content and frees the buffers, for a thousand finished
	// uploads may wait for their Commit. The object does not show yet. A full
	// disk or a failed transfer is reported here at the latest.
	Finish() error
	// Commit makes the whole object appear. After an error the name has the old
	// object or the new one, whole, and it is not known which.
	Commit() error
	// Close discards the object unless it was committed, even where the
	// upload's context is cancelled. An error means that unseen parts may still
	// take room. Calling it again does nothing.
	Close() error
}
