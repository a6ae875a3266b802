package unwrap

import (
	"slices"

	"github.com/unnest/unnest/internal/data/scan"
)

// Kind is the wrappers of one system.
type Kind struct {
	// Name is how options call it.
	Name string
	// wrappers lists the objects with one member that wrap a value.
	wrappers []wrapper
	// several is the form of the wrappers that have more members, if there are any.
	several form
	// keysOfSeveral lists all keys that those may have.
	keysOfSeveral []string
}

// wrapper is a key that names a type, and the form of the value after it.
type wrapper struct {
	key  string
	form form
	// shortcut may be nil.
	shortcut shortcut
	// opening is how the wrapper starts where it has no white space: {"key":
	opening scan.Prediction
}

func keyed(key string, f form) wrapper {
	w := wrapper{key: key, form: f}
	opening := scan.Terminate([]byte(`{"` + key + `":`))
	w.opening.Learn(scan.Of(opening), 0, len(opening))
	return w
}

// Kinds lists all kinds.
var Kinds = []*Kind{mongo, dynamoDB, firestore, bigQuery, otlp, ga4}

// mongo follows the conversion table of MongoDB's Extended JSON, canonical and
// relaxed. $minKey, $maxKey and code with a scope have no plainer form, and stay.
var mongo = &Kind{
	Name: "mongo",
	wrappers: []wrapper{
		keyedText("$oid"),
		keyed("$date", oneOf(instant, epochMillis, member("$numberLong", epochMillis))),
		keyedInteger("$numberInt"),
		keyedInteger("$numberLong"),
		keyedFloat("$numberDouble"),
		keyed("$numberDecimal", decimal),
		keyed("$binary", mongoBinary("base64", "subType")),
		keyedText("$uuid"),
		keyedText("$symbol"),
		keyedText("$code"),
		keyed("$timestamp", objectWith("t", "i")),
		keyed("$regularExpression", objectWith("pattern", "options")),
		keyed("$dbPointer", objectWith("$ref", "$id")),
		keyed("$undefined", null("true")),
	},
	several:       mongoBinary("$binary", "$type"), // Version 1 of the format wrote it so.
	keysOfSeveral: []string{"$binary", "$type"},
}

// dynamoDB follows AttributeValue of Amazon DynamoDB's API.
var dynamoDB = &Kind{
	Name: "dynamodb",
	wrappers: []wrapper{
		keyedText("S"),
		keyedNumber("N"),
		keyed("M", wrappedMembers),
		keyed("L", listOf(wrapped)),
		keyed("BOOL", boolean),
		keyed("NULL", null("true")),
		keyed("B", binary),
		keyed("SS", listOf(text)),
		keyed("NS", listOf(number)),
		keyed("BS", listOf(binary)),
	},
}

// firestore follows the message google.firestore.v1.Value, as JSON.
var firestore = &Kind{
	Name: "firestore",
	wrappers: []wrapper{
		keyedText("stringValue"),
		keyedInteger("integerValue"),
		keyedFloat("doubleValue"),
		keyed("booleanValue", boolean),
		keyed("timestampValue", instant),
		keyed("nullValue", null("null", `"NULL_VALUE"`, "0")),
		keyed("mapValue", oneOf(member("fields", wrappedMembers), emptyAs("{}"))),
		keyed("arrayValue", repeatedValues),
		keyed("bytesValue", binary),
		keyedText("referenceValue"),
		keyed("geoPointValue", objectOf(float)),
	},
}

// bigQuery follows TableRow and TableCell of BigQuery's REST API. A row becomes
// a list. Names and types are in the response's schema; see bigquery.go.
var bigQuery = &Kind{
	Name:     "bigquery",
	wrappers: []wrapper{keyed("f", listOf(bigQueryCell))},
}

// otlp follows the message AnyValue of the OpenTelemetry protocol, as JSON.
var otlp = &Kind{
	Name: "otlp",
	wrappers: []wrapper{
		keyedText("stringValue"),
		keyedInteger("intValue"),
		keyedFloat("doubleValue"),
		keyed("boolValue", boolean),
		keyed("bytesValue", binary),
		keyed("arrayValue", repeatedValues),
		keyed("kvlistValue", repeatedValues),
	},
}

// ga4 follows the values of parameters and user properties in the export of
// Google Analytics 4, which has a member for each type and fills at most one.
var ga4 = withOneFilled("ga4", "set_timestamp_micros", []wrapper{
	keyed("string_value", text),
	keyed("int_value", integer),
	keyed("double_value", float),
	keyed("float_value", float),
})

// withOneFilled returns a kind whose only form is [oneFilled].
func withOneFilled(name, detail string, types []wrapper) *Kind {
	k := &Kind{Name: name, several: oneFilled(detail, types), keysOfSeveral: []string{detail}}
	for _, w := range types {
		k.keysOfSeveral = append(k.keysOfSeveral, w.key)
	}
	return k
}

// repeatedValues is a list in the JSON of Protocol Buffers, which leaves out an empty one.
var repeatedValues = oneOf(member("values", listOf(wrapped)), emptyAs("[]"))

// Named returns the kind of that name, or nil.
func Named(name string) *Kind {
	i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.Name == name })
	if i < 0 {
		return nil
	}
	return Kinds[i]
}

// Names returns the names of all kinds.
func Names() []string {
	names := make([]string, len(Kinds))
	for i, k := range Kinds {
		names[i] = k.Name
	}
	return names
}

// Wraps reports whether the value at p is a wrapper of this kind. Firestore and
// OTLP share some of theirs.
func (k *Kind) Wraps(in scan.Text, p int) bool {
	if in.At(p) != '{' {
		return false
	}
	u := Unwrapper{Kind: k, in: &scan.Scanner{Text: in, Marks: true}}
	if key, _ := u.firstMember(p); !k.HasKey(string(key)) {
		return false
	}
	u.start(u.in)
	return u.wrapper(p) != scan.Refused
}

// HasKey reports whether a wrapper of this kind may have that key.
func (k *Kind) HasKey(key string) bool {
	return withKey(k.wrappers, []byte(key)) != nil || slices.Contains(k.keysOfSeveral, key)
}

// withKey returns the wrapper that has key, or nil.
func withKey(wrappers []wrapper, key []byte) *wrapper {
	for i := range wrappers {
		if wrappers[i].key == string(key) {
			return &wrappers[i]
		}
	}
	return nil
}

// Wrapped is like [Unwrapper.Value], but refuses a value that is not itself a wrapper.
func (u *Unwrapper) Wrapped(in *scan.Scanner, p int) (text []byte, end int) {
	u.start(in)
	end = u.wrapper(p)
	u.out = scan.Terminate(u.out)
	return u.out, end
}
