package literal

import (
	"time"

	"github.com/unnest/unnest/internal/data/swar"
)

const (
	dateLen = len("2006-01-02")
	timeLen = len("2006-01-02T15:04:05")
)

// Where the fields of 2006-01-02T15:04:05 start. Each has two digits, and from
// the month on each has a separator before it.
const (
	centuryAt = 0
	yearAt    = 2
	monthAt   = 5
	dayAt     = 8
	hourAt    = 11
	minuteAt  = 14
	secondAt  = 17
)

// twoDigits returns the value of the two digits from at on, or 100 if they are
// none. That is too much for any field, so a check of its range finds both faults.
func twoDigits(text []byte, at int) int {
	tens, units := text[at]-'0', text[at+1]-'0'
	if tens > 9 || units > 9 {
		return 100
	}
	return int(tens)*10 + int(units)
}

// monthDays holds the most days of each month, from 1 on.
var monthDays = [...]int{0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// ClassifyText returns the class of a valid date, or of an RFC 3339 time that is
// no finer than microseconds, from the year 1 on. Anything else is [Text].
func ClassifyText(text []byte) Class {
	if len(text) < dateLen || text[monthAt-1] != '-' || text[dayAt-1] != '-' {
		return Text
	}
	century, year := twoDigits(text, centuryAt), twoDigits(text, yearAt)
	if century > 99 || year > 99 || century+year == 0 {
		return Text
	}
	month, day := twoDigits(text, monthAt), twoDigits(text, dayAt)
	if month > 12 || day < 1 || day > monthDays[month] {
		return Text
	}
	if month == 2 && day == 29 && !isLeapYear(century, year) {
		return Text
	}
	if len(text) == dateLen {
		return Date
	}

	if len(text) < timeLen || text[minuteAt-1] != ':' || text[secondAt-1] != ':' {
		return Text
	}
	if c := text[dateLen]; c != 'T' && c != 't' && c != ' ' {
		return Text
	}
	if twoDigits(text, hourAt) > 23 || twoDigits(text, minuteAt) > 59 || twoDigits(text, secondAt) > 59 {
		return Text
	}
	_, zone, ok := cutFraction(text[timeLen:])
	if !ok {
		return Text
	}
	switch string(zone) {
	case "":
		return LocalTime
	case "Z", "z", "+00:00", "-00:00":
		return UTCTime
	}
	if !isOffset(zone) {
		return Text
	}
	// In UTC it must still have a year of four digits.
	if year := time.UnixMicro(Micros(text)).UTC().Year(); year < 1 || year > 9999 {
		return Text
	}
	return OffsetTime
}

func isLeapYear(century, year int) bool {
	if year == 0 {
		return century%4 == 0
	}
	return year%4 == 0
}

// isOffset reports whether zone is an offset from UTC such as +02:00.
func isOffset(zone []byte) bool {
	if len(zone) != len("+02:00") || zone[3] != ':' {
		return false
	}
	signed := zone[0] == '+' || zone[0] == '-'
	return signed && twoDigits(zone, 1) <= 23 && twoDigits(zone, 4) <= 59
}

// cutFraction reads the fraction of a second that rest may start with, and
// returns what follows it. Digits past the sixth must be zeros.
func cutFraction(rest []byte) (micros int, zone []byte, ok bool) {
	if len(rest) == 0 || rest[0] != '.' {
		return 0, rest, true
	}
	microsOfDigit := [...]int{1: 100000, 10000, 1000, 100, 10, 1}
	i := 1
	for ; i < len(rest) && '0' <= rest[i] && rest[i] <= '9'; i++ {
		if i < len(microsOfDigit) {
			micros += int(rest[i]-'0') * microsOfDigit[i]
		} else if rest[i] != '0' {
			return 0, nil, false
		}
	}
	return micros, rest[i:], i > 1
}

// digitPairs returns a word in whose bytes stand the numbers that each digit of text forms
// with the next. A byte that is no digit spoils only the two pairs that it is in.
func digitPairs(text uint64) uint64 {
	digits := text & 0x0f0f0f0f0f0f0f0f
	return 10*digits + digits>>8
}

// Days returns the days since 1970 of the valid date that text starts with.
func Days(text []byte) int32 {
	pairs := digitPairs(swar.Load(text))
	year := uint32(byte(pairs>>(8*centuryAt)))*100 + uint32(byte(pairs>>(8*yearAt)))
	month := uint32(byte(pairs >> (8 * monthAt)))
	day := int32(text[dayAt]&0xf)*10 + int32(text[dayAt+1]&0xf)
	// Years are counted from March, so that a leap day is the last of its year.
	// The months then follow a pattern in which every five have 153 days.
	if month <= 2 {
		year--
		month += 12
	}
	beforeYear := 365*year + year/4 - year/100 + year/400
	beforeMonth := (153*(month-3) + 2) / 5
	const epoch = 719469 // what the sum comes to for 1970-01-01
	return int32(beforeYear+beforeMonth) + day - epoch
}

// Micros returns the microseconds since 1970 of a text that [ClassifyText]
// takes for a date or time.
func Micros(text []byte) int64 {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	seconds := int64(Days(text)) * day
	if len(text) == dateLen {
		return seconds * 1e6
	}
	clock := digitPairs(swar.Load(text[hourAt:]))
	seconds += int64(byte(clock))*hour + int64(byte(clock>>(8*(minuteAt-hourAt))))*minute + int64(byte(clock>>(8*(secondAt-hourAt))))
	if len(text) <= timeLen+len("Z") {
		return seconds * 1e6
	}
	micros, zone, _ := cutFraction(text[timeLen:])
	if len(zone) > len("Z") {
		offset := int64(twoDigits(zone, 1)*hour + twoDigits(zone, 4)*minute)
		if zone[0] == '-' {
			offset = -offset
		}
		seconds -= offset
	}
	return seconds*1e6 + int64(micros)
}

// AppendTime appends t in the canonical form of class Date, LocalTime or
// UTCTime, without trailing zeros in its seconds.
func AppendTime(dst []byte, t time.Time, class Class) []byte {
	if class == Date {
		return appendDate(dst, t)
	}
	dst = appendDateTime(dst, t.UTC())
	if class == LocalTime {
		return dst
	}
	return append(dst, 'Z')
}

// appendDate appends the date of t. It and [appendDateTime] do so by hand because sources
// render a time for each row, and package time takes several times as long.
func appendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 || year > 9999 {
		return t.AppendFormat(dst, time.DateOnly)
	}
	dst = appendPair(appendPair(dst, year/100), year%100)
	dst = appendPair(append(dst, '-'), int(month))
	return appendPair(append(dst, '-'), day)
}

// appendDateTime appends t without a zone.
func appendDateTime(dst []byte, t time.Time) []byte {
	hour, minute, second := t.Clock()
	dst = appendPair(append(appendDate(dst, t), 'T'), hour)
	dst = appendPair(append(dst, ':'), minute)
	dst = appendPair(append(dst, ':'), second)
	nanos := t.Nanosecond()
	if nanos == 0 {
		return dst
	}
	micros := nanos / 1000
	dst = appendPair(append(dst, '.'), micros/10000)
	dst = appendPair(appendPair(dst, micros/100%100), micros%100)
	if nanos%1000 != 0 {
		dst = append(appendPair(dst, nanos%1000/10), byte('0'+nanos%10))
	}
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// appendPair appends a number below 100 as two digits.
func appendPair(dst []byte, n int) []byte {
	return append(dst, byte('0'+uint(n)/10), byte('0'+uint(n)%10))
}
