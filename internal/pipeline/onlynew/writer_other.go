//go:build !linux

package onlynew

// hasWriter leaves a writer to be noticed by what it adds.
func hasWriter(string) bool { return false }
