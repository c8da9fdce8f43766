"""Workers guess where records begin, and must never change a result by it: forms.py SEED ROUNDS

Each input mixes runs of every form, sound and damaged. With blocks of one byte the framer reads all of it, and any
other block size, thread count or compression must give the same rows, messages and dead letters.
"""

import gzip
import json
import os
import random
import subprocess
import sys
from pathlib import Path

AT = "2024-05-01T10:00:00.1Z"
PREFIXES = [f"{AT} stdout F ", f"{AT} ", "[pod/a/b] ", "web-1  | ", f"\033[36mdb_2 |\033[0m {AT} ", "host app[7]: ", ""]
OTHER_LINES = ["plain text", "  at main", "42", "[x] y", "==> a <==", "==> b <==", "", "\r", "[", "]", "}", "[]", '"s"']
OPTIONS = [[], ["--prefixed"], ["--text", "s"], ["--text", "s", "--prefixed"]]


def record(chance):
    nested = [{"id": -1, "s": '},{"id":-2},{'} for _ in range(chance.choice([0, 0, 1, 3]))]
    return {"id": chance.randrange(1000), "s": "x" * chance.choice([1, 5, 200]), "l": nested}


def spell(value, indent=None):
    return json.dumps(value, indent=indent, separators=(",", ":"))


def pieces(chance, text):
    cut, stream = chance.randrange(len(text)), chance.choice(["stdout", "stderr"])
    return f"{AT} {stream} P {text[:cut]}\n{AT} {stream} F {text[cut:]}\n"


def run_of_one_form(chance):
    records = [record(chance) for _ in range(chance.randrange(1, 9))]
    prefix = chance.choice(PREFIXES)
    return chance.choice([
        "".join(spell(one) + "\n" for one in records),
        "".join(prefix + spell(one) + chance.choice(["\n", "\r\n"]) for one in records),
        "".join(prefix + chance.choice(OTHER_LINES) + "\n" for _ in records),
        "".join(pieces(chance, spell(one)) for one in records),
        "".join(prefix + line + "\n" for line in spell(records[0], 1).split("\n")),
        "".join(spell(one, 2) + "\n" for one in records),
        "".join(spell(one) for one in records) + "\n",
        spell(records, chance.choice([None, 0, 2])) + "\n",
        "[\n" + ",\n".join(spell(one) for one in records) + "\n]\n",
    ])


def damaged(chance, text):
    at = chance.randrange(len(text))
    return text[:at] + chance.choice(["", "\n", ",", "}", "]", "{", '"', " "]) + text[at + chance.choice([0, 1, 30]):]


def run(options, content, threads, block_size):
    Path("in").write_bytes(content)
    Path("dead").unlink(missing_ok=True)
    environment = {**os.environ, "AGGR_BLOCK_SIZE": str(block_size)}
    done = subprocess.run(["aggr", "-j", str(threads), *options, "in"], env=environment, capture_output=True)
    return done.returncode, done.stdout, done.stderr, Path("dead").read_bytes()


def check_round(chance):
    runs = [run_of_one_form(chance) for _ in range(chance.randrange(1, 12))]
    # The first record has every path, so that the search for mistyped ones leaves the rest to the workers.
    text = '{"id":0,"s":0,"l":0}\n' + "".join(damaged(chance, one) if chance.random() < 0.3 else one for one in runs)
    content = text[: len(text) - chance.randrange(2)].encode()
    options = ["-g", "id,p=prefix()", "-o", "count(), sum(s)", "--dead-letter", "dead", *chance.choice(OPTIONS)]
    options += chance.choice([[], ["--max-record", "250"], ["--each", "e=l"], ["--max-bytes", "300"]])
    by_framer = run(options, content, 1, 1)
    assert by_framer[0] in (0, 1), by_framer
    for form, block_size in [(content, chance.randrange(100, 1500)), (content, 1 << 17), (gzip.compress(content), 900)]:
        other = run(options, form, chance.randrange(1, 5), block_size)
        assert other == by_framer, f"{options} at block size {block_size} on {content!r}:\n{other}\n{by_framer}"


if __name__ == "__main__":
    for number in range(int(sys.argv[2])):
        check_round(random.Random(f"{sys.argv[1]}.{number}"))
