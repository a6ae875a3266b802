package postgres

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/unnest/unnest/table"
)

// parameterVariables lists the connection parameters of libpq 18, and of earlier
// versions, that the driver's parser does not know. Each has the environment
// variable that stands in for it, if there is one.
//
// The driver would send these to the server as settings, which the server
// refuses, and it would ignore their variables even where those ask for security.
var parameterVariables = map[string]string{
	// These are honoured.
	"fallback_application_name": "",
	"hostaddr":                  "PGHOSTADDR",
	"keepalives":                "",
	"keepalives_count":          "",
	"keepalives_idle":           "",
	"keepalives_interval":       "",
	"load_balance_hosts":        "PGLOADBALANCEHOSTS",
	"requirepeer":               "PGREQUIREPEER",
	"requiressl":                "PGREQUIRESSL",
	"ssl_max_protocol_version":  "PGSSLMAXPROTOCOLVERSION",
	"ssl_min_protocol_version":  "PGSSLMINPROTOCOLVERSION",
	"tcp_user_timeout":          "",

	// These are refused where they ask for something that the driver cannot do.
	"gssencmode":          "PGGSSENCMODE",
	"oauth_client_id":     "",
	"oauth_client_secret": "",
	"oauth_issuer":        "",
	"oauth_scope":         "",
	"replication":         "",
	"scram_client_key":    "",
	"scram_server_key":    "",
	"sslcrl":              "PGSSLCRL",
	"sslcrldir":           "PGSSLCRLDIR",

	// These have no effect, and a load is as safe without them.
	"authtype":       "",
	"gssdelegation":  "",
	"gsslib":         "",
	"sslcompression": "",
	"sslkeylogfile":  "",
	"tty":            "",
}

// parameters holds those of [parameterVariables] that are set.
type parameters map[string]string

// takeParameters moves the parameters out of the settings for the server. As in
// libpq, the URL and a service file overrule the environment.
func takeParameters(config *pgconn.Config) parameters {
	taken := parameters{}
	for name, variable := range parameterVariables {
		if value, ok := config.RuntimeParams[name]; ok {
			taken[name] = value
			delete(config.RuntimeParams, name)
		} else if variable != "" && os.Getenv(variable) != "" {
			taken[name] = os.Getenv(variable)
		}
	}
	return taken
}

// apply makes config follow the parameters, or says which one it cannot follow.
func (p parameters) apply(config *pgconn.Config) error {
	if err := p.refuseUnsupported(); err != nil {
		return err
	}
	if err := p.configureDialer(config); err != nil {
		return err
	}
	settings := config.RuntimeParams
	settings["application_name"] = cmp.Or(settings["application_name"], p["fallback_application_name"], "unnest")
	// All text that a load sends is UTF-8, whatever the user's terminal takes.
	settings["client_encoding"] = "UTF8"
	return nil
}

func (p parameters) refuseUnsupported() error {
	switch p["gssencmode"] {
	case "", "disable", "prefer":
		// Without Kerberos credentials, libpq too goes on as sslmode says.
	case "require":
		return refuse("gssencmode", "requires GSSAPI encryption, which unnest does not have; encrypt with sslmode=verify-full instead")
	default:
		return refuse("gssencmode", "must be disable or prefer")
	}

	if !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(p["replication"])) {
		return refuse("replication", "asks for a connection that cannot load tables; leave it out")
	}
	for _, name := range []string{"oauth_issuer", "oauth_client_id", "oauth_client_secret", "oauth_scope", "scram_client_key", "scram_server_key"} {
		if p[name] != "" {
			return refuse(name, "is for a way to log in that unnest does not have; use a password or a client certificate")
		}
	}
	return nil
}

// number returns a parameter that is a whole number, or fallback where it is not set.
func (p parameters) number(name string, fallback int) (int, error) {
	text := strings.TrimSpace(p[name])
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, refuse(name, "must be a whole number")
	}
	return int(n), nil
}

// refuse returns the error for a parameter. It never shows the value, which may
// be a secret, or a password in the wrong place.
func refuse(name, reason string) error {
	if variable := parameterVariables[name]; variable != "" {
		name += " (or " + variable + ")"
	}
	return table.Usagef("PostgreSQL: the connection parameter %s %s", name, reason)
}
