"""Builds report.html for sweeps and records of single joins."""

from html import escape
from pathlib import Path

from .advice import sentences
from .labels import distinct_series_texts, job_text
from .markup import definitions, figures_in, fill_page, table, tag
from .model import Crossing, Series
from .pictures import Picture
from .slider import slider_data
from .units import size_text

SECTIONS = {
    "comparison": "Set-ups compared",
    "cluster": "Larger and smaller jobs",
    "costs": "Bytes, memory and phases",
    "ranks": "Traffic and imbalance",
    "scaling": "Scaling",
    "shape": "Shape of the data",
}
PREDICTED = "Predicted, and not measured: where broadcast stops winning"


def _answer(series: Series, label: str) -> str:
    headline, *others = sentences(series)
    parts = [tag("h1", headline), tag("p", label, "workload")]
    verdict = series.answer.verdict if series.answer else None
    advice = [line for line in others if verdict and verdict.reason in line]
    for line in advice:
        text = escape(line)
        if verdict and verdict.option:
            text = text.replace(escape(verdict.option), tag("code", verdict.option), 1)
        parts.append(f"<p class=advice>{text}</p>")
    if findings := [tag("li", line) for line in others if line not in advice]:
        parts.append(f"<ul>{''.join(findings)}</ul>")
    if series.is_simulated:
        note = f"These times are simulated ({series.settings['simulated']}), and not measured."
        parts.append(tag("p", note, "warning"))
    if warning := series.machine.warning:
        parts.append(tag("p", f"Take care: {warning}.", "warning"))
    return "\n".join(parts)


def _crossing_text(crossing: Crossing | None) -> str:
    if crossing is None:
        return "not compared"
    if crossing.outcome == "tie":
        return "within the noise"
    if not crossing.bytes:
        return f"none: broadcast {'wins' if 'always' in crossing.outcome else 'loses'}"
    if crossing.low and crossing.high:
        ends = f"{size_text(crossing.low)} to {size_text(crossing.high)}"
        return f"{size_text(crossing.bytes)} ({ends})"
    if crossing.low:
        return f"above {size_text(crossing.low)}"
    return f"below {size_text(crossing.high)}" if crossing.high else "not located"


def _series_row(series: Series, label: str) -> str:
    found, cells = series.answer, ["", "", ""]
    if found and (verdict := found.verdict):
        cells = [
            _crossing_text(found.against_sort_merge),
            _crossing_text(found.against_best_shuffle),
            next((line for line in verdict.sentences if verdict.reason in line), verdict.reason),
        ]
    mark = " " + tag("span", "oversubscribed", "mark") if series.machine.oversubscribed else ""
    name = f"<td>{escape(label)}{mark} {tag('span', series.name, 'file')}</td>"
    return f"<tr>{name}{''.join(tag('td', c) for c in [str(len(series.sizes)), *cells])}</tr>"


def _series_table(labels: dict[Series, str]) -> str:
    if len(labels) < 2:
        return ""
    heads = ["Series", "Sizes", "Crossing with sort-merge", "With the best shuffle", "Advice"]
    studies = list(dict.fromkeys(series.study_id for series in labels))
    order = sorted(labels, key=lambda s: (s.place, studies.index(s.study_id), s.ranks, s.nodes))
    return table("All series", heads, [_series_row(s, labels[s]) for s in order]) + (
        "<p class=note>To see all the figures for another series, pass the identifier after its "
        "name to <code>joinbench-report --series</code>.</p>"
    )


def _machines(every: list[Series]) -> str:
    jobs = {
        (s.place, s.ranks, s.nodes, s.settings.get("label"), s.kind): s for s in reversed(every)
    }
    blocks = []
    order = sorted(jobs.values(), key=lambda s: (s is not every[0], s.place, s.ranks))
    for number, series in enumerate(order):
        machine = series.machine
        facts = [*machine.facts, *([("Warning", machine.warning)] if machine.warning else [])]
        parts = [series.source_name * bool(series.place), series.settings.get("label")]
        parts += [job_text(series), "oversubscribed" * machine.oversubscribed]
        title = tag("summary", ", ".join(str(part) for part in parts if part))
        state = " open" if series is every[0] else ""
        blocks.append(f'<details id="job-{number}"{state}>{title}{definitions(facts)}</details>')
    return "\n".join(blocks)


def build_page(every: list[Series], pictures: list[Picture], sources: list[Path]) -> bytes:
    """The first of `every`, if any, is the main series."""
    labels = distinct_series_texts(every)
    sections = {name: (title, figures_in(pictures, name)) for name, title in SECTIONS.items()}
    sections["others"] = "All series", _series_table(labels) + figures_in(pictures, "others")
    sections["machine"] = "The machine", _machines(every)
    return fill_page(
        sentences(every[0])[0] if every else PREDICTED,
        _answer(every[0], labels[every[0]]) if every else tag("h1", PREDICTED),
        figures_in(pictures, "time"),
        sections,
        sources,
        slider_data(labels),
        has_explorer=bool(every),
    )
