"""Prints the table of `go run ./python`: compare.py DICTS FILE RUNS, where both files are NDJSON."""

import importlib.util
import json
import statistics
import sys
import time
from types import SimpleNamespace

import pandas as pd
import with_polars

import unnest
from run import SAMPLE


def best(work, runs):
    """Returns the least wall time, and the size of the result. Freeing that is not timed."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        size = getattr(result, "shape", None) or (len(result), len(result[0]))
        del result
    return min(times), size


def compare(workload, ours, peer, theirs, goal, runs):
    our_time, our_size = best(ours, runs)
    their_time, their_size = best(theirs, min(runs, 3))
    assert our_size == their_size, (workload, our_size, their_size)
    ratio = their_time / our_time
    verdict = "met" if ratio >= goal else "missed"
    print(f"| {workload} | {our_time:.2f} s | {peer}: {their_time:.2f} s | {ratio:.2f}x | {verdict}: {goal}x |")


def in_polars(file, sample):
    return with_polars.flat(with_polars.read(SimpleNamespace(input=file, sample=sample))).collect()


def main(dicts_file, file, runs):
    with open(dicts_file, "rb") as lines:
        dicts = [json.loads(line) for line in lines]
    normalizer = unnest.Normalizer(flatten_max_level=None)
    print("| Workload | unnest | Peer | Ratio | Goal |\n|---|--:|---|--:|---|")

    compare(
        f"{len(dicts):,} dicts to a pandas frame",
        lambda: unnest.normalize(dicts).to_pandas(),
        "pandas.json_normalize",
        lambda: pd.json_normalize(dicts, sep="_"),
        4,
        runs,
    )
    if importlib.util.find_spec("interloper"):
        import interloper

        compare(
            f"{len(dicts):,} dicts to a list of dicts",
            lambda: normalizer.normalize(dicts),
            "Interloper",
            lambda: interloper.Normalizer(flatten_max_level=None).normalize(dicts),
            8,
            runs,
        )
    for peer, sample in (("Polars", None), ("Polars, sampled", SAMPLE)):
        compare(
            "A file to a Polars frame",
            lambda: unnest.normalize(file).to_polars(),
            peer,
            lambda sample=sample: in_polars(file, sample),
            3,
            runs,
        )

    times = [best(lambda record=record: normalizer.normalize(record), 1)[0] for record in dicts[:2000]]
    milliseconds = statistics.median(times) * 1000
    verdict = "met" if milliseconds < 0.3 else "missed"
    print(f"| One record through a reused `Normalizer` | {milliseconds:.2f} ms | | | {verdict}: 0.3 ms |")


main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
