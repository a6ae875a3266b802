//go:build !linux

package tempfile

import (
	"errors"
	"io/fs"
	"os"
)

// Only Linux can make a file first and name it later. The hints that speed up
// writing are left to Linux too.

func openNameless(string, fs.FileMode) (*os.File, error) { return nil, errors.ErrUnsupported }

func link(*os.File, string) error { return errors.ErrUnsupported }

func preallocate(*os.File, int64, int64) bool { return false }

func startWriting(*os.File) {}

func openUncached(*os.File) (*os.File, error) { return nil, errors.ErrUnsupported }
