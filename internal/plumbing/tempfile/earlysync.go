package tempfile

import (
	"cmp"
	"os"
)

// earlySync syncs a file in the background while that grows. Merely sending bytes to the
// disk is not enough: a virtual one keeps them in its cache until it is told to sync, and
// then takes as long as if they had only just come.
type earlySync struct {
	// wanted holds a request for another sync. It is nil while no goroutine serves it.
	wanted chan struct{}
	ended  chan error
	// err is the first failure. A later sync can succeed although the data is lost.
	err error
}

// request has f synced, once any sync that is under way has ended.
func (s *earlySync) request(f *os.File) {
	if s.wanted == nil {
		s.wanted = make(chan struct{}, 1)
		s.ended = make(chan error, 1)
		go syncOnRequest(f, s.wanted, s.ended)
	}
	select {
	case s.wanted <- struct{}{}:
	default: // The request that waits will cover these bytes too.
	}
}

func syncOnRequest(f *os.File, wanted <-chan struct{}, ended chan<- error) {
	var err error
	for range wanted {
		err = cmp.Or(err, syncIfAble(f))
	}
	ended <- err
}

// stop withdraws a request that waits, and returns the first failure once no sync is under way.
func (s *earlySync) stop() error {
	if s.wanted == nil {
		return s.err
	}
	select {
	case <-s.wanted:
	default:
	}
	close(s.wanted)
	s.wanted = nil
	s.err = cmp.Or(s.err, <-s.ended)
	return s.err
}
