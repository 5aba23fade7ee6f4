"""Errors, notices and progress, all on standard error."""

import os
import re
import signal
import sys
import time
from collections.abc import Callable

PROGRAM = "joinbench-import"


class Refusal(Exception):
    """The work cannot go on. The message names the cause and the way out."""

    status = 1


class UsageError(Refusal):
    status = 2


def printable(text: str) -> str:
    """With escape codes and other controls spelt out, so that a terminal does not obey them."""
    return "".join(sign if sign.isprintable() else repr(sign)[1:-1] for sign in text)


def tell(message: str, program: str = PROGRAM) -> None:
    erase_progress = "\r\033[K" if sys.stderr.isatty() else ""
    print(f"{erase_progress}{program}: {printable(message)}", file=sys.stderr)


def cause_of(error: BaseException) -> str:
    """One line. HDF5 buries the system's reason in several, and then fails again on closing."""
    if number := re.search(r"errno = ([0-9]+)", f"{error.__context__} {error}"):
        return os.strerror(int(number[1]))
    lines = str(error).strip().splitlines()
    return lines[-1] if lines else type(error).__name__


def exit_status(program: str, task: str, work: Callable[[], None]) -> int:
    """Does a command's `work`, and reports any failure in one line."""
    # A batch system's signal then unwinds like Ctrl-C, and the unfinished file is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        work()
    except Refusal as refusal:
        tell(str(refusal), program)
        return refusal.status
    except KeyboardInterrupt:
        tell("interrupted", program)
        return 1
    except Exception as error:  # each library has its own errors for damaged files and full disks
        tell(f"{task} failed, and nothing was changed: {cause_of(error)}", program)
        os._exit(1)  # HDF5 1.10 crashes in its clean-up after a failed write
    return 0


class Progress:
    """Counts rows: on one line of a terminal, and on a line every few seconds in a log."""

    def __init__(self, verb: str, total: int | None = None) -> None:
        self.rows = 0
        self._verb = verb
        self._total = total
        self._shown_at = time.monotonic()

    def advance(self, rows: int) -> None:
        self.rows += rows
        on_terminal = sys.stderr.isatty()
        if time.monotonic() - self._shown_at < (0.2 if on_terminal else 2):
            return
        self._shown_at = time.monotonic()
        share = f" ({self.rows / self._total:.0%})" if self._total else ""
        line = f"{self._verb} {self.rows:,} rows{share}"
        sys.stderr.write(f"\r\033[K{line}\r" if on_terminal else f"{line}\n")
        sys.stderr.flush()

    def finish(self) -> None:
        if sys.stderr.isatty():
            sys.stderr.write("\r\033[K")
            sys.stderr.flush()
