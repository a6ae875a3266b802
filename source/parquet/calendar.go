package parquet

import (
	"fmt"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/source/internal/value"
)

// Parquet counts days in the Gregorian calendar, however early they are. Spark 2,
// later releases in their LEGACY mode, and Hive count those before 1582-10-15 in
// the Julian calendar, so that 0001-01-01 would be read as 0000-12-30.
//
// Spark's legacy times before 1900 are also shifted by up to some hours, because
// the two libraries of Java disagree on the offsets of time zones then. The shift
// depends on the zone tables of the writer, so it is undone only for UTC.

// The keys of a footer that tell its calendar.
const (
	sparkVersionKey     = "org.apache.spark.version"
	sparkLegacyKey      = "org.apache.spark.legacyDateTime"
	sparkLegacyInt96Key = "org.apache.spark.legacyINT96"
	sparkZoneKey        = "org.apache.spark.timeZone"
	hiveGregorianKey    = "writer.date.proleptic"
)

const (
	secondsPerDay = 24 * 60 * 60
	// firstGregorianDay is 1582-10-15, in days since 1970.
	firstGregorianDay = -141427
	// firstAgreedSecond is the start of 1900 in UTC, in seconds since 1970. From
	// then on a legacy time is the same as any other, in every zone.
	firstAgreedSecond = -2208988800
)

// calendar is how a writer has counted early dates or times.
type calendar uint8

const (
	gregorian calendar = iota
	legacy
	// unknown is that of a file which has Spark's schema but not its version. Early
	// releases of Spark write such files, and so may programs that imitate later ones.
	unknown
)

// sparkCalendar follows Spark's own reader: a file is legacy if it has the key,
// or if it is from before the release 3.minor, which began to set that key.
func (keys footerKeys) sparkCalendar(legacyKey string, minor int) calendar {
	version := make([]int, 2)
	_, err := fmt.Sscanf(keys[sparkVersionKey], "%d.%d", &version[0], &version[1])
	_, hasKey := keys[legacyKey]
	_, hasSchema := keys[sparkSchemaKey]
	switch {
	case hasKey, err == nil && slices.Compare(version, []int{3, minor}) < 0:
		return legacy
	case err != nil && hasSchema:
		return unknown
	}
	return gregorian
}

// applyCalendar makes the columns of a legacy file give the dates that their
// writer meant, or refuse those that cannot be known.
func (s *schema) applyCalendar(keys footerKeys) {
	times, int96Times := keys.sparkCalendar(sparkLegacyKey, 0), keys.sparkCalendar(sparkLegacyInt96Key, 1)
	dates := times
	if keys[hiveGregorianKey] == "false" {
		dates = legacy
	}
	zone := keys[sparkZoneKey]
	for _, l := range s.leaves {
		switch t := l.logical.(type) {
		case *format.DateType:
			if dates != gregorian && l.isInteger() {
				l.renderIntegers(func(dst []byte, days int64) []byte { return value.AppendDate(dst, l.rebaseDate(days, dates)) })
			}
		case *format.TimestampType:
			// Spark writes times without a zone in the Gregorian calendar in every mode.
			if times != gregorian && l.isInteger() && t.IsAdjustedToUTC && t.Unit.Value != nil {
				unit := t.Unit.Value.Duration()
				l.renderIntegers(func(dst []byte, n int64) []byte {
					seconds, rest := value.FloorDivide(n, int64(time.Second/unit))
					return mark.AppendInstant(dst, l.rebaseTime(time.Unix(seconds, rest*int64(unit)), times, zone))
				})
			}
		}
		if int96Times != gregorian && l.physical == format.Int96 {
			l.renderAs(func(dst, raw []byte) []byte {
				return mark.AppendTimestamp(dst, l.rebaseTime(int96Time(raw), int96Times, zone))
			})
		}
	}
}

const rewriteAdvice = "read the file with Spark 3.1 or later, and write it again with " +
	"spark.sql.parquet.datetimeRebaseModeInWrite and spark.sql.parquet.int96RebaseModeInWrite set to CORRECTED"

func (l *leaf) rebaseDate(days int64, c calendar) int64 {
	if days < firstGregorianDay && c == unknown {
		l.refuse("has a date before 1582-10-15, and the file does not say which of its calendars Spark used; " + rewriteAdvice)
	}
	return fromJulian(days)
}

// utcNames lists the names that Java has for UTC.
var utcNames = []string{"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00", "UCT", "Etc/UCT", "Universal", "Etc/Universal", "Zulu", "Etc/Zulu"}

func (l *leaf) rebaseTime(t time.Time, c calendar, zone string) time.Time {
	if t.Unix() >= firstAgreedSecond {
		return t
	}
	if c == unknown || !slices.Contains(utcNames, zone) {
		l.refuse("has a time before 1900, which Spark's legacy calendar shifts by an amount that the file does not tell; " + rewriteAdvice)
	}
	days, seconds := value.FloorDivide(t.Unix(), secondsPerDay)
	return time.Unix(fromJulian(days)*secondsPerDay+seconds, int64(t.Nanosecond()))
}

// fromJulian returns the day whose Gregorian date is spelled as the legacy date
// of days is. A February 29 that only the Julian calendar has becomes March 1, as
// it does in Spark.
func fromJulian(days int64) int64 {
	if days >= firstGregorianDay {
		return days
	}
	// Years are counted from March 1, so that a leap day is the last of its year.
	const (
		marchOfYearZero  = -719470
		daysPerFourYears = 4*365 + 1
	)
	cycles, dayOfCycle := value.FloorDivide(days-marchOfYearZero, daysPerFourYears)
	yearOfCycle := min(dayOfCycle/365, 3)
	dayOfYear := dayOfCycle - 365*yearOfCycle
	date := time.Date(int(4*cycles+yearOfCycle), time.March, 1+int(dayOfYear), 0, 0, 0, 0, time.UTC)
	return date.Unix() / secondsPerDay
}
