package report

import "github.com/unnest/unnest/table"

// Messages counts the messages of a broker whose payloads held no JSON.
type Messages struct {
	// Broken counts those that started as JSON does, and Plain the others.
	Plain, Broken int64
	// Tombstones counts those that were stored as rows, as the run is no merge.
	Tombstones int64
}

// Add adds more to m.
func (m *Messages) Add(more Messages) {
	m.Plain += more.Plain
	m.Broken += more.Broken
	m.Tombstones += more.Tombstones
}

func (m *Messages) notes() []table.Note {
	var notes []table.Note
	if m.Plain > 0 {
		notes = append(notes, table.Counted("plain_payloads", "payloads that are not JSON, kept in the column value", m.Plain))
	}
	if m.Broken > 0 {
		note := table.Counted("broken_payloads", "payloads of JSON that is cut off or broken, kept in the column value", m.Broken)
		notes = append(notes, note.WithAdvice("option `rejects` sets them aside, with their faults"))
	}
	if m.Tombstones > 0 {
		note := table.Counted("tombstones", "tombstones, stored as rows that have only metadata", m.Tombstones)
		notes = append(notes, note.WithAdvice("with option `if_exists` merge they delete their key"))
	}
	return notes
}
