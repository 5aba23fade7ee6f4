"""Options, configs, records, outputs and errors."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import ROOT, command, execute, record, refusal, run
from oracle import join_arrays, read_arrays, result_of

SMALL = "--fact-rows 5000 --dim-rows 500 --match-rate 0.9"
COMMANDS = [
    "generate",
    "explain",
    "run",
    "compare",
    "sweep",
    "advise",
    "diff",
    "analyze",
    "calibrate",
    "predict",
    "topology",
]
PHASES = "filter broadcast partition exchange build probe sort merge spill wait".split()  # noqa: SIM905


@pytest.mark.parametrize("name", COMMANDS)
def test_the_example_in_the_help_works(name, tmp_path):
    example = run(name, "--help").stdout.split("Example:")[1].strip()
    assert f"joinbench {name}" in example and name in run("--help").stdout
    if name == "calibrate":  # it has no small form
        return
    shutil.copy(ROOT / "tests/samples/calibration-1.json", tmp_path / "machine.json")
    for folder in ("a", "before", "after") if name in ("advise", "diff") else ():
        shutil.copytree(ROOT / "tests/samples/sweep-1", tmp_path / "results" / folder)
    smaller = {"generate": "--fact-rows 999", "sweep": "--fact-rows 999 --dim-sizes 1KiB"}
    for line in example.splitlines():
        words = line.split("joinbench ")[1].split()
        run(*words, *smaller.get(words[0], "").split(), cwd=tmp_path)


def test_the_version_names_the_commit_and_the_libraries():
    assert all(word in run("--version").stdout for word in ("commit", "MPI", "HDF5", "hwloc"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--treshold 1", "did you mean --threshold"),
        ("--threshold 10XB", "10XB"),
        ("--threshold -2", "-2"),
        ("--threshold", "needs a value"),
        ("--how outer", "outer"),
        ("--repeat 1.5", "1.5"),
        ("--refine off", "run takes no option"),
        ("--hint merge:left", "left"),
        ("--on key<key --strategy sort_merge", "needs an equality"),
        ("--how left --strategy cartesian", "only inner"),
        ("--on key=", "column name is missing"),
        ("--fact-filter f1", "must be a boolean"),
        ("--fact-filter f1=ten", "not a number"),
        ("--planner cost", "--calibration"),
        ("third", "unexpected argument 'third'; put a value that has spaces in quotes"),
        ("--output --force", "--output needs a value"),
        ("-on key", "did you mean --on"),
        ("--ranks=4", "mpirun -n"),
        ("--output out.CSV", "name it out.h5"),
        ("--output out.h5:/mine", "name the file alone"),
        ("--output -", "standard output"),
    ],
)
def test_wrong_usage(generated, tmp_path, options, cause):
    assert cause in refusal("run", *generated(SMALL).join, *options.split(), status=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("import a.csv a.h5", "joinbench-import"),
        ("help report", "joinbench-report"),
        ("sweep --output a", "--results"),
        ("generate a.h5:/fact", "name the file alone"),
    ],
)
def test_a_wrong_guess_is_shown_the_way(tmp_path, words, cause):
    assert cause in refusal(*words.split(), status=2, cwd=tmp_path)


def test_a_second_filter_does_not_drop_the_first_in_silence(generated):
    filters = ("--dim-filter", "d1>0", "--dim-filter", "key>0")
    done = run("explain", *generated(SMALL).join, *filters, ranks=2)
    assert done.stderr.count("--dim-filter 'key>0' replaces 'd1>0'") == 1


@pytest.mark.smoke
@pytest.mark.parametrize(
    ("words", "status"), [(["frobnicate"], 2), ([], 2), (["run", "no.h5", "no.h5", "--on", "k"], 1)]
)
def test_one_message_and_a_failure_on_every_rank(tmp_path, words, status):
    note_status = f'"$@"; echo $? >> {tmp_path}/statuses'
    done = run(*words, ranks=3, wrapper=("sh", "-c", note_status, "sh"), check=False)
    assert done.stderr.count("joinbench: error:") == 1
    assert (tmp_path / "statuses").read_text().split() == [str(status)] * 3


def test_a_file_that_one_rank_cannot_see(generated, tmp_path):
    path = Path(generated(SMALL).path)
    elsewhere = f'if [ "${{PMIX_RANK:-$PMI_RANK}}" = 2 ]; then cd {tmp_path}; fi; exec "$@"'
    join = ("run", f"{path.name}:/fact", f"{path.name}:/dim", "--on", "key")
    assert path.name in refusal(
        *join, ranks=3, wrapper=("sh", "-c", elsewhere, "sh"), cwd=path.parent
    )


def test_separate_one_rank_jobs_are_caught():
    assert "separate job" in refusal("topology", env={"SLURM_STEP_NUM_TASKS": 4})


@pytest.mark.smoke
def test_the_record_has_the_documented_fields(generated):
    done = record("run", *generated(SMALL).join, "--repeat", 5, "--bounds", ranks=2)
    assert (done["format"], done["status"], done["ranks"], done["nodes"]) == (1, "ok", 2, 1)
    assert (done["config"]["simd"], done["config"]["threshold"]) == ("auto", "10MiB")
    join = done["seconds"]["join"]
    assert len(join["samples"]) == 5 and join["first"] > 0
    assert sorted(join["samples"])[::2] == [join["min"], join["median"], join["max"]]
    assert all(set(done["seconds"]["phases"][name]) == {"min", "mean", "max"} for name in PHASES)
    slowest = max(sum(rank["seconds"].values()) for rank in done["per_rank"])
    assert slowest == pytest.approx(join["median"], rel=1e-3)
    assert done["seconds"]["bounds"]["read"] > 0 and done["seconds"]["bounds"]["all_to_all"] > 0
    assert done["bytes"]["peak_memory"] > 5500 * 16 / 2


def test_doubtful_timings_are_called_so(generated):
    join = ("run", *generated(SMALL).join)
    cpus = len(os.sched_getaffinity(0))
    assert (
        "oversubscribed"
        in run(*join, ranks=2, wrapper=("taskset", "-c", min(os.sched_getaffinity(0)))).stderr
    )
    assert cpus <= 2 or "unbound" in run(*join).stderr
    bound = execute(["taskset", "-c", min(os.sched_getaffinity(0)), *command(*join)])
    assert "suspect" not in bound.stderr


def test_topology_shows_what_hwloc_sees():
    env = {"HWLOC_SYNTHETIC": "pack:2 numa:1 l3:1 core:4 pu:2"}
    text = run("topology", ranks=2, env=env).stdout
    assert "Packages 2, NUMA nodes 2, cores 8, hardware threads 16" in text
    assert "Rank 1: unbound" in text and "suspect" in text


def test_a_config_gives_options_and_the_command_line_wins(generated, tmp_path):
    fact, dim, *_ = generated(SMALL).join
    config = tmp_path / "config.json"
    options = {
        "fact": fact,
        "dim": dim,
        "on": "key",
        "how": "left",
        "hint": ["merge"],
        "repeat": 2,
        "skew": False,
    }
    config.write_text("\ufeff" + json.dumps(options))
    done = record("run", "--config", config, "--how", "anti")
    assert done["result"] == generated(SMALL).expected("anti")
    assert (done["plan"]["strategy"], len(done["seconds"]["join"]["samples"])) == ("sort_merge", 2)


@pytest.mark.parametrize(
    ("text", "cause", "status"),
    [
        ("{", "line 1", 1),
        ("[]", "JSON object", 2),
        ('{"treshold": 1}', "--threshold", 2),
        ('{"how": {}}', "how", 2),
    ],
)
def test_a_bad_config(tmp_path, text, cause, status):
    (tmp_path / "bad.json").write_text(text)
    message = refusal("run", "--config", tmp_path / "bad.json", status=status)
    assert cause in message and "bad.json" in message


def test_a_record_repeats_its_run_but_not_its_outputs(generated, tmp_path):
    saved, output = tmp_path / "run.json", tmp_path / "out.h5"
    run(
        "run",
        *generated(SMALL).join,
        "--how",
        "full",
        "--output",
        output,
        "--force",
        "--json",
        saved,
    )
    output.write_text("precious")
    before = saved.read_text()
    run("run", "--config", saved)
    assert record("run", "--config", saved)["result"] == json.loads(before)["result"]
    assert (output.read_text(), saved.read_text()) == ("precious", before)


def test_outputs_never_replace_inputs_and_data_only_with_force(generated, tmp_path):
    tables, link, other = generated(SMALL), tmp_path / "link.h5", tmp_path / "other.h5"
    link.symlink_to(tables.path)
    other.write_text("precious")
    before = Path(tables.path).read_bytes()
    for option in ("--output", "--json"):
        assert "input" in refusal("run", *tables.join, option, link, "--force")
        assert "--force" in refusal("run", *tables.join, option, other)
    assert (Path(tables.path).read_bytes(), other.read_text()) == (before, "precious")
    run("run", *tables.join, "--output", other, "--force")
    assert result_of(read_arrays(other, "result")) == tables.expected()


@pytest.mark.smoke
def test_a_result_larger_than_memory_is_written_and_joined_again(generated, tmp_path):
    tables, output = (
        generated("--fact-rows 40000 --dim-rows 3000 --dim-duplicates 30"),
        tmp_path / "out.h5",
    )
    run("run", *tables.join, "--output", output, "--memory-limit", "8MiB", "--repeat", 0, ranks=2)
    written = read_arrays(output, "result")
    assert result_of(written) == tables.expected() and output.stat().st_size > 3 * 8 * 2**20
    again = record(
        "run", f"{output}:/result", tables.join[1], "--on", "key", "--how", "semi", ranks=3
    )
    assert again["result"] == result_of(join_arrays(written, tables.columns("dim"), "semi"))


def test_a_result_that_does_not_fit_the_disk_leaves_nothing(generated, tmp_path):
    tables = generated("--fact-rows 40000 --dim-rows 3000 --dim-duplicates 30")
    limited = ("sh", "-c", 'ulimit -f 40000; exec "$@"', "sh")
    assert "out.h5" in refusal(
        "run", *tables.join, "--output", tmp_path / "out.h5", ranks=2, wrapper=limited
    )
    assert not list(tmp_path.iterdir())


def test_a_term_written_the_wrong_way_round_is_recognised(generated):
    tables = generated("--fact-rows 40000 --dim-rows 3000 --dim-duplicates 30")
    assert "'f1', on the left" in refusal("run", *tables.join[:2], "--on", "d1=f1")
