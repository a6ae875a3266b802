package tempfile

import (
	"errors"
	"runtime"
	"syscall"
)

// IsDiskFull reports whether err says that a disk or a quota has no room left.
func IsDiskFull(err error) bool {
	const windowsDiskFull = syscall.Errno(112)
	if runtime.GOOS == "windows" {
		return errors.Is(err, windowsDiskFull)
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
