package kafka_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/feed/kafka"
	"github.com/unnest/unnest/sink/sqlite"
	"github.com/unnest/unnest/table"
)

// following is a live run in the background.
type following struct {
	*load
	feed feed.Feed
	stop chan struct{}
	done chan error

	mu    sync.Mutex
	notes []string
}

func (l *load) follow(o unnest.RunOptions) *following {
	followed, err := kafka.New(l.options)
	l.must(err)
	f := &following{load: l, feed: followed, stop: make(chan struct{}), done: make(chan error, 1)}
	o.Table = "t"
	options := unnest.LiveOptions{RunOptions: o, Every: 20 * time.Millisecond, Stop: f.stop}
	options.Notify = func(note table.Note) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.notes = append(f.notes, note.Message)
	}
	n := l.normalizer()
	go func() {
		_, err := n.Live(l.t.Context(), followed, sqlite.New(l.path, l.ifExists), options)
		f.done <- err
	}()
	return f
}

// await waits until look returns a text that has want in it.
func await(t *testing.T, want string, look func() string) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for got := look(); !strings.Contains(got, want); got = look() {
		if time.Now().After(deadline) {
			t.Fatalf("got %s, want %s", got, want)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (f *following) awaitRows(query, want string) {
	f.t.Helper()
	await(f.t, "["+want+"]", func() string {
		if len(f.done) > 0 {
			f.t.Fatal("the feed has ended: ", <-f.done)
		}
		got, err := f.query(query)
		return fmt.Sprint("[", got, "]", err)
	})
}

func (f *following) awaitNumbers(want string) {
	f.t.Helper()
	f.awaitRows("SELECT n FROM t ORDER BY n", want)
}

func (f *following) awaitNote(words string) {
	f.t.Helper()
	await(f.t, words, func() string {
		f.mu.Lock()
		defer f.mu.Unlock()
		return strings.Join(f.notes, "\n")
	})
}

func (f *following) end() {
	f.t.Helper()
	close(f.stop)
	f.must(<-f.done)
}

func TestAFeedFollowsItsCluster(t *testing.T) {
	l := newLoad(t, 2)
	l.options.Topics = []string{"t", "later"}
	l.Send("t", 0, numbers(1, 1)...)
	l.SetAway(true)
	f := l.follow(unnest.RunOptions{})
	f.awaitNote("waiting for kafka://")
	if !f.feed.Status().Away {
		t.Error("the status does not say that the broker is away")
	}
	l.SetAway(false)
	f.awaitNumbers("1")

	l.must(l.CreateTopic("later", 1, nil))
	l.Send("later", 0, numbers(2, 2)...)
	f.awaitNote("is back")
	l.ShufflePartitionLeaders()
	l.addPartitions(3)
	l.Send("t", 0, numbers(3, 3)...)
	l.Send("t", 2, numbers(4, 4)...)
	f.awaitNumbers("1 2 3 4")

	l.SetAway(true)
	await(t, "true", func() string { return fmt.Sprint(f.feed.Status().Away) })
	l.SetAway(false)
	l.Send("t", 1, numbers(5, 5)...)
	f.awaitNumbers("1 2 3 4 5")
	f.end()

	// A run that ends goes on from the same offsets.
	l.Send("t", 1, numbers(6, 6)...)
	l.loads("1 2 3 4 5 6")
}

func TestAFeedEndsAtATopicThatIsMadeAgain(t *testing.T) {
	l := newLoad(t, 1)
	l.Send("t", 0, numbers(1, 1)...)
	f := l.follow(unnest.RunOptions{})
	f.awaitNumbers("1")
	l.makeTopicAgain()
	l.Send("t", 0, numbers(2, 4)...)
	wantWords(t, <-f.done, "deleted and made again")

	l.options.URL += "?on_gap=continue"
	f = l.follow(unnest.RunOptions{})
	f.awaitNumbers("1 2 3 4")
	l.makeTopicAgain()
	l.Send("t", 0, numbers(5, 5)...)
	f.awaitNumbers("1 2 3 4 5")
	f.end()
}

func TestAFeedStopsAtABadRecordAndGoesOnFromIt(t *testing.T) {
	l := newLoad(t, 1)
	l.spec = "types: {n: int64}"
	l.Send("t", 0, `{"n":1}`, `{"n":2}`, `[{"n":3},{"n":"x"}]`, `{"n":4}`)
	wantWords(t, <-l.follow(unnest.RunOptions{}).done, "t/0@2:1:", "option `rejects`")
	l.holds("SELECT n FROM t", "1 2")

	// A payload with too many columns fails a whole tick, and is then set aside too.
	wide := `{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1}`
	l.Send("t", 0, wide, `{"n":5}`)
	var rejects bytes.Buffer
	f := l.follow(unnest.RunOptions{Rejects: &rejects, MaxColumns: 8})
	f.awaitNumbers("1 2 3 4 5")
	f.end()
	wantWords(t, &rejects, `"file":"t/0@2"`, `"file":"t/0@4"`, fmt.Sprintf("%q", wide))
}

func TestTwoFeedsDoubleNothing(t *testing.T) {
	l := newLoad(t, 3)
	first, second := l.follow(unnest.RunOptions{}), l.follow(unnest.RunOptions{})
	for round := range 10 {
		l.Send("t", int32(round%3), numbers(10*round, 10*round+9)...)
		first.awaitRows("SELECT count(DISTINCT n) FROM t", fmt.Sprint(10*round+10))
	}
	first.end()
	second.end()
	l.holds("SELECT count(*) FROM t", "100")
}

func TestABacklogComesInBoundedBatches(t *testing.T) {
	l := newLoad(t, 1)
	// These are 64 MiB, and are packed so well that one response holds them all.
	const count, size = 1 << 12, 1 << 14
	records := make([]*kgo.Record, count)
	payload := make([]byte, size)
	for i := range records {
		records[i] = &kgo.Record{Topic: "t", Value: payload}
	}
	l.must(l.Client(kgo.ProducerBatchCompression(kgo.ZstdCompression())).ProduceSync(t.Context(), records...).FirstErr())

	followed, err := kafka.New(l.options)
	l.must(err)
	l.must(followed.Start(t.Context(), nil))
	defer followed.Close()
	l.must(followed.Resume(t.Context(), table.Stored{}))
	<-followed.Urgent()
	batch, err := followed.Take(context.Background())
	l.must(err)
	if taken := batch.Len(); taken == 0 || taken > count/4 {
		t.Errorf("a batch has %d of %d messages", taken, count)
	}
	lag := func() string { return fmt.Sprint("[", followed.Status().Lag, "]") }
	await(t, fmt.Sprint("[", count, "]"), lag)
	l.must(batch.Ack(batch.Len()))
	await(t, fmt.Sprint("[", count-batch.Len(), "]"), lag)
}
