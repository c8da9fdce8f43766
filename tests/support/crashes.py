"""usage: crashes.py FILE OPTION...

Feeds FILE piece by piece to ./log, and runs aggr on that after each, appending to ./rows. Most runs are killed, at
moments that $SEED chooses. The longest delay follows the time that a run takes, whatever the machine.
"""
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

PIECES = 40

rng = random.Random(os.environ.get("SEED", "1"))
data = Path(sys.argv[1]).read_bytes()
longest_delay, killed = 0.002, 0
with open("log", "ab", buffering=0) as log, open("rows", "ab") as rows:
    for piece in range(PIECES):
        log.write(data[len(data) * piece // PIECES:len(data) * (piece + 1) // PIECES])
        run = subprocess.Popen(["aggr", *sys.argv[2:], "log"], stdout=rows)
        try:
            run.wait(longest_delay * rng.uniform(0.3, 1))
        except subprocess.TimeoutExpired:
            run.kill()
        if run.wait() not in (0, -signal.SIGKILL):
            sys.exit(f"aggr ended with status {run.returncode}")
        killed += run.returncode != 0
        longest_delay *= 1.25 if run.returncode else 0.7
sys.exit(0 if killed else "no run was killed")
