package mqtt

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/unnest/unnest/table"
)

// address is a broker's URL, understood.
type address struct {
	// name is how messages call the broker. It has no password.
	name           string
	hostAndPort    string
	secure         bool
	user, password string
	// clientID is empty unless the URL gives one.
	clientID string
	// protocols are the versions to try, in their order.
	protocols []protocol
}

var defaultPorts = map[string]string{"mqtt": "1883", "mqtts": "8883"}

// parseAddress reads a URL. Its errors repeat no part of it, since a password that is
// not escaped may end up in any.
func parseAddress(text string) (address, error) {
	u, err := url.Parse(text)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || strings.Contains(text, "#") {
		return address{}, table.Usagef("a broker's URL is mqtt://HOST or mqtts://HOST, with a port, a user and a password if need be; " +
			"give its topics with option `topic`, and write the signs in a password as %%XX, or put it into MQTT_PASSWORD")
	}
	port := cmp.Or(u.Port(), defaultPorts[u.Scheme])
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return address{}, table.Usagef("the port in a broker's URL is a number from 1 to 65535")
	}
	password, _ := u.User.Password()
	a := address{
		hostAndPort: net.JoinHostPort(u.Hostname(), port),
		secure:      u.Scheme == "mqtts",
		user:        cmp.Or(u.User.Username(), os.Getenv("MQTT_USERNAME")),
		password:    cmp.Or(password, os.Getenv("MQTT_PASSWORD")),
		protocols:   []protocol{version5{}, version3{}},
	}
	a.name = u.Scheme + "://" + a.hostAndPort
	if a.password != "" && a.user == "" {
		return address{}, table.Usagef("a broker's password needs a user, in the URL or in MQTT_USERNAME")
	}

	query, err := url.ParseQuery(u.RawQuery)
	a.clientID = query.Get("client_id")
	switch query.Get("version") {
	case "":
	case "5":
		a.protocols = []protocol{version5{}}
	case "3.1.1":
		a.protocols = []protocol{version3{}}
	default:
		return address{}, table.Usagef("the version in a broker's URL is 5 or 3.1.1")
	}
	query.Del("client_id")
	query.Del("version")
	if err != nil || len(query) > 0 {
		return address{}, table.Usagef("a broker's URL takes only the parameters client_id and version")
	}
	return a, nil
}
