package mqtt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	v5 "github.com/eclipse/paho.golang/packets"
	v3 "github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	// keepAlive is the silence after which each side takes the other for gone.
	keepAlive = 30 * time.Second
	// mostUnacknowledged is how many messages a broker may send ahead. Its own default
	// is often 20, and then each sync of the spool would serve only those.
	mostUnacknowledged = 30000

	// A connection has at most one request of each kind, so their ids are fixed.
	subscribeID   = 1
	unsubscribeID = 2

	// The feed asks for the first of these qualities. A session that it takes over
	// from another program may hold messages of the second.
	atLeastOnce = 1
	exactlyOnce = 2

	// firstFailure is the lowest code with which an answer refuses a request.
	firstFailure = 0x80
)

// protocol is what differs between the versions of MQTT.
type protocol interface {
	// These write a request.
	connect(w io.Writer, a address) error
	subscribe(w io.Writer, subscriptions []string) error
	unsubscribe(w io.Writer, subscriptions []string) error
	// These read the body of an answer. granted has a code for each subscription.
	welcome(body []byte) (welcome, error)
	granted(body []byte) ([]byte, error)
	// hasProperties reports whether a message has properties before its payload.
	hasProperties() bool
	// canRenew reports whether a subscription can be made again without
	// bringing its retained messages again.
	canRenew() bool
}

// welcome is a broker's answer to a connection that it accepts.
type welcome struct {
	hasSession bool
	keepAlive  time.Duration
	// expiry is how long the broker keeps the session, if it does not for ever.
	expiry *time.Duration
}

// refusal is a failure that another connection would only bring again.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func isRefusal(err error) bool { return errors.As(err, new(refusal)) }

var (
	errVersion  = errors.New("the broker does not speak this version of MQTT")
	errPassword = errors.New("the broker refused the user or the password; give them in the URL, or in MQTT_USERNAME and MQTT_PASSWORD")
	errClientID = errors.New("the broker refused the client id; give one that it takes with ?client_id= in the URL")
)

// version5 is MQTT 5.
type version5 struct{}

func (version5) hasProperties() bool { return true }
func (version5) canRenew() bool      { return true }

func (version5) connect(w io.Writer, a address) error {
	request := v5.Connect{
		ProtocolName:    "MQTT",
		ProtocolVersion: 5,
		ClientID:        a.clientID,
		KeepAlive:       uint16(keepAlive / time.Second),
		UsernameFlag:    a.user != "",
		Username:        a.user,
		PasswordFlag:    a.password != "",
		Password:        []byte(a.password),
		Properties: &v5.Properties{
			SessionExpiryInterval: new(uint32(math.MaxUint32)), // It means never.
			ReceiveMaximum:        new(uint16(mostUnacknowledged)),
		},
	}
	_, err := request.WriteTo(w)
	return err
}

func (version5) subscribe(w io.Writer, subscriptions []string) error {
	const retainedOnlyIfNew = 1
	request := v5.Subscribe{PacketID: subscribeID, Properties: &v5.Properties{}}
	for _, s := range subscriptions {
		request.Subscriptions = append(request.Subscriptions, v5.SubOptions{Topic: s, QoS: atLeastOnce, RetainHandling: retainedOnlyIfNew})
	}
	_, err := request.WriteTo(w)
	return err
}

func (version5) unsubscribe(w io.Writer, subscriptions []string) error {
	request := v5.Unsubscribe{PacketID: unsubscribeID, Topics: subscriptions, Properties: &v5.Properties{}}
	_, err := request.WriteTo(w)
	return err
}

func (version5) welcome(body []byte) (welcome, error) {
	if len(body) == 2 && body[1] > 0 && body[1] < firstFailure {
		return welcome{}, refusal{errVersion} // Only an older broker has such an answer.
	}
	answer := v5.Connack{Properties: &v5.Properties{}}
	// A refusal may come without properties, and its code is read before those.
	if err := answer.Unpack(bytes.NewBuffer(body)); err != nil && answer.ReasonCode == v5.ConnackSuccess {
		return welcome{}, fmt.Errorf("the broker's answer is not MQTT 5: %w", err)
	}
	if answer.ReasonCode != v5.ConnackSuccess {
		return welcome{}, whyRefused(&answer)
	}

	w := welcome{hasSession: answer.SessionPresent, keepAlive: keepAlive}
	if seconds := answer.Properties.ServerKeepAlive; seconds != nil && *seconds > 0 {
		w.keepAlive = min(keepAlive, time.Duration(*seconds)*time.Second)
	}
	if seconds := answer.Properties.SessionExpiryInterval; seconds != nil && *seconds != math.MaxUint32 {
		w.expiry = new(time.Duration(*seconds) * time.Second)
	}
	return w, nil
}

func whyRefused(answer *v5.Connack) error {
	switch answer.ReasonCode {
	case v5.ConnackUnsupportedProtocolVersion:
		return refusal{errVersion}
	case v5.ConnackBadUsernameOrPassword, v5.ConnackNotAuthorized:
		return refusal{errPassword}
	case v5.ConnackInvalidClientID:
		return refusal{errClientID}
	}
	err := fmt.Errorf("the broker refused the connection: %s", cmp.Or(answer.Properties.ReasonString, briefly(answer.Reason(), answer.ReasonCode)))
	passing := []byte{
		v5.ConnackUnspecifiedError, v5.ConnackImplementationSpecificError, v5.ConnackServerUnavailable, v5.ConnackServerBusy,
		v5.ConnackQuotaExceeded, v5.ConnackUseAnotherServer, v5.ConnackConnectionRateExceeded,
	}
	if slices.Contains(passing, answer.ReasonCode) {
		return err
	}
	return refusal{err}
}

func (version5) granted(body []byte) ([]byte, error) {
	answer := v5.Suback{Properties: &v5.Properties{}}
	err := answer.Unpack(bytes.NewBuffer(body))
	return answer.Reasons, err
}

// whyDismissed reads the body of the packet with which a broker ends a connection.
func whyDismissed(body []byte) error {
	notice := v5.Disconnect{Properties: &v5.Properties{}}
	_ = notice.Unpack(bytes.NewBuffer(body)) // An empty body is an ordinary end.
	if notice.ReasonCode == v5.DisconnectSessionTakenOver {
		return errors.New("another client has connected with the same client id")
	}
	return fmt.Errorf("the broker ended the connection: %s", briefly(notice.Reason(), notice.ReasonCode))
}

// briefly returns a code with its name, from the library's long description.
func briefly(description string, code byte) string {
	name, _, _ := strings.Cut(description, " - ")
	return strings.TrimSpace(fmt.Sprintf("%s (code %#02x)", strings.ToLower(name), code))
}

// version3 is MQTT 3.1.1.
type version3 struct{}

func (version3) hasProperties() bool { return false }
func (version3) canRenew() bool      { return false }

func (version3) connect(w io.Writer, a address) error {
	request := v3.ConnectPacket{
		FixedHeader:      v3.FixedHeader{MessageType: v3.Connect},
		ProtocolName:     "MQTT",
		ProtocolVersion:  4,
		ClientIdentifier: a.clientID,
		Keepalive:        uint16(keepAlive / time.Second),
		UsernameFlag:     a.user != "",
		Username:         a.user,
		PasswordFlag:     a.password != "",
		Password:         []byte(a.password),
	}
	return request.Write(w)
}

func (version3) subscribe(w io.Writer, subscriptions []string) error {
	request := v3.SubscribePacket{
		FixedHeader: v3.FixedHeader{MessageType: v3.Subscribe, Qos: atLeastOnce},
		MessageID:   subscribeID,
		Topics:      subscriptions,
		Qoss:        bytes.Repeat([]byte{atLeastOnce}, len(subscriptions)),
	}
	return request.Write(w)
}

func (version3) unsubscribe(w io.Writer, subscriptions []string) error {
	request := v3.UnsubscribePacket{
		FixedHeader: v3.FixedHeader{MessageType: v3.Unsubscribe, Qos: atLeastOnce},
		MessageID:   unsubscribeID,
		Topics:      subscriptions,
	}
	return request.Write(w)
}

func (version3) welcome(body []byte) (welcome, error) {
	var answer v3.ConnackPacket
	if err := answer.Unpack(bytes.NewBuffer(body)); err != nil {
		return welcome{}, fmt.Errorf("the broker's answer is not MQTT 3.1.1: %w", err)
	}
	switch answer.ReturnCode {
	case v3.Accepted:
		return welcome{hasSession: answer.SessionPresent, keepAlive: keepAlive}, nil
	case v3.ErrRefusedBadProtocolVersion:
		return welcome{}, refusal{errVersion}
	case v3.ErrRefusedIDRejected:
		return welcome{}, refusal{errClientID}
	case v3.ErrRefusedBadUsernameOrPassword, v3.ErrRefusedNotAuthorised:
		return welcome{}, refusal{errPassword}
	}
	return welcome{}, fmt.Errorf("the broker is unavailable (code %d)", answer.ReturnCode)
}

func (version3) granted(body []byte) ([]byte, error) {
	var answer v3.SubackPacket
	err := answer.Unpack(bytes.NewBuffer(body))
	return answer.ReturnCodes, err
}
