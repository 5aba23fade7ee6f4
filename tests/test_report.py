"""joinbench-report, on the folders of real sweeps."""

import base64
import html
import json
import re
import shutil
import sys
from xml.etree import ElementTree

import pytest
from harness import JOINBENCH, ROOT, run, simulate, tool
from reports import (
    HOSTILE,
    SAMPLES,
    crossing_at_96_kib,
    read_csv,
    records_in,
    report,
    rewrite,
    set_times,
    sweep,
    sweep_with_crossing,
    verdict_of,
)

sys.path.insert(0, str(ROOT / "scripts"))
from joinbench.report import slider, studies, tables
from joinbench.report.canvas import Canvas
from joinbench.report.gallery import subjects_of
from joinbench.report.layout import Layout
from joinbench.report.sources import read_sources


@pytest.fixture(autouse=True)
def built_program(monkeypatch):
    monkeypatch.setenv("JOINBENCH", str(JOINBENCH))


def drawn(name, *paths, **layout):
    """One figure's canvas, not yet laid out."""
    sources = read_sources(list(paths))
    subjects = subjects_of(studies.by_importance(sources.series), sources.predictions)
    canvas = Canvas(Layout(**layout))
    next(subject for subject in subjects if subject.name == name).draw(canvas)
    return canvas


def legend_of(canvas):
    return [text.get_text() for text in canvas.finish().legends[0].texts]


def refusal(*args, status=1):
    done = report(*args, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr.startswith("joinbench-report: ") and done.stderr.count("\n") == 1
    return done.stderr


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measured")
    sweep_with_crossing(folder)
    (folder / "summary.json").write_text(run("advise", folder, "--json", "-").stdout)
    return folder


@pytest.fixture
def folder(measured, tmp_path):
    return shutil.copytree(measured, tmp_path / "sweep")


def test_writes_every_figure_beside_untouched_inputs(folder):
    before = contents(folder)
    done = report(folder, program="/nonexistent")  # a current summary is enough
    after = contents(folder)
    names = [
        "time",
        "bytes",
        "phases",
        "memory",
        "traffic",
        "imbalance",
        "crossing",
        "winner",
        "strong-scaling",
        "time-2",
    ]
    written = {f"{name}.{kind}" for name in names for kind in ("png", "svg", "pdf", "csv")}
    assert {path.name for path in folder.iterdir()} == {*written, *before, "report.html"}
    assert {name: after[name] for name in before} == before
    for name in names:
        assert after[f"{name}.png"].startswith(b"\x89PNG")
        assert after[f"{name}.pdf"].startswith(b"%PDF") and b"/Type3" not in after[f"{name}.pdf"]
        assert ElementTree.fromstring(after[f"{name}.svg"]).tag.endswith("svg")
        assert len(read_csv(folder / f"{name}.csv")) > 1
        for kind in ("svg", "csv"):
            assert base64.b64encode(after[f"{name}.{kind}"]) in after["report.html"]
    assert not re.search(rb'(src|srcset|href)="(?!data:|#)|url\(|@import', after["report.html"])
    assert done.stderr == "" and done.stdout.startswith(verdict_of(folder)["sentences"][0])
    assert str(folder / "report.html") in done.stdout and str(folder / "time.png") in done.stdout


def test_options_for_papers(measured, tmp_path):
    options = ("--width", "85mm", "--font-size", 8, "--titles", "off", "--axis", "nodes")
    report(
        measured,
        SAMPLES / "prediction-1.json",
        "--figures",
        "crossing",
        "--output",
        tmp_path,
        *options,
    )
    width = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", (tmp_path / "crossing.pdf").read_bytes())[1]
    assert float(width) == pytest.approx(85 / 25.4 * 72)
    svg = (tmp_path / "crossing.svg").read_text()
    assert "<!-- The crossing" not in svg and "<!-- 512 -->" in svg and "<!-- 1024 -->" not in svg
    assert re.search(r"<!-- Nodes -->\s*<g [^>]*scale\(0.08 ", svg)


def test_time_figure_shows_the_medians_and_flips_at_the_threshold(measured):
    canvas = drawn("time", measured)
    strip, axes = canvas.finish().axes
    picks = sorted(
        [record["point"]["dim_bytes"], record["seconds"]["join"]["median"]]
        for record in records_in(measured)
        if record["ranks"] == 2 and record["chosen"]
    )
    assert picks in [line.get_xydata().tolist() for line in axes.lines]
    assert picks == [[row["dim_bytes"], row["seconds"]] for row in canvas.rows if row["picked"]]
    assert [text.get_text() for text in strip.texts] == ["broadcast hash", "sort-merge"]
    edge = strip.transData.transform((32768, 0))[0]
    assert strip.patches[0].get_window_extent().x1 == pytest.approx(edge)
    assert axes.get_ylabel() == "Join time (ms)"


def test_threshold_is_drawn_where_the_filtered_table_reaches_it(generated, tmp_path):
    join = (*generated("--fact-rows 40000 --dim-rows 8192").join, "--dim-filter", "key<0")
    sweep(tmp_path, *join, "--dim-sizes", "32KiB,128KiB", "--threshold", "32KiB", ranks=1)
    (series,) = read_sources([tmp_path]).series
    passing = series.answer.choices[2048].dim_bytes_planned / 32768
    assert 0.3 < passing < 0.7
    assert series.threshold_place == pytest.approx(32768 / passing, rel=0.1)


def test_a_fact_smaller_than_dim_gets_a_curve_of_its_own(tmp_path):
    sweep(tmp_path, "--fact-rows", 1024, "--dim-sizes", "4KiB,32KiB,64KiB")
    set_times(tmp_path, crossing_at_96_kib)
    rows = drawn("time", tmp_path).rows
    picks = [(row["strategy"], row["seconds"]) for row in rows if row["picked"]]
    assert picks == [("broadcast_hash", 0.004), *[("broadcast_hash:fact", 0.016)] * 2]
    assert [row["strategy"] for row in rows].count("shuffle_hash") == 3
    for name in ("bytes", "memory", "phases"):
        assert "broadcast_hash:fact" in {row["strategy"] for row in drawn(name, tmp_path).rows}
    for name in ("traffic", "imbalance"):
        assert len(drawn(name, tmp_path).rows) == 3 * 2


def test_oversubscribed_series_is_marked_and_does_not_lead(folder):
    rewrite(folder, lambda record: record["machine"].update(oversubscribed=record["ranks"] == 2))
    assert [s.ranks for s in studies.by_importance(read_sources([folder]).series)] == [1, 2]
    lines = drawn("strong-scaling", folder).figure.axes[0].lines
    hollow = [line for line in lines if line.get_markerfacecolor() == "white"]
    assert [list(line.get_xdata()) for line in hollow] == [[2]] * 3


def test_finds_weak_scaling_and_varied_parameters(tmp_path):
    for ranks in (1, 2):
        sizes = ("--dim-sizes", f"{16 * ranks}KiB", "--zipf", "0,1.2")
        sweep(tmp_path, "--fact-rows", 5000 * ranks, *sizes, ranks=ranks)
    every = read_sources([tmp_path]).series
    assert studies.strong_scaling(every) == []
    weak = studies.weak_scaling(every)
    assert [[panel.title for panel in panels] for panels in weak] == [["dim 16 KiB per rank"]] * 2
    assert studies.variations(every, "match_rate") == []
    assert list(drawn("skew", tmp_path).figure.axes[0].lines[0].get_xdata()) == [0, 1.2]

    bars = [
        line for line in drawn("time", tmp_path).figure.axes[1].lines if line.get_marker() == "_"
    ]
    assert len({round(bar.get_window_extent().x0) for bar in bars}) == 3


def test_each_folder_keeps_its_own_times(measured, tmp_path):
    weak = tmp_path / "weak"
    for ranks in (1, 2):
        sizes = ("--dim-sizes", "16KiB", "--threshold", "32KiB")
        sweep(weak, "--fact-rows", 40000 * ranks, *sizes, ranks=ranks)
    set_times(weak, lambda _: 7.0)
    assert {row["seconds"] for row in drawn("weak-scaling", measured, weak).rows} == {7}
    assert 7 not in {row["seconds"] for row in drawn("strong-scaling", weak, measured).rows}

    every = read_sources([measured, weak]).series
    assert len({s.name for s in every}) == 4 > len({s.id for s in every})
    report(measured, weak, "--series", every[2].name, "--figures", "time", "--output", tmp_path)
    assert {row["seconds"] for row in read_csv(tmp_path / "time.csv")} == {"7.0"}


def test_two_folders_are_overlaid_with_their_ratios(measured, folder):
    set_times(folder, lambda record: 1.5 * crossing_at_96_kib(record))
    rewrite(folder, lambda record: record["point"]["options"].update(label="new", simd="scalar"))
    rows = drawn("comparison", measured, folder).rows
    assert [row["setup"] for row in rows] == [f"1. {measured.name}"] * 15 + ["2. sweep, new"] * 15
    assert [row.get("ratio") for row in rows] == [None] * 15 + [pytest.approx(1.5)] * 15


def test_a_lone_point_among_several_sizes_is_drawn_at_its_size(measured, folder):
    kept = [record for record in records_in(folder) if record["point"]["dim_bytes"] == 65536]
    (folder / "runs.jsonl").write_text("".join(json.dumps(record) + "\n" for record in kept))
    for axes in drawn("comparison", measured, folder).figure.axes:
        lone = [line for line in axes.lines if list(line.get_xdata()) == [65536]]
        assert len(lone) == 3 and all(line.get_transform() is axes.transData for line in lone)


@pytest.mark.parametrize("name", ["time", "strong-scaling"])
def test_a_simulated_figure_says_so_without_its_title(measured, name):
    simulated = ROOT / "results" / "simulated"
    assert "simulated, not measured" in legend_of(drawn(name, simulated, titles=False))
    assert "simulated, not measured" not in legend_of(drawn(name, measured, titles=False))


def test_two_records_are_overlaid_with_their_error_bars_apart(tmp_path):
    paths = [shutil.copy(SAMPLES / "record-1.json", tmp_path / name) for name in "ab"]
    canvas = drawn("comparison", *paths)
    assert [row.get("ratio") for row in canvas.rows] == [None, 1]
    bars = [line for line in canvas.figure.axes[0].lines if len(line.get_xdata()) == 2]
    assert len({round(bar.get_window_extent().x0) for bar in bars}) == 2


def test_kinds_of_evidence_differ_in_more_than_colour(measured, tmp_path):
    for nodes in (2, 4):
        options = ("--fact-rows", 40000, "--dim-sizes", "4KiB,512KiB", "--refine", "off")
        simulate("sweep", *options, "--results", tmp_path, nodes=nodes, ranks_per_node=2)
    sources = (measured, tmp_path, SAMPLES / "prediction-1.json")
    canvas = drawn("crossing", *sources)
    legend = canvas.finish().legends[0]
    entries = zip(legend.texts, legend.get_lines(), strict=True)
    marks = {text.get_text().split(":")[0]: line.get_marker() for text, line in entries}
    assert len({marks[kind] for kind in ("measured", "simulated", "predicted")}) == 3
    found = {(row["kind"], row["ranks"]): row["crossing_bytes"] for row in canvas.rows}
    assert found["measured", 2] == pytest.approx(96 * 1024, rel=0.1)
    assert found["predicted", 1024] == 2200920 and ("simulated", 8) in found

    rows = drawn("winner", *sources).rows
    winners = {(row["kind"], row["ranks"], row["dim_bytes"] >> 10): row["winner"] for row in rows}
    assert winners["measured", 2, 64] == winners["predicted", 1024, 2048] == "broadcast_hash"
    assert winners["measured", 2, 128] == "sort_merge"
    assert winners["predicted", 1024, 4096] == "shuffle_hash"


def test_a_record_gets_its_phases_timeline_and_traffic(tmp_path):
    path = tmp_path / "one.json"
    options = ("--fact-rows", 5000, "--dim-rows", 500, "--trace", tmp_path / "trace.json")
    run("run", *options, "--json", path, ranks=2)
    record = json.loads(path.read_text())
    spans = [[r["phase"], r["start_seconds"], r["seconds"]] for r in drawn("timeline", path).rows]
    assert spans == [span for of_rank in record["timeline"]["spans"] for span in of_rank]
    sent = [[row["bytes_to_0"], row["bytes_to_1"]] for row in drawn("traffic", path).rows]
    assert sent == [rank["bytes_to"] for rank in record["per_rank"]]

    report(shutil.copy(SAMPLES / "record-1.json", tmp_path), "--figures", "phases")
    assert "again with --trace" in (tmp_path / "record-1-report" / "report.html").read_text()


def test_strategy_that_did_not_fit_is_shown_as_such(folder):
    def starve(record):
        if record["plan"]["strategy"] == "broadcast_hash" and record["point"]["dim_rows"] > 5000:
            record.update(status="no_memory", message="full", seconds=None, bytes=None, result=None)

    rewrite(folder, starve)
    for name in ("time", "memory"):
        canvas = drawn(name, folder)
        assert "broadcast hash: did not fit" in legend_of(canvas)
        assert [row["status"] for row in canvas.rows].count("no_memory") == 1


def test_users_text_stays_text_at_one_size_on_one_rank(tmp_path):
    path = tmp_path / "<b>$x^$.h5"
    run("generate", path, "--fact-rows", 500, "--dim-rows", 100)
    join = (f"{path}:/fact", f"{path}:/dim", "--on", "key<key", "--label", HOSTILE)
    sweep(tmp_path / "sweep", *join, "--dim-sizes", "1KiB", ranks=1)
    done = report(tmp_path / "sweep", "--output", tmp_path / "new" / "out", "--figures", "time")
    page = (tmp_path / "new" / "out" / "report.html").read_text()
    assert done.stderr == "" and "cartesian" in done.stdout
    assert html.escape(HOSTILE) in page and "<img src=x>" not in page and "<b>" not in page
    assert not (tmp_path / "sweep" / "report.html").exists()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", '=",\n'])
def test_a_text_in_a_csv_is_never_a_formula(text, tmp_path):
    (tmp_path / "a.csv").write_bytes(tables.csv_of([{"folder": text, "threshold": -1}]))
    assert read_csv(tmp_path / "a.csv") == [{"folder": "'" + text, "threshold": "-1"}]


@pytest.mark.parametrize(("ranks", "party", "cells"), [(100, "rank", 25), (300, "node", 3)])
def test_traffic_of_many_ranks_is_coarsened_or_by_node(tmp_path, ranks, party, cells):
    record = json.loads((SAMPLES / "record-1.json").read_text())
    sent = [7] * ranks if ranks <= 256 else None
    record.update(ranks=ranks, per_rank=[{**record["per_rank"][0], "bytes_to": sent}] * ranks)
    record["node_traffic"] = None if sent else {"nodes_per_row": 1, "bytes_to": [[7] * 3] * 3}
    (tmp_path / "a.json").write_text(json.dumps(record))
    (series,) = read_sources([tmp_path / "a.json"]).series
    (card,) = slider.slider_data({series: ""})["series"][0]["sizes"][0]["runs"]
    assert card["traffic"]["cells"] == [[7] * cells] * cells
    assert drawn("traffic", tmp_path / "a.json").title == f"Traffic from {party} to {party}"


def cut_short(folder):
    lines = (folder / "runs.jsonl").read_text().splitlines(keepends=True)
    (folder / "runs.jsonl").write_text("".join(lines[:-3]) + lines[-3][:99])


def slow_down_broadcasts(folder):
    set_times(folder, lambda record: 9 if "broadcast" in record["plan"]["strategy"] else 1)


@pytest.mark.parametrize("outdate", [cut_short, slow_down_broadcasts])
def test_a_stale_or_missing_summary_is_made_anew_and_not_stored(folder, outdate):
    old = verdict_of(folder)["sentences"]
    outdate(folder)
    for _ in range(2):
        before = contents(folder)
        main = studies.by_importance(read_sources([folder]).series)
        (found,) = (series.answer.verdict.sentences for series in main if series.ranks == 2)
        assert found == verdict_of(folder)["sentences"] != old
        assert contents(folder) == before
        (folder / "summary.json").unlink(missing_ok=True)


def test_without_joinbench_an_old_folder_gets_figures_and_no_advice(tmp_path):
    options = ("--output", tmp_path, "--figures", "time", "--formats", "svg")
    done = report(SAMPLES / "sweep-1", *options, program="/nonexistent")
    page = (tmp_path / "report.html").read_text()
    assert "needs the program joinbench" in done.stderr and "needs the program joinbench" in page
    assert "class=advice" not in page and (tmp_path / "time.svg").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("runs.jsonl", '{"format": 2}\n', "has format 2"),
        ("runs.jsonl", '{"format": 1}\n', "line 1 of"),
        ("runs.jsonl", "", "holds no runs"),
        ("summary.json", "{", "not valid JSON"),
    ],
)
def test_refuses_damaged_input_and_writes_nothing(folder, name, text, message):
    (folder / name).write_text(text)
    before = contents(folder)
    assert message in refusal(folder)
    assert contents(folder) == before


def test_refuses_wrong_arguments(folder):
    assert "--help" in refusal(status=2)
    assert f"such as {folder}" in refusal(folder.parent)
    assert "no series" in refusal(folder / "runs.jsonl", "--series", "xyz")
    assert "no figure 'skew', but time, " in refusal(folder, "--figures", "skew")
    assert "holds no runs" in refusal(SAMPLES / "calibration-1.json")
    assert "is no record" in refusal(SAMPLES / "generated-1.h5")
    assert "2 to 30 inches" in refusal(folder, "--width", "85", status=2)
    assert "9.4 at most" in refusal(folder, "--width", "3in", "--font-size", 12, status=2)


def test_blocked_output_leaves_no_part_of_a_report(folder):
    (folder / "report.html").mkdir()
    before = contents(folder)
    assert "report.html is a folder" in refusal(folder, "--figures", "bytes")
    assert contents(folder) == before


def test_a_misspelt_option_gets_a_suggestion():
    assert "did you mean --output?" in refusal("results", "--ouput", "a", status=2)


def test_empty_and_swapped_tables_are_called_so(generated, tmp_path):
    def swept(name, fact, dim):
        sizes = ("--dim-sizes", "1MiB", "--repeat", 1, "--results", tmp_path / name)
        return run("sweep", fact, dim, "--on", "key", *sizes).stdout

    fact, dim, *_ = generated("--fact-rows 500 --dim-rows 50").join
    assert "are swapped" in swept("a", dim, fact) and "are swapped" not in swept("b", fact, dim)
    (tmp_path / "empty.csv").write_text("key\n")
    tool("joinbench-import", tmp_path / "empty.csv", tmp_path / "empty.h5")
    assert "table is empty" in swept("c", fact, tmp_path / "empty.h5")
    done = report(tmp_path / "c", "--formats", "svg")
    assert "table is empty" in done.stdout and done.stderr == ""
