"""joinbench.query, on real ranks."""

import datetime
import os
import signal
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from harness import JOINBENCH, MPI_ENVIRONMENT, ROOT, environment

sys.path.insert(0, str(ROOT / "scripts"))
import joinbench

STORES = ROOT / "inputs/sample/stores.csv"
SALES = pd.DataFrame(
    {
        "store": pd.array([1, 2, 1, None], "Int64"),
        "day": [datetime.date(2025, 1, n) for n in (1, 2, 3, 4)],
        "price": [Decimal("0.10"), Decimal("5.00"), Decimal("0.20"), None],
    }
)
SQL = """SELECT city, sum(price) AS total, max(day) AS last
FROM sales LEFT JOIN stores ON store = store_id GROUP BY city ORDER BY city NULLS LAST"""


@pytest.fixture(autouse=True)
def launcher_settings(monkeypatch):
    for name, value in {**MPI_ENVIRONMENT, "JOINBENCH": str(JOINBENCH)}.items():
        monkeypatch.setenv(name, value)


def test_frames_and_files_come_back_as_a_frame_with_their_types():
    result = joinbench.query(
        SQL, {"sales": SALES, "stores": STORES}, ranks=2, threshold=-1, adaptive=False
    )
    assert result.frame.city.tolist()[:2] == ["Lisbon", "Zürich"] and pd.isna(result.frame.city[2])
    assert result.frame.total.tolist() == [Decimal("0.30"), Decimal("5.00"), None]
    assert result.frame["last"][0] == datetime.date(2025, 1, 3)
    assert "SortMergeJoin" in result.plan and result.record["ranks"] == 2


def test_an_arrow_table_is_taken_and_explain_gives_no_frame():
    pa = pytest.importorskip("pyarrow")
    result = joinbench.query(
        f"-- the plan\nEXPLAIN {SQL}", {"sales": pa.table(SALES), "stores": STORES}, ranks=1
    )
    assert result.frame is None and "BroadcastHashJoin" in result.plan


def test_an_error_is_the_engines_message_and_a_warning_a_warning():
    with pytest.raises(
        joinbench.QueryError, match=r"^line 1, column 8.*did you mean 'price'"
    ) as raised:
        joinbench.query("SELECT prize FROM sales", {"sales": SALES}, ranks=2)
    assert "mpirun" not in str(raised.value)
    with pytest.warns(UserWarning, match="hint"):
        joinbench.query("SELECT /*+ MERGE(x) */ 1 FROM sales", {"sales": SALES}, ranks=1)


def processes_naming(text):
    def names_it(path):
        try:
            return text.encode() in path.read_bytes()
        except OSError:
            return False

    return [path.parent.name for path in Path("/proc").glob("[0-9]*/cmdline") if names_it(path)]


def test_an_interrupt_leaves_no_process_or_file(tmp_path):
    program = """import joinbench, pandas, signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts ignoring it
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(150)  # so that a failure does not hang
table = pandas.DataFrame({"a": range(100_000)})
sql = "SELECT count(*) FROM t x, t y WHERE x.a + y.a = 1"
joinbench.query(sql, {"t": table}, ranks=2, repeat=9999)"""
    settings = environment({"TMPDIR": tmp_path, "PYTHONPATH": ROOT / "scripts"})
    with subprocess.Popen(
        [sys.executable, "-c", program], env=settings, stderr=subprocess.PIPE
    ) as python:
        deadline = time.monotonic() + 60
        while len(processes_naming(f"--file={tmp_path}")) < 3 and time.monotonic() < deadline:
            time.sleep(0.05)
        was_running = len(processes_naming(f"--file={tmp_path}")) >= 3
        python.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in python.communicate(timeout=60)[1] and was_running
    assert not processes_naming(f"--file={tmp_path}") and not os.listdir(tmp_path)
