package config

import (
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/plumbing/tree"
)

// This file reads the keyword arguments of a call in Python. Each field of a spec
// is a keyword, and so is each short flag, such as explode.

// Keyword is one keyword argument.
type Keyword struct {
	// Name has underscores where a flag has dashes.
	Name string
	// JSON is the value.
	JSON []byte
}

// Flag returns the name of the flag that the keyword stands for. A keyword that
// Python reserves has an underscore at its end.
func (k Keyword) Flag() string { return strings.ReplaceAll(strings.TrimSuffix(k.Name, "_"), "_", "-") }

func (k Keyword) node() *tree.Node {
	return parseArgument(argument("option `"+k.Name+"`", string(k.JSON)))
}

// Settings returns the uses of a flag that the keyword amounts to: none for null,
// one for each item of a list, and one of the form KEY=VALUE for each member of a mapping.
func (k Keyword) Settings() ([]Setting, error) {
	n := k.node()
	var settings []Setting
	if n.Kind == tree.Map {
		for key, value := range n.Members() {
			settings = append(settings, Setting{Flag: k.Flag(), Value: key.Value + "=" + value.Text()})
		}
		return settings, n.Source.Err()
	}
	for _, item := range n.List() {
		settings = append(settings, Setting{Flag: k.Flag(), Value: item.Text()})
	}
	return settings, n.Source.Err()
}

// KeywordFlag describes a keyword that [FromKeywords] takes.
type KeywordFlag struct {
	Flag
	// Many is set where it takes a list of arguments.
	Many bool
	// InterloperDefault is the default in JSON, for an option of Interloper's Normalizer.
	InterloperDefault string
}

// KeywordFlags lists every keyword that shapes a spec.
func KeywordFlags() []KeywordFlag {
	var all []KeywordFlag
	for _, f := range Flags() {
		if isStartingFlag(f.Name) {
			all = append(all, KeywordFlag{Flag: f})
		}
	}
	for _, o := range options {
		own := KeywordFlag{Flag: o.flags()[0].Flag, Many: o.list}
		if o.interloper {
			own.InterloperDefault = "{}"
			if n := o.write(new(preset(PresetInterloper)), nil); n != nil {
				own.InterloperDefault = string(n.AppendJSON(nil))
			}
		}
		all = append(all, own)
		for _, short := range o.short {
			all = append(all, KeywordFlag{Flag: short.Flag, Many: true})
		}
	}
	return all
}

func isStartingFlag(name string) bool {
	return slices.Contains([]string{flagSpec, flagStream, flagPreset}, name)
}

// FromKeywords is [FromFlags] for keywords. It also returns the flags that they
// stand for, in which a field of the spec has no value.
func FromKeywords(keywords []Keyword) (Spec, []Setting, error) {
	var fields []Keyword
	var flags []Setting
	var inline *tree.Node
	for _, k := range keywords {
		n := k.node()
		switch {
		case k.Name == flagSpec && n.IsContainer():
			inline = n
		case k.Name == "rename" && n.Kind == tree.Map:
			// As RAW=NAME, a name could not hold the sign.
			fields = append(fields, Keyword{Name: "column_overrides", JSON: k.JSON})
		case isField(k.Name, n):
			fields = append(fields, k)
		default:
			settings, err := k.Settings()
			if err != nil {
				return Spec{}, nil, err
			}
			flags = append(flags, settings...)
		}
	}

	s, err := startingSpec(flags)
	if err == nil && inline != nil {
		stream, _ := lastValue(flags, flagStream)
		s, err = readAll(inline, reader{stream: stream, preset: s.Preset}.read)
	}
	if err != nil {
		return Spec{}, nil, err
	}
	given := slices.Clone(flags)
	for _, k := range fields {
		if err := s.setField(k); err != nil {
			return Spec{}, nil, err
		}
		given = append(given, Setting{Flag: k.Flag()})
	}
	s, err = s.override(flags)
	return s, given, err
}

// isField reports whether a keyword's value is to be read as a file would have it.
func isField(name string, value *tree.Node) bool {
	o := findOption(name)
	switch {
	case o == nil:
		return false
	case value.Kind == tree.Null:
		return name == "flatten_max_level" // For all others, None is the same as not given.
	default:
		// A list of pairs, such as that of where, may be given as a mapping.
		isPairs := o.list && strings.Contains(o.value, "=") && value.Kind == tree.Map
		return !isPairs
	}
}

// setField sets a field as its flag would: a list replaces the one before, and a
// mapping is merged with it by name.
func (s *Spec) setField(k Keyword) error {
	o := findOption(k.Name)
	if o.list {
		o.off(s)
	}
	earlierRules := s.Paths
	s.Paths = nil
	n := k.node()
	o.read(s, n)
	s.Paths = overrideRules(earlierRules, s.Paths)
	return n.Source.Err()
}
