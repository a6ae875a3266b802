package deltalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unnest/unnest/table"
)

// Protocol says what a program must understand to read the table, and to write it.
type Protocol struct {
	MinReaderVersion int      `json:"minReaderVersion"`
	MinWriterVersion int      `json:"minWriterVersion"`
	ReaderFeatures   []string `json:"readerFeatures,omitzero"`
	WriterFeatures   []string `json:"writerFeatures,omitzero"`
}

// From these versions on, a protocol lists its features by name.
const (
	listingReader = 3
	listingWriter = 7
)

const (
	timestampNTZ  = "timestampNtz"
	invariants    = "invariants"
	columnMapping = "columnMapping"
)

// impliedFeatures has the features that each writer version before listingWriter adds.
var impliedFeatures = [listingWriter][]string{
	2: {"appendOnly", invariants},
	3: {"checkConstraints"},
	4: {"changeDataFeed", "generatedColumns"},
	5: {columnMapping},
	6: {"identityColumns"},
}

// These features ask nothing more of this package, or only where the metadata
// puts them to use.
var (
	readerFeatures = []string{timestampNTZ, "vacuumProtocolCheck", columnMapping}
	writerFeatures = slices.Concat(readerFeatures, slices.Concat(impliedFeatures[:]...))
)

// For returns the lowest protocol that has all of p and can hold the schema. The
// zero Protocol stands for a table that does not exist yet.
func (p Protocol) For(schema Schema) Protocol {
	localTime := TypeName(table.Type{Kind: table.Timestamp})
	hasLocalTimes := slices.ContainsFunc(schema, func(f Field) bool { return f.TypeName() == localTime })
	forbidsNulls := slices.ContainsFunc(schema, func(f Field) bool { return !f.Nullable })

	if hasLocalTimes {
		p = p.listed()
		p.ReaderFeatures = with(p.ReaderFeatures, timestampNTZ)
		p.WriterFeatures = with(p.WriterFeatures, timestampNTZ)
	}
	if p.MinWriterVersion == 0 {
		// Version 1 would not hold other writers to NOT NULL, and no program writes it.
		return Protocol{MinReaderVersion: 1, MinWriterVersion: 2}
	}
	if forbidsNulls && p.MinWriterVersion == listingWriter {
		p.WriterFeatures = with(p.WriterFeatures, invariants)
	}
	return p
}

// listed returns p in the versions that name their features.
func (p Protocol) listed() Protocol {
	if p.MinWriterVersion < listingWriter {
		p.WriterFeatures = slices.Concat(impliedFeatures[:max(p.MinWriterVersion, 0)+1]...)
	}
	if p.MinReaderVersion < listingReader && slices.Contains(p.WriterFeatures, columnMapping) {
		p.ReaderFeatures = []string{columnMapping}
	}
	p.MinReaderVersion = listingReader
	p.MinWriterVersion = listingWriter
	return p
}

func with(features []string, feature string) []string {
	if slices.Contains(features, feature) {
		return features
	}
	return append(slices.Clip(features), feature)
}

func errLacks(feature string) error {
	return fmt.Errorf("it uses the Delta feature %s, which unnest lacks", feature)
}

// CheckReadable fails, and names the reason, unless the table's rows are just
// those of its files, under the names that its schema has.
func (s *Snapshot) CheckReadable() error {
	if s.Protocol.MinReaderVersion > listingReader {
		return fmt.Errorf("it needs version %d of Delta's readers, and unnest has version %d", s.Protocol.MinReaderVersion, listingReader)
	}
	for _, feature := range s.Protocol.ReaderFeatures {
		if !slices.Contains(readerFeatures, feature) {
			return errLacks(feature)
		}
	}
	mode := s.Metadata.Configuration["delta.columnMapping.mode"]
	if mode != "" && !strings.EqualFold(mode, "none") && s.Protocol.MinReaderVersion > 1 {
		return errLacks(columnMapping)
	}
	if s.Metadata.Format.Provider != "parquet" {
		return fmt.Errorf("its files are %q, and not Parquet", s.Metadata.Format.Provider)
	}
	return nil
}

// CheckWritable fails, and names the reason, unless rows can be added without
// evaluating SQL or keeping any record beside the files.
func (s *Snapshot) CheckWritable() error {
	if err := s.CheckReadable(); err != nil {
		return err
	}
	if s.Protocol.MinWriterVersion > listingWriter {
		return fmt.Errorf("it needs version %d of Delta's writers, and unnest has version %d", s.Protocol.MinWriterVersion, listingWriter)
	}
	for _, feature := range s.Protocol.WriterFeatures {
		if !slices.Contains(writerFeatures, feature) {
			return errLacks(feature)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Metadata.Configuration)) {
		if name, ok := strings.CutPrefix(key, "delta.constraints."); ok {
			return errLacks(fmt.Sprintf("checkConstraints (the constraint %q)", name))
		}
	}
	for _, f := range s.Schema {
		if feature := f.computedBy(); feature != "" {
			return errLacks(fmt.Sprintf("%s (in the column %q)", feature, f.Name))
		}
	}
	return nil
}

// computedBy returns the feature that makes a writer compute or check the column's
// values, or "".
func (f *Field) computedBy() string {
	switch {
	case f.Metadata["delta.invariants"] != nil, strings.Contains(string(f.Type), `"delta.invariants"`):
		return invariants
	case f.Metadata["delta.generationExpression"] != nil:
		return "generatedColumns"
	case f.Metadata["delta.identity.start"] != nil:
		return "identityColumns"
	default:
		return ""
	}
}

// CheckRemovable fails where the table forbids taking rows out.
func (s *Snapshot) CheckRemovable() error {
	if s.isOn("delta.appendOnly") {
		return fmt.Errorf("its property delta.appendOnly forbids changing or removing rows")
	}
	return nil
}

// CheckRewritable fails where a file cannot be replaced by one with some of the same
// rows. The readers of a change data feed would take those for deleted and inserted.
func (s *Snapshot) CheckRewritable() error {
	if s.isOn("delta.enableChangeDataFeed") {
		return errLacks("changeDataFeed")
	}
	return s.CheckRemovable()
}
