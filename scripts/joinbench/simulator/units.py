"""Rates, times, sizes and counts, as the options write them."""

import math
import re
from argparse import ArgumentTypeError
from decimal import Decimal

MOST_RANKS = 16384
SIZE_UNITS = {
    letter + ending: Decimal(1024**power)
    for power, letter in enumerate(["", "k", "m", "g", "t"])
    for ending in (["", "b", "i", "ib"] if letter else ["", "b"])
}
RATE_UNITS = {f"{letter}bit": Decimal(1000**i) / 8 for i, letter in enumerate(["", *"kmgt"])}
TIME_UNITS = {f"{letter}s": Decimal(1000) ** -i for i, letter in enumerate(["", *"mun"])}


def _scaled(text: str, units: dict[str, Decimal], expected: str) -> float:
    parts = re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?) ?([a-z]*)", text.lower())
    value = float(Decimal(parts[1]) * units[parts[2]]) if parts and parts[2] in units else math.nan
    if not 0 < value < 2**62:
        raise ArgumentTypeError(f"{text!r} is not {expected}")
    return value


def rate(text: str) -> float:
    """In bytes a second."""
    return _scaled(text, RATE_UNITS, "a rate such as 100gbit or 1500mbit")


def seconds(text: str) -> float:
    return _scaled(text, TIME_UNITS, "a time such as 1us or 0.2ms")


def size(text: str) -> int:
    return math.ceil(_scaled(text, SIZE_UNITS, "a size such as 256GiB"))


def count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or not 1 <= int(text) <= MOST_RANKS:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to {MOST_RANKS:,}")
    return int(text)


def counts(text: str) -> list[int]:
    return [count(part) for part in text.split(",")]


def _in_largest_unit(value: float, units: dict[str, Decimal]) -> str:
    fitting = [name for name in units if float(units[name]) <= value]
    name = max(fitting, key=units.__getitem__, default=min(units, key=units.__getitem__))
    return f"{value / float(units[name]):g}{name}"


def rate_text(bytes_per_second: float) -> str:
    return _in_largest_unit(bytes_per_second, RATE_UNITS)


def seconds_text(value: float) -> str:
    return _in_largest_unit(value, TIME_UNITS)


def size_text(value: float) -> str:
    return f"{value / 2**30:,.1f} GiB" if value >= 2**30 else f"{value / 2**20:.0f} MiB"
