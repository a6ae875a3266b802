package shred

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// tableChecks is what a schema and a key ask of the whole rows of one table.
// What they ask of a single value is checked by the value writer.
type tableChecks struct {
	// wanted is set if there is anything to check.
	wanted bool
	// keyed is set for a root table with a key.
	keyed bool
	// slots has an entry for each slot, up to the last that matters.
	slots []slotCheck
	// needed lists the slots of the columns that are not nullable or have a default.
	needed []uint32
}

type slotCheck struct {
	declared *plan.Declared
	// keyNumber is the slot's place in the key, from 1, or 0 if it is no part of it.
	keyNumber int
	// isVersion is set for the column by which a merge finds the newest record.
	isVersion bool
	// paths counts those that fill the slot.
	paths int
	// stamp is the serial of the last row that filled it.
	stamp uint64
}

// newTableChecks must be called with the profile locked.
func newTableChecks(t *profile.Table, p *plan.Plan) tableChecks {
	keyed := t.Parent == nil && len(p.Key) > 0
	c := tableChecks{wanted: keyed, keyed: keyed}
	for _, d := range t.Declared {
		_, hasDefault := d.Converter.Default()
		if !d.Listed || !d.NotNull && !hasDefault {
			continue
		}
		slot := t.DeclaredSlot(d)
		c.describe(slot, d, slices.Index(p.Key, d.Name), d.Name == p.Newest)
		c.needed = append(c.needed, slot)
		c.wanted = true
	}
	return c
}

// addPath notes that the values at a site go to a slot.
func (c *tableChecks) addPath(slot uint32, site *plan.Site) {
	if site.Declared == nil && site.KeyIndex < 0 && !site.IsNewest {
		return
	}
	s := c.describe(slot, site.Declared, site.KeyIndex, site.IsNewest)
	s.paths++
	if s.paths > 1 {
		c.wanted = true // A row might fill the column twice.
	}
}

// describe notes what a slot is for. keyIndex is -1 if it is no part of the key.
func (c *tableChecks) describe(slot uint32, declared *plan.Declared, keyIndex int, isVersion bool) *slotCheck {
	for len(c.slots) <= int(slot) {
		c.slots = append(c.slots, slotCheck{})
	}
	s := &c.slots[slot]
	s.declared = declared
	s.keyNumber = max(s.keyNumber, keyIndex+1)
	s.isVersion = s.isVersion || isVersion
	return s
}

// rowChecker holds one row at a time against the checks of its table. Call
// begin, then add for each stretch of the row's cells, and then finish.
type rowChecker struct {
	// key names the columns of the key. With needsKey, a row must have them all.
	key      []string
	needsKey bool
	// deleting is set while only the key and the version of a record matter.
	deleting bool

	// serial counts the rows that were checked.
	serial uint64
	// keyCells holds the row's key, in the slots that its children have for it.
	keyCells []byte
	// keysFound has the bit 1<<keyNumber for each of those cells.
	keysFound uint64
	// keyOwner is the row or exploded item that the key lies in, where rows are staged.
	keyOwner fragmentID
	// versionCell holds the row's version as a cell of a summary, or nothing.
	versionCell []byte
}

func (c *rowChecker) begin() {
	c.serial++
	c.keyCells = c.keyCells[:0]
	c.keysFound = 0
	c.keyOwner = noFragment
	c.versionCell = c.versionCell[:0]
}

func (c *rowChecker) add(t *tableChecks, cells []byte) error {
	for pos := 0; pos < len(cells); {
		slot, tag, start, end := row.Cell(cells, pos)
		pos = end
		if int(slot) >= len(t.slots) || table.Tag(tag) == table.TagNull {
			continue
		}
		s := &t.slots[slot]
		if c.ignores(s) {
			continue
		}
		if s.stamp == c.serial && s.declared != nil {
			return fmt.Errorf("column %s: two paths have a value for it", s.declared.Name)
		}
		s.stamp = c.serial
		if t.keyed {
			c.keep(s, table.Tag(tag), cells[start:end])
		}
	}
	return nil
}

var errKeyMissing = errors.New("the key is null or missing, so the row cannot be merged")

// finish looks for what the row lacks, and writes a cell for each default.
func (c *rowChecker) finish(t *tableChecks, cells *cellWriter) error {
	for _, slot := range t.needed {
		s := &t.slots[slot]
		if s.stamp == c.serial || c.ignores(s) {
			continue
		}
		value, ok := s.declared.Converter.Default()
		if !ok {
			return fmt.Errorf("column %s: the value is null or missing, and the column is not nullable", s.declared.Name)
		}
		cells.seal(cells.beginWith(value.Text), slot<<row.SlotShift, value.Tag)
		if t.keyed {
			c.keep(s, value.Tag, value.Text)
		}
	}
	if !t.keyed || !c.needsKey {
		return nil
	}
	for i, name := range c.key {
		if !c.hasKey(i + 1) {
			return fmt.Errorf("column %s: %w", name, errKeyMissing)
		}
	}
	return nil
}

func (c *rowChecker) hasKey(number int) bool { return c.keysFound&(1<<number) != 0 }

func (c *rowChecker) ignores(s *slotCheck) bool {
	return c.deleting && s.keyNumber == 0 && !s.isVersion
}

// keep keeps a value of a root row, if it is a part of the key or the version.
func (c *rowChecker) keep(s *slotCheck, tag table.Tag, text []byte) {
	if s.keyNumber > 0 {
		c.keepKey(s.keyNumber, tag, text)
	}
	if s.isVersion && len(c.versionCell) == 0 {
		c.versionCell = row.AppendCell(c.versionCell, slotVersion, uint8(tag), text)
	}
}

// keepKey keeps the first value that the row has for a column of the key.
func (c *rowChecker) keepKey(number int, tag table.Tag, text []byte) {
	if c.hasKey(number) {
		return
	}
	c.keysFound |= 1 << number
	c.keyCells = row.AppendCell(c.keyCells, uint32(profile.SlotKeys+number-1), uint8(tag), text)
}
