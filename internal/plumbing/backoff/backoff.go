// Package backoff spaces out the attempts to reach something that is away.
package backoff

import (
	"math/rand/v2"
	"time"
)

const (
	first = 100 * time.Millisecond
	// longest is short, because a broker keeps only so much for a client that is away.
	longest = 5 * time.Second
)

// Pauses gives the time to wait after each failure in a row. Its zero value starts anew.
type Pauses struct{ last time.Duration }

// Next returns a pause that doubles up to a limit. Half of it is random, so that
// clients which lost a server together do not all come back together.
func (p *Pauses) Next() time.Duration {
	p.last = min(max(2*p.last, first), longest)
	return p.last/2 + rand.N(p.last/2)
}
