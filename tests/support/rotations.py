"""Puts a log through random histories under the real logrotate. Each history has a seed, from $SEED (or 1) upwards.

    rotations.py cron COUNT      runs aggr --state now and then: status 0 must mean the exact totals, and any other
                                 status must have a reason that lies in the files
    rotations.py follow COUNT    keeps killing aggr -F --state --append: the rows must be those of one run
"""
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from datetime import date, timedelta
from pathlib import Path

LOGROTATE = shutil.which("logrotate", path=os.environ["PATH"] + ":/usr/sbin:/usr/local/sbin") or "logrotate"


class Log:
    """logs/app.log, and all that has ever been written to it."""

    def __init__(self, rng: random.Random, folder: Path, kinds: list[str], keeps: list[int]) -> None:
        self.rng, self.folder, self.path = rng, folder, folder / "logs/app.log"
        self.mode = rng.choice(["create", "nocreate", "copy", "copytruncate"])
        self.compression: list[str] = rng.choice([[], ["compress"], ["compress", "delaycompress"]])
        self.naming: list[str] = rng.choice([[], [], ["dateext"], ["extension .log"]])
        self.kind, self.keep = rng.choice(kinds), rng.choice(keeps)
        self.operand = rng.choice(["logs/app.log", "logs/app.log", "logs/app*", "logs"])
        self.lines: list[str] = []
        self.current: list[str] = []
        self.rotations = 0
        self.story = [f"{self.mode} {self.compression} {self.naming} {self.kind} keep={self.keep} {self.operand}"]
        self.path.parent.mkdir(mode=0o755)
        self.path.touch()

    def next_line(self) -> str:
        number = len(self.lines) + 1
        if self.kind == "same" or (self.kind == "banner" and not self.current):
            return '{"n":0}\n'
        return f'{{"n":{number},"t":{1714557600 + 600 * number},"k":{number % 3}}}\n'

    def write(self, count: int) -> None:
        start = len(self.lines)
        for _ in range(count):
            self.lines.append(self.next_line())
            self.current.append(self.lines[-1])
        text = "".join(self.lines[start:])
        cut = self.rng.randrange(len(text) + 1)
        with self.path.open("ab", buffering=0) as file:
            file.write(text[:cut].encode())
            file.write(text[cut:].encode())
        self.story.append(f"write {count}")

    def rotate(self) -> None:
        settings = [f'"{self.path}" {{', f"rotate {self.keep}", self.mode, *self.compression, *self.naming, "}"]
        if not self.path.exists():
            self.path.touch()
        (self.folder / "conf").write_text("\n".join(settings) + "\n")
        (self.folder / "conf").chmod(0o644)
        subprocess.run([LOGROTATE, "--force", "--state", "status", "conf"], cwd=self.folder, check=True)
        self.rotations += 1
        # A day has room for one dated name, so each rotation is given a day of its own in the past.
        day = date(2020, 1, 1) + timedelta(days=self.rotations)
        for form in self.path.parent.glob("app.log-*"):
            if not form.name.startswith("app.log-2020"):
                form.rename(form.with_name(f"app.log-{day:%Y%m%d}{'.gz' if form.suffix == '.gz' else ''}"))
        self.current = self.current if self.mode == "copy" else []
        self.story.append("rotate")

    def is_plain(self) -> bool:
        """Whether its lines could as well be the start of the next log."""
        return len(set(self.current)) < 2


def cron(rng: random.Random, folder: Path) -> tuple[Log, str]:
    log = Log(rng, folder, ["ids", "ids", "banner", "same"], [9, 9, 9, 2])
    known_error = (0, 0)
    for run in range(6):
        may_be_unsure, was_plain = False, log.is_plain()
        # Without any form to go by, nothing shows that logrotate has already deleted one.
        rotations = 0 if run == 0 else rng.choice([0, 1, 1, 2, 3][: 5 if log.rotations else 4])
        for left in range(rotations, -1, -1):
            if log.path.exists() or rng.random() < 0.7:
                log.write(rng.choice([0, 0, 1, 1, 2, 3, 5, 300]))
            if left:
                may_be_unsure |= log.mode.startswith("copy") and log.is_plain() and bool(log.current)
                log.rotate()
        may_be_unsure |= rotations > log.keep or (rotations == log.keep and was_plain)
        result = subprocess.run(["aggr", "--state", "state", "-o", "count(), sum(n), last(n)", log.operand],
                                cwd=folder, capture_output=True, text=True)
        log.story.append(f"run: status {result.returncode} {result.stdout}{result.stderr}".rstrip())
        if result.returncode not in ((0, 1) if may_be_unsure else (0,)):
            return log, "the status is wrong"
        row, numbers = json.loads(result.stdout), [json.loads(line)["n"] for line in log.lines]
        error = (row["count"] - len(numbers), row["sum_n"] - sum(numbers))
        is_in_order = error != (0, 0) or row["last_n"] == (numbers or [None])[-1]
        if result.returncode == 0 and (error != known_error or not is_in_order or result.stderr):
            return log, f"{len(numbers)} lines were written"
        known_error = error
    return log, ""


class Service(threading.Thread):
    """Starts aggr again and again, and kills it after a while or as it saves."""

    def __init__(self, rng: random.Random, folder: Path, command: list[str]) -> None:
        super().__init__()
        self.rng, self.folder, self.command = rng, folder, command
        self.ending = threading.Event()
        self.complaint = ""

    def run(self) -> None:
        while not self.ending.is_set() and not self.complaint:
            process = subprocess.Popen(self.command, cwd=self.folder, stderr=subprocess.PIPE, text=True)
            deadline, at_save = time.monotonic() + self.rng.uniform(0, 0.12), self.rng.random() < 0.4
            while time.monotonic() < deadline and not (at_save and (self.folder / "state.aggr-new").exists()):
                time.sleep(0.0005)
            process.kill()
            said = [line for line in process.communicate()[1].splitlines() if "waiting for it" not in line]
            if said or process.returncode != -signal.SIGKILL:
                self.complaint = f"status {process.returncode}: {said}"


def follow(rng: random.Random, folder: Path) -> tuple[Log, str]:
    log = Log(rng, folder, ["ids"], [99])
    log.naming = [] if log.naming == ["dateext"] else log.naming
    job = rng.choice([["-g", "k", "-c", "3"], ["-t", "t", "-w", "1h"]]) + ["-o", "collect_field(n)"]
    command = ["aggr", *job, "--state", "state", "--append", "logs/rows", log.operand]
    subprocess.run(command, cwd=folder, check=True)
    service = Service(random.Random(rng.random()), folder, [*command, "-F"])
    service.start()
    try:
        for _ in range(30):
            log.write(rng.choice([0, 2, 3, 5, 300]))
            if rng.random() < 0.25:
                log.rotate()
            else:
                time.sleep(rng.uniform(0, 0.02))
    finally:
        service.ending.set()
        service.join()
    last = subprocess.run([*command, "--drain"], cwd=folder, stderr=subprocess.PIPE, text=True)
    whole = subprocess.run(["aggr", *job], input="".join(log.lines), capture_output=True, text=True, check=True)
    rows = (folder / "logs/rows").read_text()
    return log, service.complaint or last.stderr or ("" if rows == whole.stdout else "the rows differ")


def main(mode: str, count: str) -> int:
    first = int(os.environ.get("SEED", "1"))
    failures = 0
    for seed in range(first, first + int(count)):
        folder = Path(tempfile.mkdtemp(dir=".")).resolve()
        log, complaint = {"cron": cron, "follow": follow}[mode](random.Random(seed), folder)
        if complaint:
            failures += 1
            print(f"SEED={seed}, in {folder}: {complaint}", *log.story, sep="\n    ", flush=True)
        else:
            shutil.rmtree(folder)
    return 1 if failures else 0


sys.exit(main(*sys.argv[1:]))
