//go:build unix

package cli

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unnest/unnest/internal/testkit/testenv"
)

const (
	cluster    = "--master 'local-cluster[2,1,1024]'"
	sparkOrder = `{"orderId":%d,"total":%d,"items":[{"sku":"a","tags":["x","y"]},{"sku":"=b"}]}` + "\n"
)

func sparkOrders(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, sparkOrder, i, i%7)
	}
	return text.String()
}

// useSpark gives the test a Spark home of its own, where a local cluster leaves
// its executors' files, and an empty temporary folder.
func useSpark(t *testing.T) (home, temp string) {
	t.Helper()
	if testing.Short() {
		t.Skip("Spark is slow to start")
	}
	testenv.Tool(t, "java")
	installed := testenv.Output(t, testenv.Python(t, "pyspark"), "-c",
		"import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0], end='')")
	home = t.TempDir()
	for _, name := range []string{"bin", "jars", "python"} {
		equal(t, os.Symlink(filepath.Join(installed, name), filepath.Join(home, name)), nil)
	}
	temp, err := os.MkdirTemp("", "") // a socket's path must be short
	equal(t, err, nil)
	t.Cleanup(func() { equal(t, os.RemoveAll(temp), nil) })
	for name, value := range map[string]string{
		"SPARK_HOME": home, "SPARK_SCALA_VERSION": "2.13", "SPARK_LOCAL_IP": "127.0.0.1", "TMPDIR": temp,
	} {
		t.Setenv(name, value)
	}
	return home, temp
}

// killOnce stands in for the executors' Python. It kills the first task that
// writes, when that has its part files in place and has not yet said so.
const killOnce = `import os, subprocess, sys
class Popen(subprocess.Popen):
    def wait(self, timeout=None):
        status = super().wait(timeout)
        if status == 0 and os.path.exists(os.environ["WORK"] + "/many/in"):
            try:
                os.mkdir(os.environ["WORK"] + "/killed")
                os.kill(os.getpid(), 9)
            except FileExistsError:
                pass
        return status
subprocess.Popen = Popen
from pyspark import daemon
daemon.manager()
`

const compareInSpark = `from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
for name in "in", "in__items", "in__items__tags":
    one, many = spark.read.parquet(f"one/{name}.parquet"), spark.read.parquet(f"many/{name}")
    assert one.schema == many.schema and one.collect() == sorted(many.collect())
    print(name, len(many.inputFiles()), many.dtypes[2][1])
`

func TestSparkEqualsOneMachine(t *testing.T) {
	_, temp := useSpark(t)
	enter(t, texts{
		"in.ndjson":    sparkOrders(300) + "{\"bad\":\n" + sparkOrders(300),
		"last.json":    `[{"order_id":7,"orderId":8,"total":2.5}]`,
		"kill_once.py": killOnce,
	})
	work, err := os.Getwd()
	equal(t, err, nil)
	t.Setenv("WORK", work)
	t.Setenv("PYTHONPATH", work)
	const job = ` in.ndjson last.json --arrays tables --namer 'Prefix={text: x_}' --add 'from={file}' --rejects bad --report report`
	messages := runScript(t, "unnest-custom -o one/"+job+" && mv bad one && mv report one")
	onSpark := runScript(t, "unnest-custom spark "+cluster+" -o many/ --split-size 100kB"+job+" -- --conf spark.python.daemon.module=kill_once")
	// A busy machine may be slow enough to start Spark that the command says so.
	equal(t, strings.TrimPrefix(onSpark, "note: "+slowStartMessage+"\n"), messages)
	equal(t, []string{read(t, "bad"), read(t, "report")}, []string{read(t, "one/bad"), read(t, "one/report")})
	equal(t, entries(t, "killed")+entries(t, temp+"/unnest*"), "killed")
	equal(t, entries(t, "many/*"), "many/_unnest.json many/in many/in__items many/in__items__tags")
	equal(t, testenv.Output(t, "python3", "-c", compareInSpark), "in 2 double\nin__items 2 bigint\nin__items__tags 2 bigint\n")
}

func TestSparkChoosesFlagsInTheDriver(t *testing.T) {
	useSpark(t)
	enter(t, texts{"in.json": `{"next":"b","data":[{"cost":"1.5","at":1700000000,"l":[{"a":1}]},{"cost":"2","at":1700000001}]}`})
	const job = " in.json --auto --to ndjson"
	messages := runScript(t, "unnest -o one/"+job)
	onSpark := runScript(t, "unnest spark --master 'local[1]' -o many/"+job)
	equal(t, strings.Replace(onSpark, "note: "+slowStartMessage+"\n", "", 1), messages)
	for _, name := range []string{"in", "in__l", "in__outside"} {
		equal(t, runScript(t, "cat many/"+name+"/*"), read(t, "one/"+name+".ndjson"))
	}
}

func TestSparkOnS3KeepsCredentialsToItself(t *testing.T) {
	home, _ := useSpark(t)
	bucket := "s3://" + testenv.S3(t)
	enter(t, texts{"in.ndjson": sparkOrders(5000), "events/.keep": ""})
	const keep = " --flatten-max-level 0 --keep-names --to ndjson"
	run(t, "in.ndjson -o "+bucket+"/raw/orders.ndjson"+keep, 0)
	// The driver has its settings from a profile. The executors have no profile
	// and a wrong key, so only what the driver sends can do the work.
	profile := os.ExpandEnv("[default]\nendpoint_url=$AWS_ENDPOINT_URL\naws_access_key_id=$AWS_ACCESS_KEY_ID\naws_secret_access_key=$AWS_SECRET_ACCESS_KEY\n")
	equal(t, os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte(profile), 0o600), nil)
	equal(t, runScript(t, "unset AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3 AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY; "+
		"unnest spark "+cluster+" "+bucket+"/raw/ --child items --to ndjson.gz -o "+bucket+"/tables/ --spark-log events/log "+
		`--executor-binary "$(command -v unnest-custom)" -- `+
		"--conf spark.executorEnv.AWS_CONFIG_FILE=none --conf spark.executorEnv.AWS_ENDPOINT_URL=http://127.0.0.1:1 "+
		"--conf spark.executorEnv.AWS_ACCESS_KEY_ID=wrong --conf spark.eventLog.enabled=true --conf spark.eventLog.compress=false --conf spark.eventLog.dir=events"), "")
	run(t, "in.ndjson --child items --table raw --to ndjson -o one/", 0)
	for _, name := range []string{"raw", "raw__items"} {
		equal(t, run(t, bucket+"/tables/"+name+"/"+keep, 0), read(t, "one/"+name+".ndjson"))
	}
	run(t, bucket+"/tables/raw/part-00001.ndjson.gz", 0)

	equal(t, strings.Contains(read(t, "events/log"), "/bin/unnest-custom"), true)

	logs := 0
	for _, dir := range []string{"events", filepath.Join(home, "work")} {
		equal(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && entry.Name() != "unnest-custom" {
				if logs++; strings.Contains(read(t, name), os.Getenv("AWS_SECRET_ACCESS_KEY")) {
					t.Errorf("%s holds the secret key", name)
				}
			}
			return err
		}), nil)
	}
	if logs < 6 {
		t.Errorf("looked at only %d logs", logs)
	}
}

func TestSparkNamesABadRecordAndNothingElse(t *testing.T) {
	useSpark(t)
	enter(t, texts{"in.ndjson": sparkOrders(900) + "{\"a\":nope}\n" + sparkOrders(100)})
	want := runScript(t, "unnest in.ndjson; echo $?")
	equal(t, strings.HasPrefix(want, "unnest: in.ndjson:901:"), true)
	equal(t, runScript(t, "unnest spark --master 'local[2,4]' in.ndjson -o out/ --spark-log log; echo $?"), want)
	equal(t, []any{folder(t), strings.Contains(read(t, "log"), "Lost task")}, []any{"in.ndjson log", false})
}

// stall stands in for the executors' Python, and never ends a task that has written.
const stall = `import os, subprocess, time
class Popen(subprocess.Popen):
    def wait(self, timeout=None):
        status = super().wait(timeout)
        if os.path.exists(os.environ["WORK"] + "/out/in"):
            time.sleep(600)
        return status
subprocess.Popen = Popen
from pyspark import daemon
daemon.manager()
`

func TestSparkInterruptedLeavesTheOldOutput(t *testing.T) {
	_, temp := useSpark(t)
	enter(t, texts{"in.ndjson": sparkOrders(100), "stall.py": stall})
	run(t, "in.ndjson -o out/", 0)
	old := entries(t, "out/*") + read(t, "out/_unnest.json")
	work, err := os.Getwd()
	equal(t, err, nil)

	var messages strings.Builder
	cmd := exec.CommandContext(t.Context(), "unnest", strings.Fields(
		"spark --master local[2] in.ndjson -o out/ --if-exists replace -- --conf spark.python.daemon.module=stall")...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "WORK="+work, "PYTHONPATH="+work), &messages
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	equal(t, cmd.Start(), nil)
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for entries(t, "out/in/part-*") == "" {
		select {
		case err := <-ended:
			t.Fatal(err, messages.String())
		case <-time.After(100 * time.Millisecond):
		}
	}
	equal(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT), nil) // as a terminal does
	<-ended
	equal(t, []any{cmd.ProcessState.ExitCode(), messages.String()}, []any{130, "unnest: interrupted\n"})
	equal(t, entries(t, "out/*")+read(t, "out/_unnest.json")+entries(t, temp+"/unnest*"), old)
}

func TestSparkThatFailsIsQuoted(t *testing.T) {
	useSpark(t)
	enter(t, texts{"in.ndjson": sparkOrders(1)})
	run(t, "spark --master nowhere in.ndjson -o out/", 1, "spark-submit failed", "Master must", "--spark-log")
	t.Setenv("JAVA_HOME", t.TempDir())
	run(t, "spark --master local in.ndjson -o out/", 1, "install Java")
	equal(t, folder(t), "in.ndjson")
}

func TestSparkRefusesAnotherProgramForItsExecutors(t *testing.T) {
	enter(t, texts{"in.ndjson": sparkOrders(1)})
	run(t, "spark in.ndjson -o out/ --executor-binary "+testenv.Tool(t, "go"), 2, "is cmd/go", "the same source")
}

func TestSparkRefusesBeforeItStarts(t *testing.T) {
	enter(t, texts{"in.ndjson": sparkOrders(1), "full/file": ""})
	t.Setenv("SPARK_HOME", "")
	t.Setenv("PATH", t.TempDir())
	run(t, "spark in.ndjson -o out/", 1, "cannot find spark-submit", "pip install pyspark")
	run(t, "spark missing.json -o out/", 1, "missing.json")
	run(t, "spark in.ndjson -o full/", 1, "is not empty")
	for args, words := range map[string]string{
		"-o out/ -- in.ndjson":                          "standard input",
		"/dev/null -o out/":                             "a stream",
		"in.ndjson -o out.parquet":                      "-o DIR/",
		"in.ndjson -o out/ --threads 2":                 "spark.task.cpus=2",
		"in.ndjson -o out/ --if-exists merge":           "takes fail, replace or append",
		"full/file -o full/":                            "holds the input",
		"in.ndjson -o out/ --spark-log in.ndjson":       "also an input",
		"in.ndjson -o out/ --executor-binary in.ndjson": "a build of unnest",
		"in.ndjson -o out/ -- --deploy-mode cluster":    "--deploy-mode cluster",
	} {
		run(t, "spark "+args, 2, words)
	}
}
