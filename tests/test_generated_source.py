"""The data options in place of files: the same rows as `generate` writes, made in memory."""

import json
import os

import pytest
from harness import record, refusal, run

DATA = "--fact-rows 50001 --dim-rows 3001 --match-rate 0.7 --dim-duplicates 2"


@pytest.mark.parametrize(
    ("data", "ranks", "how"),
    [
        ("--keys sparse --zipf 1.1", 1, "inner"),
        ("--keys dense --fact-columns 3 --dim-columns 0", 2, "full"),
        ("--keys string --dim-columns 2 --seed 7", 3, "left"),
    ],
)
def test_compare_joins_the_rows_that_generate_writes(generated, data, ranks, how):
    options = f"{DATA} {data}"
    runs = record("compare", *options.split(), "--how", how, "--repeat", 1, ranks=ranks)["runs"]
    assert [run["result"] for run in runs] == [generated(options).expected(how)] * 3


def test_selections_and_filters_act_as_on_the_file(generated):
    options = f"{DATA} --fact-columns 3 --dim-columns 2"
    join = ("--fact-select", "f3", "--dim-select", "", "--dim-filter", "d2>0")
    stored = record("run", *generated(options).join, *join)
    made = record("run", *options.split(), *join, ranks=2)
    assert made["result"] == stored["result"]
    assert made["plan"]["estimated_bytes"] == stored["plan"]["estimated_bytes"]
    assert made["tables"]["fact"]["name"] == "generated"


def test_a_table_too_large_for_memory_is_made_as_it_is_read(generated):
    options = "--fact-rows 1Mi --dim-rows 1000"
    made = record("run", *options.split(), "--memory-limit", "12MiB", "--repeat", 0)
    assert made["tables"]["fact"]["streamed"]
    assert made["result"] == generated(options).expected()


def test_the_record_repeats_the_run_and_the_result_can_be_written(tmp_path):
    saved, output = tmp_path / "record.json", tmp_path / "result.h5"
    run("run", *DATA.split(), "--json", saved, "--output", output)
    result = json.loads(saved.read_text())["result"]
    assert record("run", "--config", saved)["result"] == result
    table = f"{output}:/result"
    assert record("run", table, table, "--on", "key", "--how", "semi")["result"] == result


def test_explain_makes_no_rows():
    plan = record("explain", "--fact-rows-per-rank", "64Mi", "--dim-size", "1TiB", "--ranks", 4096)
    assert plan["tables"]["fact"]["rows"] == 4096 * 2**26
    assert plan["plan"]["strategy"] == "sort_merge"


def test_data_options_do_not_mix_with_tables(generated, tmp_path):
    tables = generated(DATA)
    assert "--zipf is for generated tables" in refusal("run", *tables.join, "--zipf", 0, status=2)
    assert "the table FACT is missing" in refusal("run", status=2)
    assert "not '0,1'" in refusal("run", "--zipf", "0,1", status=2)
    assert "did you mean 'f1'" in refusal("run", "--fact-rows", 9, "--fact-select", "F1")
    config = tmp_path / "sweep.json"
    config.write_text('{"fact-rows": 5, "zipf": [0, 1], "dim-sizes": "1KiB"}')
    assert record("run", *tables.join, "--config", config)["result"] == tables.expected()


def test_a_sweep_writes_facts_payload_once(generated, tmp_path):
    def written():
        with open(f"/proc/{os.getpid()}/io") as counters:  # counts the children that have ended
            return int(dict(line.split(": ") for line in counters)["wchar"])

    data = "--fact-rows 100000 --fact-columns 15"
    before = written()
    run(
        "sweep",
        *data.split(),
        "--dim-sizes",
        "1KiB..32KiB",
        "--refine",
        "off",
        "--repeat",
        1,
        "--results",
        tmp_path,
    )
    key, payload, points = 800_000, 15 * 800_000, 6
    assert payload < written() - before < 1.3 * (payload + points * key)
    last = json.loads((tmp_path / "runs.jsonl").read_text().splitlines()[-1])
    assert last["result"] == generated(f"{data} --dim-size 32KiB").expected()
