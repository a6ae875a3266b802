package mqtt

import (
	"fmt"
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	t.Setenv("MQTT_USERNAME", "")
	t.Setenv("MQTT_PASSWORD", "")
	for text, want := range map[string]string{
		"mqtt://broker":                           `mqtt://broker:1883 "" "" "" 2`,
		"mqtts://broker/":                         `mqtts://broker:8883 "" "" "" 2`,
		"mqtt://ada:a%2Fb@c@[::1]:99":             `mqtt://[::1]:99 "ada" "a/b@c" "" 2`,
		"mqtt://broker?client_id=x%20y&version=5": `mqtt://broker:1883 "" "" "x y" 1`,
		"mqtt://ada@broker:1?version=3.1.1":       `mqtt://broker:1 "ada" "" "" 1`,
	} {
		a, err := parseAddress(text)
		got := fmt.Sprintf("%s %q %q %q %d", a.name, a.user, a.password, a.clientID, len(a.protocols))
		if err != nil || got != want {
			t.Errorf("%s gave %s and %v, want %s", text, got, err, want)
		}
	}
}

func TestTheURLComesBeforeTheEnvironment(t *testing.T) {
	t.Setenv("MQTT_USERNAME", "bob")
	t.Setenv("MQTT_PASSWORD", "two")
	for text, want := range map[string]string{"mqtt://h": "bob:two", "mqtt://ada@h": "ada:two", "mqtt://ada:one@h": "ada:one"} {
		a, err := parseAddress(text)
		if got := a.user + ":" + a.password; err != nil || got != want {
			t.Errorf("%s gave %s and %v, want %s", text, got, err, want)
		}
	}
}

func TestWrongAddressesShowNoPassword(t *testing.T) {
	t.Setenv("MQTT_USERNAME", "")
	for _, text := range []string{
		"mqtt://", "http://u:s3cr3t@h", "mqtt://u:s3cr3t@h/topic", "mqtt://:s3cr3t@h", "mqtt://u:s3cr3t",
		"mqtt://u:s3cr3t%@h", "mqtt://u:1/s3cr3t@h", "mqtt://u:1?s3cr3t@h", "mqtt://u:1#s3cr3t@h",
		"mqtt://u:s3cr3t@h:65536", "mqtt://u:s3cr3t@h:0", "mqtt://h?version=s3cr3t", "mqtt://h?password=s3cr3t",
	} {
		if _, err := parseAddress(text); err == nil || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
