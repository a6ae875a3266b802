package inspect

import (
	"slices"
	"strings"
	"unicode"
)

// words are lower-case words that a key may be made of.
type words []string

// The words that hint at what a member holds. They are plain English, and none
// is there for the sake of one service.
var (
	labelWords   = words{"k", "key", "name", "type", "field", "label", "attribute", "metric"}
	measureWords = words{"type", "metric"}
	valueWords   = words{"v", "val", "value"}
	headerWords  = words{"columns", "cols", "fields", "header", "headers", "names", "keys", "schema"}
	pointWords   = words{"coordinates", "coords", "position", "location", "point", "latlng", "lonlat", "bbox", "center"}

	// recordsWords name the list of records in a response. Those in vagueWords name
	// the parts of a single record as often.
	recordsWords = words{
		"data", "result", "results", "records", "rows", "features", "hits", "entries", "edges",
		"nodes", "elements", "value", "values", "items", "docs", "documents", "pages", "list",
		"entry", "record", "row", "item", "series", "observations", "datasets",
	}
	vagueWords = words{"items", "item", "value", "entries", "elements"}
	// seriesWords name the points of a series.
	seriesWords = words{"data", "values", "points", "datapoints", "observations", "samples"}
	// partWords name the lists that describe a record, however long they are.
	partWords = words{
		"types", "tags", "labels", "roles", "links", "component", "components", "versions", "parameters", "properties",
		"permissions", "options", "attachments",
	}
	// aboutWords name an object that tells of the one that holds it.
	aboutWords  = words{"meta", "metadata"}
	pagingWords = words{"pag", "next", "prev", "cursor", "offset", "more", "token", "startat", "before", "after"}
	// An id with one of responseWords belongs to a response, and not to a record.
	responseWords = words{"request", "response", "trace", "scroll"}
	// envelopeWords end the other keys with which a response tells of itself.
	envelopeWords = words{
		"total", "count", "limit", "size", "results", "status", "ok", "success", "error", "errors", "code", "message", "took",
		"kind", "type", "object", "version", "etag", "url", "uri", "href", "self", "link", "links", "context", "meta", "metadata",
		"schema", "scope",
	}
	idWords     = words{"id", "uuid", "guid", "uid", "key", "hash", "sha"}
	namingWords = words{"id", "name", "title", "date"}

	// numberedWords come with digits in the name of a field, as in col001.
	numberedWords = words{"col", "field", "attr"}
	// timeEndings are too short to mean a time anywhere but at the end of a key.
	timeWords = words{
		"time", "timestamp", "date", "datetime", "epoch", "created", "updated", "modified", "generated",
		"expires", "expiry", "since", "until", "start", "end",
	}
	timeEndings = words{"at", "ts", "t", "on", "dt"}
	codeWords   = words{
		"id", "ids", "code", "zip", "postcode", "postal", "phone", "mobile", "fax", "version", "ver", "release",
		"number", "no", "num", "sku", "ean", "isbn", "key", "ref", "pin", "account", "name", "section", "revision",
	}
	countWords  = words{"count", "impressions", "clicks", "views", "reach", "visits", "sessions"}
	amountWords = words{
		"amount", "price", "cost", "spend", "total", "subtotal", "balance", "fee", "tax", "discount", "revenue", "budget",
		"salary", "quantity", "qty", "weight", "volume", "rate", "sales", "profit",
	}
)

// end reports whether one of the words is the last word of key.
func (w words) end(key string) bool { return slices.Contains(w, lastWord(key)) }

// spell reports whether one of the words is all of key, however that is cased and spaced.
func (w words) spell(key string) bool { return slices.Contains(w, strings.Join(wordsOf(key), "")) }

// areIn reports whether one of the words is a word of key.
func (w words) areIn(key string) bool {
	return slices.ContainsFunc(wordsOf(key), func(word string) bool { return slices.Contains(w, word) })
}

// occurIn reports whether one of the words is anywhere in key, in any case.
func (w words) occurIn(key string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc(w, func(word string) bool { return strings.Contains(key, word) })
}

// wordsOf returns "user" and "id" for user_id, userId and USER-ID alike.
func wordsOf(key string) []string {
	var spaced []rune
	previous := ' '
	for _, r := range key {
		if unicode.IsLower(previous) && unicode.IsUpper(r) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(string(spaced), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func lastWord(key string) string {
	all := wordsOf(key)
	if len(all) == 0 {
		return ""
	}
	return all[len(all)-1]
}

// isPlainName reports whether a key is one word of ASCII letters, or several with _ between.
func isPlainName(key string) bool {
	isOther := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && r != '_' }
	return key != "" && key[0] != '_' && !strings.ContainsFunc(key, isOther)
}

// stemOf returns a key without the number at its end.
func stemOf(key string) string { return strings.TrimRight(key, "0123456789") }

// looksLikeID reports whether a key is a number, a date, a hash, a random token or an address.
func looksLikeID(key string) bool {
	const longToken = 15
	digits := 0
	for _, r := range key {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	// Several numbers, as in 0:2:1, are a place in a grid.
	number := digits > 0 && strings.Trim(key, "0123456789-:") == ""
	manyDigits := digits >= 3 && 4*digits >= len(key) && !numberedWords.occurIn(key) && !isSize(key)
	email := strings.Index(key, "@") > 0 && strings.Contains(key, ".")
	address := email || strings.HasPrefix(key, "/")
	return number || manyDigits || address || len(key) >= longToken && looksRandom(key)
}

// isSize reports whether a key is one like 48x48.
func isSize(key string) bool { return strings.Trim(key, "0123456789") == "x" && key[0] != '0' }

// looksRandom reports whether a key has as many capitals and digits among its
// small letters as chance would give it, which is far more than words have.
func looksRandom(key string) bool {
	var small, others int
	for _, r := range key {
		if unicode.IsLower(r) {
			small++
		} else if unicode.IsUpper(r) || unicode.IsDigit(r) {
			others++
		}
	}
	return 5*small >= len(key) && 3*others >= len(key) && !strings.ContainsAny(key, " ./:")
}

// looksLikeCode reports whether a key is a few capitals, as countries and currencies have.
func looksLikeCode(key string) bool {
	const longest = 6
	return len(key) <= longest && key == strings.ToUpper(key) && key != strings.ToLower(key)
}
