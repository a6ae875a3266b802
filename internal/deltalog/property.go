package deltalog

import (
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
	// forever is the retention time of a table that keeps everything.
	forever = time.Duration(math.MaxInt64)
)

func (s *Snapshot) isOn(property string) bool {
	return strings.EqualFold(s.Metadata.Configuration[property], "true")
}

func (s *Snapshot) isOff(property string) bool {
	return strings.EqualFold(s.Metadata.Configuration[property], "false")
}

// FileRetention is how long a removed file must stay, for the readers of earlier versions.
func (s *Snapshot) FileRetention() time.Duration {
	return s.duration("delta.deletedFileRetentionDuration", 7*day)
}

// logRetention is how long a commit must stay in the log.
func (s *Snapshot) logRetention() time.Duration {
	if s.isOff("delta.enableExpiredLogCleanup") {
		return forever
	}
	return s.duration("delta.logRetentionDuration", 30*day)
}

var units = map[string]time.Duration{
	"nanosecond": time.Nanosecond, "microsecond": time.Microsecond, "millisecond": time.Millisecond,
	"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day, "week": 7 * day,
}

// duration reads a property such as "interval 1 day 12 hours". One that it does not
// understand lasts for ever, so that nothing is deleted too soon.
func (s *Snapshot) duration(property string, byDefault time.Duration) time.Duration {
	text, isSet := s.Metadata.Configuration[property]
	if !isSet {
		return byDefault
	}
	words := strings.Fields(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "interval"))
	if len(words) == 0 || len(words)%2 != 0 {
		return forever
	}
	var total time.Duration
	for i := 0; i < len(words); i += 2 {
		count, err := strconv.ParseInt(words[i], 10, 64)
		unit := units[strings.TrimSuffix(words[i+1], "s")]
		if err != nil || unit == 0 || count < 0 || count > int64((forever-total)/unit) {
			return forever
		}
		total += time.Duration(count) * unit
	}
	return total
}

// IndexedColumns is how many of a table's first columns get statistics.
func (m *Metadata) IndexedColumns() int {
	count, err := strconv.Atoi(m.Configuration["delta.dataSkippingNumIndexedCols"])
	switch {
	case count < 0, m.Configuration["delta.dataSkippingStatsColumns"] != "":
		return math.MaxInt
	case err != nil:
		return 32
	default:
		return count
	}
}

// checkpointInterval is the number of commits between two checkpoints. Unless the
// table sets it, it grows with their size, which keeps their cost for each commit small.
func (s *Snapshot) checkpointInterval() int64 {
	interval, err := strconv.ParseInt(s.Metadata.Configuration["delta.checkpointInterval"], 10, 64)
	if err == nil && interval > 0 {
		return interval
	}
	// Tombstones are copied as they are, and so cost far less than files.
	weight := int64(len(s.files))/500 + s.checkpoint.tombstoneCount()/50_000
	return 10 * min(1+weight, 10)
}
