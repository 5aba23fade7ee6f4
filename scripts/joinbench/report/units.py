"""Numbers as people read them."""

SIZE_UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")


def number_text(value: float) -> str:
    return f"{value:,.0f}" if value >= 999.5 else f"{value:.3g}"


def size_unit(size: float) -> tuple[str, int]:
    """The unit that suits `size`, and the bytes in it."""
    power = sum(size >= 1024**step for step in range(1, len(SIZE_UNITS)))
    return SIZE_UNITS[power], 1024**power


def size_text(size: float) -> str:
    unit, scale = size_unit(size)
    return f"{number_text(size / scale)} {unit}"


def time_unit(seconds: float) -> tuple[str, float]:
    """The unit that suits times up to `seconds`, and the seconds in it."""
    return ("s", 1.0) if seconds >= 2 else ("µs", 1e-6) if 0 < seconds < 1e-4 else ("ms", 1e-3)


def time_text(seconds: float) -> str:
    unit, scale = time_unit(seconds)
    return f"{number_text(seconds / scale)} {unit}"


def count_text(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
