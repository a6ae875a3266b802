package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/table"
)

// brokerType is a kind of broker that an input can name by its URL.
type brokerType struct {
	// schemes has the scheme without TLS, and the one with it.
	schemes [2]string
	// open returns the feed of a task's URL. secure is nil unless a flag names a certificate.
	open func(t *task, f liveFlags, secure *tls.Config) (feed.Feed, error)
}

var brokerTypes = []brokerType{
	{schemes: [2]string{"kafka", "kafkas"}, open: openKafka},
	{schemes: [2]string{"mqtt", "mqtts"}, open: openMQTT},
}

// brokerOf returns the type of the first broker among some inputs, or nil.
func brokerOf(inputs []string) *brokerType {
	for _, input := range inputs {
		scheme, _, isURL := strings.Cut(input, "://")
		for i := range brokerTypes {
			if isURL && slices.Contains(brokerTypes[i].schemes[:], scheme) {
				return &brokerTypes[i]
			}
		}
	}
	return nil
}

// brokerFlags say what to take from a broker, and how to trust it.
type brokerFlags struct {
	topics []string
	// These name files in the PEM format.
	authority, certificate, key string
}

func (f *brokerFlags) declare(g flagGroup) {
	topic := g.add("topic", "[TABLE=]TOPIC", "What to take from the broker; may be repeated", func(text string) error {
		f.topics = append(f.topics, "")
		return setText(&f.topics[len(f.topics)-1])(text)
	})
	topic.Annotations[repeatsAnnotation] = nil
	g.addPlace("tls-ca", "FILE", "Trust the broker if this authority has signed its certificate (default: the system's)", &f.authority)
	g.addPlace("tls-cert", "FILE", "The certificate to show to the broker", &f.certificate)
	g.addPlace("tls-key", "FILE", "Its private key (default: in the same file)", &f.key)
}

func (f brokerFlags) namesCertificates() bool {
	return f.authority != "" || f.certificate != "" || f.key != ""
}

// checkBroker refuses flags and inputs that do not go together.
func (t *task) checkBroker() error {
	f, inputs := t.broker, t.inputs
	broker := brokerOf(inputs)
	switch {
	case broker == nil && (len(f.topics) > 0 || f.namesCertificates()):
		return table.Usagef("--topic and the flags for TLS need the URL of a broker as the input")
	case broker == nil:
		return nil
	case len(inputs) > 1:
		return table.Usagef("a broker must be the only input, and there are %d", len(inputs))
	case f.namesCertificates() && !strings.HasPrefix(inputs[0], broker.schemes[1]+"://"):
		return table.Usagef("%s:// is not encrypted; certificates need %s://", broker.schemes[0], broker.schemes[1])
	case f.key != "" && f.certificate == "":
		return table.Usagef("--tls-key needs --tls-cert")
	}
	return nil
}

// openBroker is [taskRun.open] for the feed of a broker.
func (r *taskRun) openBroker(broker *brokerType, f liveFlags) (feed.Feed, error) {
	secure, err := r.task.broker.readCertificates()
	if err != nil {
		return nil, err
	}
	opened, err := broker.open(r.task, f, secure)
	if err != nil {
		return nil, err
	}
	r.task.machine.limitMemory()
	return opened, r.claimOutputs(nil)
}

// readCertificates returns the settings for TLS, or nil for the default ones.
func (f brokerFlags) readCertificates() (*tls.Config, error) {
	if !f.namesCertificates() {
		return nil, nil //nolint:nilnil // The clients take nil for the default.
	}
	config := &tls.Config{}
	if f.authority != "" {
		text, err := os.ReadFile(f.authority)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("--tls-ca: %s has no certificate in the PEM format", f.authority)
		}
	}
	if f.certificate != "" {
		pair, err := tls.LoadX509KeyPair(f.certificate, cmp.Or(f.key, f.certificate))
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
