package mend

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/unnest/unnest/internal/data/scan"
)

// This file leaves out the JavaScript around a record.

// statementPattern matches what a script has before its data, such as
// `window.data.part0 =`, `export const rows =`, `export default` or `callback(`.
var statementPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(export +default\b|(export +)?((var|let|const) +)?[\w$]+(\.[\w$]+|\[[^\]]*\])*[ \t]*[=(])`)
})

// statement leaves out the start of an assignment or a call.
func (m *Mender) statement(p int) int {
	const longest = 256
	if c := m.src[p]; !isWordByte(c) || scan.StartsNumber(c) {
		return faulty
	}
	start := m.src[p:min(p+longest, len(m.src))]
	line, _, hasEnd := bytes.Cut(start, []byte{'\n'})
	isAllThere := hasEnd || m.ended || len(start) == longest
	length := 0
	if bytes.ContainsAny(line, "=(") || bytes.HasPrefix(line, []byte("export")) {
		length = len(statementPattern().Find(line))
	}
	switch {
	case !isAllThere && (length == 0 || length == len(line)):
		return unfinished
	case length == 0:
		return faulty
	}
	// The value must follow, or else the statement would vanish without a record.
	value := m.nextToken(p + length)
	if value == unfinished {
		return value
	}
	if !scan.OpensContainer(m.in.At(value)) {
		return faulty
	}
	if line[length-1] == '(' {
		m.grammar.inCall = true
		return m.replace(Call, p, p+length, " ")
	}
	return m.replace(Assignment, p, p+length, " ")
}

// guard is what some services put before a response, so that no page can run it as a script.
const guard = ")]}'"

// parenthesis leaves out the end of a call, or a guard.
func (m *Mender) parenthesis(p int) int {
	g := &m.grammar
	switch rest := m.src[p:]; {
	case g.inCall:
		g.inCall = false
		m.beginEdit(p)
		m.out = append(m.out, ' ')
		m.endEdit(p + 1)
		return p + 1
	case bytes.HasPrefix(rest, []byte(guard)):
		return m.replace(Guard, p, p+len(guard), " ")
	case bytes.HasPrefix([]byte(guard), rest):
		return m.cutShort()
	default:
		return faulty
	}
}
