package kafka

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/table"
)

// outage tells the user when a cluster cannot be read, and when it can again.
type outage struct {
	// name is that of the cluster. notify may be nil.
	name   string
	notify func(table.Note)
	// since is when the present trouble began, or zero.
	since time.Time
	// told is set once the user knows of it.
	told atomic.Bool
}

// worthTelling is longer than it takes a partition to get a new leader.
const worthTelling = 500 * time.Millisecond

// observe takes what is wrong now, or nil.
func (o *outage) observe(trouble error) {
	switch {
	case trouble == nil:
		if o.told.Swap(false) {
			o.tell("broker_back", fmt.Sprintf("%s is back after %v", o.name, time.Since(o.since).Round(time.Second)))
		}
		o.since = time.Time{}
	case o.since.IsZero():
		o.since = time.Now()
	case time.Since(o.since) > worthTelling && !o.told.Swap(true):
		o.tell("broker_away", fmt.Sprintf("waiting for %s: %s", o.name, report.Printable(trouble.Error())))
	}
}

func (o *outage) tell(kind, message string) {
	if o.notify != nil {
		o.notify(table.Note{Kind: kind, Count: 1, Message: message})
	}
}
