package onlynew

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// hasWriter reports whether some process has a local file open for writing. Linux
// refuses a lease for reading on just such a file. It tells only the file's owner
// and root, so for anyone else the answer is no.
func hasWriter(place string) bool {
	file, err := os.Open(place)
	if err != nil {
		return false
	}
	defer file.Close() // That also ends the lease.
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
