"""joinbench-report, on the folders of real sweeps."""

import base64
import html
import json
import os
import re
import shutil
import sys
from xml.etree import ElementTree

import pytest
from harness import ROOT, execute, run, tool

sys.path.insert(0, str(ROOT / "scripts"))
from joinbench.report import answer, size_figures, slider, studies, study_figures
from joinbench.report.folders import read_folders

HOSTILE = "</script><img src=x>$\\bad{$ &amp; 日本"
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")

# Moves the slider as a user's drag does, and leaves what the page showed in its title.
DRIVE_SLIDER = """<script>
const input = document.getElementById("size"), seen = [];
const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
for (let step = 0; step <= input.max; step++) {
  input.value = step;
  input.dispatchEvent(new Event("input"));
  const shade = (map) => map.getContext("2d").getImageData(map.width - 1, 0, 1, 1).data[1];
  seen.push({size: texts("#size-label")[0], tree: texts("#tree")[0],
             picked: texts(".picked .name"),
             shades: [...document.querySelectorAll("#runs canvas")].map(shade)});
}
document.title = JSON.stringify(seen);
</script>"""


def sweep(folder, *options, ranks=1):
    run("sweep", "--results", folder, "--repeat", 2, "--refine", "off", *options, ranks=ranks)


def report(*args):
    return tool("joinbench-report", *args)


def refusal(*args, status=1):
    done = tool("joinbench-report", *args, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr.startswith("joinbench-report: ") and done.stderr.count("\n") == 1
    return done.stderr


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def slider_data(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def rewrite(folder, change):
    path = folder / "runs.jsonl"
    records = [json.loads(line) for line in path.read_text().splitlines()]
    for record in records:
        change(record)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def never_oversubscribed(record):
    record["machine"]["oversubscribed"] = False


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """One and two ranks, with the plan flipping at 64 KiB."""
    folder = tmp_path_factory.mktemp("measured")
    for ranks in (1, 2):
        sizes = ("--dim-sizes", "32KiB..128KiB", "--threshold", "64KiB")
        sweep(folder, "--fact-rows", 40000, *sizes, ranks=ranks)
    rewrite(folder, never_oversubscribed)  # as it is on a machine with one core
    return folder


@pytest.fixture
def folder(measured, tmp_path):
    return shutil.copytree(measured, tmp_path / "sweep")


@pytest.fixture(scope="module")
def reported(measured, tmp_path_factory):
    """A known answer, which no timing of these runs would give."""
    folder = shutil.copytree(measured, tmp_path_factory.mktemp("reported") / "sweep")
    summary = json.loads((folder / "summary.json").read_text())
    crossing = {"outcome": "crossing", "bytes": 51200, "low": 32768, "high": None}
    summary["series"][1]["crossings"]["sort_merge"] = crossing
    summary["series"][1]["recommended_threshold"] = 51200
    (folder / "summary.json").write_text(json.dumps(summary))
    return folder, contents(folder), report(folder)


def test_writes_every_figure_beside_untouched_inputs(reported):
    folder, before, done = reported
    after = contents(folder)
    names = [
        "time",
        "bytes",
        "phases",
        "memory",
        "traffic",
        "imbalance",
        "strong-scaling",
        "time-2",
    ]
    written = {f"{name}.{kind}" for name in names for kind in ("png", "svg")} | {"report.html"}
    assert {path.name for path in folder.iterdir()} == written | set(before)
    assert {name: after[name] for name in before} == before
    for name in names:
        assert after[f"{name}.png"].startswith(b"\x89PNG")
        assert ElementTree.fromstring(after[f"{name}.svg"]).tag.endswith("svg")
        assert base64.b64encode(after[f"{name}.svg"]) in after["report.html"]
    assert not re.search(rb'(src|href)="(?!data:)|url\(|@import', after["report.html"])
    assert str(folder / "report.html") in done.stdout and str(folder / "time.png") in done.stdout


def test_page_opens_with_the_summary_of_the_most_ranks(reported):
    opening = (reported[0] / "report.html").read_text().split("<figure>")[0]
    assert "<h1>Broadcast beats sort-merge up to a dimension table of 50 KiB.</h1>" in opening
    assert "2 ranks on 1 node" in opening
    assert "--threshold 50KiB" in opening
    assert "clearly faster at 32 KiB; on the other side" in opening
    assert "picks broadcast hash up to 64 KiB, then sort-merge" in opening


def test_time_figure_shows_the_medians_and_flips_at_the_threshold(measured):
    main = studies.by_importance(read_folders([measured]))[0]
    strip, axes = size_figures.time_figure(main).axes
    records = [json.loads(line) for line in (measured / "runs.jsonl").read_text().splitlines()]
    picks = [
        [record["point"]["dim_bytes"], record["seconds"]["join"]["median"]]
        for record in records
        if record["ranks"] == 2 and record["chosen"]
    ]
    assert sorted(picks) in [line.get_xydata().tolist() for line in axes.lines]
    assert [text.get_text() for text in strip.texts] == ["broadcast hash", "sort-merge"]
    edge = strip.transData.transform((65536, 0))[0]
    assert strip.patches[0].get_window_extent().x1 == pytest.approx(edge)
    assert axes.get_ylabel() == "Join time (ms)"


def test_oversubscribed_series_is_marked_and_does_not_lead(folder):
    rewrite(folder, lambda record: record["machine"].update(oversubscribed=record["ranks"] == 2))
    every = studies.by_importance(read_folders([folder]))
    assert [series.ranks for series in every] == [1, 2]
    figure = study_figures.scaling_figure(studies.strong_scaling(every)[0], weak=False)
    hollow = [line for line in figure.axes[0].lines if line.get_markerfacecolor() == "white"]
    assert [list(line.get_xdata()) for line in hollow] == [[2]] * 3


def test_finds_weak_scaling_and_varied_parameters(tmp_path):
    for ranks in (1, 2):
        sizes = ("--dim-sizes", f"{16 * ranks}KiB", "--zipf", "0,1.2")
        sweep(tmp_path, "--fact-rows", 5000 * ranks, *sizes, ranks=ranks)
    every = read_folders([tmp_path])
    assert studies.strong_scaling(every) == []
    weak = studies.weak_scaling(every)
    assert [[panel.title for panel in panels] for panels in weak] == [["dim 16 KiB per rank"]] * 2
    assert studies.variations(every, "match_rate") == []
    skew = study_figures.variation_figure(
        studies.variations(every, "zipf")[0], study_figures.PARAMETERS[0]
    )
    assert list(skew.axes[0].lines[0].get_xdata()) == [0, 1.2]


def test_strategy_that_did_not_fit_is_shown_as_such(tmp_path):
    options = ("--fact-rows", "1Mi", "--memory-limit", "16MiB", "--dim-sizes", "1MiB,8MiB")
    sweep(tmp_path, *options, "--strategies", "broadcast_hash,sort_merge")
    (series,) = read_folders([tmp_path])
    assert "Broadcast hash did not fit in 16 MiB per rank at 1 of 2" in answer.findings(series)[-1]
    for draw in (size_figures.time_figure, size_figures.memory_figure):
        legend = [text.get_text() for text in draw(series).legends[0].texts]
        assert "broadcast hash: did not fit" in legend
    assert slider.slider_data({series: ""})[0]["sizes"][1]["runs"][0]["time"] == "did not fit"


def test_users_text_stays_text_at_one_size_on_one_rank(tmp_path):
    tables = tmp_path / "<b>$x^$.h5"
    run("generate", tables, "--fact-rows", 500, "--dim-rows", 100)
    join = (f"{tables}:/fact", f"{tables}:/dim", "--on", "key<key", "--label", HOSTILE)
    sweep(tmp_path / "sweep", *join, "--dim-sizes", "1KiB")
    done = report(tmp_path / "sweep", "--output", tmp_path / "new" / "out")
    page = (tmp_path / "new" / "out" / "report.html").read_text()
    assert "Warning" not in done.stderr
    assert html.escape(HOSTILE) in page and "<img src=x>" not in page and "<b>" not in page
    assert HOSTILE in slider_data(page)[0]["label"]
    assert "cartesian" in done.stdout
    assert not (tmp_path / "sweep" / "report.html").exists()


@pytest.mark.parametrize("ranks", [100, 300])
def test_traffic_of_many_ranks_is_coarsened_or_absent(folder, ranks):
    def widen(record):
        sent = [7] * ranks if ranks <= 256 else None
        record.update(ranks=ranks, per_rank=[{**record["per_rank"][0], "bytes_to": sent}] * ranks)

    rewrite(folder, widen)
    card = slider.slider_data({read_folders([folder])[0]: ""})[0]["sizes"][0]["runs"][0]
    assert card["traffic"] == ([[7] * 25] * 25 if ranks == 100 else None)


def test_unfinished_sweep_gives_no_stale_answer(folder, capsys):
    lines = (folder / "runs.jsonl").read_text().splitlines(keepends=True)
    (folder / "runs.jsonl").write_text("".join(lines[:-3]) + lines[-3][:99])
    whole, cut = read_folders([folder])
    assert whole.answer and answer.headline(cut).startswith("No answer yet")
    assert "cut short" in capsys.readouterr().err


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
    assert "no series" in refusal(folder, "--series", "xyz")


def test_blocked_output_leaves_no_part_of_a_report(folder):
    (folder / "report.html").mkdir()
    before = contents(folder)
    assert "report.html is a folder" in refusal(folder)
    assert contents(folder) == before


@pytest.mark.skipif(not BROWSER, reason="Chromium is not on PATH")
def test_slider_steps_through_plans_and_traffic(reported, tmp_path):
    page = tmp_path / "driven.html"
    original = (reported[0] / "report.html").read_text()
    page.write_text(original.replace("</body>", DRIVE_SLIDER + "</body>"))
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync", "dump-dom"]
    flags += ["disable-background-networking", "disable-component-update"]
    flags += [f"user-data-dir={tmp_path / 'profile'}", *["no-sandbox"] * (os.geteuid() == 0)]
    shown = execute([BROWSER, *(f"--{flag}" for flag in flags), page.as_uri()]).stdout
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", shown)[1]))

    assert [step["size"] for step in seen] == ["32 KiB", "64 KiB", "64 KiB + 1 row", "128 KiB"]
    assert [step["picked"] for step in seen] == [["broadcast hash"]] * 2 + [["sort-merge"]] * 2
    assert ["BroadcastExchange" in step["tree"] for step in seen] == [True, True, False, False]
    # A broadcast's map darkens as the table grows, and stays lighter than a shuffle's.
    assert seen[0]["shades"][0] > seen[-1]["shades"][0] > seen[-1]["shades"][1]


def test_a_misspelt_option_gets_a_suggestion():
    assert "did you mean --output?" in refusal("results", "--ouput", "a", status=2)


def test_the_advised_threshold_broadcasts_the_largest_table_that_won(tmp_path):
    options = ("--fact-rows", 1000, "--dim-sizes", 1600, "--repeat", 1, "--results", tmp_path)
    run("sweep", *options)

    def broadcast_wins(record):
        seconds = 1.0 if record["plan"]["strategy"] == "broadcast_hash" else 2.0
        record["seconds"]["join"] = {
            **dict.fromkeys(record["seconds"]["join"], seconds),
            "samples": [seconds],
        }

    rewrite(tmp_path, broadcast_wins)
    assert "--threshold 2KiB or more" in run("sweep", *options).stdout
    assert answer.threshold_text(read_folders([tmp_path])[0].answer) == "2KiB"


def test_empty_and_swapped_tables_are_called_so(generated, tmp_path):
    def swept(name, fact, dim):
        sizes = ("--dim-sizes", "1MiB", "--repeat", 1, "--results", tmp_path / name)
        return run("sweep", fact, dim, "--on", "key", *sizes).stdout

    fact, dim, *_ = generated("--fact-rows 500 --dim-rows 50").join
    assert "are swapped" in swept("a", dim, fact) and "are swapped" not in swept("b", fact, dim)
    (tmp_path / "empty.csv").write_text("key\n")
    tool("joinbench-import", tmp_path / "empty.csv", tmp_path / "empty.h5")
    assert "A table is empty" in swept("c", fact, tmp_path / "empty.h5")
    assert "A table is empty" in report(tmp_path / "c").stdout
    assert "class=advice" not in (tmp_path / "c/report.html").read_text()
