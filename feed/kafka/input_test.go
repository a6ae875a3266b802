package kafka_test

import (
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/ncruces/go-sqlite3/driver"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/feed/kafka"
	"github.com/unnest/unnest/internal/testkit/kafkatest"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/sqlite"
	"github.com/unnest/unnest/spec"
)

// load is a cluster with the topic t, and a database that it is loaded into as the table t.
type load struct {
	*kafkatest.Cluster
	t        *testing.T
	path     string
	options  kafka.Options
	spec     string
	ifExists sink.IfExists
}

func newLoad(t *testing.T, partitions int32, options ...kfake.Opt) *load {
	t.Helper()
	t.Parallel()
	cluster := kafkatest.Start(t, append(options, kfake.SeedTopics(partitions, "t"))...)
	return &load{
		Cluster:  cluster,
		t:        t,
		path:     filepath.Join(t.TempDir(), "out.sqlite"),
		options:  kafka.Options{URL: cluster.URL(), Topics: []string{"t"}},
		ifExists: sink.Append,
	}
}

func (l *load) normalizer() *unnest.Normalizer {
	s, err := spec.Read("spec.yaml", []byte("{"+l.spec+"}"), "")
	l.must(err)
	n, err := unnest.FromSpec(s, nil)
	l.must(err)
	return n
}

func (l *load) run() (*unnest.Report, error) {
	input, err := kafka.Input(l.options, nil)
	if err != nil {
		return nil, err
	}
	return l.normalizer().Run(l.t.Context(), input, sqlite.New(l.path, l.ifExists), unnest.RunOptions{Table: "t", OnlyNew: true})
}

func (l *load) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// loads runs once, and checks the values that the column n then has.
func (l *load) loads(want string) *unnest.Report {
	l.t.Helper()
	report, err := l.run()
	l.must(err)
	l.holds("SELECT n FROM t ORDER BY n", want)
	return report
}

func (l *load) fails(words ...string) {
	l.t.Helper()
	_, err := l.run()
	wantWords(l.t, err, words...)
}

func wantWords(t *testing.T, got any, words ...string) {
	t.Helper()
	text := fmt.Sprint(got)
	if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
		t.Fatalf("got %s, want %q in it", text, words)
	}
}

func (l *load) holds(query, want string) {
	l.t.Helper()
	got, err := l.query(query)
	l.must(err)
	if got != want {
		l.t.Fatalf("%s\n got %s\nwant %s", query, got, want)
	}
}

// query returns the values of one column, with spaces between them.
func (l *load) query(query string) (string, error) {
	db, err := sql.Open("sqlite3", "file:"+l.path+"?mode=ro")
	if err != nil {
		return "", err
	}
	defer db.Close()
	var all sql.NullString
	err = db.QueryRowContext(l.t.Context(), "WITH q(v) AS ("+query+") SELECT group_concat(coalesce(v, 'null'), ' ') FROM q").Scan(&all)
	return all.String, err
}

// numbers returns the payloads {"n": from} to {"n": to}.
func numbers(from, to int) []string {
	var payloads []string
	for n := from; n <= to; n++ {
		payloads = append(payloads, fmt.Sprintf(`{"n":%d}`, n))
	}
	return payloads
}

func (l *load) addPartitions(count int32) {
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: "t", Count: count}}
	_, err := request.RequestWith(l.t.Context(), l.Client())
	l.must(err)
	l.ForgetTopics()
}

func (l *load) makeTopicAgain() {
	l.must(l.DeleteTopic("t"))
	l.must(l.CreateTopic("t", 1, nil))
	l.ForgetTopics()
}

func TestEachRunGoesOnFromTheStoredOffsets(t *testing.T) {
	for name, versions := range map[string]*kversion.Versions{"new": kversion.Stable(), "without topic ids": kversion.V2_4_0()} {
		t.Run(name, func(t *testing.T) {
			l := newLoad(t, 3, kfake.MaxVersions(versions))
			l.Send("t", 0, numbers(1, 2)...)
			l.Send("t", 2, numbers(3, 3)...)
			l.loads("1 2 3")
			wantWords(t, l.loads("1 2 3").Notes, "nothing new")

			l.ShufflePartitionLeaders()
			l.addPartitions(4)
			l.Send("t", 0, numbers(4, 4)...)
			l.Send("t", 3, numbers(5, 5)...)
			l.loads("1 2 3 4 5")
			l.holds("SELECT _topic || '/' || _partition || '@' || _offset FROM t ORDER BY n", "t/0@0 t/0@1 t/2@0 t/0@2 t/3@0")
		})
	}
}

func TestMetadata(t *testing.T) {
	l := newLoad(t, 1)
	at := time.Date(2031, 3, 1, 12, 0, 0, 5e6, time.UTC)
	headers := []kgo.RecordHeader{{Key: "trace", Value: []byte("a")}, {Key: "raw", Value: []byte{0, 1}}, {Key: "trace"}}
	l.Produce(
		&kgo.Record{Topic: "t", Key: []byte("007"), Value: []byte(`{"n":1}`), Timestamp: at, Headers: headers},
		&kgo.Record{Topic: "t", Key: []byte{}, Value: []byte{}, Timestamp: at},
		&kgo.Record{Topic: "t", Timestamp: at},
	)
	wantWords(t, l.loads("null null 1").Notes, "tombstones")
	l.holds("SELECT quote(_message_key) || ':' || quote(value) FROM t", "'007':NULL '':'' NULL:NULL")
	l.holds("SELECT DISTINCT _timestamp FROM t", "2031-03-01T12:00:00.005Z")
	l.holds("SELECT _headers FROM t", `{"trace":["a",null],"raw":{"base64":"AAE="}} null null`)
}

func TestTopicsAsTables(t *testing.T) {
	l := newLoad(t, 1, kfake.SeedTopics(1, "orders"))
	l.options.Topics = []string{"o=orders", "t", "orders"}
	l.spec = "arrays: tables, key: [id]"
	l.ifExists = sink.Merge
	l.Send("t", 0, `{"id":1,"n":1}`)
	l.Send("orders", 0, `{"id":1,"total":5,"items":[{"sku":"a"},{"sku":"b"}]}`)
	l.loads("1")
	l.Send("orders", 0, `{"id":1,"total":"n/a","items":[{"sku":"c"}]}`)
	l.loads("1")
	l.holds("SELECT total__text || _offset FROM t__o", "n/a1")
	l.holds("SELECT sku FROM t__o__items", "c")
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	l := newLoad(t, 1)
	producer := l.Client(kgo.TransactionalID("p"))
	begin := func(payloads ...string) {
		l.must(producer.BeginTransaction())
		for _, payload := range payloads {
			l.must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: []byte(payload)}).FirstErr())
		}
	}
	end := func(how kgo.TransactionEndTry) { l.must(producer.EndTransaction(t.Context(), how)) }

	for n, how := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		begin(numbers(10*n, 10*n+1)...)
		l.Send("t", 0, numbers(10*n+2, 10*n+2)...)
		end(how)
	}
	l.loads("0 1 2 12 20 21 22 32")

	// What follows an open transaction waits for it.
	begin(numbers(40, 40)...)
	l.Send("t", 0, numbers(41, 41)...)
	l.loads("0 1 2 12 20 21 22 32")
	end(kgo.TryAbort)
	l.loads("0 1 2 12 20 21 22 32 41")

	// The position has passed the aborted record and its marker, so they may expire.
	begin(numbers(50, 50)...)
	end(kgo.TryAbort)
	l.loads("0 1 2 12 20 21 22 32 41")
	l.must(l.DeleteRecords("t", 0, l.PartitionInfo("t", 0).HighWatermark))
	l.loads("0 1 2 12 20 21 22 32 41")
}

func TestTombstonesDeleteInAMerge(t *testing.T) {
	keyed := func(key string, value []byte) *kgo.Record {
		return &kgo.Record{Topic: "t", Key: []byte(key), Value: value}
	}
	for name, key := range map[string]string{"the message's key": "_message_key", "a member of it": "id"} {
		t.Run(name, func(t *testing.T) {
			l := newLoad(t, 1)
			l.spec = "where: [kind=a], key: [" + key + "]"
			l.ifExists = sink.Merge
			for id := range 3 {
				l.Produce(keyed(fmt.Sprintf(`{"id":%d}`, id), fmt.Appendf(nil, `{"id":%d,"n":%[1]d,"kind":"a"}`, id)))
			}
			l.Produce(keyed(`{"id":0}`, nil))
			l.loads("1 2")
			l.Produce(keyed(`{"id":2}`, nil))
			l.loads("1")
			if key == "id" {
				l.Produce(keyed("1", nil))
				l.fails("t/0@5", "tombstone", "_message_key")
			}
		})
	}
}

func TestGapsFailUnlessTheyAreAllowed(t *testing.T) {
	for name, c := range map[string]struct {
		happen      func(*load)
		words, want string
	}{
		"expired": {func(l *load) {
			l.Send("t", 0, numbers(3, 5)...)
			l.must(l.DeleteRecords("t", 0, 4))
		}, "offsets 2 to 3 expired", "1 2 5"},
		"expired in a new partition": {func(l *load) {
			l.addPartitions(2)
			l.Send("t", 1, numbers(3, 4)...)
			l.must(l.DeleteRecords("t", 1, 1))
		}, "partition 1: offsets 0 to 0 expired", "1 2 4"},
		"made again": {func(l *load) {
			l.makeTopicAgain()
			l.Send("t", 0, numbers(3, 5)...)
		}, "deleted and made again", "1 2 3 4 5"},
		"another cluster": {func(l *load) {
			l.Cluster = kafkatest.Start(l.t, kfake.ClusterID("other"), kfake.SeedTopics(1, "t"))
			l.options.URL = l.URL()
			l.Send("t", 0, numbers(3, 3)...)
		}, "another cluster", "1 2 3"},
		"a leader that was not in step": {func(l *load) {
			l.ShufflePartitionLeaders()
			l.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				l.KeepControl()
				response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
				response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{Topic: "t", Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 1}}}}
				return response, nil, request.(*kmsg.OffsetForLeaderEpochRequest).Topics[0].Partitions[0].LeaderEpoch == 0
			})
		}, "has lost offsets 1 to 1", "1 2 2"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLoad(t, 1)
			l.Send("t", 0, numbers(1, 2)...)
			l.loads("1 2")
			c.happen(l)
			l.fails(c.words, "on_gap=continue")
			l.options.URL += "?on_gap=continue"
			wantWords(t, l.loads(c.want).Notes, c.words)
		})
	}
}

func TestAFirstRunStartsAtTheOldestRecord(t *testing.T) {
	l := newLoad(t, 1)
	l.Send("t", 0, numbers(1, 3)...)
	l.must(l.DeleteRecords("t", 0, 2))
	l.loads("3")

	db, err := sql.Open("sqlite3", l.path)
	l.must(err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "DROP TABLE t")
	l.must(err)
	wantWords(t, l.loads("3").Notes, "read again")
}

func TestRunsAtOnceDoubleNothing(t *testing.T) {
	l := newLoad(t, 2)
	for round := range 3 {
		l.Send("t", int32(round%2), numbers(100*round, 100*round+99)...)
		var runs sync.WaitGroup
		for range 3 {
			runs.Go(func() {
				if _, err := l.run(); err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
	}
	l.holds("SELECT count(*) || '/' || count(DISTINCT n) FROM t", "300/300")
}

func TestEveryCodecAndManyFetches(t *testing.T) {
	l := newLoad(t, 5)
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	padding := strings.Repeat("x", 1000)
	for partition, codec := range codecs {
		var records []*kgo.Record
		for n := range 3000 {
			records = append(records, &kgo.Record{Topic: "t", Partition: int32(partition), Value: fmt.Appendf(nil, `{"n":%d,"pad":%q}`, 3000*partition+n, padding)})
		}
		l.must(l.Client(kgo.ProducerBatchCompression(codec)).ProduceSync(t.Context(), records...).FirstErr())
	}
	l.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.NotLeaderForPartition, Count: 3})
	l.spec = "select: [n]"
	_, err := l.run()
	l.must(err)
	l.holds("SELECT count(*) || '/' || count(DISTINCT n) FROM t", "15000/15000")
}

func TestLogins(t *testing.T) {
	const password = "s3cret/?@"
	l := newLoad(t, 1, kfake.EnableSASL(), kfake.Superuser("PLAIN", "p", password),
		kfake.Superuser("SCRAM-SHA-256", "s256", password), kfake.Superuser("SCRAM-SHA-512", "s512", password))
	l.Login = []kgo.Opt{kgo.SASL(plain.Auth{User: "p", Pass: password}.AsMechanism())}
	l.Send("t", 0, numbers(1, 1)...)
	for _, login := range []string{"p:" + password, "s256:s3cret%2F%3F%40", "s512:" + password} {
		l.options.URL = "kafka://" + login + "@" + l.Hosts()
		l.loads("1")
	}
	for url, words := range map[string]string{
		"kafka://" + l.Hosts():                                       "without a user",
		"kafka://p:s3cret@" + l.Hosts():                              "for this user and password",
		"kafka://s256:" + password + "@" + l.Hosts() + "?sasl=plain": "for this user and password",
	} {
		l.options.URL = url
		_, err := l.run()
		wantWords(t, err, words)
		if strings.Contains(err.Error(), "s3cret") {
			t.Errorf("the password is in %v", err)
		}
	}
	l.options = kafka.Options{URL: l.URL(), Topics: []string{"t"}, User: "s512", Password: password}
	l.loads("1")
}

func TestTLS(t *testing.T) {
	// This server is only there for its certificate, which is valid for 127.0.0.1.
	server := httptest.NewTLSServer(nil)
	server.Close()
	trusted := &tls.Config{RootCAs: x509.NewCertPool()}
	trusted.RootCAs.AddCert(server.Certificate())

	l := newLoad(t, 1, kfake.TLS(&tls.Config{Certificates: server.TLS.Certificates}))
	l.Login = []kgo.Opt{kgo.DialTLSConfig(trusted)}
	l.Send("t", 0, numbers(1, 1)...)
	l.fails("TLS")
	l.options.URL = "kafkas://" + l.Hosts()
	l.fails("certificate")
	l.options.TLS = trusted
	l.loads("1")
}

func TestARunThatCannotReadSaysWhy(t *testing.T) {
	l := newLoad(t, 1)
	l.options.Topics = []string{"t", "missing"}
	l.fails("there is no topic missing")

	l.options.Topics = []string{"t"}
	l.Send("t", 0, numbers(1, 1)...)
	l.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.TopicAuthorizationFailed})
	l.fails("topic t, partition 0", "TOPIC_AUTHORIZATION_FAILED")

	// One seed that answers is enough.
	gone := kafkatest.Start(t)
	gone.SetAway(true)
	l.options.URL = gone.URL() + "," + l.ListenAddrs()[0]
	l.loads("1")
	l.options.URL = gone.URL()
	l.fails("gave up")
}

func TestWrongOptions(t *testing.T) {
	for url, words := range map[string]string{
		"kafka://":                       "lists its brokers",
		"kafka://u:secret":               "lists its brokers",
		"kafka://u:secret@h/orders":      "has no path",
		"kafka://u:secret%@h":            "%25",
		"kafka://u@h":                    "no password",
		"kafka://u:secret@h?sasl=gssapi": "sasl is one of",
		"kafka://h?password=secret":      "the only parameters",
		"kafka://h?on_gap=skip":          "fail or continue",
		"kafka://h":                      "no wildcard",
	} {
		_, err := kafka.New(kafka.Options{URL: url, Topics: []string{"a/#"}})
		wantWords(t, err, words)
		if strings.Contains(err.Error(), "secret") {
			t.Errorf("the password is in %v", err)
		}
	}
}
