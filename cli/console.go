package cli

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

// The colours of labels, as ANSI parameters.
const (
	red    = "1;31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

// console writes messages to standard error.
type console struct {
	to io.Writer
	// turn is held for each line, since the streams of a job share the writer.
	turn     *sync.Mutex
	terminal bool
	color    bool
	// quiet leaves only errors.
	quiet bool
	// stream names the stream of a job that messages are about.
	stream string
}

func newConsole(to io.Writer) *console {
	return &console{to: to, turn: &sync.Mutex{}, terminal: isTerminal(to), color: wantsColor(to)}
}

// line prints a message after its label. Every message passes here, so this is
// where options become flags, and where passwords and control characters go.
func (c *console) line(color, label, message string) {
	if c.color {
		label = "\x1b[" + color + "m" + label + "\x1b[0m"
	}
	if c.stream != "" {
		message = c.stream + ": " + message
	}
	c.turn.Lock()
	defer c.turn.Unlock()
	fmt.Fprintln(c.to, label, printable(hidePasswords(withFlags(message))))
}

func (c *console) fail(err error) { c.line(red, "unnest:", err.Error()) }

// notes prints what a user should know, and on a terminal the hints too.
func (c *console) notes(notes ...table.Note) {
	if c.quiet {
		return
	}
	for _, note := range notes {
		if !note.Hint {
			c.line(yellow, "note:", note.Message)
		} else if c.terminal {
			c.line(cyan, "hint:", note.Message)
		}
	}
}

// totals prints the line that ends a run on a terminal.
func (c *console) totals(report *table.Report, took time.Duration) {
	if c.quiet || !c.terminal {
		return
	}
	var rows int64
	for _, t := range report.Tables {
		rows += t.Rows
	}
	where := plural(int64(len(report.Tables)), "table")
	if len(report.Tables) == 1 {
		where = plural(int64(len(report.Tables[0].Columns)), "column")
	}
	message := fmt.Sprintf("%s read, %s in %s written", plural(report.Records, "record"), plural(rows, "row"), where)
	mention := func(count int64, what string) {
		if count > 0 {
			message += ", " + humanize.Comma(count) + " " + what
		}
	}
	if merged := report.Merged; merged != nil {
		mention(merged.Inserted, "inserted")
		mention(merged.Updated, "updated")
		mention(merged.Stale, "stale")
		mention(merged.Deleted, "deleted")
	}
	mention(report.Rejected, "rejected")
	mention(report.Filtered, "filtered out")
	mention(report.NullRecords, "null")
	c.line(green, "done:", fmt.Sprintf("%s (%s)", message, took.Round(time.Millisecond)))
}

// enumerate joins two or more words as in "a, b or c".
func enumerate(words []string, conjunction string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// printable escapes whatever could steer a terminal or forge a line.
func printable(text string) string { return scan.Printable([]byte(text), len(text)) }

// hidePasswords masks the passwords of URLs and connection strings, which a
// message may repeat when one is given in the wrong place.
func hidePasswords(text string) string {
	if !strings.ContainsAny(text, "@=") {
		return text
	}
	// The password of a URL may itself hold an @, so the longest match is taken.
	inURL := regexp.MustCompilePOSIX(`([a-z]:/+[^ /:@]*:)([^ ]*|[^"]*)@`)
	inSetting := regexp.MustCompile(`(?i)(password=)('[^']*'|[^\s&"]+)`)
	text = inURL.ReplaceAllString(text, "${1}xxxxx@")
	return inSetting.ReplaceAllString(text, "${1}xxxxx")
}
