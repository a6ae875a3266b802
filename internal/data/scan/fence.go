package scan

import (
	"bytes"
	"errors"
)

// ErrFence is the cause for data that was copied together with its Markdown.
var ErrFence = errors.New("this is a code fence of Markdown; remove the lines that start with ``` around the data")

// StartsFence reports whether text starts with a code fence of Markdown.
func StartsFence(text []byte) bool { return bytes.HasPrefix(text, []byte("```")) }
