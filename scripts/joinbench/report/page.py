"""Builds report.html. Every text passes through `escape` on its way into the page."""

import base64
import json
from html import escape
from pathlib import Path
from string import Template

from . import answer
from .gallery import Picture
from .labels import distinct_series_texts, job_text
from .model import Series
from .slider import slider_data
from .units import time_text

ASSETS = Path(__file__).parent
SECTIONS = {
    "costs": "Bytes, phases and memory",
    "ranks": "Traffic and imbalance",
    "scaling": "Scaling",
    "data": "Shape of the data",
}
MACHINE_FACT_NAMES = {"mpi": "MPI", "hdf5": "HDF5", "commit": "Commit", "jansson": "Jansson"}


def _tag(name: str, text: str, style: str = "") -> str:
    return f"<{name}{f' class={style}' if style else ''}>{escape(text)}</{name}>"


def _figures(pictures: list[Picture], section: str) -> str:
    return "\n".join(
        f'<figure><img alt="{escape(picture.name)}: {escape(picture.caption)}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(picture.svg).decode()}">'
        f"<figcaption>{escape(picture.caption)} "
        f"{_tag('span', f'{picture.name}.png, .svg', 'file')}</figcaption></figure>"
        for picture in pictures
        if picture.section == section
    )


def _section(name: str, title: str, body: str) -> str:
    return f'<section id="{name}">{_tag("h2", title)}\n{body}</section>\n' if body else ""


def _answer(series: Series, label: str) -> str:
    parts = [_tag("h1", answer.headline(series)), _tag("p", label, "workload")]
    found = None if series.has_empty_table else series.answer
    if found and (value := answer.threshold_text(found)):
        option = _tag("code", f"--threshold {value}")
        parts.append(f"<p class=advice>Use {option}{escape(answer.advice(found))}</p>")
    parts.append(f"<ul>{''.join(_tag('li', line) for line in answer.findings(series))}</ul>")
    if series.is_simulated:
        note = f"These times are simulated ({series.settings['simulated']}), and not measured."
        parts.append(_tag("p", note, "warning"))
    if warning := series.machine.warning:
        parts.append(_tag("p", f"Take care: {warning}.", "warning"))
    return "\n".join(parts)


def _series_row(series: Series, label: str) -> str:
    found, cells = series.answer, ["no answer yet", "", "", ""]
    if found:
        threshold = answer.threshold_text(found) or ""
        cells = [
            answer.crossing_text(found.against_sort_merge),
            answer.crossing_text(found.against_best_shuffle),
            threshold + " or more" * answer.is_lower_bound(found),
            f"{time_text(found.lost_seconds)}; at worst {found.worst_ratio:.2f} times the best"
            if found.best_seconds
            else "not timed",
        ]
    mark = " " + _tag("span", "oversubscribed", "mark") if series.machine.oversubscribed else ""
    name = f"<td>{escape(label)}{mark} {_tag('span', series.id[:8], 'file')}</td>"
    return f"<tr>{name}{''.join(_tag('td', c) for c in [str(len(series.sizes)), *cells])}</tr>"


def _series_table(labels: dict[Series, str]) -> str:
    if len(labels) == 1:
        return ""
    heads = ("Series", "Sizes", "Crossing with sort-merge", "Crossing with the best shuffle")
    head = "".join(_tag("th", text) for text in (*heads, "Threshold to use", "Planner lost"))
    studies = list(dict.fromkeys(series.study_id for series in labels))
    order = sorted(labels, key=lambda s: (studies.index(s.study_id), s.ranks, s.nodes))
    rows = "\n".join(_series_row(series, labels[series]) for series in order)
    return (
        f"<div class=scroll><table><thead><tr>{head}</tr></thead>{rows}</table></div>"
        "<p class=note>To see all the figures for another series, pass the identifier after its "
        "name to <code>joinbench-report --series</code>.</p>"
    )


def _machines(every: list[Series]) -> str:
    jobs = {(series.ranks, series.machine): series for series in reversed(every)}
    blocks = []
    for series in sorted(jobs.values(), key=lambda s: (s is not every[0], s.ranks)):
        machine = series.machine
        facts = [*machine.facts, *([("Warning", machine.warning)] if machine.warning else [])]
        items = "".join(_tag("dt", MACHINE_FACT_NAMES.get(n, n)) + _tag("dd", v) for n, v in facts)
        title = job_text(series) + ", oversubscribed" * machine.oversubscribed
        state = " open" if series is every[0] else ""
        blocks.append(f"<details{state}>{_tag('summary', title)}<dl>{items}</dl></details>")
    return "\n".join(blocks)


def build_page(every: list[Series], pictures: list[Picture]) -> bytes:
    """The first of `every` is the main series."""
    labels, main = distinct_series_texts(every), every[0]
    sections = [_section(name, title, _figures(pictures, name)) for name, title in SECTIONS.items()]
    sections += [
        _section("others", "All series", _series_table(labels) + _figures(pictures, "others")),
        _section("machine", "The machine", _machines(every)),
    ]
    page = Template((ASSETS / "page.html").read_text("utf-8")).substitute(
        title=escape(answer.headline(main)),
        style=(ASSETS / "page.css").read_text("utf-8"),
        script=(ASSETS / "page.js").read_text("utf-8"),
        answer=_answer(main, labels[main]),
        time=_figures(pictures, "time"),
        sections="".join(sections),
        folders=escape(", ".join(dict.fromkeys(str(series.folder) for series in every))),
        # Without a "<", nothing in the data can end its script element.
        data=json.dumps(slider_data(labels), separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")
