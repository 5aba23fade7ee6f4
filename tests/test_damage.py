"""Inputs that change during a run, that are cut short, or that hold something hostile."""

import contextlib
import os
import random
import signal
import subprocess
import threading
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import command, environment, read_table, record, refusal, run

ROWS = 200_000
TABLES = ("fact.h5", "dim.h5", "--on", "key")
JOIN = ("run", *TABLES)


def save(path, **columns):
    with h5py.File(path, "w") as file:
        file.update(columns)


def offset_of(path, name):
    with h5py.File(path) as file:
        return file[name].id.get_offset()


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def virtual(mapping, rows):
    layout = h5py.VirtualLayout((rows,), "i8")
    layout[:] = mapping
    with h5py.File("fact.h5", "w") as file:
        file.create_virtual_dataset("key", layout)


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("fact.h5", key=np.arange(ROWS) % 100, value=np.arange(ROWS))
    save("dim.h5", key=np.arange(100))


@contextlib.contextmanager
def rewriting(path, name):
    offset, done = offset_of(path, name), threading.Event()

    def keep_writing():
        while not done.wait(0.001):
            overwrite(path, offset, b"\0")

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()


@pytest.mark.parametrize(
    "words",
    [
        (*JOIN, "--repeat", 200, "--output", "out.h5", "--json", "r.json", "--trace", "t.json"),
        ("compare", *TABLES, "--repeat", 30, "--json", "r.json"),
        ("analyze", "fact.h5"),
    ],
    ids=lambda words: words[0],
)
def test_an_input_that_changes_is_an_error_and_leaves_nothing(words):
    save("fact.h5", key=np.arange(10 * ROWS if words[0] == "analyze" else ROWS))
    with rewriting("fact.h5", "key"):
        assert "fact.h5 changed while it was in use" in refusal(*words, ranks=2)
    assert sorted(os.listdir()) == ["dim.h5", "fact.h5"]


def test_a_change_to_a_part_is_noticed_too():
    save("part.h5", key=np.arange(ROWS))
    virtual(h5py.VirtualSource("part.h5", "key", (ROWS,)), ROWS)
    with rewriting("part.h5", "key"):
        assert "part.h5 changed" in refusal(*JOIN, "--repeat", 500)


def test_a_sweep_stores_no_point_of_a_changing_table():
    with rewriting("fact.h5", "key"):
        message = refusal("sweep", *TABLES, "--dim-sizes", 400, "--repeat", 30, "--results", "s")
    assert "fact.h5 changed" in message
    assert not any(path.stat().st_size for path in Path("s").glob("*.jsonl"))


def change_while_writing(change):
    """Halts a streamed join once it has begun its result, calls `change`, and lets it go on."""
    words = command(*JOIN, "--memory-limit", "8MiB", "--repeat", 0, "--output", "out.h5")
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, env=environment(), **pipes) as job:
        while job.poll() is None and not any(Path().glob("out.h5.partial*")):
            pass
        job.send_signal(signal.SIGSTOP)
        change()
        job.send_signal(signal.SIGCONT)
        return job.communicate()[1]


def change_secretly():
    before = os.stat("fact.h5")
    overwrite("fact.h5", offset_of("fact.h5", "value") + 8 * (10 * ROWS - 1), b"\1\2\3")
    os.utime("fact.h5", ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "cause"),
    [(change_secretly, "results disagree"), (lambda: os.truncate("fact.h5", 9000), "changed")],
    ids=["same size and time", "truncated"],
)
def test_the_written_rows_are_those_that_were_timed(change, cause):
    for _ in range(5):  # the change can come after the last read
        Path("out.h5").unlink(missing_ok=True)
        save("fact.h5", key=np.arange(10 * ROWS) % 100, value=np.arange(10 * ROWS))
        message = change_while_writing(change)
        if "error" in message:
            break
        assert max(read_table("out.h5")["value"]) == 10 * ROWS - 1
    assert cause in message
    assert sorted(os.listdir()) == ["dim.h5", "fact.h5"]


def test_a_part_that_ends_within_its_mapping_is_refused():
    save("part.h5", key=np.arange(100))
    virtual(h5py.VirtualSource("part.h5", "key", (100,))[50:], 50)
    assert record(*JOIN)["result"]["rows"] == 50
    save("part.h5", key=np.arange(80))
    assert "part.h5:key is too short" in refusal(*JOIN)


def test_every_part_of_a_numbered_series_is_checked():
    for number in range(3):
        save(f"part{number}.h5", key=np.arange(10))
    space = h5py.h5s.create_simple((30,), (h5py.h5s.UNLIMITED,))
    space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (10,), (10,))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(space, b"part%b.h5", b"key", h5py.h5s.create_simple((10,)))
    with h5py.File("fact.h5", "w") as file:
        h5py.h5d.create(file.id, b"key", h5py.h5t.NATIVE_INT64, space, creation)
    assert record(*JOIN)["result"]["rows"] == 30
    save("part1.h5", key=np.arange(5))
    assert "part1.h5:key is too short" in refusal(*JOIN)
    os.truncate("part1.h5", 900)
    assert "part1.h5:key does not open" in refusal(*JOIN)


def test_a_short_or_missing_raw_file_is_refused():
    with h5py.File("fact.h5", "w") as file:
        parts = [("a.raw", 16, 400), ("b.raw", 0, h5py.h5f.UNLIMITED)]
        file.create_dataset("key", data=np.arange(100), external=parts)
    os.mkdir("raw")
    for name in ("a.raw", "b.raw"):
        os.rename(name, f"raw/{name}")
    assert "a.raw, which is missing" in refusal(*JOIN)
    prefix = {"HDF5_EXTFILE_PREFIX": "raw"}
    assert record(*JOIN, env=prefix)["result"]["rows"] == 100
    os.truncate("raw/b.raw", 399)
    assert "raw/b.raw, which is too short" in refusal(*JOIN, env=prefix)


def save_strings():
    names = [f"name {'x' * (row % 9)}" for row in range(100)]
    save("fact.h5", key=np.arange(100), name=np.array(names, h5py.string_dtype()))
    return Path("fact.h5").read_bytes()


@pytest.mark.parametrize(
    ("place", "byte"),
    [(16, 2), (24, 0x40), (26, 1), (31, 0x80), (9, 0), (12, 1)],
    ids=["number", "size", "larger size", "huge size", "small heap", "huge heap"],
)
def test_a_damaged_heap_of_strings_is_named(place, byte):
    overwrite("fact.h5", save_strings().index(b"GCOL") + place, bytes([byte]))
    message = refusal(*JOIN, "--output", "out.h5", ranks=2)
    assert "fact.h5" in message and "damaged" in message
    assert not Path("out.h5").exists()


def test_any_changed_byte_of_strings_ends_in_a_result_or_a_message():
    whole, chance = save_strings(), random.Random(8)
    heap, references = whole.index(b"GCOL"), offset_of("fact.h5", "name")
    places = [heap + chance.randrange(3000) for _ in range(12)]
    if not os.environ.get("JOINBENCH_SANITIZED"):  # which would report HDF5's overrun first
        places += [references + 16 * 7 + within for within in (0, 2, 4, 5, 8, 12, 13, 14, 15)]
    for place in places:
        Path("fact.h5").write_bytes(whole)
        overwrite("fact.h5", place, bytes([whole[place] ^ chance.randrange(1, 256)]))
        done = run(*JOIN, check=False)
        assert done.returncode == 0 or (done.returncode == 1 and "fact.h5" in done.stderr), place


def test_names_and_values_cannot_command_the_terminal():
    name = "k\x1b[2J\u009b\x07"
    save("fact.h5", **{name: np.array([b"\x1b]0;x\x07"] * 5000), "m\x1b[1m": np.zeros((2, 2))})
    save("dim.h5", key=np.array([b"\x1b]0;x\x07"]))
    join = ("fact.h5", "dim.h5", "--on", f'"{name}"=key', "--strategy", "shuffle_hash")
    outputs = [run(*words, ranks=2) for words in (("run", *join), ("analyze", "fact.h5"))]
    outputs.append(run(*JOIN, check=False))
    for done in outputs:
        assert "k?[2J" in done.stdout + done.stderr
        assert not set("\x1b\x07\u009b") & set(done.stdout + done.stderr)
    assert record("analyze", "fact.h5")["columns"][0]["name"] == name
