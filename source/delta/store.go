package delta

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/source"
)

// folderStore is the folder of an input as the store that a log is read from. It
// refuses every change.
type folderStore struct{ folder source.TableFolder }

func (s folderStore) Locate(name string) string { return s.folder.Name + name }

func (s folderStore) Empty(context.Context) (bool, error) { return len(s.folder.Listed) == 0, nil }

func (s folderStore) Exists(ctx context.Context, name string) (bool, error) {
	_, err := s.folder.Object(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (s folderStore) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	// A writer may replace the pointer to the last checkpoint at any moment, and a bucket
	// serves only the version that was listed. The listing has the checkpoints too.
	if strings.HasSuffix(name, "/_last_checkpoint") {
		return nil, fs.ErrNotExist
	}
	return s.OpenAt(ctx, name, 0)
}

func (s folderStore) OpenAt(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	object, err := s.folder.Object(ctx, name)
	if err != nil {
		return nil, err
	}
	return object.Open(ctx, offset)
}

func (s folderStore) Stat(ctx context.Context, name string) (sink.ObjectInfo, error) {
	object, err := s.folder.Object(ctx, name)
	return sink.ObjectInfo{Name: name, Size: object.Size}, err
}

func (s folderStore) List(_ context.Context, folder, after string) iter.Seq2[sink.ObjectInfo, error] {
	return func(yield func(sink.ObjectInfo, error) bool) {
		for _, name := range slices.Sorted(maps.Keys(s.folder.Listed)) {
			isWanted := name > after && (folder == "" || strings.HasPrefix(name, folder+"/"))
			if isWanted && !yield(sink.ObjectInfo{Name: name, Size: s.folder.Listed[name].Size}, nil) {
				return
			}
		}
	}
}

func (folderStore) Create(context.Context, string) (sink.Upload, error) {
	return nil, errors.ErrUnsupported
}

func (folderStore) CreateNew(context.Context, string, []byte) error { return errors.ErrUnsupported }

func (folderStore) Remove(context.Context, string) error { return errors.ErrUnsupported }
