package mqtt

import (
	"slices"
	"strings"

	"github.com/unnest/unnest/table"
)

// A broker may send a message once for each subscription that it matches, and the
// copies look like messages that were published twice. So the feed never has two
// subscriptions that overlap. In their place it has one that covers both:
//
//	plant/#       and  plant/+/state   become  plant/#
//	plant/+/temp  and  plant/hall/+    become  plant/+/+
//
// What that brings in beyond the user's filters is passed over.

// subscription is what a broker is asked for.
type subscription struct {
	// share is "$share/GROUP/" where the clients of a group divide the messages.
	share string
	pattern
}

func parseSubscription(text string) subscription {
	levels := strings.Split(text, "/")
	if levels[0] == "$share" && len(levels) > 2 {
		return subscription{share: "$share/" + levels[1] + "/", pattern: levels[2:]}
	}
	return subscription{pattern: levels}
}

func (s subscription) String() string { return s.share + s.pattern.String() }

// subscriptionsFor returns subscriptions that cover the filters, and do not overlap.
func subscriptionsFor(filters []filter) ([]string, error) {
	var apart []subscription
	for _, f := range filters {
		next := f.subscription
		for {
			i := slices.IndexFunc(apart, func(s subscription) bool { return overlap(s.pattern, next.pattern) })
			if i < 0 {
				break
			}
			if apart[i].share != next.share {
				return nil, table.Usagef("option `topic`: %s and %s match the same messages, so they must be in the same shared group", apart[i], next)
			}
			next.pattern = cover(apart[i].pattern, next.pattern)
			apart = slices.Delete(apart, i, i+1)
		}
		apart = append(apart, next)
	}

	var texts []string
	for _, s := range apart {
		texts = append(texts, s.String())
	}
	slices.Sort(texts)
	return texts, nil
}

// overlap reports whether some topic matches both patterns.
func overlap(a, b pattern) bool {
	if strings.HasPrefix(a[0], "$") != strings.HasPrefix(b[0], "$") {
		return false
	}
	for i := range max(len(a), len(b)) {
		switch {
		case i < len(a) && a[i] == "#", i < len(b) && b[i] == "#":
			return true
		case i == len(a) || i == len(b):
			return false
		case a[i] != b[i] && a[i] != "+" && b[i] != "+":
			return false
		}
	}
	return true
}

// cover returns the narrowest pattern that matches all that two others do, which overlap.
func cover(a, b pattern) pattern {
	var both pattern
	for i := range max(len(a), len(b)) {
		switch {
		case i == len(a) || i == len(b) || a[i] == "#" || b[i] == "#":
			return append(both, "#")
		case a[i] == b[i]:
			both = append(both, a[i])
		default:
			both = append(both, "+")
		}
	}
	return both
}

// patternsOf returns the patterns of some subscriptions.
func patternsOf(subscriptions []string) []pattern {
	var patterns []pattern
	for _, text := range subscriptions {
		patterns = append(patterns, parseSubscription(text).pattern)
	}
	return patterns
}

func anyMatches(patterns []pattern, topic string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(topic) })
}
