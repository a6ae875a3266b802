package cli

import (
	"crypto/tls"
	"fmt"
	"net/url"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/feed/mqtt"
)

func openMQTT(t *task, f liveFlags, secure *tls.Config) (feed.Feed, error) {
	options := mqtt.Options{Topics: t.broker.topics, Spool: f.spool, TLS: secure}
	if options.Spool.Dir == "" {
		// Standard output has no name, so there it is the source that tells feeds apart.
		var source string
		if address, err := url.Parse(t.inputs[0]); err == nil && t.destination.kind == onStdout {
			source = fmt.Sprintf("%s %q", address.Host, t.broker.topics)
		}
		var err error
		options.Spool.Dir, err = t.defaultSpool("mqtt", source)
		if err != nil {
			return nil, err
		}
	}
	return mqtt.New(t.inputs[0], options)
}
