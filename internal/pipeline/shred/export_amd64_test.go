//go:build !purego

package shred

// WithoutUsualLoop calls do while all parsing is done in Go.
func WithoutUsualLoop(do func()) {
	before := hasUsualLoop
	hasUsualLoop = false
	defer func() { hasUsualLoop = before }()
	do()
}
