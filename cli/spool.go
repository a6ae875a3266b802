package cli

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// defaultSpool returns the folder for the spool of a feed, such as
//
//	~/.local/state/unnest/spool/plant.sqlite-events-mqtt-5f1c09d2b7e4
//
// The name stays the same for as long as the destination, the table and the kind
// of feed do. more is whatever else must tell two spools apart.
func (t *task) defaultSpool(kind string, more ...string) (string, error) {
	state, err := stateFolder()
	parent := filepath.Join(state, "unnest", "spool")
	if err == nil {
		err = os.MkdirAll(parent, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("there is no state folder for the spool (%w), so name a folder with --spool", err)
	}

	name, identity := t.destination.spoolName()
	tableName := cmp.Or(t.records.table, "data")
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", identity, tableName, more))
	readable := fmt.Sprintf("%.40s-%.40s-%s", name, tableName, kind)
	readable = regexp.MustCompile(`[^A-Za-z0-9_.-]`).ReplaceAllString(readable, "_")
	return filepath.Join(parent, fmt.Sprintf("%s-%x", readable, sum[:6])), nil
}

// stateFolder returns where the user's programs keep what they need between runs.
func stateFolder() (string, error) {
	// The second is what systemd gives a service, which may have no home.
	for _, variable := range []string{"XDG_STATE_HOME", "STATE_DIRECTORY"} {
		if folders := filepath.SplitList(os.Getenv(variable)); len(folders) > 0 && filepath.IsAbs(folders[0]) {
			return folders[0], nil
		}
	}
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // It is %LocalAppData%, which nothing clears.
	case "darwin":
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// spoolName returns a short name of the destination, and a text that tells it from
// all others however it was spelled. Neither has a password.
func (d destination) spoolName() (name, identity string) {
	switch {
	case d.kind == onStdout:
		return "stdout", ""
	case d.kind == onServer:
		return d.typ.name, serverIdentity(d.place)
	case isS3(d.place):
		return "s3", strings.TrimRight(d.place, "/")
	}
	path, err := filepath.Abs(d.place)
	if err != nil {
		path = d.place
	}
	// The destination itself may not be there yet.
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(folder, filepath.Base(path))
	}
	return filepath.Base(path), path
}

// serverIdentity returns the parts of a PostgreSQL URL that say where the tables
// are. A new password or timeout must not leave a spool behind.
func serverIdentity(place string) string {
	u, err := url.Parse(place)
	if err != nil {
		return hidePasswords(place)
	}
	query := u.Query()
	setting := func(inURL, parameter, variable string) string {
		return cmp.Or(query.Get(parameter), inURL, os.Getenv(variable))
	}
	return fmt.Sprintf("%q", []string{
		setting(u.Hostname(), "host", "PGHOST"),
		cmp.Or(setting(u.Port(), "port", "PGPORT"), "5432"),
		cmp.Or(setting(strings.TrimPrefix(u.Path, "/"), "dbname", "PGDATABASE"), setting(u.User.Username(), "user", "PGUSER")),
		setting("", "service", "PGSERVICE"),
		setting("", "options", "PGOPTIONS"),
		query.Get("search_path"),
	})
}
