// Package budget tells how much memory there is for a process in a container and for
// the writer of a table, and how many threads for the reader of an input.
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

type readerKey struct{}

// ForReader returns a context that allows an input's reader so many threads.
func ForReader(ctx context.Context, threads int) context.Context {
	return context.WithValue(ctx, readerKey{}, threads)
}

// OfReader returns what [ForReader] has allowed, or 1.
func OfReader(ctx context.Context) int {
	threads, _ := ctx.Value(readerKey{}).(int)
	return max(1, threads)
}
