"""Runs random jobs on dirty input whose every record has a known fate: accounting.py SEED ROUNDS

Each record must be in one row, filtered, a duplicate, or in the dead letter. All output must be valid JSON, and the
same bytes at any thread count and block size, from a file or a pipe.
"""

import bz2
import gzip
import json
import lzma
import os
import random
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MAX_RECORD = 400
PIPE_CAPACITY = 16000
GROUPS = [[], ["-g", "k"], ["-g", "k,l"]]
TRIGGERS = [
    "", "-c 3", "-b 2", "--max-bytes 300", "--max-groups 2 -g u", "--batch u", "-t t -w 10s --lateness end",
    "-t t -w 10s --lateness 5s", "-t t -w 1m --lateness 0 -c 2", "-t t -w 20s --fill --lateness 10s",
    "-t t --gap 3s --lateness 4s",
]
KEYS = ["1", "1.0", '"1"', "null", '"\\u00e9"', '"é"', '{"a":[1,{}]}', '"\\u0000\\"}"']
NUMBERS = ["0", "-12.50", '"7"', "1e3", "null", "12345678901234567890"]
UNUSABLE = ['"n/a"', "NaN", "true", "[]", "1e99999"]
SYSLOG = b"May  1 10:00:00 host app[7]: "
PREFIXES = [b"2024-05-01T10:00:00.1Z stdout F ", b"[pod/a/b] ", b"\033[36mweb-1  | \033[0m", SYSLOG]
JUNK = [b"starting {", b"404 not found", b"```", b"\xff\x00", b'"open', b"// ", b"7", b'"text"', b"[1,", b"{'a':1}"]


@dataclass
class Fates:
    kept: list[int] = field(default_factory=list)
    bad_lines: list[int] = field(default_factory=list)
    unusable: list[int] = field(default_factory=list)
    filtered: int = 0
    duplicates: int = 0


class Input:
    def __init__(self, chance: random.Random, options: list[str]) -> None:
        self.chance = chance
        self.options = options
        self.text = bytearray()
        self.fates = Fates()
        self.last_id = 0
        self.seen: set[str] = set()
        # A whole first record, so that the file is not taken for another format.
        self.add_sound([self.members()])
        others = [self.add_array, self.add_damaged, self.add_broken, self.add_prefixed]
        for _ in range(chance.randrange(60)):
            chance.choice([self.add_lines] * 3 + others)()
        if chance.random() < 0.3:
            self.text = self.text.rstrip()

    def members(self) -> dict[str, str]:
        pick = self.chance.choice
        self.last_id += 1
        return {
            "id": str(self.last_id), "k": pick(KEYS), "u": pick("123"), "l": pick(["[]", "[1]", "[1, 2]", "3"]),
            "t": str(1700000000 + self.last_id + self.chance.randrange(20)) if self.chance.random() < 0.9 else "null",
            "n": pick(NUMBERS * 4 + UNUSABLE), "keep": pick(["true", "true", "false"]),
            "event": pick(["null", str(self.chance.randrange(40)), f"{self.chance.randrange(40)}.0"]),
        }

    def spell(self, members: dict[str, str], pretty: bool) -> bytes:
        pairs = [f'"{name}": {value}' for name, value in members.items()]
        if self.chance.random() < 0.2:
            self.chance.shuffle(pairs)
        return ("{\n  " + ",\n  ".join(pairs) + "\n}" if pretty else "{" + ",".join(pairs) + "}").encode()

    def mark_bad(self) -> None:
        self.fates.bad_lines.append(self.text.count(b"\n") + 1)

    def judge(self, members: dict[str, str]) -> None:
        """Notes the fate of a sound record that starts at the end of the text."""
        event = members["event"].removesuffix(".0")
        if event in self.seen:
            self.fates.duplicates += 1
            return
        bad_before = len(self.fates.bad_lines)
        self.judge_elements(members)
        is_bad = len(self.fates.bad_lines) > bad_before and "--each" not in self.options
        if "--dedupe" in self.options and event != "null" and not is_bad:
            self.seen.add(event)

    def judge_elements(self, members: dict[str, str]) -> None:
        for _ in range({"[]": 0, "[1, 2]": 2}.get(members["l"], 1) if "--each" in self.options else 1):
            if "--where" in self.options and members["keep"] == "false":
                self.fates.filtered += 1
            elif "-t" in self.options and members["t"] == "null":
                self.mark_bad()
            else:
                self.fates.kept.append(int(members["id"]))
                self.fates.unusable += [int(members["id"])] * (members["n"] in UNUSABLE)
        self.fates.filtered += "--each" in self.options and members["l"] == "[]"

    def end_line(self) -> None:
        self.text += self.chance.choice([b"\n"] * 6 + [b"\r\n", b" \n", b"\n\n"])

    def add_sound(self, records: list[dict[str, str]], between: bytes = b"", closer: bytes = b"") -> None:
        for members in records:
            self.judge(members)
            self.text += self.spell(members, self.chance.random() < 0.15)
            self.text += closer if members is records[-1] else between
        self.end_line()

    def add_lines(self) -> None:
        self.text += self.chance.choice([b""] * 8 + [b"\xef\xbb\xbf", b"\x1e"])
        self.add_sound([self.members() for _ in range(self.chance.choice([1, 1, 1, 3]))])

    def add_array(self) -> None:
        self.text += self.chance.choice([b"[", b"[\n"])
        self.add_sound([self.members() for _ in range(2)], self.chance.choice([b",", b",\n"]), b"]")

    def add_prefixed(self) -> None:
        members = self.members()
        record, prefix = self.spell(members, False), self.chance.choice(PREFIXES)
        self.text += self.chance.choice([b""] * 5 + [b"==> a.log <==\n"])
        if self.chance.random() < 0.2:
            self.mark_bad()
            record = record[: self.chance.randrange(2, len(record))]
        elif prefix == SYSLOG and "--prefixed" not in self.options:
            self.mark_bad()
        else:
            self.judge(members)
        if prefix.endswith(b" F ") and self.chance.random() < 0.5:
            cut = self.chance.randrange(len(record))
            record = record[:cut] + b"\n" + prefix + record[cut:]
            prefix = prefix.replace(b" F ", b" P ")
        self.text += prefix + record
        self.end_line()

    def add_damaged(self) -> None:
        """One byte of an unused field is changed, junk may follow, and Python says whether it is still JSON."""
        # A bracket too many could complete a torn line that came just before.
        self.add_lines()
        members = self.members()
        unused = bytearray(b'{"a":[1.5e3,"b\\n",null],"c":{}}')
        unused[self.chance.randrange(len(unused))] = self.chance.choice(b'{}[]",:\\ 0e-x\xff\x01')
        line = b'{"x":' + unused + b"," + self.spell(members, False)[1:]
        line += self.chance.choice([b""] * 6 + [b",", b" x", b"}", b',"c":2}'])
        try:
            if "id" not in json.loads(line.decode("latin-1")):
                return
            self.judge(members)
        except ValueError:
            self.mark_bad()
        self.text += line
        self.end_line()

    def add_broken(self) -> None:
        whole, pretty = self.spell(self.members(), False), self.spell(self.members(), True)
        self.mark_bad()
        self.text += self.chance.choice([
            whole[: self.chance.randrange(1, len(whole))],
            whole[: whole.index(b":") + 1],
            whole + b" x",
            whole[:-1] + b',"x":"' + b"x" * MAX_RECORD + b'"}',
            pretty.replace(b'"u"', b"u"),
            pretty[:-2] + b",",
            self.chance.choice(JUNK),
        ])
        self.end_line()


def run(options: list[str], threads: int, block_size: int, piped: bool) -> tuple[int, bytes, bytes, bytes]:
    Path("dead").unlink(missing_ok=True)
    if piped:
        # Filled beforehand, since a pause in the input would move the event clock.
        source, writing = os.pipe()
        os.write(writing, Path("in").read_bytes())
        os.close(writing)
    else:
        source = os.open("in", os.O_RDONLY)
    environment = {**os.environ, "AGGR_BLOCK_SIZE": str(block_size)}
    done = subprocess.run(["aggr", "-j", str(threads), *options], stdin=source, env=environment, capture_output=True)
    os.close(source)
    return done.returncode, done.stdout, re.sub(rb',"seconds":[^}]*', b"", done.stderr), Path("dead").read_bytes()


def refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def parse_lines(text: bytes) -> list[Any]:
    return [json.loads(line.decode(), parse_constant=refuse_constant) for line in text.splitlines()]


def check_fates(expected: Fates, status: int, out: bytes, err: bytes, dead: bytes) -> None:
    rows, letters, stats = parse_lines(out), parse_lines(dead), json.loads(err.splitlines()[-1])
    actual = Fates(
        kept=sorted(number for row in rows for number in row["ids"]),
        bad_lines=[letter["line"] for letter in letters if letter["kind"] == "input"],
        unusable=[json.loads(letter["text"])["id"] for letter in letters if letter["kind"] == "value"],
        filtered=stats["filtered"],
        duplicates=stats["duplicates"],
    )
    # The elements of one record share its unusable value.
    expected.unusable = sorted(set(expected.unusable))
    assert actual == expected, f"\n{actual}\n{expected}"
    assert sum(row["count"] for row in rows) == len(actual.kept), stats
    assert stats["records"] == len(actual.kept) + stats["filtered"] + stats["duplicates"], stats
    assert [stats["rows"], stats["bad"], stats["unusable"]] == [len(rows), len(actual.bad_lines), len(actual.unusable)]
    assert status == bool(letters), status


def check_round(chance: random.Random) -> None:
    options = ["-o", "count(), sum(n), ids=collect_field(id), key=last(k)", "--stats", "--dead-letter", "dead"]
    options += ["--max-record", str(MAX_RECORD), *chance.choice(GROUPS), *chance.choice(TRIGGERS).split()]
    options += chance.choice([[], ["--where", "keep"]]) + chance.choice([[], [], ["--each", "e=l"]])
    options += chance.choice([[], [], ["--dedupe", "event"]])
    options += chance.choice([[], ["--prefixed"]]) + chance.choice([[], [], ["--memory", "1M"]])
    made = Input(chance, options)
    Path("in").write_bytes(made.text)
    try:
        plain = run(options, 1, 1 << 20, False)
        check_fates(made.fates, *plain)
        for block_size, piped in [(1, False), (chance.randrange(2, 2000), False), (chance.randrange(1, 2000), True)]:
            other = run(options, chance.randrange(1, 6), block_size, piped and len(made.text) < PIPE_CAPACITY)
            assert other == plain, f"at block size {block_size}:\n{other}\n{plain}"
        Path("in").write_bytes(chance.choice([gzip, bz2, lzma]).compress(made.text))
        assert run(options, chance.randrange(1, 6), chance.randrange(1, 2000), False) == plain, "compressed"
    except Exception:
        print("aggr", *options, "on", bytes(made.text))
        raise


if __name__ == "__main__":
    for number in range(int(sys.argv[2])):
        check_round(random.Random(f"{sys.argv[1]}.{number}"))
