//go:build !amd64 || purego

package shred

const hasUsualLoop = false

func usualLoop(_ *parser, _ *node, pos int, _ uint64) (last *node, end int) { return nil, pos }
