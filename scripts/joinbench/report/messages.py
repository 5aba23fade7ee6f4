"""Errors and notices, all on standard error."""

import sys

PROGRAM = "joinbench-report"


class Refusal(Exception):
    """No report can be made. The message names the cause and the way out."""


def tell(message: str) -> None:
    print(f"{PROGRAM}: {message}", file=sys.stderr)
