#!/usr/bin/env python3
"""Runs ./aggr on made-up requests in tmux, and draws its screen: docs/draw_live_table.py >docs/live-table.svg"""

import html
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = "aggr -F log -g path -o 'count(), errors=count_if(status >= 500), p99(ms)' --sort -count --table"
WIDTH, HEIGHT = 106, 12  # of the terminal
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8, 19, 14
STYLES = {"": 'fill="#d6dbe3"', "1": 'fill="#ffffff" font-weight="bold"', "2": 'fill="#8791a1"', "36": 'fill="#4fb6c6"'}
EIGHTHS = " ▏▎▍▌▋▊▉█"
PATHS: dict[str, float] = {
    "/": 30, "/search": 22, "/api/orders": 17, "/cart": 13, "/checkout": 9, "/api/users": 7, "/login": 4, "/health": 2,
    **{f"/item/{n}": 0.3 for n in range(40)}}


def request() -> str:
    path = random.choices(list(PATHS), list(PATHS.values()))[0]
    fails = path == "/checkout" and random.random() < 0.4
    ms = round(random.lognormvariate(6.5 if fails else 3, 0.5))
    return json.dumps({"path": path, "status": 503 if fails else 200, "ms": ms})


def capture(folder: Path) -> list[str]:
    tmux = ["tmux", "-u", "-S", str(folder / "socket"), "-f", "/dev/null"]
    shell = f'PATH="{Path(__file__).resolve().parent.parent}:$PATH"; unset NO_COLOR COLUMNS; {COMMAND}'
    with open(folder / "log", "w", encoding="utf-8") as log:
        size = ["-x", str(WIDTH), "-y", str(HEIGHT)]
        subprocess.run([*tmux, "new-session", "-d", "-c", folder, *size, "sh", "-c", shell], check=True)
        try:
            for _ in range(80):
                print("\n".join(request() for _ in range(120)), file=log, flush=True)
                time.sleep(0.1)
            return subprocess.check_output([*tmux, "capture-pane", "-p", "-e"], encoding="utf-8").splitlines()
        finally:
            subprocess.run([*tmux, "kill-server"], check=True)


def draw_word(word: str, column: int, row: int, style: str) -> str:
    """Each word is placed by itself, and bars are shapes, so that the columns line up in any font."""
    x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
    if word[0] in EIGHTHS:
        width = sum(map(EIGHTHS.index, word)) * CELL_WIDTH / 8
        return f'<rect x="{x}" y="{y + 3}" width="{width:g}" height="{CELL_HEIGHT - 5}" {style}/>'
    return f'<text x="{x}" y="{y + 14}" textLength="{len(word) * CELL_WIDTH}" {style}>{html.escape(word)}</text>'


def draw(lines: list[str]) -> None:
    width, height = 2 * MARGIN + WIDTH * CELL_WIDTH, 2 * MARGIN + len(lines) * CELL_HEIGHT
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
          'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13.3">')
    print('<rect width="100%" height="100%" rx="8" fill="#171b22"/>')
    style = STYLES[""]
    for row, line in enumerate(lines):
        column = 0
        for escape, word, spaces in re.findall(r"\033\[([0-9;]*)m|([^\033 ]+)|( +)", line):
            if word:
                print(draw_word(word, column, row, style))
            elif not spaces and escape != "49":  # which only resets the background
                style = STYLES.get(escape.split(";")[-1], STYLES[""])
            column += len(word + spaces)
    print("</svg>")


def main() -> int:
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder:
        draw([f"$ {COMMAND}", *capture(Path(folder))])
    return 0


if __name__ == "__main__":
    sys.exit(main())
