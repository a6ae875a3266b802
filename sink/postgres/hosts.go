package postgres

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// host is one entry of a URL's list of hosts, as the attempts that the driver
// makes on it. There are two where sslmode allows both TLS and plain text.
type host []*pgconn.FallbackConfig

// hostsOf groups the driver's flat list of attempts by host.
func hostsOf(config *pgconn.Config) []host {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	hosts := []host{{first}}
	for _, attempt := range config.Fallbacks {
		last := &hosts[len(hosts)-1]
		if last.isContinuedBy(attempt) {
			*last = append(*last, attempt)
		} else {
			hosts = append(hosts, host{attempt})
		}
	}
	return hosts
}

// isContinuedBy tells a host's second attempt from a host that is listed twice.
func (h host) isContinuedBy(attempt *pgconn.FallbackConfig) bool {
	first := h[0]
	return len(h) == 1 && attempt.Host == first.Host && attempt.Port == first.Port && usesTLS(attempt) != usesTLS(first)
}

func usesTLS(attempt *pgconn.FallbackConfig) bool { return attempt.TLSConfig != nil }

func (h host) isSocket() bool {
	network, _ := pgconn.NetworkAddress(h[0].Host, h[0].Port)
	return network == "unix"
}

// hasName reports whether h is a name on the network. Where no host is given,
// the driver fills in a socket, or localhost on Windows.
func (h host) hasName() bool {
	windowsDefault := runtime.GOOS == "windows" && h[0].Host == "localhost"
	return !h.isSocket() && !windowsDefault
}

// hostAddresses returns the entries of hostaddr. An empty one leaves its host to be looked up.
func (p parameters) hostAddresses() ([]string, error) {
	if p["hostaddr"] == "" {
		return nil, nil
	}
	addresses := strings.Split(p["hostaddr"], ",")
	for _, address := range addresses {
		if _, err := netip.ParseAddr(address); address != "" && err != nil {
			return nil, refuse("hostaddr", "must hold numeric IP addresses")
		}
	}
	return addresses, nil
}

// nameHostsByAddress returns a URL in which each host that has only a hostaddr is
// named by that. The driver would take such a host for the local socket, and so
// would prepare no TLS for it and would look up the wrong password.
func nameHostsByAddress(url string) (string, error) {
	// One port suits any number of hosts, which is not known yet.
	config, err := parseWithDriver(withParameter(url, "port", "5432"))
	if err != nil {
		return "", err
	}
	names, err := takeParameters(config).hostAddresses()
	if err != nil || len(names) == 0 {
		return url, err
	}

	hosts := hostsOf(config)
	if len(hosts) == 1 && !hosts[0].hasName() {
		hosts = slices.Repeat(hosts, len(names))
	}
	if len(hosts) != len(names) {
		return "", refuse("hostaddr", "must have one address for each host")
	}
	for i, h := range hosts {
		if h.hasName() || names[i] == "" {
			names[i] = h[0].Host
		}
	}
	return withParameter(url, "host", strings.Join(names, ",")), nil
}

// login is a host and the password for it.
type login struct {
	host
	password string
}

// arrangeHosts settles where the driver tries to connect, how and in what order. The driver
// has one password for all hosts, and the password file may have one for each. So hosts
// share a config only where they share their password.
func (p parameters) arrangeHosts(url string, config *pgconn.Config) ([]*pgconn.Config, error) {
	logins, err := p.logins(url, config)
	if err != nil {
		return nil, err
	}
	switch p["load_balance_hosts"] {
	case "", "disable":
	case "random":
		shuffle(logins)
		config.LookupFunc = shuffled(config.LookupFunc)
	default:
		return nil, refuse("load_balance_hosts", "must be disable or random")
	}

	var configs []*pgconn.Config
	for i, l := range logins {
		attempts := l.host
		if i == 0 || l.password != logins[i-1].password {
			next := config.Copy()
			next.Host, next.Port, next.TLSConfig = attempts[0].Host, attempts[0].Port, attempts[0].TLSConfig
			next.Password = l.password
			next.Fallbacks = nil
			configs = append(configs, next)
			attempts = attempts[1:]
		}
		last := configs[len(configs)-1]
		last.Fallbacks = append(last.Fallbacks, attempts...)
	}
	return configs, nil
}

// logins returns the hosts of a URL in its order, at their addresses and with their settings for TLS.
func (p parameters) logins(url string, config *pgconn.Config) ([]login, error) {
	addresses, err := p.hostAddresses()
	if err != nil {
		return nil, err
	}
	var logins []login
	for i, h := range hostsOf(config) {
		l := login{password: config.Password}
		if i > 0 {
			l.password, err = h.findPassword(url)
			if err != nil {
				return nil, err
			}
		}
		if i < len(addresses) && addresses[i] != "" {
			// The host's name has chosen the password by now, and stays in the TLS
			// settings as the name that the certificate must have.
			for _, attempt := range h {
				attempt.Host = addresses[i]
			}
		}
		l.host, err = p.secure(h)
		if err != nil {
			return nil, err
		}
		logins = append(logins, l)
	}
	return logins, nil
}

// findPassword returns the password that the driver would take if the URL had only h.
func (h host) findPassword(url string) (string, error) {
	url = withParameter(url, "host", h[0].Host)
	url = withParameter(url, "port", strconv.Itoa(int(h[0].Port)))
	config, err := parseWithDriver(url)
	if err != nil {
		return "", err
	}
	return config.Password, nil
}

// connectToAny returns a connection by the first of the configs that gives one, and that config.
func connectToAny(ctx context.Context, configs []*pgconn.Config) (*pgconn.PgConn, *pgconn.Config, error) {
	var failures error
	for _, config := range configs {
		conn, err := pgconn.ConnectConfig(ctx, config)
		if err == nil {
			return conn, config, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, nil, failures
}

// shuffled returns a lookup that gives a name's addresses in random order.
func shuffled(lookup pgconn.LookupFunc) pgconn.LookupFunc {
	return func(ctx context.Context, name string) ([]string, error) {
		addresses, err := lookup(ctx, name)
		shuffle(addresses)
		return addresses, err
	}
}

func shuffle[T any](items []T) {
	rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
