package postgres

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/unnest/unnest/table"
)

// parseURL returns the settings for connecting to a postgres:// URL, to be tried in turn.
//
// Errors of the driver and the server repeat the user, the host and other parts
// of a URL. So it refuses, without quoting it, every URL in which a password may
// have slipped into another part.
func parseURL(address string) ([]*pgconn.Config, error) {
	if err := checkSyntax(address); err != nil {
		return nil, err
	}
	address, err := nameHostsByAddress(address)
	if err != nil {
		return nil, err
	}
	config, err := parseWithDriver(address)
	if err != nil {
		return nil, err
	}
	if hasStrayPassword(config) {
		return nil, badURL("its options start with ? and are joined by &, and password is written in lower case")
	}
	given := takeParameters(config)
	if err := given.apply(config); err != nil {
		return nil, err
	}
	return given.arrangeHosts(address, config)
}

func checkSyntax(address string) error {
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return badURL("it must start with postgres://")
	}
	// The user and password end at the first @, unless a / comes before it. A later
	// @ suggests that a password held one of the two.
	end := strings.IndexAny(rest, "@/")
	if end >= 0 && strings.Contains(rest[end+1:], "@") {
		return badURL("write / as %2F in the user and password, and every @ but the one before the host as %40")
	}
	return nil
}

// parseWithDriver drops the driver's error, which quotes the URL.
func parseWithDriver(address string) (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(address)

	// libpq looks for a service in the system's file after the user's, and the driver does not.
	systemFolder := os.Getenv("PGSYSCONFDIR")
	if err != nil && systemFolder != "" && strings.Contains(err.Error(), "failed to read service") {
		config, err = pgconn.ParseConfig(withParameter(address, "servicefile", filepath.Join(systemFolder, "pg_service.conf")))
	}
	if err != nil {
		return nil, badURL("check its port, its options and their files, and the PG* variables; write % as %25")
	}
	return config, nil
}

// withParameter adds a parameter to a URL. It overrules whatever else sets that name.
func withParameter(address, name, value string) string {
	// A ? before the @ is part of a password.
	afterUser := address[strings.LastIndex(address, "@")+1:]
	switch {
	case !strings.Contains(afterUser, "?"):
		address += "?"
	case !strings.HasSuffix(address, "?") && !strings.HasSuffix(address, "&"):
		address += "&"
	}
	// To libpq a + is no space.
	return address + name + "=" + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// hasStrayPassword reports whether a part that errors may show looks like it holds a password.
func hasStrayPassword(config *pgconn.Config) bool {
	shown := []string{config.User, config.Database, config.Host}
	for _, fallback := range config.Fallbacks {
		shown = append(shown, fallback.Host)
	}
	for name, value := range config.RuntimeParams {
		shown = append(shown, name+"="+value)
	}
	return strings.Contains(strings.ToLower(strings.Join(shown, " ")), "password=")
}

func badURL(advice string) error {
	return table.Usagef("the PostgreSQL URL is not valid (and not shown, as it may hold a password): %s", advice)
}
