// Package kafka reads the topics of a Kafka cluster, each record exactly once.
//
// [New] returns a feed that follows them, and [Input] an input that reads up to
// their present end. Neither joins a consumer group or writes to the cluster. The
// offsets are entries of the destination's checkpoint, and commit with their rows.
//
// The package uses franz-go for connections and for decoding, but sends its own
// fetches. A consumer of franz-go unpacks a whole response at once, however well it
// was compressed, and does not tell how far it has got past aborted records.
//
//	reader ── metadata ──▶ a cursor for each partition
//	   │                      │ its bounds, then fetches, from its leader
//	   ▼                      ▼
//	 page  ◀── decode ── record batches
package kafka

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/unnest/unnest/table"
)

// Options say what to read, and from where.
type Options struct {
	// URL is kafka://[USER:PASSWORD@]HOST[:PORT][,HOST[:PORT]...], or kafkas:// for
	// TLS. These may follow it:
	//
	//	?sasl=plain        or scram-sha-256 or scram-sha-512; by default each is tried,
	//	                   but PLAIN only under TLS or on this machine
	//	?on_gap=continue   go on where the stored offsets no longer fit, and do not fail
	URL string
	// Topics are names of topics. TABLE= before one sends its records to ROOT__TABLE.
	Topics []string
	// User and Password count where the URL has none.
	User, Password string
	// TLS, if set, has the certificates for kafkas://.
	TLS *tls.Config
}

// IsURL reports whether a name is meant as the URL of a cluster.
func IsURL(name string) bool {
	return strings.HasPrefix(name, "kafka://") || strings.HasPrefix(name, "kafkas://")
}

// settings are options that have been checked.
type settings struct {
	// name is the URL without its user, password and parameters.
	name           string
	seeds          []string
	tls            *tls.Config
	user, password string
	// mechanisms names the ways to log in, in the order in which they are tried.
	mechanisms []string
	// passesGaps is set by on_gap=continue.
	passesGaps bool
	topics     []subscription
}

// subscription is a topic, and the table that its records go to.
type subscription struct{ name, table string }

// check returns the settings. No error repeats the URL, which may hold a password.
func (o Options) check() (*settings, error) {
	if !IsURL(o.URL) {
		return nil, table.Usagef("the URL of a Kafka cluster starts with kafka:// or kafkas://")
	}
	s := &settings{user: o.User, password: o.Password}
	// net/url refuses several hosts, so the parts are taken apart here.
	scheme, rest, _ := strings.Cut(o.URL, "://")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		if err := s.readLogin(rest[:at]); err != nil {
			return nil, err
		}
		rest = rest[at+1:]
	}
	hosts, query, _ := strings.Cut(rest, "?")
	hosts = strings.TrimSuffix(hosts, "/")
	s.name = scheme + "://" + hosts

	switch {
	case scheme == "kafkas":
		s.tls = cmp.Or(o.TLS, &tls.Config{MinVersion: tls.VersionTLS12})
	case o.TLS != nil:
		return nil, table.Usagef("certificates need kafkas://, as kafka:// does not use TLS")
	}
	if err := s.readHosts(hosts); err != nil {
		return nil, err
	}
	s.mechanisms = s.safeMechanisms()
	if err := s.readParameters(query); err != nil {
		return nil, err
	}
	if s.user != "" && s.password == "" {
		return nil, table.Usagef("%s: the user has no password", s.name)
	}
	return s, s.readTopics(o.Topics)
}

func (s *settings) readLogin(login string) error {
	escapedUser, escapedPassword, _ := strings.Cut(login, ":")
	user, userErr := url.PathUnescape(escapedUser)
	password, passwordErr := url.PathUnescape(escapedPassword)
	if userErr != nil || passwordErr != nil {
		return table.Usagef("the user or the password in the Kafka URL has a bare %%; write it as %%25")
	}
	s.user = cmp.Or(user, s.user)
	s.password = cmp.Or(password, s.password)
	return nil
}

var hostAndPort = regexp.MustCompile(`^([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?$`)

func (s *settings) readHosts(hosts string) error {
	const defaultPort = "9092"
	for host := range strings.SplitSeq(hosts, ",") {
		if !hostAndPort.MatchString(host) {
			return table.Usagef("a Kafka URL lists its brokers as kafka://HOST:PORT,HOST:PORT and has no path; name topics with option `topic`")
		}
		if _, _, err := net.SplitHostPort(host); err != nil {
			host += ":" + defaultPort
		}
		s.seeds = append(s.seeds, host)
	}
	return nil
}

func (s *settings) readParameters(query string) error {
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return table.Usagef("%s: its parameters are not of the form NAME=VALUE&NAME=VALUE", s.name)
	}
	for name := range parameters {
		value := strings.ToLower(parameters.Get(name))
		switch {
		case name == "sasl" && !slices.Contains(mechanismNames, value):
			return table.Usagef("%s: sasl is one of %s", s.name, strings.Join(mechanismNames, ", "))
		case name == "sasl" && s.user == "":
			return table.Usagef("%s: sasl needs a user and a password", s.name)
		case name == "sasl":
			s.mechanisms = []string{value}
		case name == "on_gap" && value != "fail" && value != "continue":
			return table.Usagef("%s: on_gap is fail or continue", s.name)
		case name == "on_gap":
			s.passesGaps = value == "continue"
		default:
			return table.Usagef("%s: the only parameters are sasl and on_gap", s.name)
		}
	}
	return nil
}

// Kafka allows these names. The length is not in the pattern, which would then slow every start.
const longestTopic = 249

var topicName = regexp.MustCompile(`^[\w.-]+$`)

func (s *settings) readTopics(topics []string) error {
	if len(topics) == 0 {
		return table.Usagef("%s: name at least one topic with option `topic`", s.name)
	}
	for _, given := range topics {
		topic := subscription{name: given}
		if tableName, name, ok := strings.Cut(given, "="); ok && tableName != "" {
			topic = subscription{name: name, table: tableName}
		}
		if !topicName.MatchString(topic.name) || len(topic.name) > longestTopic {
			return table.Usagef("topic %q: the name of a Kafka topic has only letters, digits, dots, dashes and underscores, and no wildcard", given)
		}
		// A topic that is named twice is stored once, by its first entry.
		isNamed := func(other subscription) bool { return other.name == topic.name }
		if !slices.ContainsFunc(s.topics, isNamed) {
			s.topics = append(s.topics, topic)
		}
	}
	return nil
}

// table returns the name of the root table where the user gives none.
func (s *settings) table() string {
	if len(s.topics) == 1 && s.topics[0].table == "" {
		return s.topics[0].name
	}
	return ""
}
