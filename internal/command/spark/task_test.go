package spark

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/source"
)

// retrying is a cluster that runs a pass again if a task fails, as Spark does with the task.
type retrying struct {
	*direct
	failed func(error)
}

func (c retrying) Run(ctx context.Context, name string, shared []byte, requests [][]byte, answer func([]byte) error) error {
	var fault error
	err := c.direct.Run(ctx, name, shared, requests, func(line []byte) error {
		fault = answer(line)
		return fault
	})
	if err == nil || fault != nil {
		return err
	}
	c.failed(err)
	return c.direct.Run(ctx, name, shared, requests, answer)
}

func TestS3FailuresThatMayPassAreLeftToSpark(t *testing.T) {
	const records = `{"a":1}` + "\n"
	for _, c := range []struct {
		name    string
		hits    string           // the start of "METHOD PATH"
		fail    http.HandlerFunc // nil to cut the real answer short
		retried bool
	}{
		{name: "a download is cut", hits: "GET /BUCKET/in.ndjson", retried: true},
		{name: "an upload is dropped", hits: "PUT /BUCKET/out/in/", retried: true, fail: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{name: "the store is busy", hits: "PUT /BUCKET/out/in/", retried: true, fail: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }},
		{name: "access is denied", hits: "PUT /BUCKET/out/in/", fail: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			bucket := testenv.S3(t)
			var broken atomic.Bool
			server := httputil.NewSingleHostReverseProxy(must(url.Parse(os.Getenv("AWS_ENDPOINT_URL_S3"))))
			front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				hit := broken.Load() && strings.HasPrefix(r.Method+" "+r.URL.Path, strings.Replace(c.hits, "BUCKET", bucket, 1))
				switch {
				case !hit:
					server.ServeHTTP(w, r)
				case c.fail != nil:
					c.fail(w, r)
				default:
					server.ServeHTTP(headersOnly{w}, r)
				}
			}))
			defer front.Close()
			t.Setenv("AWS_ENDPOINT_URL_S3", front.URL)
			t.Setenv("AWS_MAX_ATTEMPTS", "1")

			client, root := s3.New(), "s3://"+bucket+"/"
			equal(t, must(client.Prefix(root)).CreateNew(t.Context(), "in.ndjson", []byte(records)), nil)
			job := trial{}.job(t, "", io.Discard)
			job.Source.Stores = map[string]source.Store{s3.Scheme: client}
			job.Objects = must(job.Source.List(t.Context(), root+"in.ndjson"))
			job.Output = parts.Of(sink.Parts(must(client.Prefix(root+"out/")), text.NDJSON{}, sink.Fail))
			job.Started = func() { broken.Store(true) }

			retried := false
			_, err := Run(t.Context(), retrying{
				direct: &direct{setup: job.Setup, slots: 1, tasks: map[pass]int{}},
				failed: func(err error) {
					retried = errors.Is(err, s3.ErrUnavailable)
					broken.Store(false)
				},
			}, job)
			if retried != c.retried || (err == nil) != c.retried {
				t.Errorf("retried: %v, error: %v", retried, err)
			}
		})
	}
}

// headersOnly passes an answer on without its body, so that the connection breaks.
type headersOnly struct{ http.ResponseWriter }

func (headersOnly) Write(p []byte) (int, error) { return len(p), nil }
