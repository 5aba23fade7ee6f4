"""Past 32 bits. Opt-in: these need 16 GiB of memory and 10 GiB of disk."""

import h5py
import numpy as np
import pytest
from harness import record
from oracle import result_of, write_tables

pytestmark = pytest.mark.huge


def test_more_than_two_gibibytes_between_two_ranks(generated):
    tables = generated("--fact-rows 1000 --dim-rows 36000000 --dim-columns 31")
    with h5py.File(tables.path) as file:
        fact = tables.columns("fact")
        keys = file["dim/key"][()]
        rows = np.flatnonzero(np.isin(keys, fact["key"]))
        partner = rows[np.argsort(keys[rows])][np.searchsorted(np.sort(keys[rows]), fact["key"])]
        expected = result_of(
            {**{name: values[()][partner] for name, values in file["dim"].items()}, **fact}
        )
    done = record(
        "run",
        *tables.join,
        "--strategy",
        "shuffle_hash:fact",
        "--repeat",
        0,
        "--memory-limit",
        "6GiB",
        ranks=2,
    )
    assert done["per_rank"][0]["bytes_to"][1] > 2**31
    assert done["result"] == expected


@pytest.mark.parametrize("plan", ["broadcast_hash", "sort_merge"])
def test_a_result_of_more_than_two_to_the_32_rows(tmp_path, plan):
    rows, one_row = 66000, {"key": np.array([5])}
    table = {"key": np.full(rows, 5)}
    done = record(
        "run",
        *write_tables(tmp_path / "t.h5", fact=table, dim=table),
        "--on",
        "key",
        "--strategy",
        plan,
        "--repeat",
        0,
    )
    checksum = int(result_of(one_row)["checksum"], 16) * rows**2 % 2**64
    assert rows**2 > 2**32 and done["result"] == {"rows": rows**2, "checksum": f"{checksum:016x}"}
