#!/usr/bin/env python3
"""Holds increase() and time_avg() to their definitions, worked out in fractions from all records at once.

Random readings go through aggr in one run, in several runs with --state, and split with --partial.
usage: timeline_oracle.py [JOBS]; $SEED chooses other inputs.
"""
import json
import os
import random
import subprocess
import sys
from fractions import Fraction

BASE = 1714557600
WINDOWS = [(60, 60), (60, 20), (50, 20), "gap", None]
GAP = 15


def aggr(options, records=(), text=""):
    text += "".join(json.dumps(record) + "\n" for record in records)
    return subprocess.run(["aggr", "-q", *options], input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


def spans_of(window, times, last_of_all, fill):
    """Each row of a group as its start, its end, and whether the end is included."""
    if window is None:
        return [(min(times), max(times), True)]
    if window == "gap":
        starts = [t for t in set(times) if not any(t - GAP <= u < t for u in times)]
        ends = [t for t in set(times) if not any(t < u <= t + GAP for u in times)]
        return [(start, end, True) for start, end in zip(sorted(starts), sorted(ends))]
    length, slide = window
    starts = range((min(times) - length) // slide * slide + slide, last_of_all + 1, slide)
    return [(s, s + length, False) for s in starts if fill or any(s <= t < s + length for t in times)]


def results_of(readings, start, end, includes_end):
    steps = zip(readings, readings[1:])
    growth = sum(b - a if b >= a else b for (_, a), (t, b) in steps if start <= t < end + includes_end)
    known = [(t, v) for t, v in readings if t < end + includes_end]
    if not known:
        return growth, None
    seconds = range(max(start, known[0][0]), end)
    held = [[v for t, v in known if t <= second][-1] for second in seconds]
    return growth, sum(held) / len(held) if held else known[-1][1]


def expected_rows(records, window, fill):
    rows = {}
    for key in {record["k"] for record in records}:
        own = sorted((record for record in records if record["k"] == key), key=lambda record: record["t"])
        readings = [(record["t"], Fraction(str(record["v"]))) for record in own if record["v"] is not None]
        for start, end, closed in spans_of(window, [r["t"] for r in own], max(r["t"] for r in records), fill):
            if window is None and readings:
                end = readings[-1][0]
            rows[key, start if window else None] = results_of(readings, start, end, closed)
    return rows


def final_rows(output, window):
    rows = {}
    for line in output.splitlines():
        row = json.loads(line, parse_float=Fraction)
        if window == "gap":
            rows = {(k, s): r for (k, s), r in rows.items() if k != row["k"] or not row["start"] <= s <= row["end"]}
        rows[row["k"], row["start"] if window else None] = row["grew"], row["mean"]
    return rows


def check(how, output, expected, window):
    actual = final_rows(output, window)
    assert actual.keys() == expected.keys(), f"{how}: the rows are for {sorted(actual)}, not {sorted(expected)}"
    for place, (growth, mean) in expected.items():
        grew, got = actual[place]
        close = got == mean if None in (got, mean) else abs(got - mean) <= abs(mean) / 10**16
        assert grew == growth and close, f"{how}: {place} has {grew} and {got}, not {growth} and {mean}"


def try_job(rng):
    window = rng.choice(WINDOWS)
    fill = isinstance(window, tuple) and rng.random() < 0.4
    outputs = "start=time(window.start), end=time(window.end), grew=increase(v), mean=time_avg(v)"
    job = ["-t", "t", "-g", "k", "-o", outputs]
    job += ["--gap", f"{GAP}s"] if window == "gap" else [f"-w{window[0]}s", f"--slide={window[1]}s"] if window else []
    job += ["--fill"] if fill else []
    records = [
        {"t": BASE + rng.randrange(60) * rng.choice([1, 10]), "k": rng.randrange(2),
         "v": rng.choice([None, rng.randrange(50), rng.randrange(5000) / 100, rng.randrange(5000) / 100])}
        for _ in range(rng.randrange(3, 40))
    ]
    expected = expected_rows(records, window, fill)
    cuts = sorted(rng.sample(range(1, len(records)), 2))
    pieces = [records[a:b] for a, b in zip([0, *cuts], [*cuts, None])]
    check(f"{job} in one run", aggr(job, records), expected, window)
    partial_lines = "".join(aggr([*job, "--partial"], piece) for piece in pieces)
    check(f"{job} merged", aggr([*job, "--merge"], text=partial_lines), expected, window)
    state = [*job, "--state", "state", *(["--lateness", "0"] if window else [])]
    output = "".join(aggr(state + ["--drain"] * (piece is pieces[-1]), piece) for piece in pieces)
    os.remove("state")
    check(f"{job} with a state", output, expected, window)


generator = random.Random(int(os.environ.get("SEED", "1")))
for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 40):
    try_job(generator)
