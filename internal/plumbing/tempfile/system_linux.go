package tempfile

import (
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// openNameless makes a file on dir's file system that has no name until link
// gives it one. Some file systems, such as NFS, cannot.
func openNameless(dir string, perm fs.FileMode) (*os.File, error) {
	f, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, perm)
	if err != nil {
		return nil, err
	}
	// Without /proc, link would fail only after all the work.
	if _, err := os.Stat(procPath(f)); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// link gives a nameless file a path that is not taken. The file must then be synced again:
// until that, ext4 without a journal has it on the disk as deleted, whatever its folder says.
func link(f *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, procPath(f), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

func procPath(f *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(f.Fd())) }

// preallocate gives f blocks for size more bytes at offset, and reports whether
// it may have. That takes a third off the cost of writing to ext4; other file
// systems gain nothing, or lose their compression.
func preallocate(f *os.File, offset, size int64) bool {
	if fileSystemOf(f) != unix.EXT4_SUPER_MAGIC {
		return false
	}
	// If the disk is full, the write that follows reports it.
	_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, size)
	return true
}

// startWriting has the disk begin with the content of f, and does not wait for it. The sync
// that must follow reports any failure.
func startWriting(f *os.File) { _ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) }

// openUncached opens f again, for writes that go straight to the disk. File systems other than
// these may lose their compression by that, or wait for a server at each write.
func openUncached(f *os.File) (*os.File, error) {
	if kind := fileSystemOf(f); kind != unix.EXT4_SUPER_MAGIC && kind != unix.XFS_SUPER_MAGIC {
		return nil, errors.ErrUnsupported
	}
	return os.OpenFile(procPath(f), os.O_WRONLY|unix.O_DIRECT, 0)
}

// fileSystemOf returns the number of the kind that holds f, or zero.
func fileSystemOf(f *os.File) int64 {
	var system unix.Statfs_t
	if err := unix.Fstatfs(int(f.Fd()), &system); err != nil {
		return 0
	}
	return int64(system.Type) //nolint:unconvert // Its type depends on the processor.
}
