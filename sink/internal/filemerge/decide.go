package filemerge

import (
	"bytes"
	"context"

	"github.com/unnest/unnest/table"
)

// round is the contenders of one key that have been seen so far.
type round struct {
	// winner has no text, since that did not outlast its turn.
	winner contender
	// records counts the new records, and replaced the stored rows that have lost.
	records, replaced int64

	// id and own are those of the first row that has lost. withOwn counts the rows that
	// have values of the user's, and ownDiffers is set unless all have the same.
	id         int64
	own        []byte
	withOwn    int64
	ownDiffers bool
}

// decide goes through the standings, and notes what becomes of each contender.
func (m *merging) decide(ctx context.Context) error {
	var r round
	var seen, repeats int64
	for c, err := range m.contest.standings() {
		if err != nil {
			return err
		}
		seen++
		if seen%checkEvery == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if c.isFirst {
			if err := m.endRound(&r); err != nil {
				return err
			}
			r = round{winner: contender{number: c.number, position: c.position, rows: c.rows}, own: r.own[:0]}
			err = m.win(c)
		} else {
			err = m.lose(c, &r)
		}
		if err != nil {
			return err
		}
		if c.isRecord() {
			repeats += min(r.records, 1)
			r.records++
		}
	}
	if err := m.endRound(&r); err != nil {
		return err
	}

	o := m.outcome
	o.Notes = table.RepeatedKeys(repeats)
	if m.ownLost > 0 {
		subject := "rows that lost the values of your own columns, since their record has several rows"
		o.Notes = append(o.Notes, table.Counted("own_values_lost", subject, m.ownLost))
	}
	return nil
}

func (m *merging) win(c *contender) error {
	o := m.outcome
	switch {
	case !c.isRecord():
		return nil
	case c.rows > 0:
		o.Merged.Inserted++
		for i := range c.rows {
			o.winners.add(c.position + i)
		}
		return nil
	}
	o.Merged.Deleted++
	if c.kind != versionedDeletion {
		return nil // A null version is the lowest, and would keep nothing out.
	}
	return m.Remember([]table.Cell{identityColumn: text(c.identity), versionColumn: text(c.data)})
}

func (m *merging) lose(c *contender, r *round) error {
	switch {
	case c.isRecord():
		m.outcome.Merged.Stale++
	case !r.winner.isRecord():
		// What is stored stays as it is.
	case c.kind == storedDeletion:
		m.forgotten.add(c.position)
	default:
		return m.replace(c, r)
	}
	return nil
}

// replace takes out a stored row, and passes what it had on to a row of the winner.
func (m *merging) replace(stored *contender, r *round) error {
	m.replaced.add(stored.position)
	if stored.id != 0 {
		m.replacedIDs.add(stored.id)
	}
	nth := r.replaced
	r.replaced++
	if len(stored.data) > 0 {
		r.withOwn++
	}
	if nth == 0 {
		r.id = stored.id
		r.own = append(r.own, stored.data...)
		return nil
	}
	r.ownDiffers = r.ownDiffers || !bytes.Equal(r.own, stored.data)
	if nth >= r.winner.rows || stored.id == 0 {
		return nil
	}
	return m.outcome.heirs.add(r.winner.position+nth, stored.id, nil)
}

// endRound deals with the first row of a winner that has replaced any.
func (m *merging) endRound(r *round) error {
	if r.replaced == 0 || r.winner.rows == 0 {
		return nil
	}
	m.outcome.Merged.Inserted--
	m.outcome.Merged.Updated++
	own := r.own
	if r.winner.rows > 1 || r.ownDiffers {
		// Nothing tells which of the rows are the same item.
		m.ownLost += r.withOwn
		own = nil
	}
	if r.id == 0 && len(own) == 0 {
		return nil
	}
	return m.outcome.heirs.add(r.winner.position, r.id, own)
}
