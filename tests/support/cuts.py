"""Runs an aggr job on its input in random pieces, seeded by $SEED, and writes the rows.

    cuts.py make COUNT DISORDER      makes an input, whose times lag by up to DISORDER seconds
    cuts.py runs FILE OPTION...      with --state, as the file grows and is rotated; then drains
    cuts.py tree FILE OPTION...      with --partial, merged in a tree
    cuts.py shuffle FILE OPTION...   the same, with the lines shared among reducers by their key
"""
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

rng = random.Random(os.environ.get("SEED", "1") + " ".join(sys.argv[1:]))

KEYS = ['"a"', '"b"', '"é\\u0000\\""', "12", "1.2e1", "null", '{"y":1,"x":[2]}']
NUMBERS = ["19.90", "1e3", "-0.001", '"7.5"', "null", "12345678901234567890123", "3", "3.0", "3"]
THINGS = ['"x"', '"\\ud83d\\ude00\\n"', "1.50", "1.5", "true", "null", "NaN", '{"b":1,"a":[]}', '{"a":[],"b":1}']


def events(count: int, disorder: int) -> bytes:
    lines, clock, phase = [], 1714557600, 0
    for number in range(count):
        clock += rng.choice([0, 1, 2, 3, 5, 8]) if rng.random() < 0.97 else 100
        phase += rng.random() < 0.1
        value = rng.choice(NUMBERS) if rng.random() < 0.3 else rng.randrange(-500, 5000) / 100
        key = rng.choice(KEYS[:2 + number * 12 // count])
        lines.append(f'{{"id":{number},"t":{clock - rng.randint(0, disorder)},"k":{key},"n":{value},'
                     f'"v":{rng.choice(THINGS)},"rank":{rng.randrange(3)},"word":"w{rng.randrange(20)}",'
                     f'"day":"2024-05-0{rng.randint(1, 3)}T0{rng.randrange(2)}:00:00+0{rng.randrange(2)}:00",'
                     f'"phase":{phase % 3}}}\n')
    return "".join(lines).encode()


def aggr(options: list[str], given: bytes = b"") -> bytes:
    result = subprocess.run(["aggr", *options], input=given, stdout=subprocess.PIPE)
    if result.returncode:
        sys.exit(f"aggr ended with status {result.returncode}")
    return result.stdout


def runs(data: bytes, job: list[str]) -> bytes:
    """Each run has a new record, so that none counts the time that the test takes as silence."""
    ends = [at + 1 for at, byte in enumerate(data) if byte == ord("\n")]
    cuts = sorted(rng.sample(range(2, len(ends) - 2, 3), 7))
    rows, start = b"", 0
    with tempfile.TemporaryDirectory(dir=".") as folder:
        log = Path(folder, "log")
        job = [*job, "--state", f"{folder}/state", str(log)]
        for end in (rng.choice([ends[cut], rng.randrange(ends[cut], ends[cut + 1])]) for cut in cuts):
            with log.open("ab") as file:
                file.write(data[start:end])
            if start > 0 and rng.random() < 0.3:
                log.with_name(f"log-{1714557600 + end}").write_bytes(log.read_bytes())
                log.write_bytes(b"")
            rows, start = rows + aggr(job), end
        with log.open("ab") as file:
            file.write(data[start:])
        return rows + aggr([*job, "--drain"])


def cut_up(items: list[bytes], most: int) -> list[list[bytes]]:
    """Some pieces may be empty."""
    cuts = sorted(rng.choices(range(len(items) + 1), k=rng.randrange(1, most)))
    return [items[start:end] for start, end in zip([0, *cuts], [*cuts, len(items)])]


def partial_lines(data: bytes, job: list[str]) -> list[bytes]:
    parts = [aggr([*job, "--partial"], b"".join(piece)) for piece in cut_up(data.splitlines(True), 7)]
    for _ in range(rng.randrange(4)):
        start, end = sorted(rng.choices(range(len(parts) + 1), k=2))
        parts[start:end] = [aggr([*job, "--merge", "--partial"], b"".join(parts[start:end]))]
    return b"".join(parts).splitlines(True)


def tree(data: bytes, job: list[str]) -> bytes:
    return aggr([*job, "--merge"], b"".join(partial_lines(data, job)))


def key_of(line: bytes) -> str:
    return str(json.loads(line)["key"])


def shuffle(data: bytes, job: list[str]) -> bytes:
    """Some reducers sort their lines by key, as Hadoop's do, and some combine them first."""
    reducers: list[list[bytes]] = [[], [], []]
    chosen: dict[str, list[bytes]] = {}
    for line in partial_lines(data, job):
        chosen.setdefault(key_of(line), rng.choice(reducers)).append(line)
    rows = b""
    for lines in filter(None, reducers):
        if rng.random() < 0.5:
            lines.sort(key=key_of)
        given = b"".join(lines)
        if rng.random() < 0.3:
            given = aggr([*job, "--merge", "--partial"], given)
        rows += aggr([*job, "--merge"], given)
    return rows


def main(mode: str, *arguments: str) -> bytes:
    if mode == "make":
        return events(*map(int, arguments))
    return {"runs": runs, "tree": tree, "shuffle": shuffle}[mode](Path(arguments[0]).read_bytes(), list(arguments[1:]))


sys.stdout.buffer.write(main(*sys.argv[1:]))
