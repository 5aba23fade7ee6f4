"""Exact decimals: an unscaled int64 beside the nearest float64, which plain h5py reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal

import numpy as np

from .messages import Refusal
from .table import Array, Cells, Digits

MOST_DIGITS = 18
# A wide decimal has two int64s in each row, and is low + high * 2^64.
MOST_WIDE_DIGITS = 38
WIDE_FORMAT = 2
_ONES = str.maketrans("23456789", "11111111")
_WIDE = Context(prec=100)


@dataclass
class DigitCount:
    """The digits that numbers need before and after the point."""

    whole: int = 0
    fraction: int = 0

    def add(self, number: Decimal) -> None:
        _, digits, exponent = number.as_tuple()
        if not isinstance(exponent, int):
            self.whole = MOST_DIGITS + 1
        elif number:
            closing_zeros = len(digits) - len(bytes(digits).rstrip(b"\0"))
            self.whole = max(self.whole, len(digits) + exponent)
            self.fraction = max(self.fraction, -exponent - closing_zeros)

    def add_texts(self, texts: Sequence[str]) -> None:
        if self.whole + self.fraction > MOST_DIGITS:
            return
        # Only a number's length matters, and where its last digit other than 0 stands.
        patterns = set("\n".join(texts).translate(_ONES).split("\n"))
        if any("e" in pattern.lower() for pattern in patterns):
            patterns = set(texts)
        for pattern in patterns:
            self.add(Decimal(pattern))

    def digits(self, name: str) -> Digits:
        """At a scale of 1 or more, so that the column stays a float64 for plain h5py."""
        scale = max(self.fraction, 1)
        if self.whole + scale > MOST_DIGITS:
            raise too_many_digits(name)
        return Digits(self.whole + scale, scale)


def too_many_digits(name: str) -> Refusal:
    return Refusal(
        f"column {name!r} has numbers that need more than {MOST_DIGITS} digits; keep every digit "
        f"with --text {name!r}, or round them to float64 with --float {name!r}"
    )


def decimal_cells(unscaled: Array, valid: Array, digits: Digits) -> Cells:
    plain = unscaled
    if digits.scale:
        plain = unscaled / float(10**digits.scale)
        # Beyond 2^53 that would round twice; Python's integers divide with one rounding.
        large = np.abs(unscaled) > 2**53
        plain[large] = [value / 10**digits.scale for value in unscaled[large].tolist()]
    cells = Cells.spread(plain, valid)
    cells.unscaled, cells.digits = Cells.spread(unscaled, valid).values, digits
    return cells


def from_objects(numbers: Sequence[Decimal], valid: Array, digits: Digits) -> Cells:
    unscaled = [int(number.scaleb(digits.scale, _WIDE)) for number in numbers]
    return decimal_cells(np.array(unscaled, np.int64), valid, digits)


def float_keeps(text: str, number: float) -> bool:
    """Whether `text` is `number`, printed in its shortest form or to as many digits as it has."""
    if text == repr(number) or text.lstrip("+-")[0].isalpha():
        return True
    exact = Decimal(text)
    rounded = f"{number:.{len(exact.as_tuple().digits) - 1}e}"
    return exact in (Decimal(repr(number)), Decimal(rounded))
