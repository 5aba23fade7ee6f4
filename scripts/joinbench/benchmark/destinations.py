"""What a row costs a rank that shuffles to as many destinations as a full node has."""

from .bench import Bench, BenchmarkError, heading, row
from .speed import MI

DESTINATIONS = (8, 32, 64, 128, 256, 1024, 4096)


def destinations(bench: Bench) -> None:
    driver = bench.program.parent / "tests" / "many_destinations"
    if not driver.exists():
        raise BenchmarkError(f"this suite needs {driver}, which scripts/test builds")
    heading(
        "One rank's shuffle, in nanoseconds a row: sending + copying + receiving",
        *("Destinations", "Straight into slots", "By way of chunks", "Times as fast"),
    )
    for count in DESTINATIONS:
        words = bench.call([*bench.launcher(), driver, count, bench.rows(16 * MI)]).split()
        straight, chunked = ([float(word) for word in way] for way in (words[:3], words[3:]))
        texts = (" + ".join(f"{part:.1f}" for part in way) for way in (straight, chunked))
        row(f"{count:,}", *texts, f"{sum(straight) / sum(chunked):.2f}")
