package config

import (
	"slices"

	"github.com/unnest/unnest/internal/plumbing/tree"
)

// option is the one declaration of a field of [Spec]. Its place in files, its
// flags, their help and its row in the manual all come from here.
type option struct {
	name string
	help string
	// topic is the topic of the help that has its flags; [topicSpecs] by default.
	topic string
	// value names the argument of the option's own flag; a switch has none.
	value string
	// interloper marks the options of Interloper's Normalizer.
	interloper bool
	// short holds further flags that set the option.
	short []flag
	field
}

// The topics of the help.
const (
	topicRecords = "Records"
	topicLists   = "Lists"
	topicColumns = "Columns"
	topicTypes   = "Types"
	topicLoads   = "Loads"
	topicSpecs   = "Specs"
)

// options lists every option, in the order in which specs print and help shows them.
var options = []option{
	{name: "flatten_max_level", topic: topicColumns, value: "N", interloper: true, field: levelField,
		help: "Levels to open: 0 for none, all (in a file also null) for no limit"},
	{name: "flatten_separator", topic: topicColumns, value: "TEXT", interloper: true, field: separatorField,
		help: "Joins the keys of a path"},
	{name: "normalize_columns_names", topic: topicColumns, interloper: true, field: switchField(func(s *Spec) *bool { return &s.NormalizeColumnsNames }),
		help:  "Turn names into snake_case",
		short: []flag{{Flag{Name: "keep-names", Help: "Keep names as they are"}, negate}}},
	{name: "snake_case_digits", topic: topicColumns, interloper: true, field: switchField(func(s *Spec) *bool { return &s.SnakeCaseDigits }),
		help: "Split digits from letters too: acosClicks14d gives acos_clicks_14d"},
	{name: "column_overrides", topic: topicColumns, value: "RAW=NAME", interloper: true, field: overridesField,
		help:  "Give the column with a raw name, or at a .path, its final name",
		short: []flag{{Flag{Name: "rename", Value: "RAW=NAME", Help: "Rename a column; short for --column-overrides"}, overrideFromFlag}}},
	{name: "name_replace", topic: topicColumns, value: "FROM=TO", field: replaceField(),
		help: "Regular expressions to replace in each key, in order, before snake_case"},
	{name: "fill_missing", topic: topicColumns, interloper: true, field: switchField(func(s *Spec) *bool { return &s.FillMissing }),
		help: "Give every row every column; off, JSON rows leave out what their record lacked"},
	{name: "drop_na_columns", topic: topicColumns, interloper: true, field: switchField(func(s *Spec) *bool { return &s.DropNAColumns }),
		help: "Drop columns that are null in every row"},
	{name: "replace_empty_dicts", topic: topicColumns, interloper: true, field: switchField(func(s *Spec) *bool { return &s.ReplaceEmptyDicts }),
		help: "A cell that would be {} is null"},
	{name: "replace_empty_strings", topic: topicColumns, interloper: true, field: switchField(func(s *Spec) *bool { return &s.ReplaceEmptyStrings }),
		help: `A cell that would be "" is null`},
	{name: "arrays", topic: topicLists, value: "HOW", field: wordField(func(s *Spec) *Arrays { return &s.Arrays }, "value of arrays", ArraysKeep, ArraysIndex, ArraysTables),
		help: "Lists with no rule: keep as JSON, index into columns, or child tables"},
	{name: "parse_json_string", topic: topicLists, field: parseField,
		help:  "Open text that holds a JSON object or list",
		short: []flag{{Flag{Name: "parse", Value: "PATH", Help: "Open the JSON in the text at this path"}, listOfOne}}},
	{name: "infer_dates", topic: topicTypes, value: "WHICH", field: wordField(func(s *Spec) *Dates { return &s.InferDates }, "value of infer_dates", DatesNone, DatesExact, DatesAll),
		help: "Text to take for dates and times: none, exact, or all, which turns any offset into UTC"},
	{name: "decimal_separator", topic: topicTypes, value: "CHAR", field: decimalSeparatorField,
		help: "Read numbers in CSV cells and in declared columns with this separator, . or , and with grouped thousands"},
	{name: "null", topic: topicTypes, value: "WORD", field: nullField(),
		help: "Read this text as null, in CSV cells and JSON strings"},
	{name: "timezone", topic: topicTypes, value: "ZONE", field: timezoneField,
		help: "The zone of times without one in a declared timestamptz, such as Europe/Berlin"},
	{name: "round", topic: topicTypes, value: "NAME", field: listField(func(s *Spec) *[]string { return &s.Round }, readName, tree.Text),
		help: "Let the declared columns that match a name, a glob or a .path lose digits"},
	{name: "lenient", topic: topicRecords, field: switchField(func(s *Spec) *bool { return &s.Lenient }),
		help: "Also read JSON as people type it and as Python prints it: comments, trailing commas, single quotes and more"},
	{name: "line_prefix", topic: topicRecords, value: "NAME", field: linePrefixField,
		help: "The text before the first { of each line is this column"},
	{name: "unwrap", topic: topicRecords, value: "KIND", field: unwrapField,
		help: "Take values out of their type wrappers: mongo, dynamodb, firestore, bigquery, otlp or ga4"},
	{name: "records", topic: topicRecords, value: "PATH", field: pathField(func(s *Spec) *string { return &s.Records }),
		help: "Take the records from this path in each document"},
	{name: "header_row", topic: topicRecords, field: switchField(func(s *Spec) *bool { return &s.HeaderRow }),
		help: "Records are lists, and the first names their items"},
	{name: "header", topic: topicRecords, value: "PATH", field: pathField(func(s *Spec) *string { return &s.Header }),
		help: "Records are lists, and this path in each document names their items"},
	{name: "carry", topic: topicRecords, value: "PATH", field: listField(func(s *Spec) *[]string { return &s.Carry }, readPath, tree.Text),
		help: "Add a value from outside the records to each row"},
	{name: "keep_outside", topic: topicRecords, field: switchField(func(s *Spec) *bool { return &s.KeepOutside }),
		help: "Give what lies outside the records the table ROOT__outside"},
	{name: "where", topic: topicRecords, value: "PATH=GLOB", field: whereField,
		help: "Keep only the records that match"},
	{name: "split_by", topic: topicRecords, value: "PATH", field: pathField(func(s *Spec) *string { return &s.SplitBy }),
		help: "Make a table for each value at this path"},
	{name: "add", topic: topicColumns, value: "NAME=TEXT", field: addField,
		help: "Add a constant column; {file} and {now} are filled in"},
	{name: "select", topic: topicLists, value: "PATH", field: listField(func(s *Spec) *[]string { return &s.Select }, readPath, tree.Text),
		help: "Keep this path, and drop all that are not selected"},
	{name: "paths", topic: topicLists, value: "PATH=RULE", field: rulesField,
		help:  "The rule for a path: a word, or {as: WORD, ...} with its options",
		short: ruleFlags()},
	{name: "key", topic: topicLoads, value: "COLUMN", field: listField(func(s *Spec) *[]string { return &s.Key }, (*tree.Node).Text, tree.Text),
		help: "The columns that identify a root row, each by its name or .path"},
	{name: "newest", topic: topicLoads, value: "COLUMN", field: newestField,
		help: "In a merge, the record with the highest value in this column or .path wins"},
	{name: "delete_when", topic: topicLoads, value: "PATH=GLOB", field: deleteWhenField,
		help: "In a merge, a record that matches removes the rows of its key"},
	{name: "partition_by", topic: topicLoads, value: "COLUMN", field: listField(func(s *Spec) *[]string { return &s.PartitionBy }, readName, tree.Text),
		help: "Give each value of this column a folder; NAME=COLUMN:UNIT does so for each year, month, day or hour in UTC"},
	{name: "schema", topic: topicTypes, value: "FILE", field: schemaField,
		help: "The declared columns: a schema or a JSON Schema"},
	{name: "types", topic: topicTypes, value: "NAME=TYPE[:FORMAT]", field: typesField,
		help:  "Declare the type of the columns that match a name, a glob or a .path",
		short: []flag{{Flag{Name: "type", Value: "NAME=TYPE[:FORMAT]", Help: "Declare the type of a column; short for --types"}, typeFromFlag}}},
	{name: "conform", topic: topicTypes, value: "HOW", field: wordField(func(s *Spec) *Conform { return &s.Conform }, "value of conform", ConformAuto, ConformStrict, ConformReconcile, ConformExtend),
		help: "How columns are held against the schema: auto, strict, reconcile or extend"},
	{name: "on_drift", topic: topicLoads, value: "HOW", field: wordField(func(s *Spec) *Drift { return &s.OnDrift }, "value of on_drift", DriftWiden, DriftAside, DriftFail),
		help: "A value that its stored column cannot hold: widen the column if possible, set it aside in NAME__text, or fail the record"},
	{name: "steps", value: "NAME[=OPTIONS]", field: stepsField,
		help: "Custom steps that each record goes through first"},
	{name: "namer", value: "NAME[=OPTIONS]", field: namerField,
		help: "Custom code that names the columns"},
}

// findOption returns nil for an unknown name.
func findOption(name string) *option {
	i := slices.IndexFunc(options, func(o option) bool { return o.name == name })
	if i < 0 {
		return nil
	}
	return &options[i]
}

func optionNames() (names []string) {
	for _, o := range options {
		names = append(names, o.name)
	}
	return names
}
