package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// job is what every contender of a workload has to do.
type job struct {
	input input
	// via is "stdin" or "s3" for input that is not read as a file.
	via string
	// spec gives unnest the rule that peers know by the name rule.
	spec, rule string
	// flags are further flags of the command.
	flags []string
	// to is a format, or dir, s3, postgres, or memory for no output.
	to    string
	spark bool
}

// task is a job with its places settled.
type task struct {
	job
	session         *session
	file            file
	source, output  string
	specPath, table string
}

// contender is a way to do a job.
type contender struct {
	name    string
	command func(t task) command
	// instead, if set, changes the workload's job for this contender.
	instead func(j *job)
	// perByte compares times per byte of input.
	perByte bool
	// timesItself says that the command prints its seconds and rows as JSON.
	timesItself bool
	// whole lets the contender finish when it has fallen behind.
	whole bool
}

const cluster = "local-cluster[2,1,1024]"

var unnest = contender{name: "unnest", command: func(t task) command {
	c := command{Args: []string{t.session.path("unnest")}}
	if t.spark {
		c.Args = append(c.Args, "spark", "--master", cluster)
	}
	if t.via == "stdin" {
		c.Stdin = t.source
	} else {
		c.Args = append(c.Args, t.source)
	}
	if t.spec != "" {
		c.Args = append(c.Args, "--spec", t.specPath)
	}
	if t.to == "table" || t.to == "columns" {
		c.Args = append(c.Args, "--to", t.to)
	}
	if t.to != "table" {
		c.Args = append(c.Args, "-o", t.output, "--table", t.table)
	}
	for _, flag := range t.flags {
		c.Args = append(c.Args, strings.ReplaceAll(flag, "$WORK", t.session.work))
	}
	return c
}}

// library does a job through the Go library, in one of the modes of ./library.
func library(name, mode string) contender {
	return contender{name: name, timesItself: true, command: func(t task) command {
		c := command{Args: []string{t.session.path("library"), mode, t.source, t.specPath, t.to, t.output}}
		if t.via == "stdin" {
			c.Stdin, c.Args[2] = t.source, "-"
		}
		return c
	}}
}

// unnestWith is unnest itself as the yardstick, on a changed job.
func unnestWith(name string, change func(j *job)) contender {
	return contender{name: "unnest, " + name, command: unnest.command, instead: change, perByte: true}
}

// narrowColumns are the columns of shape.Narrow, flattened, with their types in unnest and in SQL.
var narrowColumns = [][3]string{
	{"id", "int64", "bigint"}, {"created_at", "timestamptz", "timestamptz"}, {"event", "string", "text"},
	{"session_id", "string", "text"}, {"user_id", "int64", "bigint"}, {"user_email", "string", "text"},
	{"user_plan", "string", "text"}, {"user_address_country", "string", "text"}, {"user_address_city", "string", "text"},
	{"device_os", "string", "text"}, {"device_version", "string", "text"}, {"device_mobile", "bool", "boolean"},
	{"page", "string", "text"}, {"order_amount", "float64", "double precision"}, {"order_currency", "string", "text"},
	{"order_quantity", "int64", "bigint"},
}

// narrowAs formats each of narrowColumns and joins them with commas.
func narrowAs(format string) string {
	parts := make([]string, len(narrowColumns))
	for i, c := range narrowColumns {
		parts[i] = fmt.Sprintf(format, c[0], c[1], c[2])
	}
	return strings.Join(parts, ", ")
}

func python(name, peer string) contender {
	return contender{name: name, command: func(t task) command {
		job, _ := json.Marshal(map[string]any{
			"input": t.source, "largest": t.file.Largest, "rule": t.rule, "to": t.to, "output": t.output, "master": cluster,
		})
		return command{Args: []string{"python3", "peers/run.py", peer, string(job)}}
	}}
}

var (
	duckDB        = python("DuckDB", "duckdb")
	duckDBSampled = python("DuckDB, sampled", "duckdb-sampled")
	polars        = python("Polars", "polars")
	polarsSampled = python("Polars, sampled", "polars-sampled")
	pyArrow       = python("PyArrow", "pyarrow")
	pandas        = python("pandas", "pandas")
	spark         = python("Spark", "spark")

	miller = contender{name: "Miller", command: func(t task) command {
		format := strings.Replace(t.to, "ndjson", "jsonl", 1)
		return command{Args: []string{"mlr", "--ijsonl", "--o" + format, "flatten", "-s", "_", t.source}, Stdout: t.output}
	}}

	psql = contender{name: `psql \copy`, instead: readyMade, command: func(t task) command {
		load := fmt.Sprintf(`\copy %s from '%s' csv header`, t.table, strings.ReplaceAll(t.source, "'", "''"))
		return command{Args: []string{"psql", t.output, "-X1v", "ON_ERROR_STOP=1", "-c", createNarrow(t), "-c", load}}
	}}

	sqlite = contender{name: "sqlite3 .import", instead: readyMade, command: func(t task) command {
		return command{Args: []string{"sqlite3", "-bail", t.output, createNarrow(t), fmt.Sprintf(".import --csv --skip 1 %q %s", t.source, t.table)}}
	}}
)

func readyMade(j *job) { j.input.form = "flat.csv" }

func createNarrow(t task) string {
	return fmt.Sprintf("CREATE TABLE %s (%s)", t.table, narrowAs("%[1]s %[3]s"))
}

// setUp readies the input of a job and an empty place for its output.
func (s *session) setUp(j job) (task, error) {
	f, err := s.inputs[j.input]()
	if err != nil {
		return task{}, err
	}
	t := task{job: j, session: s, file: f, source: f.Path, specPath: s.path("spec.yaml"), table: "data"}
	if j.via == "s3" {
		t.source = fmt.Sprintf("s3://%s/%d.ndjson", s.name(), f.Bytes)
		if !s.uploaded[t.source] {
			if err := s.clerk.call(nil, "upload", f.Path, t.source); err != nil {
				return t, err
			}
			s.uploaded[t.source] = true
		}
	}
	switch j.to {
	case "postgres":
		t.output, err = s.databaseURL()
		if err == nil {
			err = s.newDatabase()
		}
	case "s3":
		s.outputs++
		t.output = fmt.Sprintf("s3://%s/out%d/", s.name(), s.outputs)
	case "dir":
		// These stay until the session ends. Without a journal, ext4 is slow to make files
		// just after many were deleted, and the next run would pay for that.
		s.outputs++
		t.output = s.path(fmt.Sprint("folder", s.outputs)) + "/"
	default:
		out := s.path("out")
		if err = os.RemoveAll(out); err == nil {
			err = os.Mkdir(out, 0o755)
		}
		t.output = out + "/data." + j.to
	}
	if err != nil {
		return t, err
	}
	return t, os.WriteFile(t.specPath, []byte("{"+j.spec+"}"), 0o644)
}
