"""Runs a command with its standard output on a terminal, and prints what it wrote: terminal.py WIDTH COMMAND..."""

import contextlib
import fcntl
import os
import struct
import subprocess
import sys
import termios
import tty


def main() -> int:
    screen, terminal = os.openpty()
    tty.setraw(terminal)
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, int(sys.argv[1]), 0, 0))
    with subprocess.Popen(sys.argv[2:], stdout=terminal) as command:
        os.close(terminal)
        # Linux reports the end of a terminal as an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 65536):
                sys.stdout.buffer.write(chunk)
    return command.returncode


if __name__ == "__main__":
    sys.exit(main())
