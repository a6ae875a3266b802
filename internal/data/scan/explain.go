package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/data/mark"
)

// The causes that do not come from the grammar.
var (
	ErrTooDeep  = fmt.Errorf("nesting goes past the limit of %d levels", MaxDepth)
	ErrEncoding = errors.New("text is not valid UTF-8; name its encoding with option `encoding`")
	ErrCutOff   = errors.New("unexpected end of the text, in the middle of a value")
)

// Fault is the place and cause of a refusal.
type Fault struct {
	Offset int
	Path   string
	Err    error
}

// Explain finds the first fault in the value that text starts with. If there is
// none, Err is nil and Offset is the end of the value. marks says whether the
// text may hold them.
//
// It lets package jsontext read the text, which words its errors well.
func Explain(text []byte, marks bool) Fault {
	// The decoder sees only valid UTF-8. It must still allow invalid UTF-8, as
	// that is what it takes a lone surrogate for.
	valid := text[:validPrefix(text)]
	decoder := jsontext.NewDecoder(bytes.NewBuffer(standard(valid, marks)),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		_, err := decoder.ReadToken()
		ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case ended && len(valid) < len(text):
			return Fault{Offset: len(valid), Path: pathOf(decoder), Err: ErrEncoding}
		case ended:
			return Fault{Offset: len(bytes.TrimRight(text, WhiteSpace)), Path: pathOf(decoder), Err: ErrCutOff}
		case isSyntax:
			cause := reword(syntax, valid, decoder.StackDepth() > 0)
			return Fault{Offset: int(syntax.ByteOffset), Path: pathOf(decoder), Err: cause}
		case decoder.StackDepth() > MaxDepth:
			return Fault{Offset: int(decoder.InputOffset()) - 1, Err: ErrTooDeep}
		case decoder.StackDepth() == 0:
			return Fault{Offset: int(decoder.InputOffset())}
		}
	}
}

// reword returns the cause of a syntax error in text, and names some common
// mistakes better than the decoder does.
func reword(syntax *jsontext.SyntacticError, text []byte, inContainer bool) error {
	at := int(syntax.ByteOffset)
	if !inContainer && StartsFence(text[at:]) {
		return ErrFence
	}
	if rest, ok := bytes.CutPrefix(text[at:], []byte(",")); ok && inContainer {
		rest = bytes.TrimLeft(rest, WhiteSpace)
		if len(rest) > 0 && ClosesContainer(rest[0]) {
			return fmt.Errorf("invalid trailing comma before '%c'", rest[0])
		}
	}
	if text[min(at, len(text)-1)] == 0 {
		return fmt.Errorf("%w; if this is UTF-16, name it with option `encoding`", syntax.Err)
	}
	return syntax.Err
}

// validPrefix counts the bytes at the start of text that are valid UTF-8.
func validPrefix(text []byte) int {
	if utf8.Valid(text) {
		return len(text)
	}
	at := 0
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

// standard returns a copy of text that is standard JSON wherever this package
// accepts it. Marks and separators become spaces, and NaN and the infinities become empty
// strings, so that every offset stays the same.
func standard(text []byte, marks bool) []byte {
	out := Terminate(bytes.Clone(text))
	t := Of(out)
	blank := func(start, end int, with string) {
		if end != Refused {
			copy(out[start:end], with+strings.Repeat(" ", end-start))
		}
	}
	for p := 0; p < len(out); {
		end := Refused
		switch c := out[p]; {
		case c == '"':
			end, _ = t.String(p)
			if end == Refused {
				return out
			}
		case c == recordSeparator:
			out[p] = ' '
		case c == mark.Byte && marks:
			end = t.Mark(p)
			blank(p, end, "")
		case (c == 'N' || c == 'I' || c == '-') && valueMayStart(out, p):
			end = t.Literal(p)
			blank(p, end, `""`)
		}
		p = max(p+1, end)
	}
	return out
}

// valueMayStart reports whether the byte before p can stand before a value.
func valueMayStart(text []byte, p int) bool {
	return p == 0 || strings.IndexByte("[:,"+WhiteSpace, text[p-1]) >= 0
}

// pathOf spells the path at which the decoder stands.
func pathOf(decoder *jsontext.Decoder) string {
	const longest = 200
	var path []byte
	level := 0
	for token := range decoder.StackPointer().Tokens() {
		level++
		step := jq.Step{Key: token}
		if kind, _ := decoder.StackIndex(level); kind == '[' {
			index, _ := strconv.Atoi(token)
			step = jq.Step{Kind: jq.Index, Index: index}
		}
		path = step.Append(path)
	}
	return Printable(path, longest)
}
