package mqtt

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/table"
)

// The columns that every message gets.
const (
	topicColumn    = "_topic"
	receivedColumn = "_received_at"
)

// pattern is a topic filter as MQTT has it, level by level. + stands for any one
// level, and # for the rest, which may be no level at all.
type pattern []string

func (p pattern) String() string { return strings.Join(p, "/") }

func isWildcard(level string) bool { return level == "+" || level == "#" }

func (p pattern) matches(topic string) bool {
	// A broker's own topics, such as $SYS, must be asked for by name.
	if strings.HasPrefix(topic, "$") && isWildcard(p[0]) {
		return false
	}
	hasMore := true
	for _, wanted := range p {
		if wanted == "#" {
			return true
		}
		if !hasMore {
			return false
		}
		var level string
		level, topic, hasMore = strings.Cut(topic, "/")
		if wanted != "+" && wanted != level {
			return false
		}
	}
	return !hasMore
}

// filter is one of the user's topic filters.
type filter struct {
	subscription
	// table is empty for the root table.
	table string
	// columns has, for each level, the name of its column or nothing.
	columns []string
}

// parseFilter reads [TABLE=]FILTER.
func parseFilter(text string) (filter, error) {
	refuse := func(reason string) (filter, error) {
		return filter{}, table.Usagef("option `topic` %q: %s", text, reason)
	}
	var f filter
	rest := text
	if name, after, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(name, "/+#{$") {
		f.table, rest = name, after
	}
	const longest = 65535
	if rest == "" || len(rest) > longest || !utf8.ValidString(rest) || strings.ContainsRune(rest, 0) {
		return refuse("a filter is text of 1 to 65,535 bytes")
	}

	f.subscription = parseSubscription(rest)
	f.columns = make([]string, len(f.pattern))
	for i, level := range f.pattern {
		name, isNamed := cutBraces(level)
		switch {
		case isNamed && (name == topicColumn || name == receivedColumn || slices.Contains(f.columns, name)):
			return refuse("two columns would have the name " + name)
		case isNamed:
			f.columns[i] = name
			f.pattern[i] = "+"
		case level == "#" && i < len(f.pattern)-1:
			return refuse("# must be the last level")
		case !isWildcard(level) && strings.ContainsAny(level, "+#{}"):
			return refuse("+, # and {NAME} must each be a whole level")
		}
	}
	return f, nil
}

func cutBraces(level string) (name string, ok bool) {
	name, opens := strings.CutPrefix(level, "{")
	name, closes := strings.CutSuffix(name, "}")
	return name, opens && closes && name != "" && !strings.ContainsAny(name, "{}")
}

func parseFilters(texts []string) ([]filter, error) {
	filters := make([]filter, len(texts))
	for i, text := range texts {
		var err error
		filters[i], err = parseFilter(text)
		if err != nil {
			return nil, err
		}
	}
	return filters, nil
}

// firstMatch returns the first filter that a topic matches, or nil.
func firstMatch(filters []filter, topic string) *filter {
	for i := range filters {
		if filters[i].matches(topic) {
			return &filters[i]
		}
	}
	return nil
}

// appendColumns appends the named levels of a topic that f matches.
func (f *filter) appendColumns(fields []feed.Field, topic string) []feed.Field {
	for _, name := range f.columns {
		var level string
		level, topic, _ = strings.Cut(topic, "/")
		if name != "" {
			fields = append(fields, feed.Text(name, level))
		}
	}
	return fields
}
