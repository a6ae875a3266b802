package plan

import (
	"strings"

	"github.com/unnest/unnest/internal/data/jq"
)

// A broker's message has metadata, such as its topic, which joins each of its
// records. A value of it keeps its name, even where the payload has a member of
// that name: the member then gets another column, and is not the one that a key or
// a schema means by it.

// MetadataPath returns the path of the column for the metadata of that name.
func MetadataPath(name string) string { return "$" + name }

// topicPath returns the path of the root table for the messages that name it.
func topicPath(table string) string { return "$table=" + table }

// IsTopicPath reports whether a table's path is that of one which messages have
// named, or of a table below one.
func IsTopicPath(path string) bool { return strings.HasPrefix(path, topicPath("")) }

// becomeMetadata makes s the site of the metadata of that name.
func (s *Site) becomeMetadata(name string) {
	p := s.plan
	s.Path = MetadataPath(name)
	s.parts = []namePart{{text: name}}
	s.Depth = 1
	s.Raw = name
	s.Name = name
	s.Override = noPattern
	s.Fixed = true
	s.Generated = true

	// A name without the underscore is the user's own choice, so a rule or a rename
	// with that name is meant for the payload. No wildcard reaches any metadata.
	isBuiltIn := strings.HasPrefix(name, "_")
	if b := p.paths.next[jq.Step{Key: name}]; b != nil && isBuiltIn {
		s.Place = Place{branches: []*branch{b}}
	}
	s.findTarget(nil)
	if pattern, renamed := p.names.renames[name]; renamed && isBuiltIn {
		s.rename(pattern)
	} else if s.target.rename != noPattern {
		s.rename(s.target.rename)
	}

	if s.Table.metadata == nil {
		s.Table.metadata = map[string]bool{}
	}
	s.Table.metadata[s.Raw] = true
	s.Table.metadata[s.Name] = true
}

// staysWhole reports whether the site is metadata that no path of the spec names.
// The general options, which open objects, lists and text, are for the payload.
func (s *Site) staysWhole() bool { return s.kind == Metadata && s.Place.branches == nil }

// yields reports whether a name means the table's metadata, and so not this site.
func (s *Site) yields(name string) bool { return s.kind != Metadata && s.Table.metadata[name] }
