package delta

import (
	"context"

	"github.com/unnest/unnest/table"
)

// Merge fails, as the files of a Delta table are not searched for keys.
func (*lake) Merge(ctx context.Context, m *table.Merge) (table.Merged, []table.Note, error) {
	return table.Stateless{}.Merge(ctx, m)
}
