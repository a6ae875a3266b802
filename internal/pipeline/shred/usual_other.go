//go:build !amd64 || purego

package shred

const hasUsualLoop = false

func usualLoop(_ *parser, _ *node, pos int, _ uint64, _ []zipCursor) (last *node, end, taken int) {
	return nil, pos, 0
}
