#!/usr/bin/env python3
"""usage: bounds.py FIRST_SEED COUNT

Runs random jobs with a tiny --memory and without one, and fails at the first that gives other rows, messages or status.
Half of them are run in several parts, through a state or through partial lines.
"""
import json
import os
import random
import shlex
import subprocess
import sys

OUTPUTS = [
    "count()", "sum(x)", "avg(x / 7)", "stddev(x)", "min(x)", "max(word)", "min(mixed)", "max(mixed)", "first(word)",
    "last(id)", "max_by(id, x)", "min_by(word, x, 3)", "collect_field(id)", "distinct(word)", "count_distinct(id)",
    "top(word, 4)", "top(tags[], 40)", "median(x)", "p99(x)", "percentile(x / few, 30)", "median(few)",
    "histogram(x, [0, 100])", "approx_count_distinct(id)", "approx_percentile(x, 90)", "sum(tags[])",
    "increase(x)", "time_avg(x)", "increase(id)", "avg(mixed)",
]  # fmt: skip
WINDOWS = [
    "", "", "", "-w 1s", "-w 10m", "-w 1m --fill", "-w 2m --slide 30s", "-w 1m --slide 40s --fill", "--gap 2s",
    "--gap 5m", "-w 1m --lateness 3m", "-w 1m --lateness 1m --on-late add", "-w 3m --slide 1m --lateness 2m",
    "--gap 5s --lateness 1m", "-w 5m -c 3",
]  # fmt: skip
# These go by arrival, and no timer runs out in a test.
TRIGGERS = ["-c 2", "-c 3", "-c 40", "--max-bytes 500", "--max-buffer 3 --max-bytes 900", "-w 1d", "-w 1d -c 2"]
SHAPES = [
    "", "", "", "--sort -n", "--sort n --limit 700", "--map 'n, share=n / total(n)' --sort share", "--having 'n > 1'",
    "--sort -n,o1 --per o0 --limit 2", "--per o0,n --limit 1",
]  # fmt: skip


def make_records(rng):
    lag = rng.choice([0, 20, 400])
    for number in range(rng.choice([1500, 4000])):
        word = "w" * rng.choice([1, 1, 1, 300]) + str(rng.randrange(200))
        record = {
            "t": 1700000000 + number // 4 - int(rng.random() ** 8 * lag),
            "id": rng.randrange(3000),
            "few": rng.randrange(1, 5),
            "word": word,
            "x": rng.choice([None, rng.randrange(-50, 200), round(rng.uniform(0, 1000), 3)]),
            "mixed": word if rng.random() < 0.002 else rng.randrange(9),
            "tags": [rng.randrange(500) for _ in range(rng.randrange(4))],
        }
        yield json.dumps(record) + "\n"


def make_job(rng):
    trigger = rng.choice(TRIGGERS) if rng.random() < 0.3 else ""
    window = "" if trigger else rng.choice(WINDOWS)
    keys = ["", "-g few", "-g word"] + ([] if "--fill" in window else ["-g id", "-g few,id", "--each g=tags -g g"])
    usable = [each for each in OUTPUTS if "--on-late add" not in window and "-c" not in window or not is_timeline(each)]
    chosen = rng.sample([each for each in usable if "time_avg" not in each or not trigger], 3)
    outputs = ", ".join(f"o{i}={output}" for i, output in enumerate(chosen))
    dedupe = rng.choice(["", "", "--dedupe id"] + (["--dedupe id --dedupe-for 4m"] if window else []))
    shape = "" if "-c" in window or trigger else rng.choice(SHAPES)
    reason = ", why=window.reason" if trigger else ""
    time = "-t t" if window or "time_avg" in outputs else ""
    options = f"{time} {window} {trigger} {rng.choice(keys)} {dedupe} {shape}"
    return shlex.split(f"{options} -o 'n=count(), {outputs}{reason}'")


def is_timeline(output):
    return output.startswith(("increase", "time_avg"))


def run(arguments, lines):
    command = ["aggr", *arguments, "--stats"]
    done = subprocess.run(command, input="".join(lines), capture_output=True, text=True, check=False)
    # An aggregate that refuses a value says so only when its group comes back from disk, so messages may change places.
    # Then others are among the few that are shown, but the statistics still count them all.
    *messages, statistics = sorted(done.stderr.splitlines(), key=lambda line: (line.startswith("{"), line))
    return done.returncode, done.stdout, messages if len(messages) < 9 else "many", statistics.split('"seconds"')[0]


def run_whole(job, records):
    return [run(job, records)]


def run_with_state(job, records):
    if os.path.exists("state"):
        os.remove("state")
    job, third = [*job, "--state", "state"], len(records) // 3
    first = run([*job, "--peek"], records[:third])
    return [first, run(job, records[third:-third]), run([*job, "--drain"], records[-third:])]


def run_in_pieces(job, records):
    pieces = [run([*job, "--partial"], records[start::2]) for start in (0, 1)]
    return [*pieces, run([*job, "--merge"], [output for _, output, *_ in pieces])]


def check(seed):
    rng = random.Random(seed)
    records, job = list(make_records(rng)), make_job(rng)
    can_split = not {"--dedupe", "--lateness", "-c", "--max-bytes", "1d"} & set(job)
    way = rng.choice([run_whole, run_whole, run_with_state, run_in_pieces if can_split else run_with_state])
    bound = ["--memory", rng.choice(["1K", "8K", "64K"])]
    os.environ["AGGR_BLOCK_SIZE"] = rng.choice(["4K", "64K"])
    expected = way(job, records)
    if any(status > 1 for status, *_ in expected):
        sys.exit(f"seed {seed}: {shlex.join(job)} fails: {[each[2:] for each in expected]}")
    if way(job + bound, records) != expected:
        sys.exit(f"seed {seed}: {way.__name__} differs for {shlex.join(job + bound)}")


if __name__ == "__main__":
    first_seed, count = map(int, sys.argv[1:])
    for each in range(first_seed, first_seed + count):
        check(each)
