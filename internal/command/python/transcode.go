package python

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/govalue"
)

// A pickle is a program for a stack machine: values are pushed, and then gathered
// into the container below them. Here the stack is JSON text, in which each value
// ends in a comma, and gathering closes the text up:
//
//	EMPTY_DICT MARK "a" 1 "b" 2     {},"a",1,"b",2,
//	SETITEMS                        {"a":1,"b":2},
//
// Only what the package's pickler writes is read, which is protocol 3 without a memo.

// A value that has no JSON form becomes a list of refusalMark and the cause. No
// true decimal has the precision 0.
const (
	refusalMark  = "\x01d00000"
	refusalStart = "[" + refusalMark + ","
)

// item is an entry of the stack.
type item struct {
	// text is where it starts in the text, and code where it starts in the pickle.
	text, code int
}

// openMark is a MARK whose items have not been gathered yet.
type openMark struct {
	// height is that of the stack below it, and code is its place in the pickle.
	height, code int
}

type transcoder struct {
	code []byte
	// at is the place of the next opcode.
	at    int
	text  []byte
	stack []item

	marks []openMark
	// keeps has the values that JSON lacks wrapped up; see kept.go.
	keeps bool
}

// transcode appends a line of JSON with marks for each record of some pickled lists.
func transcode(dst, pickles []byte, keeps bool) (_ []byte, err error) {
	defer govalue.Recover(&err) // Only a broken pickle leads out of bounds.
	// The text is about as long as the pickles.
	t := &transcoder{code: pickles, text: slices.Grow(dst, len(pickles)), keeps: keeps}
	for t.at < len(t.code) {
		if t.code[t.at] == opUnicode {
			t.pushTexts()
		}
		t.step()
	}
	return escapeSurrogates(t.text, len(dst)), nil
}

// pushTexts takes the steps for a run of strings, which most opcodes are. It stops
// before one that must be wrapped.
func (t *transcoder) pushTexts() {
	const headSize = 5
	code, at, text, stack := t.code, t.at, t.text, t.stack
	for code[at] == opUnicode && code[at+headSize] != keptPrefix[0] {
		end := at + headSize + int(binary.LittleEndian.Uint32(code[at+1:]))
		stack = append(stack, item{text: len(text), code: at})
		text = append(scan.AppendQuoted(text, code[at+headSize:end]), ',')
		at = end
	}
	t.at, t.text, t.stack = at, text, stack
}

func (t *transcoder) step() {
	start := t.at
	t.at++
	switch op := t.code[start]; op {
	case opProtocol:
		t.take(len("\x03]")) // The list of records leaves no text of its own.
	case opStop:
	case opMark:
		t.marks = append(t.marks, openMark{len(t.stack), start})
	case opSetItem:
		t.addMembers(len(t.stack) - 2)
	case opSetItems:
		first, _ := t.popMark()
		t.addMembers(first)
	case opAppend:
		t.addItems(len(t.stack) - 1)
	case opAppends:
		first, _ := t.popMark()
		t.addItems(first)
	case opEmptyTuple:
		t.gatherTuple(len(t.stack), start)
	case opTuple1, opTuple2, opTuple3:
		first := len(t.stack) - 1 - int(op-opTuple1)
		t.gatherTuple(first, t.stack[first].code)
	case opTuple:
		t.gatherTuple(t.popMark())
	default:
		t.stack = append(t.stack, item{text: len(t.text), code: start})
		isJSON := t.appendValue(op)
		t.text = append(t.text, ',')
		if t.keeps && !isJSON {
			t.keepTop()
		}
	}
}

// appendValue appends what op pushes, and reports whether it would come back the same.
func (t *transcoder) appendValue(op byte) (isJSON bool) {
	switch op {
	case opUnicode:
		text := t.take(t.length())
		t.text = scan.AppendQuoted(t.text, text)
		return !isKept(text)
	case opNone:
		t.text = append(t.text, "null"...)
	case opTrue, opFalse:
		t.text = strconv.AppendBool(t.text, op == opTrue)
	case opUint8:
		t.text = strconv.AppendInt(t.text, int64(t.take(1)[0]), 10)
	case opUint16:
		t.text = strconv.AppendInt(t.text, int64(binary.LittleEndian.Uint16(t.take(2))), 10)
	case opInt32:
		t.text = strconv.AppendInt(t.text, int64(int32(binary.LittleEndian.Uint32(t.take(4)))), 10)
	case opShortLong:
		t.text = appendLongAsDigits(t.text, t.take(int(t.take(1)[0])))
	case opLong:
		t.text = appendLongAsDigits(t.text, t.take(t.length()))
	case opFloat:
		f := math.Float64frombits(binary.BigEndian.Uint64(t.take(8)))
		t.text = mark.AppendFloat(t.text, f, 64)
		return !math.IsNaN(f) && !math.IsInf(f, 0)
	case opShortBytes:
		t.text = mark.AppendBytes(t.text, t.take(int(t.take(1)[0])))
		return false
	case opBytes:
		t.text = mark.AppendBytes(t.text, t.take(t.length()))
		return false
	case opEmptyDict:
		t.text = append(t.text, "{}"...)
	case opEmptyList:
		t.text = append(t.text, "[]"...)
	case opGlobal:
		// This stands only until the class is called, as all but a user's own are.
		t.take(len(globalName(t.code[t.at:])))
		t.text = append(t.text, refusalStart+`"a class or a function is no value"]`...)
	default:
		panic(fmt.Sprintf("unknown opcode %#x in a pickle", op))
	}
	return true
}

func (t *transcoder) take(n int) []byte {
	t.at += n
	return t.code[t.at-n : t.at]
}

func (t *transcoder) length() int { return int(binary.LittleEndian.Uint32(t.take(4))) }

// globalName returns the two lines after a GLOBAL, with the module and the name.
func globalName(code []byte) []byte {
	module := bytes.IndexByte(code, '\n') + 1
	return code[:module+bytes.IndexByte(code[module:], '\n')+1]
}

// popMark returns the index of the first item above the last MARK, and the MARK's place.
func (t *transcoder) popMark() (first, code int) {
	last := t.marks[len(t.marks)-1]
	t.marks = t.marks[:len(t.marks)-1]
	return last.height, last.code
}

// end returns the place of the comma after an item.
func (t *transcoder) end(i int) int {
	if i+1 < len(t.stack) {
		return t.stack[i+1].text - 1
	}
	return len(t.text) - 1
}

// value returns the text of an item.
func (t *transcoder) value(i int) []byte { return t.text[t.stack[i].text:t.end(i)] }

// addItems moves the items from first on into the list below them.
func (t *transcoder) addItems(first int) {
	if first > 0 {
		t.closeUp(first)
		return
	}
	// They are records.
	for i := range t.stack {
		t.text[t.end(i)] = '\n'
	}
	t.stack = t.stack[:0]
}

// addMembers moves the keys and values from first on into the dict below them.
func (t *transcoder) addMembers(first int) {
	for i := first; i < len(t.stack); i += 2 {
		key := t.text[t.stack[i].text:]
		if key[0] != '"' || t.keeps && isKept(key[1:]) {
			t.respellKeys(first)
			break
		}
	}
	for i := first; i < len(t.stack); i += 2 {
		t.text[t.end(i)] = ':'
	}
	t.closeUp(first)
}

// closeUp makes the text from item first on the last entries of the container before it.
func (t *transcoder) closeUp(first int) {
	if first == len(t.stack) {
		return
	}
	start := t.stack[first].text
	entries := t.text[start : len(t.text)-1]
	closer := t.text[start-2]
	isEmpty := len(t.value(first-1)) == len("{}")
	t.text = t.text[:start-2]
	if !isEmpty {
		t.text = append(t.text, ',')
	}
	t.text = append(append(t.text, entries...), closer, ',')
	t.stack = t.stack[:first]
}

// respellKeys makes text of the keys from item first on, as json.dumps does with
// numbers, booleans and None.
func (t *transcoder) respellKeys(first int) {
	var members [][]byte
	for i := first; i < len(t.stack); i += 2 {
		key, ok := keyText(t.value(i), t.keeps)
		value := slices.Clone(t.value(i + 1))
		if !ok {
			value = []byte(refusalStart + `"a key of this type cannot name a column"]`)
		}
		members = append(members, key, value)
	}
	t.text = t.text[:t.stack[first].text]
	for i, text := range members {
		t.stack[first+i].text = len(t.text)
		t.text = append(append(t.text, text...), ',')
	}
}

// keyText returns a scalar as a string of its own.
func keyText(value []byte, keeps bool) (key []byte, ok bool) {
	if keeps && isKept(value[1:]) {
		value = plainOfKept(value)
	}
	switch {
	case len(value) == 0 || scan.OpensContainer(value[0]):
		return []byte(`"?"`), false
	case value[len(value)-1] == '"':
		return govalue.Unmark(nil, value), true
	default:
		return scan.AppendQuoted(nil, govalue.Unmark(nil, value)), true
	}
}

// gatherTuple makes a list of the items from first on, unless they are the
// arguments of a call. code is where the tuple starts in the pickle.
func (t *transcoder) gatherTuple(first, code int) {
	if t.code[t.at] == opReduce {
		t.at++
		t.call(first)
		return
	}
	start := len(t.text)
	if first < len(t.stack) {
		start = t.stack[first].text
		t.text = t.text[:len(t.text)-1]
	}
	t.text = append(slices.Insert(t.text, start, '['), ']', ',')
	t.stack = append(t.stack[:first], item{text: start, code: code})
	if t.keeps {
		t.keepTop()
	}
}

// call replaces a class and its arguments, which start at item first, by the value
// that they stand for. The package's own classes say what that is; see its _values.py.
func (t *transcoder) call(first int) {
	class := t.stack[first-1]
	argument := []byte("\x01b\"\"") // Only an empty bytearray has none.
	if first < len(t.stack) {
		argument = t.value(first)
	}
	// The class's text is longer than any prefix, so none reaches the argument.
	text := t.text[:class.text]
	isJSON := false
	switch string(globalName(t.code[class.code+1:])) {
	case "unnest._values\nTime\n":
		text = append(append(text, mark.Byte, mark.Time), argument...)
	case "unnest._values\nNumber\n":
		text = appendDecimalOfText(text, govalue.Unquote(argument))
	case "unnest._values\nRefused\n":
		text = append(append(append(text, refusalStart...), argument...), ']')
	case "unnest._values\nSame\n":
		text = append(text, argument...)
		isJSON = true
	default: // It is Kept, a set or a bytearray.
		text = append(text, argument...)
	}
	text = append(text, ',')
	t.text = text
	t.stack = t.stack[:first]
	if t.keeps && !isJSON {
		t.keepTop()
	}
}

// appendDecimalOfText appends a finite Decimal as Python spells it.
func appendDecimalOfText(dst, text []byte) []byte {
	const mostMarked = 99
	scale := min(literal.ParseNumber(text).Decimals, mostMarked)
	// The parser raises the precision to what the number needs.
	return append(mark.AppendDecimal(dst, max(scale, 1), scale), text...)
}

// escapeSurrogates replaces the halves of characters in text[from:], which Python
// encodes as if they were whole, by escapes. The parser then counts them.
func escapeSurrogates(text []byte, from int) []byte {
	const lead, leastSecond = 0xed, 0xa0
	if bytes.IndexByte(text[from:], lead) < 0 {
		return text
	}
	rest := slices.Clone(text[from:])
	text = text[:from]
	for i := 0; i < len(rest); i++ {
		if rest[i] != lead || rest[i+1] < leastSecond {
			text = append(text, rest[i])
			continue
		}
		text = fmt.Appendf(text, `\ud%03x`, int(rest[i+1]&0x3f)<<6|int(rest[i+2]&0x3f))
		i += 2
	}
	return text
}
