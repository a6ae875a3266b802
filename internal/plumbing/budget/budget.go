// Package budget tells how much memory there is: for a process in a container, and for
// the writer of a table.
package budget

import "context"

type writerKey struct{}

// ForWriter returns a context that allows a table's writer about so many bytes. It
// reaches the format through whatever sinks and wrappers lie between.
func ForWriter(ctx context.Context, bytes int64) context.Context {
	return context.WithValue(ctx, writerKey{}, bytes)
}

// OfWriter returns what [ForWriter] has allowed, or [Unlimited].
func OfWriter(ctx context.Context) int64 {
	bytes, ok := ctx.Value(writerKey{}).(int64)
	if !ok {
		return Unlimited
	}
	return bytes
}
