"""Threads, forks, signals and deaths."""

import concurrent.futures
import contextlib
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pyarrow.parquet
import pytest

import unnest

# This many records show a leak of a few bytes each. UNNEST_TEST_RECORDS=10000000 is the full proof.
STREAMED_RECORDS = int(os.environ.get("UNNEST_TEST_RECORDS", 1_500_000))

ENDLESS_RUN = """
    def records():
        yield from ({"n": n} for n in range(100_000))
        print("busy", flush=True)
        while True:
            time.sleep(0.01)
"""


@contextlib.contextmanager
def program(*parts):
    """Runs Python in a process group of its own, as a terminal would."""
    code = "import os, sys, time, unnest\n" + "\n".join(map(textwrap.dedent, parts))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], text=True, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def children_of(pid):
    return [child for child in psutil.Process(pid).children() if child.name() == "unnest"]


def wait_until_gone(children):
    assert children
    deadline = time.monotonic() + 60
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            while child.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, "a child was left behind"
                time.sleep(0.01)


def test_threads():
    normalizer = unnest.Normalizer(flatten_max_level=1)

    def work(n):
        records = [{"a": {f"k{n}": i}} for i in range(n * 10)]
        rows = normalizer.normalize(records) if n % 2 else unnest.normalize(records).to_dicts()
        assert rows == [{f"a_k{n}": i} for i in range(n * 10)]

    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        list(pool.map(work, range(120)))


def test_one_child_serves_many_calls():
    unnest.normalize({"a": 1})
    before = set(children_of(os.getpid()))
    for _ in range(20):
        unnest.Normalizer().normalize({"a": 1})
        unnest.normalize({"a": 1}).to_dicts()
    assert set(children_of(os.getpid())) == before


def test_forks_while_other_threads_call():
    with program("""
        import threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # Python warns of any fork beside threads.

        def works(n):
            return all(unnest.Normalizer().normalize({"aB": n}) == [{"a_b": n}] for _ in range(100))

        results = []
        threads = [threading.Thread(target=lambda: results.append(works(-1))) for _ in range(3)]
        for thread in threads:
            thread.start()
        for n in range(5):
            pid = os.fork()
            if pid == 0:
                sys.exit(0 if works(n) else 1)
            results += [works(n + 10), os.waitpid(pid, 0)[1] == 0]
        for thread in threads:
            thread.join()
        print(results.count(True))
    """) as process:
        assert process.stdout.read() == "13\n"


@pytest.mark.parametrize("data", ["records()", "'silent.fifo'"])
def test_ctrl_c_stops_a_call_and_the_next_one_works(data):
    os.mkfifo("silent.fifo")
    script = f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            unnest.run({data}, "out.parquet")
        except KeyboardInterrupt:
            print(unnest.normalize({{"a": 1}}).to_dicts())
    """
    with program(ENDLESS_RUN, script) as process, contextlib.ExitStack() as files:
        if data == "records()":
            assert process.stdout.readline() == "busy\n"
        else:
            files.enter_context(open("silent.fifo", "w"))  # This returns once the child reads it.
        children = children_of(process.pid)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == "[{'a': 1}]\n"
        wait_until_gone(children)
    assert os.listdir() == ["silent.fifo"]


def test_children_end_with_a_killed_parent_although_its_fork_lives():
    script = """
        unnest.normalize({"idle": 1})
        if os.fork() == 0:
            sys.stdin.read()
            os._exit(0)
        unnest.run(records(), "out.sqlite")
    """
    with program(ENDLESS_RUN, script) as process:
        assert process.stdout.readline() == "busy\n"
        children = children_of(process.pid)
        assert [child.cmdline()[1:] for child in children] == [["serve-python"]] * 2
        process.kill()
        wait_until_gone(children)
    assert os.listdir() == []


def test_a_child_that_dies():
    def records():
        yield from ({"n": n} for n in range(100_000))
        for child in children_of(os.getpid()):
            child.kill()
        yield from ({"n": n} for n in range(100_000))

    unnest.normalize({"idle": 1})
    with pytest.raises(unnest.ChildError, match="signal 9"):
        unnest.run(records(), "out.csv")
    assert not Path("out.csv").exists()
    for child in children_of(os.getpid()):
        wait_until_gone([child])
    assert unnest.normalize({"a": 1}).to_dicts() == [{"a": 1}]


def test_a_missing_binary(monkeypatch):
    monkeypatch.setenv("UNNEST_BINARY", "./missing")
    with pytest.raises(unnest.ChildError, match="cannot start"):
        unnest.run({}, "out.csv")


def test_a_generator_is_written_in_level_memory():
    sizes = []

    def records():
        for n in range(STREAMED_RECORDS):
            if n % (STREAMED_RECORDS // 10) == 0:
                processes = [psutil.Process(), *children_of(os.getpid())]
                sizes.append(sum(process.memory_info().rss for process in processes))
            yield {"id": n, "user": {"name": "n" * 80}}

    unnest.run(records(), "out.parquet", memory="64MiB")
    assert pyarrow.parquet.read_metadata("out.parquet").num_rows == STREAMED_RECORDS
    assert sizes[-1] - sizes[3] < 32 << 20, sizes
