package config

import (
	"strings"

	"github.com/unnest/unnest/internal/plumbing/tree"
)

// readInterloper reads a serialized normalizer. A subclass becomes a step, with
// the options that the base class does not have.
func (r reader) readInterloper(n *tree.Node) Spec {
	n.Only("path", "key", "id", "init")
	s := r.start(PresetInterloper)
	init := n.Optional("init")
	path := readName(n.Required("path"))
	if isBaseNormalizer(path) {
		init.Only(optionNames()...)
		s.readOptions(init)
		return s
	}
	step := Use{Use: path}
	for key, value := range init.Members() {
		o := findOption(key.Value)
		if o != nil && o.interloper {
			o.read(&s, value)
		} else {
			step.setOption(key.Value, value)
		}
	}
	s.Steps = []Use{step}
	return s
}

// isBaseNormalizer reports whether a Python path names one of Interloper's own
// classes, or unnest's stand-in for one. A class called Normalizer in another
// package is a user's subclass.
func isBaseNormalizer(path string) bool {
	class := path[strings.LastIndexAny(path, ".:")+1:]
	if class == "Normalizer" {
		return path == class || strings.HasPrefix(path, "interloper.") || path == "unnest.interloper.Normalizer"
	}
	return class == "DataFrameNormalizer"
}
