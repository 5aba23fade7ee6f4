"""Errors, notices and progress, all on standard error."""

import sys
import time

PROGRAM = "joinbench-import"


class Refusal(Exception):
    """The import cannot go on. The message names the cause and the way out."""

    status = 1


class UsageError(Refusal):
    status = 2


def tell(message: str) -> None:
    erase_progress = "\r\033[K" if sys.stderr.isatty() else ""
    print(f"{erase_progress}{PROGRAM}: {message}", file=sys.stderr)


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
