package sqlite

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3/vfs/readervfs"
)

// Binding values one by one takes longer than inserting them, and only the connection's
// thread can do it. So the encoders pack large batches into pages instead, on all cores.
// The connection sees those as the leaves of one table in an attached database, and runs
// INSERT ... SELECT on each. It still writes the user's file itself, with all its
// constraints and triggers.
//
// That database is read-only, and no page of it ever changes. Its b-tree has a fixed shape,
// so the root and the branches can be made when they are read:
//
//	root ─▶ 4,096 branches ─▶ 4,096 leaves each ─▶ the keys from leaf << 14 on
//
// A leaf ends with a row that is not selected, so that no scan goes on to the next.

const (
	conveyorTable = "unnest_conveyor.leaves"

	fanOut     = 1 << 12
	mostLeaves = fanOut * fanOut
	// keyBits has room for as many rows as a leaf has.
	keyBits = 14

	// These number the pages. SQLite keeps the one at 1 GiB for its locks, so the leaves lie beyond it.
	schemaPage      = 1
	rootPage        = 2
	firstBranchPage = 3
	firstLeafPage   = 1<<30/pageSize + 2
	conveyorPages   = firstLeafPage + mostLeaves - 1
)

// conveyor is the attached database of one connection.
type conveyor struct {
	// name is empty until it is attached.
	name string
	// leaves counts the numbers that have been given out.
	leaves atomic.Int64
	// current is the leaf whose rows are being inserted.
	current *leaf
}

// leaf is a page of rows.
type leaf struct {
	page
	number int64
}

// newLeaf starts a leaf in data. It fails once the database is full, which takes a terabyte.
func (c *conveyor) newLeaf(data []byte) (_ leaf, ok bool) {
	number := c.leaves.Add(1) - 1
	return leaf{page: newPage(data, leafPage, 0), number: number}, number < mostLeaves
}

// endRow is the record after a leaf's rows: a header of two bytes, with one null.
var endRow = []byte{2, 0}

func (l *leaf) firstKey() int64 { return l.number << keyBits }
func (l *leaf) lastKey() int64  { return l.firstKey() + int64(l.cells) - 1 }

func (l *leaf) takes(record []byte) bool {
	return len(record)+pointerSize+mostCellHead+len(endRow) <= l.room()
}

func (l *leaf) add(record []byte) { l.addRow(l.lastKey()+1, record) }

// conveyorOf returns nil where the database cannot have one, since its text is not UTF-8.
func (d *database) conveyorOf(ctx context.Context) (*conveyor, error) {
	if d.conveyor != nil {
		return d.conveyor, nil
	}
	encoding, err := d.query(ctx, "PRAGMA encoding")
	if err == nil && encoding[0][0] == "UTF-8" {
		d.conveyor = new(conveyor)
	}
	return d.conveyor, err
}

// attachConveyor does so on its first call.
func (d *database) attachConveyor() error {
	if d.conveyor.name != "" {
		return nil
	}
	d.conveyor.name = rand.Text()
	readervfs.Create(d.conveyor.name, d.conveyor)
	return d.conn.Exec("ATTACH 'file:" + d.conveyor.name + "?vfs=reader&mode=ro' AS unnest_conveyor")
}

// dropConveyor follows the closing of the connection.
func (d *database) dropConveyor() {
	if d.conveyor != nil {
		readervfs.Delete(d.conveyor.name)
		d.conveyor = nil
	}
}

// conveyorColumns lists so many columns of the conveyor's table.
func conveyorColumns(count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = "c" + strconv.Itoa(i)
	}
	return strings.Join(names, ",")
}

// Size is that of the database's file.
func (*conveyor) Size() (int64, error) { return conveyorPages * pageSize, nil }

// ReadAt reads from one page of that file.
func (c *conveyor) ReadAt(p []byte, offset int64) (int, error) {
	number := offset/pageSize + 1
	var data []byte
	switch {
	case c.current != nil && number == firstLeafPage+c.current.number:
		data = c.current.data
	case number == schemaPage:
		data = conveyorSchema()
	case number == rootPage:
		data = branch(firstBranchPage, 0, fanOut)
	case number < firstBranchPage+fanOut:
		firstLeaf := (number - firstBranchPage) * fanOut
		data = branch(firstLeafPage+firstLeaf, firstLeaf, 1)
	default:
		return 0, errors.New("a page of rows was read out of turn")
	}
	return copy(p, data[offset%pageSize:]), nil
}

// branch returns an interior page. Its children follow each other from firstChild on, and
// have so many leaves each, from firstLeaf on.
func branch(firstChild, firstLeaf, leavesEach int64) []byte {
	p := newPage(make([]byte, pageSize), interiorPage, 0)
	for i := range int64(fanOut - 1) {
		nextLeaf := firstLeaf + (i+1)*leavesEach
		p.addChild(uint32(firstChild+i), nextLeaf<<keyBits-1)
	}
	p.setLastChild(uint32(firstChild + fanOut - 1))
	return p.data
}

// conveyorSchema returns the first page: the header of the file, and the definition of its table.
// A record may have fewer values than the table has columns.
func conveyorSchema() []byte {
	const headerSize = 100
	data := make([]byte, pageSize)
	// The page size is given as 1 for 64 KiB. The rest are the only values that a file with a journal may have.
	copy(data, "SQLite format 3\x00"+"\x00\x01"+"\x01\x01\x00\x40\x20\x20")
	binary.BigEndian.PutUint32(data[28:], conveyorPages)
	binary.BigEndian.PutUint32(data[44:], 4) // This is the latest format of a schema.
	binary.BigEndian.PutUint32(data[56:], 1) // This stands for UTF-8.

	name := textValue([]byte("leaves"))
	sql := "CREATE TABLE leaves(" + conveyorColumns(maxColumns) + ")"
	entry := []value{textValue([]byte("table")), name, name, integerValue(rootPage), textValue([]byte(sql))}
	for i := range entry {
		entry[i].column = int32(i)
	}
	p := newPage(data, leafPage, headerSize)
	p.addRow(1, new(recorder).recordOf(entry, len(entry)))
	return data
}
