package parts

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// Store is what [CheckStored] needs of a sink.Store.
type Store interface {
	Locate(name string) string
	Exists(ctx context.Context, name string) (bool, error)
}

// CheckStored fails if any of the files is missing, as it is where the writers do not
// share the store. It asks for many at once, since each call only waits for an answer.
func CheckStored(ctx context.Context, store Store, files []string) error {
	const atOnce = 64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, file := range files {
		group.Go(func() error {
			found, err := store.Exists(ctx, file)
			if err == nil && !found {
				return fmt.Errorf("%s is missing; all machines must write to the same storage", store.Locate(file))
			}
			return err
		})
	}
	return group.Wait()
}
