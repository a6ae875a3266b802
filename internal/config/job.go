package config

import (
	"os"
	"regexp"
	"strings"

	"github.com/unnest/unnest/internal/plumbing/tree"
)

// Job is a source with several streams.
type Job struct {
	Streams []Stream
	// Included lists the specs and schemas that were read from files of their own.
	Included []string
}

// Stream is one run of a [Job]. Its file names are ready to open.
type Stream struct {
	Name  string
	Spec  Spec
	Input []string
	// Settings holds the stream's other fields, such as output and table, as
	// the flags of the command that they stand for.
	Settings []Setting
}

// StreamFlag is a flag of the command that a stream may set. The field has its
// name, with underscores for dashes.
type StreamFlag struct {
	Name string
	// IsPlace marks a file name or a URL. A relative name starts at the job's folder.
	IsPlace bool
	// Repeats marks a flag that may be given several times. Its field may be a list.
	Repeats bool
}

func (f StreamFlag) field() string { return strings.ReplaceAll(f.Name, "-", "_") }

// LoadJob reads a job in YAML or JSON, with ${VAR} filled in from the
// environment. Faults are UsageErrors that give their line.
func LoadJob(path string, flags []StreamFlag) (*Job, error) {
	return readJob(tree.Load(path), flags, os.LookupEnv)
}

func readJob(n *tree.Node, flags []StreamFlag, lookup func(string) (string, bool)) (*Job, error) {
	expandVariables(n, lookup)
	n.Only("normalizer", "transforms", "streams")
	job := &Job{}
	for name, stream := range n.Required("streams").Members() {
		job.Streams = append(job.Streams, readStream(readName(name), stream, n, flags))
	}
	if len(job.Streams) == 0 {
		n.Failf("the job has no streams")
	}
	if err := n.Source.Err(); err != nil {
		return nil, err
	}
	job.Included = n.Source.Included
	return job, nil
}

func readStream(name string, n, job *tree.Node, flags []StreamFlag) Stream {
	fields := []string{"input", "normalizer", "transforms", "schema", "conform", "on_drift", "key"}
	for _, flag := range flags {
		fields = append(fields, flag.field())
	}
	n.Only(fields...)

	stream := Stream{Name: name}
	stream.Input = readList(n.Required("input"), readPlace)
	if len(stream.Input) == 0 {
		n.Failf("the stream %q has no input", name)
	}
	stream.Spec = readStreamSpec(name, n, job)
	stream.Settings = readSettings(n, flags)
	return stream
}

// readStreamSpec returns the stream's normalizer, or else the job's, with the
// stream's own schema, conform and key on top.
func readStreamSpec(name string, n, job *tree.Node) Spec {
	r := reader{stream: name}
	if !strings.Contains(name, ":") {
		r.stream = ":" + name // a stream without an asset
	}
	// The job's normalizer is read in any case, so that its faults show.
	s := r.readNormalizer(job)
	if hasNormalizer(n) {
		s = r.readNormalizer(n)
	}
	// Reading adds to a list, but the stream's key replaces the normalizer's.
	if n.Get("key") != nil {
		s.Key = nil
	}
	s.readOptions(n)
	return s
}

// readSettings returns the members of n that stand for flags.
func readSettings(n *tree.Node, flags []StreamFlag) []Setting {
	var settings []Setting
	for _, flag := range flags {
		value := n.Get(flag.field())
		if value == nil {
			continue
		}
		read := (*tree.Node).Text
		if flag.IsPlace {
			read = readPlace
		}
		if !flag.Repeats {
			settings = append(settings, Setting{Flag: flag.Name, Value: read(value)})
			continue
		}
		for _, text := range readList(value, read) {
			settings = append(settings, Setting{Flag: flag.Name, Value: text})
		}
	}
	return settings
}

func hasNormalizer(n *tree.Node) bool {
	return n.Optional("normalizer").Kind != tree.Null || n.Optional("transforms").Kind != tree.Null
}

// readNormalizer reads the normalizer or the transforms of a job or a stream.
func (r reader) readNormalizer(n *tree.Node) Spec {
	normalizer := n.Optional("normalizer")
	transforms := n.Optional("transforms")
	if transforms.Kind == tree.Null {
		return inlineOrFile(normalizer, r.read)
	}
	if normalizer.Kind != tree.Null {
		transforms.Failf("transforms stand in place of a normalizer, not beside one")
	}
	return inlineOrFile(transforms, r.read)
}

// readPlace returns a URL as it is, and a file name from the job's folder.
func readPlace(n *tree.Node) string {
	given := n.Text()
	if given == "-" || strings.Contains(given, "://") {
		return given
	}
	name := readFileName(n)
	// Joining paths drops the final slash, which marks a directory.
	if name != given && given != "" && os.IsPathSeparator(given[len(given)-1]) {
		name += "/"
	}
	return name
}

// expandVariables fills in ${VAR} in every text, where $${ stands for ${ itself.
// It works on nodes, so that no variable can add to the structure.
func expandVariables(root *tree.Node, lookup func(string) (string, bool)) {
	variable := regexp.MustCompile(`\$\$\{|\$\{[A-Za-z_]\w*\}`)
	root.Walk(func(n *tree.Node) {
		n.Value = variable.ReplaceAllStringFunc(n.Value, func(match string) string {
			if match == "$${" {
				return "${"
			}
			name := strings.Trim(match, "${}")
			value, ok := lookup(name)
			if !ok {
				n.Failf("the environment variable %s is not set", name)
			}
			return value
		})
	})
}
