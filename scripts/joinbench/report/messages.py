"""Errors and notices, all on standard error."""

import sys

PROGRAM = "joinbench-report"


class Refusal(Exception):
    """No report can be made. The message names the cause and the way out."""


def printable(text: str) -> str:
    """Without escape codes, and without the bytes of a name that are not text."""
    return "".join(sign if sign.isprintable() else "\N{REPLACEMENT CHARACTER}" for sign in text)


def tell(message: str) -> None:
    print(f"{PROGRAM}: {printable(message)}", file=sys.stderr)
