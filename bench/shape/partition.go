package shape

import (
	"bytes"
	"time"
)

// scatterOverYear moves a record of [Narrow] to one of 365 days, in no order.
func scatterOverYear(dst, record []byte, n int) []byte {
	const days, stride = 365, 2_654_435_761 // The high bits of the multiples of this stride look random.
	day := uint64(uint32(n*stride)) * days >> 32
	before, after, _ := bytes.Cut(record, []byte(`"createdAt":"`))
	dst = append(dst, record[:len(before)+len(`"createdAt":"`)]...)
	dst = time.Date(2031, time.January, 1+int(day), 0, 0, 0, 0, time.UTC).AppendFormat(dst, time.DateOnly)
	return append(dst, after[len(time.DateOnly):]...)
}
