//go:build unix

package cli

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/table"
)

// isSubscribed reports whether the broker has confirmed the subscriptions of the feed
// with the spool in the folder "spool", and those include one.
func isSubscribed(subscription string) func() bool {
	return func() bool {
		text, _ := os.ReadFile("spool/mqtt.json") // It may not be there yet.
		subscriptions, _, confirmed := strings.Cut(string(text), `"confirmed":true`)
		return confirmed && strings.Contains(subscriptions, `"`+subscription+`"`)
	}
}

// startMQTT starts a feed into the table t, by default of x.sqlite, and waits for a subscription.
func startMQTT(t *testing.T, args, subscription string) *liveProcess {
	t.Helper()
	if !strings.Contains(args, " -o ") {
		args += " -o x.sqlite"
	}
	f := startFeed(t, "--spool spool --table t "+args)
	testenv.Await(t, "the subscription", isSubscribed(subscription))
	return f
}

// awaitRows waits until a query gives as many rows as are wanted, and compares them.
func awaitRows(t *testing.T, sql string, want ...string) {
	t.Helper()
	testenv.Await(t, fmt.Sprint(sql, " to give ", want), func() bool { return len(sqliteRows(t, sql)) >= len(want) })
	equal(t, sqliteRows(t, sql), want)
}

func (f *liveProcess) stop(status int, says ...string) {
	f.t.Helper()
	equal(f.t, f.cmd.Process.Signal(syscall.SIGTERM), nil)
	f.wait(status, says...)
}

func (f *liveProcess) awaitMessage(words string) {
	f.t.Helper()
	testenv.Await(f.t, "the message "+words, func() bool { return strings.Contains(f.messages.String(), words) })
}

func inBothVersions(t *testing.T, test func(t *testing.T, broker *testenv.Broker, url string)) {
	for _, version := range []string{"5", "3.1.1"} {
		t.Run(version, func(t *testing.T) {
			enter(t)
			broker := testenv.Mosquitto(t)
			test(t, broker, broker.URL+"?version="+version)
		})
	}
}

func TestMQTTStoresAMessageOnceByItsFirstFilter(t *testing.T) {
	inBothVersions(t, func(t *testing.T, broker *testenv.Broker, url string) {
		f := startMQTT(t, url+" --topic state=module/{serial}/state --topic module/007/+ --topic plant/# --topic plant/a", "module/+/+")
		broker.Publish("module/007/state", `{"n":1}`)
		broker.Publish("module/8/other", `{"n":0}`) // It is in the subscription, but in no filter.
		broker.Publish("module/007/other", `{"n":2}`)
		broker.Publish("plant/a", `[{"n":3},{"n":4}]`)
		broker.Publish("plant", `{"n":5}`)
		awaitRows(t, "select _topic, n from t", "module/007/other|2", "plant/a|3", "plant/a|4", "plant|5")
		awaitRows(t, "select serial, n, abs(julianday(_received_at) - julianday('now')) < 0.01 from t__state", "007|1|1")
		f.stop(0)
		segments, _ := filepath.Glob("spool/0*")
		equal(t, len(segments), 0)
	})
}

func TestMQTTSessionOutlastsFeedAndBroker(t *testing.T) {
	inBothVersions(t, func(t *testing.T, broker *testenv.Broker, url string) {
		const query = "select value from t"
		broker.Retain("a/retained", "r")
		f := startMQTT(t, url+" --topic a/#", "a/#")
		awaitRows(t, query, "r")
		f.stop(0)

		broker.Publish("a/1", "meanwhile")
		broker.Stop()
		f = startMQTT(t, url+" --topic a/#", "a/#")
		f.awaitMessage("waiting for the broker")
		broker.Start()
		broker.Publish("a/1", "after")
		awaitRows(t, query, "r", "meanwhile", "after")
		f.stop(0, "the broker is back")

		// The filters change, and one of them gets narrower.
		broker.Publish("a/1", "unwanted")
		broker.Retain("b", "new")
		f = startMQTT(t, url+" --topic b --topic a/retained", "b")
		broker.Publish("a/1", "unwanted")
		broker.Publish("b", "last")
		awaitRows(t, query, "r", "meanwhile", "after", "new", "last")
		f.stop(0, "passed over: 1")
	})
}

func TestMQTTSubscribesAgainWhereTheSessionIsLost(t *testing.T) {
	inBothVersions(t, func(t *testing.T, broker *testenv.Broker, url string) {
		f := startMQTT(t, url+" --topic a", "a")
		broker.Crash()
		broker.Start()
		broker.Retain("a", "kept")
		awaitRows(t, "select value from t", "kept")
		f.stop(0, "has not kept the session")
	})
}

func TestMQTTTakesOverTheSessionOfAnotherProgram(t *testing.T) {
	enter(t)
	broker := testenv.Mosquitto(t)
	publisher, subscriber := testenv.Tool(t, "mosquitto_pub"), testenv.Tool(t, "mosquitto_sub")
	testenv.Output(t, subscriber, "-L", broker.URL+"/old", "-i", "gateway", "-c", "-q", "2", "-E")
	// This is more than a broker sends ahead in 3.1.1, so each exchange must be completed.
	testenv.Output(t, publisher, "-L", broker.URL+"/old", "-q", "2", "-m", "7", "--repeat", "30")
	f := startMQTT(t, broker.URL+"?client_id=gateway&version=3.1.1 --topic new", "new")
	broker.Publish("new", "8")
	awaitRows(t, "select _topic, sum(value) from t group by 1", "new|8", "old|210")
	f.stop(0, `match no filter, such as "old"`)
}

func TestMQTTTwoProcessesShareATable(t *testing.T) {
	enter(t)
	broker := testenv.Mosquitto(t)
	const group = "$share/unnest/a"
	first := startMQTT(t, broker.URL+" --topic "+group, group)
	equal(t, os.Mkdir("second", 0o700), nil)
	t.Chdir("second")
	second := startMQTT(t, broker.URL+" --topic "+group+" -o ../x.sqlite", group)
	t.Chdir("..")
	for n := range 100 {
		broker.Publish("a", fmt.Sprintf(`{"n":%d}`, 2*n), fmt.Sprintf(`{"n":%d}`, 2*n+1))
	}
	testenv.Await(t, "all rows", func() bool { return len(sqliteRows(t, "select distinct n from t")) == 200 })
	first.stop(0)
	second.stop(0)
	equal(t, sqliteRows(t, "select count(*) from t"), []string{"200"})
}

func TestMQTTATableHasOneSession(t *testing.T) {
	enter(t)
	broker := testenv.Mosquitto(t)
	args := broker.URL + " --topic a --table t -o x.sqlite --spool "
	// This spool gets a session of its own, since its first run has another table.
	rival := startFeed(t, broker.URL+" --topic a --table other -o x.sqlite --spool rival")
	testenv.Await(t, "the subscription", func() bool { return isConfirmed("rival") })
	rival.stop(0)

	first := startFeed(t, args+"first")
	testenv.Await(t, "the subscription", func() bool { return isConfirmed("first") })
	broker.Publish("a", `{"n":1}`)
	awaitRows(t, "select n from t", "1")
	first.stop(0)

	broker.Publish("a", `{"n":2}`)
	second := startFeed(t, args+"second")
	awaitRows(t, "select n from t", "1", "2")
	startFeed(t, args+"rival").wait(1, "would get each message again")
	second.stop(0)
	equal(t, sqliteRows(t, "select n from t"), []string{"1", "2"})
}

// isConfirmed reports whether the broker has confirmed the subscriptions of the feed with that spool.
func isConfirmed(spool string) bool {
	memory, _ := os.ReadFile(spool + "/mqtt.json")
	return strings.Contains(string(memory), `"confirmed":true`)
}

func TestMQTTFullSpoolTakesNoMore(t *testing.T) {
	enter(t)
	broker, server := testenv.Mosquitto(t), testenv.OwnPostgres(t)
	server.Stop()
	args := broker.URL + " --topic a --spool spool --max-spool 100KiB --table t -o " + server.URL
	f := startFeed(t, args)
	testenv.Await(t, "the subscription", isSubscribed("a"))
	var payloads []string
	for n := range 3000 {
		payloads = append(payloads, fmt.Sprintf(`{"n":%d,"text":"%1000d"}`, n, n))
	}
	broker.Publish("a", payloads...)
	f.awaitMessage("the spool is full")
	equal(t, runScript(t, "test $(cat spool/* | wc -c) -lt 400000 && ls -ld spool | cut -c-10 && find spool -perm -004"), "drwx------\n")
	startFeed(t, args).wait(1, "another process is using it")
	f.stop(1, "waiting for the destination", "waits in the spool")

	f = startFeed(t, args)
	f.awaitMessage("waiting for the destination")
	server.Start()
	counts := func() string {
		return strings.Join(outputLines(t, "psql", server.URL, "-Atc", "select count(*), count(distinct n) from t"), "")
	}
	testenv.Await(t, "all rows", func() bool { return strings.HasSuffix(counts(), "|3000") })
	f.stop(0, "the destination is back")
	equal(t, counts(), "3000|3000")
}

func TestMQTTNoPayloadEndsAFeedWithRejects(t *testing.T) {
	enter(t)
	broker := testenv.Mosquitto(t)
	f := startMQTT(t, broker.URL+" --topic # --rejects bad --max-record-size 1MiB --max-spool 2MiB --report r.json", "#")
	huge := `{"text":"` + strings.Repeat("x", 20<<20) + `"}`
	deep := strings.Repeat("[", 100000)
	broker.Publish("a", `{"n":1}`, "\x00\xff\xfe", "", `{"n":`, huge, deep, "ON", "23.5", `{"text":"\u0000\ud800"}`, `{"n":2}`)
	awaitRows(t, "select n from t where n is not null", "1", "2")
	f.stop(0)
	report := readJSON[table.Report](t, "r.json")
	equal(t, report.Records, int64(10))
	equal(t, strings.Count(read(t, "bad"), "\n"), int(report.Rejected))
	equal(t, strings.Contains(read(t, "bad"), `"a@5"`), true)
}

func TestMQTTSetsAsideARowThatIsTooLargeForPostgreSQL(t *testing.T) {
	enter(t)
	broker, server := testenv.Mosquitto(t), testenv.OwnPostgres(t)
	var members []string
	for i := range 1100 {
		members = append(members, fmt.Sprintf(`"m%d":0`, i))
	}
	args := broker.URL + " --topic a -o " + server.URL
	f := startMQTT(t, args, "a")
	broker.Publish("a", `{"n":1}`, `{"n":2}`, "{"+strings.Join(members, ",")+"}", `{"n":4}`, `{"n":5}`)
	f.wait(1, "a@3", "row is too big", "--rejects FILE")

	f = startMQTT(t, args+" --rejects bad", "a")
	numbers := func() []string {
		return outputLines(t, "psql", server.URL, "-Atc", "select distinct n from t order by n")
	}
	testenv.Await(t, "the rows after it", func() bool { return len(numbers()) >= 4 })
	f.stop(0, "set aside to bad: 1")
	equal(t, numbers(), []string{"1", "2", "4", "5"})
	equal(t, strings.Count(read(t, "bad"), "row is too big"), 1)
}

func TestMQTTBadRecordNamesTheWayOn(t *testing.T) {
	enter(t)
	broker := testenv.Mosquitto(t)
	f := startMQTT(t, broker.URL+" --topic old=a/{name} --type n=int64", "a/+")
	broker.Publish("a/b", `{"n":1}`, `{"n":"x"}`, `{"n":3}`)
	f.wait(1, "a/b@2", "--rejects FILE", "remove spool")
	// What is in the spool still goes where its own filter has sent it.
	f = startMQTT(t, broker.URL+" --topic a/b/c --topic old=a/{name} --type n=int64 --rejects bad", "a/b/c")
	awaitRows(t, "select name, n from t__old", "b|1", "b|3")
	f.stop(0, "set aside to bad: 1")
}

func TestMQTTPasswordsAndCertificates(t *testing.T) {
	enter(t)
	const password = "s3cr3t/@word"
	testenv.Output(t, testenv.Tool(t, "mosquitto_passwd"), "-b", "-c", "passwords", "ada", password)
	testenv.Certificates(t, ".")
	here, _ := os.Getwd()
	port := testenv.FreePort(t)
	broker := testenv.Mosquitto(t, "listener "+port+" 127.0.0.1", "password_file "+here+"/passwords", "require_certificate true",
		"cafile "+here+"/ca.pem", "certfile "+here+"/server.pem", "keyfile "+here+"/server.key")
	host := "127.0.0.1:" + port
	const trusted, known = " --tls-ca ca.pem", " --tls-cert client.pem --tls-key client.key"
	for args, says := range map[string]string{
		"mqtts://ada:s3cr3t@" + host + trusted + known:                    "refused the user or the password",
		"mqtts://ada:s3cr3t@" + host + "?version=3.1.1" + trusted + known: "refused the user or the password",
		"mqtts://ada:s3cr3t@" + host + known:                              "--tls-ca",
		"mqtts://ada:s3cr3t@" + host + trusted:                            "--tls-cert",
	} {
		f := startFeed(t, args+" --topic a --spool spool --report r.json")
		f.wait(1, says)
		equal(t, strings.Contains(f.messages.String()+runScript(t, "cat r.json spool/*"), "s3cr3t"), false)
	}

	plain := startFeed(t, strings.Replace(broker.URL, "mqtt:", "mqtts:", 1)+" --topic a --spool spool")
	plain.awaitMessage("for mqtt:// or for mqtts://")
	plain.stop(0)

	f := startMQTT(t, "mqtts://ada:s3cr3t%2F%40word@"+host+" --topic a"+trusted+known, "a")
	f.stop(0)
	broker.Publish("a", "safe")
	t.Setenv("MQTT_USERNAME", "ada")
	t.Setenv("MQTT_PASSWORD", password)
	f = startMQTT(t, "mqtts://"+host+" --topic a"+trusted+known, "a")
	awaitRows(t, "select value from t", "safe")
	f.stop(0)
}

// Mosquitto speaks both versions and refuses no subscription, so a stand-in does.
func TestMQTTOldBrokerRefusesASubscription(t *testing.T) {
	enter(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	equal(t, err, nil)
	defer listener.Close()
	go func() {
		const wrongVersion, accepted, refused = "\x20\x02\x00\x01", "\x20\x02\x00\x00", "\x90\x03\x00\x01\x80"
		for _, answers := range [][]string{{wrongVersion}, {accepted, refused}} {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			for _, answer := range answers {
				_, _ = conn.Read(make([]byte, 1000)) // The feed's message tells of a failure.
				_, _ = conn.Write([]byte(answer))
			}
			_ = conn.Close()
		}
	}()
	startFeed(t, "mqtt://"+listener.Addr().String()+" --topic a/# --spool spool").wait(1, "refused the subscription to a/#")
}

func TestMQTTRefusals(t *testing.T) {
	enter(t, texts{"in.json": "{}"})
	const broker = "mqtt://127.0.0.1:1"
	for args, says := range map[string]string{
		broker + " --topic a":                            "needs --live",
		"--live " + broker:                               "--topic",
		"--live --topic a":                               "URL of a broker",
		"--live --topic a in.json " + broker:             "only input",
		"--live --topic a/#/b " + broker:                 "last level",
		"--live --topic a{b} " + broker:                  "whole level",
		"--live --topic {a}/{a} " + broker:               "two columns",
		"--live --topic a --tls-ca in.json " + broker:    "mqtts://",
		"--live --topic a " + broker + "?qos=2":          "client_id and version",
		"--live --topic a mqtt://u:1#s3cr3t@127.0.0.1:1": "MQTT_PASSWORD",
	} {
		run(t, args, 2, says)
	}
	run(t, "--live --topic a --spool . "+broker, 1, "a folder of its own")
	equal(t, folder(t), "in.json")
}

func TestMQTTGivesTheRowsOfABatchRunOnRealData(t *testing.T) {
	path := testenv.Data(t, "helium_uplinks.ndjson.gz")
	file, err := os.Open(path)
	equal(t, err, nil)
	defer file.Close()
	text, err := gzip.NewReader(file)
	equal(t, err, nil)
	var payloads []string
	for lines := bufio.NewScanner(text); lines.Scan(); {
		payloads = append(payloads, lines.Text())
	}

	enter(t)
	broker := testenv.Mosquitto(t)
	f := startMQTT(t, broker.URL+" --topic helium/# --arrays tables", "helium/#")
	broker.Publish("helium/rx", payloads...)
	testenv.Await(t, "all rows", func() bool { return len(sqliteRows(t, "select 1 from t")) >= len(payloads) })
	f.stop(0)
	run(t, path+" --arrays tables -o x.sqlite --table whole", 0)
	for _, suffix := range []string{"", "__hotspots"} {
		names := sqliteRows(t, "select name from pragma_table_info('whole"+suffix+"')")
		rows := `select "` + strings.Join(names, `", "`) + `" from `
		equal(t, sqliteRows(t, "select count(*) from ("+rows+"whole"+suffix+" except "+rows+"t"+suffix+")"), []string{"0"})
		equal(t, sqliteRows(t, "select count(*) from t"+suffix), sqliteRows(t, "select count(*) from whole"+suffix))
	}
}

func TestMQTTChaos(t *testing.T) {
	for destination := range chaosDestinations {
		for _, mode := range []string{"append", "merge"} {
			t.Run(destination+"/"+mode, func(t *testing.T) {
				runChaos(t, destination, func(t *testing.T) chaosSource { return mqttUnderChaos(t, mode) })
			})
		}
	}
}

func mqttUnderChaos(t *testing.T, mode string) chaosSource {
	broker := testenv.Mosquitto(t)
	source := chaosSource{
		args:  broker.URL + " --topic plant/# --spool spool --if-exists " + mode,
		send:  func(records []string) { broker.Publish("plant/a", records...) },
		ready: isSubscribed("plant/#"),
		upset: func() {
			broker.Stop()
			broker.Start()
		},
	}
	if mode == "merge" {
		source.args += " --key n"
	} else {
		source.apart = "_received_at" // Only the broker may double a message.
	}
	return source
}
