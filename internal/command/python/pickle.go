package python

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
)

// The opcodes of pickles, as Python's module pickletools describes them.
const (
	opProtocol   = 0x80
	opStop       = '.'
	opMark       = '('
	opPop        = '0'
	opNone       = 'N'
	opTrue       = 0x88
	opFalse      = 0x89
	opUint8      = 'K'
	opUint16     = 'M'
	opInt32      = 'J'
	opShortLong  = 0x8a
	opLong       = 0x8b
	opFloat      = 'G'
	opUnicode    = 'X'
	opShortBytes = 'C'
	opBytes      = 'B'
	opEmptyList  = ']'
	opAppend     = 'a'
	opAppends    = 'e'
	opEmptyDict  = '}'
	opSetItem    = 's'
	opSetItems   = 'u'
	opEmptyTuple = ')'
	opTuple      = 't'
	opTuple1     = 0x85
	opTuple2     = 0x86
	opTuple3     = 0x87
	opGlobal     = 'c'
	opReduce     = 'R'
	opPut        = 'r'
	opGet        = 'j'
)

// global is something in Python that values are made with. Its number is its place in the memo.
type global int

const (
	globalDecimal global = iota
	globalDate
	globalDatetime
	globalUTC
	globalCount
)

var globalNames = [globalCount]string{"decimal\nDecimal\n", "datetime\ndate\n", "datetime\ndatetime\n", "datetime\ntimezone.utc\n"}

// pickler writes one pickle at a time.
type pickler struct {
	code []byte
	// remembered tells which globals are in the memo.
	remembered [globalCount]bool
}

func (p *pickler) start() {
	const dottedNames = 4 // This protocol is the first that can name timezone.utc.
	*p = pickler{code: append(p.code[:0], opProtocol, dottedNames)}
}

func (p *pickler) op(ops ...byte) { p.code = append(p.code, ops...) }

func (p *pickler) opWith(op byte, n int) {
	p.code = binary.LittleEndian.AppendUint32(append(p.code, op), uint32(n))
}

func (p *pickler) sized(op byte, data []byte) {
	p.opWith(op, len(data))
	p.code = append(p.code, data...)
}

func (p *pickler) global(g global) {
	if p.remembered[g] {
		p.opWith(opGet, int(g))
		return
	}
	p.remembered[g] = true
	p.code = append(append(p.code, opGlobal), globalNames[g]...)
	p.opWith(opPut, int(g))
}

func (p *pickler) bool(b bool) {
	if b {
		p.op(opTrue)
	} else {
		p.op(opFalse)
	}
}

func (p *pickler) int(n int64) {
	if n == int64(int32(n)) {
		p.opWith(opInt32, int(n))
		return
	}
	p.code = binary.LittleEndian.AppendUint64(append(p.code, opShortLong, 8), uint64(n))
}

// digits writes an integer of any size.
func (p *pickler) digits(text []byte) {
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		p.int(n)
		return
	}
	n, _ := new(big.Int).SetString(string(text), 10) // The engine has checked the text.
	size := n.BitLen()/8 + 1
	if n.Sign() < 0 {
		n.Add(n, powerOf256(size))
	}
	twosComplement := n.FillBytes(make([]byte, size))
	slices.Reverse(twosComplement)
	p.sized(opLong, twosComplement)
}

// appendLongAsDigits appends an integer that is given in two's complement, lowest byte first.
func appendLongAsDigits(dst, long []byte) []byte {
	const wordSize = 8
	if len(long) <= wordSize {
		var word [wordSize]byte
		copy(word[wordSize-len(long):], long)
		// The shift spreads the sign.
		return strconv.AppendInt(dst, int64(binary.LittleEndian.Uint64(word[:]))>>(8*(wordSize-len(long))), 10)
	}
	highestFirst := slices.Clone(long)
	slices.Reverse(highestFirst)
	n := new(big.Int).SetBytes(highestFirst)
	if int8(highestFirst[0]) < 0 {
		n.Sub(n, powerOf256(len(long)))
	}
	return n.Append(dst, 10)
}

func powerOf256(exponent int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*exponent)) }

func (p *pickler) float(f float64) {
	p.code = binary.BigEndian.AppendUint64(append(p.code, opFloat), math.Float64bits(f))
}

func (p *pickler) decimal(text []byte) {
	p.global(globalDecimal)
	p.sized(opUnicode, text)
	p.op(opTuple1, opReduce)
}

// date and datetime write the bytes that Python's own pickles make those from.
func (p *pickler) date(t time.Time) {
	year, month, day := t.Date()
	p.global(globalDate)
	p.op(opShortBytes, 4, byte(year>>8), byte(year), byte(month), byte(day), opTuple1, opReduce)
}

func (p *pickler) datetime(t time.Time, inUTC bool) {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	micros := t.Nanosecond() / 1000
	p.global(globalDatetime)
	p.op(opShortBytes, 10, byte(year>>8), byte(year), byte(month), byte(day))
	p.op(byte(hour), byte(minute), byte(second), byte(micros>>16), byte(micros>>8), byte(micros))
	if inUTC {
		p.global(globalUTC)
		p.op(opTuple2, opReduce)
	} else {
		p.op(opTuple1, opReduce)
	}
}
