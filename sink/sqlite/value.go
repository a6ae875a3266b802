package sqlite

import (
	"math"
	"unsafe"

	"github.com/ncruces/go-sqlite3"
)

// value is a value in the form that SQLite stores.
type value struct {
	// column is the index of the value's column in a row that is being inserted.
	column int32
	class  sqlite3.Datatype
	// number is an INTEGER or the bits of a FLOAT. One field serves both, because
	// a batch holds a value for each of its cells.
	number int64
	// text is a TEXT or a BLOB.
	text []byte
}

func integerValue(i int64) value { return value{class: sqlite3.INTEGER, number: i} }

func floatValue(f float64) value {
	return value{class: sqlite3.FLOAT, number: int64(math.Float64bits(f))}
}

func textValue(text []byte) value { return value{class: sqlite3.TEXT, text: text} }

func (v *value) float() float64 { return math.Float64frombits(uint64(v.number)) }

// bind sets v's parameter in the row whose first parameter is given.
func (v *value) bind(stmt *sqlite3.Stmt, first int) error {
	parameter := first + int(v.column)
	switch v.class {
	case sqlite3.INTEGER:
		return stmt.BindInt64(parameter, v.number)
	case sqlite3.FLOAT:
		return stmt.BindFloat(parameter, v.float())
	case sqlite3.BLOB:
		return stmt.BindBlob(parameter, v.text)
	default:
		// BindRawText would first copy any text but a short one.
		return stmt.BindText(parameter, unsafe.String(unsafe.SliceData(v.text), len(v.text)))
	}
}

// setResult makes v the result of an SQL function.
func (v *value) setResult(result sqlite3.Context) {
	switch v.class {
	case sqlite3.NULL:
		result.ResultNull()
	case sqlite3.INTEGER:
		result.ResultInt64(v.number)
	case sqlite3.FLOAT:
		result.ResultFloat(v.float())
	case sqlite3.BLOB:
		result.ResultBlob(v.text)
	default:
		result.ResultText(string(v.text))
	}
}
