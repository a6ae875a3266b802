package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
)

// session is one run of the benchmark. Whatever it makes, but for the inputs,
// goes when it closes.
type session struct {
	*options
	// work holds the binaries and outputs. Its base name also names the
	// session's database and bucket.
	work   string
	env    []string
	inputs map[input]func() (file, error)
	clerk  clerk
	// ready remembers whether each need is met.
	ready   map[need]error
	cleanup []func() error
	// uploaded holds the inputs in the bucket, and outputs counts the prefixes and folders.
	uploaded map[string]bool
	outputs  int
}

func openSession(ctx context.Context, o *options) (*session, error) {
	if err := os.MkdirAll(o.cache, 0o755); err != nil {
		return nil, err
	}
	work, err := os.MkdirTemp(o.cache, "bench")
	if err != nil {
		return nil, err
	}
	s := &session{options: o, work: work, inputs: map[input]func() (file, error){}, ready: map[need]error{}, uploaded: map[string]bool{}}
	s.cleanup = append(s.cleanup, func() error { return os.RemoveAll(work) })
	// These keys are those of .ci/services. With them set, no client looks for others.
	server := os.Getenv("UNNEST_TEST_S3")
	s.env = []string{
		"AWS_ENDPOINT_URL=" + server, "AWS_ENDPOINT_URL_S3=" + server, "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=unnest-test", "AWS_SECRET_ACCESS_KEY=unnest-test-secret", "AWS_SESSION_TOKEN=",
	}
	var versions string
	if err = s.clerk.start(s.env); err == nil {
		s.cleanup = append(s.cleanup, s.clerk.stop)
		err = errors.Join(s.clerk.call(&versions, "versions"), s.build(ctx, "..", "./cmd/unnest"), s.build(ctx, ".", "./library"))
	}
	if err != nil {
		s.close()
		return nil, err
	}
	log.Printf("%d cores, %s/%s, %s, %s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), versions)
	return s, nil
}

func (s *session) close() {
	for _, undo := range slices.Backward(s.cleanup) {
		if err := undo(); err != nil {
			log.Print(err)
		}
	}
}

func (s *session) path(name string) string { return filepath.Join(s.work, name) }
func (s *session) name() string            { return filepath.Base(s.work) }

func (s *session) build(ctx context.Context, dir, program string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-o", s.work, program)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	return quietly(cmd)
}

// quietly runs a command and shows its output only if it fails.
func quietly(cmd *exec.Cmd) error {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, out)
	}
	return nil
}

// need is something outside the benchmark that a job cannot do without.
type need string

const (
	needPostgres need = "UNNEST_TEST_POSTGRES"
	needS3       need = "UNNEST_TEST_S3"
	needSpark    need = "pyspark"
)

// provide sets up what a job needs, once.
func (s *session) provide(n need) error {
	err, tried := s.ready[n]
	switch {
	case tried || n == "":
	case n == needSpark:
		var home string
		err = s.clerk.call(&home, "spark_home")
		s.env = append(s.env, "SPARK_HOME="+home, "SPARK_SCALA_VERSION=2.13", "SPARK_LOCAL_IP=127.0.0.1")
	case os.Getenv(string(n)) == "":
		err = fmt.Errorf("%s is not set", n)
	case n == needPostgres:
		s.cleanup = append(s.cleanup, s.dropDatabase)
		err = s.newDatabase()
	case n == needS3:
		if err = s.clerk.call(nil, "make_bucket", s.name()); err == nil {
			s.cleanup = append(s.cleanup, func() error { return s.clerk.call(nil, "remove_bucket", s.name()) })
		}
	}
	s.ready[n] = err
	return err
}

func administer(statement string) error {
	return quietly(exec.Command("psql", os.Getenv(string(needPostgres)), "-Xc", statement))
}

func (s *session) dropDatabase() error {
	return administer("DROP DATABASE IF EXISTS " + s.name() + " WITH (FORCE)")
}

// newDatabase empties the session's database. The drop makes a checkpoint, so
// that no load pays for the one before it.
func (s *session) newDatabase() error {
	return errors.Join(s.dropDatabase(), administer("CREATE DATABASE "+s.name()))
}

func (s *session) databaseURL() (string, error) {
	address, err := url.Parse(os.Getenv(string(needPostgres)))
	if err != nil {
		return "", fmt.Errorf("%s is not a URL", needPostgres)
	}
	address.Path = "/" + s.name()
	return address.String(), nil
}

// clerk is a running peers/clerk.py.
type clerk struct {
	mutex    sync.Mutex
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
}

func (c *clerk) start(env []string) (err error) {
	c.cmd = exec.Command("python3", "peers/clerk.py")
	c.cmd.Env, c.cmd.Stderr = append(os.Environ(), env...), os.Stderr
	c.requests, err = c.cmd.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := c.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	c.answers = json.NewDecoder(answers)
	return c.cmd.Start()
}

func (c *clerk) stop() error { return errors.Join(c.requests.Close(), c.cmd.Wait()) }

func (c *clerk) call(result any, functionAndArguments ...string) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	answer := struct {
		Result any
		Error  string
	}{Result: result}
	if err := errors.Join(json.NewEncoder(c.requests).Encode(functionAndArguments), c.answers.Decode(&answer)); err != nil {
		return fmt.Errorf("peers/clerk.py: %w", err)
	}
	if answer.Error != "" {
		return errors.New(answer.Error)
	}
	return nil
}
