package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unnest/unnest/internal/command/python"
	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/plumbing/tree"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// keywordReader turns the keywords of calls from Python into tasks, and the flags in
// messages into keywords.
type keywordReader struct {
	// flags fill task, which starts each call as blank. They are declared only once,
	// since cobra never lets go of a flag that has completions.
	flags       *pflag.FlagSet
	task, blank task
	// inMemory names the keywords of a call without a destination, and all those of one with.
	inMemory, all []string
	spelledFlag   *regexp.Regexp
}

// brokerKeywords has the docs of the only flags for feeds that are keywords. They
// serve to read a Kafka topic up to its end, since no call follows a feed.
var brokerKeywords = map[string]string{
	"topic":    "The Kafka topics to read up to their end, each as TOPIC or TABLE=TOPIC",
	"tls-ca":   "Trust the broker if this authority has signed its certificate (default: the system's)",
	"tls-cert": "The certificate to show to the broker",
	"tls-key":  "Its private key (default: in the same file)",
}

// inPlaceOfPandas names our keyword for each of pandas.json_normalize.
var inPlaceOfPandas = map[string]string{
	"record_path":   "records",
	"meta":          "carry",
	"meta_prefix":   "rename",
	"record_prefix": "rename",
	"sep":           "flatten_separator",
	"max_level":     "flatten_max_level",
}

func (a *app) newKeywordReader() *keywordReader {
	cmd := &cobra.Command{}
	r := &keywordReader{flags: cmd.Flags(), spelledFlag: regexp.MustCompile(`\B--[a-z0-9-]+|\B-o\b`)}
	r.task.declare(cmd)
	a.declareMachine(cmd, &r.task.machine)
	a.declareS3(cmd)
	r.blank = r.task

	for _, f := range config.KeywordFlags() {
		r.inMemory = append(r.inMemory, keywordOf(f.Name))
	}
	var ofDestination []string
	r.flags.VisitAll(func(f *pflag.Flag) {
		switch {
		case f.Name == "report" || f.Name == "quiet": // The report comes back as data, and nothing is printed.
		case f.Annotations[groupAnnotation][0] == "Live" && brokerKeywords[f.Name] == "":
		case f.Annotations[groupAnnotation][0] == "Output" || f.Name == "only-new":
			ofDestination = append(ofDestination, keywordOf(f.Name))
		default:
			r.inMemory = append(r.inMemory, keywordOf(f.Name))
		}
	})
	r.all = slices.Concat(r.inMemory, ofDestination)
	return r
}

func keywordOf(flag string) string {
	switch flag {
	case "from":
		return "from_" // Python reserves the word.
	case "o":
		return "output"
	default:
		return strings.ReplaceAll(flag, "-", "_")
	}
}

// read returns the task and the spec that the keywords of a call amount to.
func (r *keywordReader) read(call *python.Call) (*task, spec.Spec, error) {
	r.task = r.blank
	ofSpec, err := r.setFlags(call)
	if err != nil {
		return nil, spec.Spec{}, err
	}
	s, settings, err := config.FromKeywords(ofSpec)
	t := r.task
	t.settings = settings
	t.configuration = config.FilesOf(settings)
	return &t, s, err
}

// setFlags sets the flags that keywords stand for, and returns the keywords of the spec.
func (r *keywordReader) setFlags(call *python.Call) (ofSpec []config.Keyword, err error) {
	keywords, err := call.Keywords()
	if err != nil {
		return nil, err
	}
	known := r.inMemory
	if call.Verb == python.Write {
		known = r.all
	}
	for _, keyword := range keywords {
		switch {
		case !slices.Contains(known, keyword.Name):
			return nil, r.unknown(keyword.Name, known)
		case r.flags.Lookup(keyword.Flag()) == nil:
			ofSpec = append(ofSpec, keyword)
		default:
			if err := setFlag(r.flags, keyword); err != nil {
				return nil, err
			}
		}
	}
	return ofSpec, nil
}

func (r *keywordReader) unknown(name string, known []string) error {
	if slices.Contains(r.all, name) {
		return table.Usagef("option `%s` is about a destination, so only unnest.run takes it", name)
	}
	nearest, isNear := inPlaceOfPandas[name]
	if !isNear {
		nearest, isNear = tree.Nearest(name, known)
	}
	if isNear {
		return table.Usagef("unknown keyword %q; did you mean %q?", name, nearest)
	}
	return table.Usagef("unknown keyword %q; see help(unnest.Options)", name)
}

func setFlag(flags *pflag.FlagSet, keyword config.Keyword) error {
	settings, err := keyword.Settings()
	if err != nil {
		return err
	}
	for _, setting := range settings {
		if err := flags.Lookup(setting.Flag).Value.Set(setting.Value); err != nil {
			return table.Usagef("option `%s`: %w", keyword.Name, err)
		}
	}
	return nil
}

// word returns a message of the command with a keyword for each flag that it names.
func (r *keywordReader) word(message string) string {
	return r.spelledFlag.ReplaceAllStringFunc(message, func(flag string) string {
		keyword := keywordOf(strings.TrimLeft(flag, "-"))
		if !slices.Contains(r.all, keyword) {
			return flag
		}
		return "option `" + keyword + "`"
	})
}

// wordReport has the notes of a report, which may be nil, name keywords.
func (r *keywordReader) wordReport(report *table.Report) {
	if report == nil {
		return
	}
	for i := range report.Notes {
		note := &report.Notes[i]
		note.Wording = table.Wording{}
		// The choice of --auto stays a command line, in which each flag has its arguments.
		if note.Kind != "auto" {
			note.Message = r.word(note.Message)
		}
	}
}
