package sink

import (
	"context"
	"io"
)

// Lock lets the runs that write to one place take turns. It serves the sinks that
// build on a [Store], and keeps no other program from writing.
type Lock struct{ held lock }

// LockFolder takes the lock of a folder that holds nothing else. While another run
// has it, it waits until ctx ends, or gives up with a [*table.ConflictError].
func LockFolder(ctx context.Context, store Store, folder string) (*Lock, error) {
	var inside Store = lockFolder{Store: store, prefix: folder + "/"}
	if disk, ok := store.(local); ok {
		// The path to any file in the folder tells whether the way there is safe.
		if _, err := disk.path(folder + "/" + lockName); err != nil {
			return nil, err
		}
		inside = local(disk.Locate(folder))
	}
	held, err := lockStore(ctx, inside)
	if err != nil {
		return nil, err
	}
	return &Lock{held}, nil
}

// Confirm fails if another run has taken this one for dead, and has the lock now.
func (l *Lock) Confirm(ctx context.Context) error { return l.held.confirm(ctx) }

// Release frees the lock.
func (l *Lock) Release(ctx context.Context) { l.held.release(ctx) }

// lockFolder moves the calls that a lease makes into a folder.
type lockFolder struct {
	Store
	prefix string
}

func (f lockFolder) Exists(ctx context.Context, name string) (bool, error) {
	return f.Store.Exists(ctx, f.prefix+name)
}

func (f lockFolder) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return f.Store.Open(ctx, f.prefix+name)
}

func (f lockFolder) Stat(ctx context.Context, name string) (ObjectInfo, error) {
	return f.Store.Stat(ctx, f.prefix+name)
}

func (f lockFolder) Create(ctx context.Context, name string) (Upload, error) {
	return f.Store.Create(ctx, f.prefix+name)
}

func (f lockFolder) CreateNew(ctx context.Context, name string, content []byte) error {
	return f.Store.CreateNew(ctx, f.prefix+name, content)
}

func (f lockFolder) Remove(ctx context.Context, name string) error {
	return f.Store.Remove(ctx, f.prefix+name)
}
