package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/plumbing/tree"
	"github.com/unnest/unnest/table"
)

// The annotations of a flag.
const (
	// groupAnnotation holds the heading that help lists the flag under.
	groupAnnotation = "group"
	// placeAnnotation marks a flag whose argument is a file name or a URL.
	placeAnnotation = "place"
	// repeatsAnnotation marks a flag of a run that may be given several times.
	repeatsAnnotation = "repeats"
)

// flagGroup declares flags of a command under one heading, which in lower case is
// a topic of the help.
type flagGroup struct {
	cmd   *cobra.Command
	title string
}

// add declares a flag. Its name may be followed by a letter, as in "quiet,q". value
// names its argument, and is empty for a switch. choices are what a shell completes.
func (g flagGroup) add(name, value, help string, set setter, choices ...string) *pflag.Flag {
	name, letter, _ := strings.Cut(name, ",")
	flags := g.cmd.Flags()
	flags.SortFlags = false
	flag := flags.VarPF(flagValue{argument: value, set: set}, name, letter, help)
	flag.Annotations = map[string][]string{groupAnnotation: {g.title}}
	if value == "" {
		flag.NoOptDefVal = "true"
	}
	if choices != nil {
		complete := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
		_ = g.cmd.RegisterFlagCompletionFunc(name, complete) // It fails only for a flag that is unknown or has one.
	}
	return flag
}

// addPlace declares a flag that names a file or a URL. In a job, a relative name
// starts at the job's folder.
func (g flagGroup) addPlace(name, value, help string, to *string) {
	flag := g.add(name, value, help, setText(to))
	flag.Annotations[placeAnnotation] = nil
}

func isPlaceFlag(flag *pflag.Flag) bool {
	_, ok := flag.Annotations[placeAnnotation]
	return ok
}

// switchType is what pflag calls the type of a flag without an argument.
const switchType = "bool"

// flagValue is a [pflag.Value] that hands its argument on.
type flagValue struct {
	// argument is the word for it in the help, such as FILE.
	argument string
	set      setter
}

func (flagValue) String() string          { return "" }
func (v flagValue) Set(text string) error { return v.set(text) }

func (v flagValue) Type() string {
	if v.argument == "" {
		return switchType
	}
	return v.argument
}

// setter checks the argument of a flag and keeps it.
type setter func(text string) error

func setText(to *string) setter {
	return func(text string) error {
		// An empty argument is most often a variable that was not set.
		if text == "" {
			return errors.New("it is empty")
		}
		*to = text
		return nil
	}
}

func setSwitch(to *bool) setter {
	return func(text string) error {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("expected true or false")
		}
		*to = on
		return nil
	}
}

func setCount[T int | int64](to *T, least T) setter {
	return func(text string) error {
		count, err := strconv.Atoi(text)
		if err != nil || T(count) < least {
			return fmt.Errorf("expected a whole number from %d on", least)
		}
		*to = T(count)
		return nil
	}
}

func setSize(to *int64) setter {
	return func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return errors.New("expected a size such as 64MiB or 2GiB")
		}
		*to = int64(size)
		return nil
	}
}

func setDuration(to *time.Duration) setter {
	return func(text string) error {
		duration, err := time.ParseDuration(text)
		if err != nil || duration <= 0 {
			return errors.New("expected a time such as 500ms, 10s or 5m")
		}
		*to = duration
		return nil
	}
}

func setWord(to *string, words ...string) setter {
	return func(text string) error {
		if !slices.Contains(words, text) {
			return errors.New(tree.Suggest(text, words))
		}
		*to = text
		return nil
	}
}

// specFlags gathers the flags that make up the spec, in their order. They are
// read only once all are known, since a preset or a spec file may come last.
type specFlags []config.Setting

func (s *specFlags) declare(cmd *cobra.Command) {
	for _, f := range config.Flags() {
		gather := func(text string) error {
			*s = append(*s, config.Setting{Flag: f.Name, Value: text})
			return nil
		}
		flag := flagGroup{cmd, f.Topic}.add(f.Name, f.Value, f.Help, gather, f.Choices...)
		flag.Hidden = f.Obvious
	}
}

// underscoresToDashes lets a flag be spelled as its field is.
func underscoresToDashes(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
}

// flagError makes a usage error of pflag's, with the flag that was likely meant.
func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return &table.UsageError{Err: err}
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	slices.Sort(names)
	nearest, isNear := tree.Nearest("--"+unknown.GetSpecifiedName(), names)
	isLetter := unknown.GetSpecifiedShortnames() != ""
	if isNear && !isLetter {
		return table.Usagef("%w; did you mean %s?", err, nearest)
	}
	return table.Usagef("%w; see %s --help", err, cmd.CommandPath())
}

// arguments makes a wrong number of arguments a usage error.
func arguments(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != count {
			return table.Usagef("got %s; usage: %s", plural(int64(len(args)), "argument"), cmd.UseLine())
		}
		return nil
	}
}
